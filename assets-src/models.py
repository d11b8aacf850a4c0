"""What the scripts that build the sample models share: a few shapes, and a GLB writer."""

import json
import math
import struct
from dataclasses import dataclass, field
from typing import Any

Triple = tuple[float, float, float]
Json = dict[str, Any]


@dataclass
class Shape:
    positions: list[Triple]
    indices: list[int]
    uvs: list[tuple[float, float]] = field(default_factory=list)

    def moved(self, at: Triple, size: Triple = (1, 1, 1)) -> "Shape":
        positions = [(at[0] + x * size[0], at[1] + y * size[1], at[2] + z * size[2]) for x, y, z in self.positions]
        return Shape(positions, self.indices, self.uvs)


def cube(top: tuple[float, float] = (1, 1)) -> Shape:
    """One unit each way, standing on the origin. A smaller top makes it a roof."""
    levels = ((0.0, (1.0, 1.0)), (1.0, top))
    corners = [(x * size[0], y, z * size[1]) for z in (-0.5, 0.5) for y, size in levels for x in (-0.5, 0.5)]
    quads = [(1, 3, 7, 5), (0, 4, 6, 2), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]
    return Shape(corners, [corner for a, b, c, d in quads for corner in (a, b, c, a, c, d)])


def lathe(profile: list[tuple[float, float]], sides: int = 12) -> Shape:
    """Turns radii and heights, from the bottom up, about +Y."""
    angles = [side * math.tau / sides for side in range(sides)]
    points = [(radius * math.cos(turn), y, -radius * math.sin(turn)) for radius, y in profile for turn in angles]
    rings = range(0, (len(profile) - 1) * sides, sides)
    cells = [(ring + side, ring + (side + 1) % sides) for ring in rings for side in range(sides)]
    return Shape(points, [corner for a, b in cells for corner in (a, b, b + sides, a, b + sides, a + sides)])


def barrel() -> Shape:
    staves = [(0.4 + 0.4 * height * (1 - height), height) for height in (0, 0.25, 0.5, 0.75, 1)]
    return lathe([(0, 0), *staves, (0, 1)])


def about_y(radians: float) -> list[float]:
    return [0, math.sin(radians / 2), 0, math.cos(radians / 2)]


def paint(colour: int, roughness: float = 0.9, **more: Any) -> Json:
    """A material of one sRGB colour, such as 0xff8000."""
    linear = [round(((part / 255 + 0.055) / 1.055) ** 2.4, 4) for part in colour.to_bytes(3)]
    finish = {"baseColorFactor": [*linear, 1], "metallicFactor": 0, "roughnessFactor": roughness}
    return {"pbrMetallicRoughness": finish} | more


class Glb:
    def __init__(self) -> None:
        self.document: Json = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, kind: str, item: Json) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def view(self, packed: bytes) -> int:
        view = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)})
        self.data += packed + bytes(-len(packed) % 4)
        return view

    def floats(self, rows: list[Any]) -> int:
        packed = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
        columns = list(zip(*struct.iter_unpack(f"<{len(rows[0])}f", packed), strict=True))
        accessor = {"bufferView": self.view(packed), "componentType": 5126, "count": len(rows)}
        limits = {"min": [min(it) for it in columns], "max": [max(it) for it in columns]}
        return self.add("accessors", accessor | {"type": f"VEC{len(columns)}"} | limits)

    def primitive(self, shape: Shape, material: int) -> Json:
        attributes = {"POSITION": self.floats(shape.positions)}
        if shape.uvs:
            attributes["TEXCOORD_0"] = self.floats(shape.uvs)
        view = self.view(struct.pack(f"<{len(shape.indices)}I", *shape.indices))
        indices = {"bufferView": view, "componentType": 5125, "count": len(shape.indices), "type": "SCALAR"}
        return {"attributes": attributes, "indices": self.add("accessors", indices), "material": material}

    def mesh(self, *parts: tuple[Shape, int]) -> int:
        """Of shapes and their materials."""
        merged: dict[int, Shape] = {}
        for shape, material in parts:
            into = merged.setdefault(material, Shape([], []))
            into.indices += [index + len(into.positions) for index in shape.indices]
            into.positions += shape.positions
            into.uvs += shape.uvs
        return self.add("meshes", {"primitives": [self.primitive(shape, it) for it, shape in merged.items()]})

    def texture(self, png: bytes) -> Json:
        image = self.add("images", {"bufferView": self.view(png), "mimeType": "image/png"})
        return {"index": self.add("textures", {"source": image})}

    def finish(self, roots: list[int]) -> bytes:
        scene = {"scene": 0, "scenes": [{"nodes": roots}], "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(self.document | scene, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.data)) + chunks + self.data
