"""Seeds in the image formats that Bakehouse reads and does not write."""

import itertools
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

TEXELS = np.linspace(0, 1, 6 * 5 * 5, dtype="f4").reshape(6, 5, 5)


def saved(path: Path, kind: str, channels: str, attributes: dict[str, int | str], tile: int = 0) -> bytes:
    names = channels.split()
    spec = oiio.ImageSpec(5, 6, len(names), kind)
    spec.channelnames = tuple(names)
    spec.tile_width = tile
    spec.tile_height = tile
    for name, value in attributes.items():
        spec.attribute(name, value)
    output = oiio.ImageOutput.create(str(path))
    if not (output and output.open(str(path), spec) and output.write_image(TEXELS[..., : len(names)].copy())):
        raise RuntimeError(f"{path} cannot be written with {attributes}")
    output.close()
    return path.read_bytes()


def tiff_with(tags: dict[int, list[int] | bytes], data: bytes) -> bytes:
    """Two texels in a row."""
    body = data
    entries = []
    size: dict[int, list[int] | bytes] = {256: [2], 257: [1], 273: [8], 279: [len(data)]}
    for tag, value in sorted((size | tags).items()):
        stored = value if isinstance(value, bytes) else struct.pack(f"<{len(value)}H", *value)
        held = stored if len(stored) <= 4 else struct.pack("<I", 8 + len(body))
        entries.append(struct.pack("<HHI4s", tag, 2 if isinstance(value, bytes) else 3, len(value), held))
        body += stored
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(body))
        + body
        + struct.pack("<H", len(entries))
        + b"".join(entries)
        + bytes(4)
    )


def tiff(scratch: Path) -> Iterator[bytes]:
    path = scratch / "seed.tif"
    kinds = itertools.cycle(
        [("uint8", "R G B"), ("uint16", "R G B A"), ("float", "Y"), ("int16", "Y A"), ("uint8", "R G B A Z")]
    )
    for compression, planes, tile in itertools.product(
        ["none", "lzw", "zip", "packbits"], ["contig", "separate"], [0, 16]
    ):
        yield saved(path, *next(kinds), {"compression": compression, "planarconfig": planes, "Orientation": 6}, tile)
    yield saved(path, "uint16", "R G B", {"oiio:BitsPerSample": 12, "compression": "none"})
    yield saved(path, "uint8", "R G B", {"compression": "jpeg"})
    yield tiff_with({258: [1], 262: [3], 266: [2], 320: [0, 9999, 0, 9999, 0, 0]}, b"\1")
    yield tiff_with({258: [1], 259: [4], 262: [0]}, b"\x80\x08\0\x80")
    yield tiff_with({258: [8], 262: [5], 277: [4]}, bytes(8))
    yield tiff_with({258: [8], 262: [6], 277: [3], 530: [1, 1]}, bytes(6))
    items = b'<G><Item sample="0" role="scale">2</Item><Item sample="0" role="unittype">ft</Item></G>\0'
    keys = [1, 1, 0, 1, 4099, 0, 1, 9002]
    yield tiff_with({258: [16], 262: [1], 339: [2], 34735: keys, 42112: items, 42113: b"-9999\0"}, bytes(4))


def exr(scratch: Path) -> Iterator[bytes]:
    layers = itertools.cycle(["R G B A", "Y", "N.X N.Y N.Z rgba.red rgba.alpha", "a.R b.R", "X Y Z"])
    for compression, kind in itertools.product(["none", "rle", "zips", "piz", "b44"], ["half", "float"]):
        yield saved(scratch / "seed.exr", kind, next(layers), {"compression": compression}, 4 * (kind == "half"))


def png_chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def image(scratch: Path) -> Iterator[bytes]:
    for ending, channels in [
        ("tga", "R G B A"),
        ("tga", "Y"),
        ("bmp", "R G B A"),
        ("bmp", "Y"),
        ("webp", "R G B"),
        ("jpg", "R G B"),
    ]:
        yield saved(scratch / f"seed.{ending}", "uint8", channels, {"Orientation": 6})
    yield struct.pack("<3B9x2H2B", 0, 0, 2, 2, 1, 16, 1) + b"\0\xfc\x1f\0"
    chunks = [
        (b"IHDR", struct.pack(">2I5B", 2, 1, 4, 3, 0, 0, 0)),
        (b"PLTE", bytes(6)),
        (b"eXIf", b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 274, 3, 1, 6, 0, 0)),
        (b"IDAT", zlib.compress(b"\0\1")),
        (b"IEND", b""),
    ]
    yield b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)
