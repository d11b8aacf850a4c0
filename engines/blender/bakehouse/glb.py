"""Edits a GLB file where Blender's glTF exporter and importer have no option."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy

# The file's magic, version and length, then the JSON chunk's length and type.
HEADER = struct.Struct("<4sIII4s")
CHUNK_HEADER_BYTES = 8


class Glb:
    def __init__(self, path: Path) -> None:
        contents = path.read_bytes()
        json_end = HEADER.size + HEADER.unpack_from(contents)[3]
        self.document: dict[str, Any] = json.loads(contents[HEADER.size : json_end])
        self.binary_chunk = bytearray(contents[json_end:])
        self.scene: dict[str, Any] = self.document["scenes"][self.document.get("scene", 0)]

    def add_root(self, scale: float) -> None:
        """Puts the scene under one new node. That comes last, so the others keep their indices."""
        nodes = self.document["nodes"]
        nodes.append({"name": "root", "scale": [scale] * 3, "children": self.scene["nodes"]})
        self.scene["nodes"] = [len(nodes) - 1]

    def scale_times(self, factor: float) -> None:
        animations = self.document.get("animations", [])
        for index in {sampler["input"] for animation in animations for sampler in animation["samplers"]}:
            accessor = self.document["accessors"][index]
            view = self.document["bufferViews"][accessor["bufferView"]]
            offset = CHUNK_HEADER_BYTES + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
            seconds = numpy.frombuffer(self.binary_chunk, "<f4", accessor["count"], offset)
            seconds *= factor
            accessor.update(min=[float(seconds[0])], max=[float(seconds[-1])])

    def write(self, path: Path) -> None:
        text = json.dumps(self.document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        length = HEADER.size + len(text) + len(self.binary_chunk)
        path.write_bytes(HEADER.pack(b"glTF", 2, length, len(text), b"JSON") + text + self.binary_chunk)
