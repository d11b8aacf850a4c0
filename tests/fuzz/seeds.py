"""Small valid inputs from which each fuzz target starts, so that it gets past the headers."""

import gzip
import json
import shutil
import struct
import subprocess
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import seed_city
import seed_images
import seed_models

HERE = Path(__file__).resolve().parent
DATA = HERE.parent / "data"
CORNERS = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
VULKAN_FORMATS = [4, 9, 23, 64, 77, 109, 122, 123, 135, 140, 142, 144, 147, 149, 153, 155, 183]


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def blender() -> Iterator[bytes]:
    config = gzip.decompress((DATA / "caches/corridor/config/config_0020.uni").read_bytes())[:148]
    yield config + (words(3) + struct.pack("<9f", *CORNERS)) * 2 + words(1, 0, 1, 2)


def bgeo() -> Iterator[bytes]:
    attributes = b"\0\x04name\0\x01\0\0\0\x04\0\0\0\x01\0\x01a" + b"\0\x01v\0\x03\0\0\0\x05" + bytes(12)
    start = b"BgeoV" + struct.pack(">9I", 5, 2, 1, 0, 0, 2, 0, 0, 0) + attributes + struct.pack(">16f", *range(16))
    yield start + struct.pack(">I", 0x8000)
    yield start + struct.pack(">IHI", 0xFFFFFFFF, 1, 0x8000)


def vtk() -> Iterator[bytes]:
    yield (
        b"# vtk DataFile Version 5.1\nwater\nASCII\nDATASET POLYDATA\nPOINTS 1 double\n1 2 3\n"
        b"METADATA\nINFORMATION 0\n\n"
        b"VERTICES 2 1\nOFFSETS vtktypeint64\n0 1\nCONNECTIVITY vtktypeint64\n0\nPOLYGONS 0 0\nCELL_DATA 1\n"
        b"COLOR_SCALARS c 1\n1\nLOOKUP_TABLE t 1\n1 1 1 1\nPOINT_DATA 1\nGLOBAL_IDS i int\n7\n"
        b"TEXTURE_COORDINATES t 2 float\n0 0\nTENSORS s float\n1 0 0 0 1 0 0 0 1\nVECTORS velocity float\n1 2 3\n"
    )
    for kind, code in [("float", "f"), ("double", "d"), ("short", "h"), ("char", "b"), ("long", "q")]:
        vector = f"{kind}\n".encode() + struct.pack(f">3{code}", 1, 2, 3)
        yield (
            b"# vtk DataFile Version 4.1\n\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS 1 %b\nCELLS 1 2\n\0\0\0\1\0\0\0\0"
            b"\nCELL_TYPES 1\n\0\0\0\1\nPOINT_DATA 1\nSCALARS id unsigned_int 1\nLOOKUP_TABLE default\n\0\0\0\7\n"
            b"FIELD FieldData 1\nvelocity 3 1 %b\n"
        ) % (vector, vector)


def usd() -> Iterator[bytes]:
    yield (DATA / "caches/growing.usdc").read_bytes()
    yield (
        b'#usda 1.0\n(\nupAxis = "Z"\n)\n# A comment\ndef Xform "a" (references = </b>) {\n'
        b'float3 xformOp:rotateXYZ = (1, 2, 3)\ntoken[] xformOpOrder = ["xformOp:rotateXYZ"]\nasset f = @a@\n}\n'
        b'class "b" {\ndef Mesh "w" {\npoint3f[] points.timeSamples = {1: [(1, 0, 0), (0, 0, 0), (0, 0, 1)]}\n'
        b"int[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]\n}\n}\n"
    )
    yield (
        b'#usda 1.0\ndef PointInstancer "i" (inactiveIds = [7]) {\nrel prototypes = [</i/p>]\n'
        b"int[] protoIndices = [0, 0]\nint64[] invisibleIds = [9]\n"
        b"point3f[] positions.timeSamples = {1: [(0, 0, 0), (1, 0, 0)]}\nint64[] ids = [7, 8]\n"
        b"quath[] orientations = [(1, 0, 0, 0), (0, 1, 0, 0)]\nvector3f[] velocities = [(1, 0, 0), (1, 0, 0)]\n"
        b'def Scope "p" {\ntoken purpose = "render"\ndef Mesh "w" {\n'
        b"point3f[] points = [(1, 0, 0), (0, 0, 0), (0, 0, 1)]\n"
        b"int[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]\n}\n}\n}\n"
    )


def vdb_of_one_leaf(compression: int, kind: str, transform: bytes) -> bytes:
    def mask(places: int, first_byte: int) -> bytes:
        return bytes([first_byte]) + bytes(places // 8 - 1)

    def values(plain: bytes) -> bytes:
        if compression == 2 or (not plain and "Half" in kind):
            return b"\0" + plain
        blosc = bytes([2, 1, 0x21, 4]) + words(len(plain), len(plain), 0, 20, len(plain) + 1)
        packed = zlib.compress(plain) if compression == 3 else blosc + bytes([len(plain) << 4]) + plain
        return b"\0" + struct.pack("<q", len(packed)) + packed

    tables = b"".join(mask(places, 1) + mask(places, 0) + values(b"") for places in (32768, 4096))
    leaf = mask(512, 2) * 2 + values(struct.pack("<e" if "half" in kind.lower() else "<f", -1))
    single = "e" if "half" in kind else "f"
    root = words(1) + struct.pack(f"<{single}2I3i{single}?3i", 1, 1, 1, 4096, 0, 0, -1, True, 0, 0, 0)
    grid = words(compression, 1) + counted_strings("class", "string", "level set") + transform + root + tables + leaf
    start = b" BDV\0\0\0\0" + words(224, 10, 0) + b"\1" * 37 + words(0, 1) + counted_strings("surface", kind, "")
    return start + struct.pack("<3Q", len(start) + 24, 0, len(start) + 24 + len(grid)) + grid


def counted_strings(*texts: str) -> bytes:
    return b"".join(words(len(text)) + text.encode() for text in texts)


def vdb() -> Iterator[bytes]:
    yield (DATA / "caches/tank.vdb").read_bytes()
    scale = struct.pack("<18d", *[2] * 18)
    matrix = struct.pack("<16d", *[cell % 5 == 0 for cell in range(16)])
    yield vdb_of_one_leaf(2, "Tree_float_5_4_3", counted_strings("UniformScaleTranslateMap") + scale)
    yield vdb_of_one_leaf(3, "Tree_float_5_4_3_HalfFloat", counted_strings("AffineMap") + matrix)
    yield vdb_of_one_leaf(3, "Tree_half_5_4_3", counted_strings("AffineMap") + matrix)
    yield vdb_of_one_leaf(6, "Tree_float_5_4_3", counted_strings("ScaleMap") + scale[:120])


def bake(program: Path, source: Path, ending: str, *options: str) -> bytes:
    output = source.with_suffix(ending)
    subprocess.run([program, source, "-o", output, "--quiet", *options], check=True)
    return output.read_bytes()


def textures(commands: Path, scratch: Path, ending: str, formats: list[str]) -> Iterator[bytes]:
    image = scratch / "image.tga"
    image.write_bytes(struct.pack("<3B9x2H2B", 0, 0, 2, 8, 4, 32, 8) + bytes(range(0, 256, 2)))
    for options in formats:
        yield bake(commands / "bake-mips", image, ending, "--format", *options.split())


def ktx2(commands: Path, scratch: Path) -> Iterator[bytes]:
    formats = ["bc7", "rgba8 --zstd", "rgba16f", "bc1 --premultiply", "astc6x6", "etc2", "uastc", "uastc --zstd"]
    formats += ["etc1s", "bc5 --flip-v"]
    files = list(textures(commands, scratch, ".ktx2", formats))
    yield from files
    keys = b"KTXorientation\0ru\0"
    yield files[-1].replace(keys, b"KTXswizzle\0rrrg".ljust(len(keys), b"\0"))
    # The formats that are read but not written: one texel, in a level of each size that it may need.
    for code in VULKAN_FORMATS:
        for size in (1, 2, 3, 4, 8, 16):
            whole = files[0]
            yield whole[:12] + words(code, 1, 1, 1, 0, 0, 1, 1) + whole[44:88] + words(size) + whole[92:]


def dds(commands: Path, scratch: Path) -> Iterator[bytes]:
    yield from textures(commands, scratch, ".dds", ["rgba8", "rgba16f", "bc1 --premultiply", "bc5", "bc6h", "bc7"])
    for pixel_format in [words(4) + b"DXT3" + bytes(20), words(0x41, 0, 16, 0x7C00, 0x3E0, 0x1F, 0x8000)]:
        yield b"DDS " + words(124, 0x1007, 4, 4, *[0] * 14, 32) + pixel_format + words(0x1000, *[0] * 4) + bytes(32)


def tome(commands: Path, scratch: Path) -> Iterator[bytes]:
    level = scratch / "level.gltf"
    yield (HERE.parent / "stored/0.1.0/baked/level.tome").read_bytes()
    # In one tile, in two, and in enough for coarse ones.
    for length in (8, 24, 240):
        level.write_text(json.dumps(seed_models.rooms(length)))
        yield bake(commands / "bake-tome", level, ".tome")


def nav(commands: Path, scratch: Path) -> Iterator[bytes]:
    level = scratch / "level.gltf"
    # In one tile and in several; plain, and with links, a gate and a second agent.
    for length in (8, 48):
        level.write_text(json.dumps(seed_models.rooms(length)))
        yield bake(commands / "bake-nav", level, ".nav")
    yard = Path(shutil.copy(HERE.parents[1] / "assets-src/yard/yard.glb", scratch))
    options = "--agent person:drop=4,ledge=2 --agent giant:radius=3 --link-spacing 9 --tile-size 20"
    yield bake(commands / "bake-nav", yard, ".nav", *options.split())


def state(commands: Path, scratch: Path) -> Iterator[bytes]:
    project = shutil.copytree(HERE / "project", scratch / "project")
    subprocess.run([commands / "bake", "--quiet"], cwd=project, check=True)
    yield from (path.read_bytes() for path in project.glob(".bake/*.state"))


def write(commands: Path, corpus: Path) -> None:
    """Adds the seeds to a folder for each target."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        targets: dict[str, Iterable[bytes]] = {
            "alembic": (path.read_bytes() for path in sorted(DATA.glob("alembic/*.abc"))),
            "bgeo": bgeo(),
            "blender": blender(),
            "dds": dds(commands, scratch),
            "depfile": [b'# a\n"a b.o" c\\ d.o: C:\\e$$.h \\\n f\\#.h | $(strip =)\n.MISSING: g\nf:\n'],
            "exr": seed_images.exr(scratch),
            "fbx": [(HERE / "scene.fbx").read_bytes()],
            "geojson": seed_city.geojson(),
            "gltf": seed_models.gltf(),
            "image": seed_images.image(scratch),
            "kit": seed_city.kit(),
            "ktx2": ktx2(commands, scratch),
            "layout": seed_city.layout(commands, scratch),
            "nav": nav(commands, scratch),
            "obj": seed_models.obj(),
            "osm": seed_city.osm(),
            "painted": seed_city.painted(),
            "ply": seed_models.ply(),
            "props": seed_city.props(),
            "state": state(commands, scratch),
            "style": seed_city.style(),
            "svg": seed_city.svg(),
            "tiff": seed_images.tiff(scratch),
            "tome": tome(commands, scratch),
            "usd": usd(),
            "vdb": vdb(),
            "vtk": vtk(),
        }
        for target, files in targets.items():
            (corpus / target).mkdir(parents=True, exist_ok=True)
            for number, contents in enumerate(files):
                (corpus / target / f"seed-{number}").write_bytes(contents)
