"""A PNG writer for the scripts that draw the samples."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray


def png(texels: NDArray[np.uint8] | NDArray[np.uint16], effort: int = 9) -> bytes:
    """From rows of grey, RGB or RGBA texels."""
    height, width, channels = texels.shape
    head = struct.pack(">IIBBBBB", width, height, texels.itemsize * 8, {1: 0, 3: 2, 4: 6}[channels], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in texels)
    chunks = [b"IHDR" + head, b"IDAT" + zlib.compress(rows, effort), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
