"""Builds a town of streets, houses with rooms, and doors, as a GLB. With no options it writes the sample."""

import argparse
import json
import math
import random
import struct
from pathlib import Path
from typing import Any

BLOCK, STREET, STOREY, WALL = 40.0, 10.0, 3.2, 0.2
Triple = tuple[float, float, float]
Shape = tuple[list[Triple], list[int]]


def cube() -> Shape:
    """One unit each way, standing on the origin."""
    corners = [(x, y, z) for z in (-0.5, 0.5) for y in (0.0, 1.0) for x in (-0.5, 0.5)]
    quads = [(1, 3, 7, 5), (0, 4, 6, 2), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]
    return corners, [corner for a, b, c, d in quads for corner in (a, b, c, a, c, d)]


def barrel(rings: int = 5, sides: int = 12) -> Shape:
    def point(ring: int, side: int) -> Triple:
        height, angle = min(max(ring - 1, 0) / (rings - 1), 1), side * math.tau / sides
        radius = 0.4 + 0.4 * height * (1 - height) if 0 < ring <= rings else 0
        return radius * math.cos(angle), height, -radius * math.sin(angle)

    cells = [(ring * sides + side, ring * sides + (side + 1) % sides) for ring in range(rings + 1) for side in range(sides)]
    indices = [corner for a, b in cells for corner in (a, b, b + sides, a, b + sides, a + sides)]
    return [point(ring, side) for ring in range(rings + 2) for side in range(sides)], indices


class Town:
    def __init__(self, turn: float) -> None:
        self.nodes: list[dict[str, Any]] = []
        self.turn = turn

    def place(self, name: str, at: Triple, size: Triple, **extras: bool) -> None:
        mesh = {"barrel": 1, "window": 2}.get(name, 0)
        node = {"name": name, "mesh": mesh, "translation": [round(part, 3) for part in at], "scale": size}
        self.nodes.append(node | {"extras": extras} if extras else node)

    def wall(self, x: float, z: float, along_x: bool, opening: str | None) -> None:
        """Ten metres of wall, with a doorway, a door or a window in its middle."""

        def piece(name: str, offset: float, length: float, bottom: float, top: float, **extras: bool) -> None:
            at = (x + offset, bottom, z) if along_x else (x, bottom, z + offset)
            size = (length, round(top - bottom, 3), WALL)
            self.place(name, at, size if along_x else size[::-1], **extras)

        if opening is None:
            return piece("wall", 0, 10 + WALL, 0, STOREY)
        for side in (-1, 1):
            piece("wall", side * 2.85, 4.5, 0, STOREY)
        piece("lintel", 0, 1.3, 2.2, STOREY, occluder=True)
        if opening == "door":
            piece("door", 0, 1.3, 0, 2.25, gate=True)
        elif opening == "window":
            piece("sill", 0, 1.3, 0, 1, occluder=True)
            piece("window", 0, 1.3, 1, 2.2)

    def house(self, x: float, z: float, chance: random.Random) -> None:
        """Three rooms by three, with a door to the street."""
        self.place("roof", (x, STOREY, z), (30.6, 0.3, 30.6))
        for line in range(4):
            for room in (-10, 0, 10):
                outer = line in (0, 3)
                for along_x in (True, False):
                    opening = chance.choice([None, "window"] if outer else [None, "doorway", "doorway"])
                    opening = "door" if (line, room, along_x) == (0, 0, True) else opening
                    offset = (room, line * 10 - 15) if along_x else (line * 10 - 15, room)
                    self.wall(x + offset[0], z + offset[1], along_x, opening)
        for _ in range(30):
            self.place("barrel", (x + chance.uniform(-14, 14), 0, z + chance.uniform(-14, 14)), (0.5, 0.7, 0.5))

    def block(self, x: float, z: float, has_rooms: bool, chance: random.Random) -> None:
        self.place("ground", (x, -0.5, z), (BLOCK + 0.1, 0.5, BLOCK + 0.1))
        if has_rooms:
            self.house(x, z, chance)
        for dx, dz in [] if has_rooms else [(-8, -8), (-8, 8), (8, -8), (8, 8)]:
            width, height = chance.choice([14, 14, 16.1]), round(STOREY * chance.randint(2, 12), 1)
            self.place("building", (x + dx, 0, z + dz), (width, height, width))
            self.place("barrel", (x + dx, height, z + dz), (1.5, 2, 1.5))
        for _ in range(14):
            along, kerb = chance.uniform(-18, 18), chance.choice([-1, 1]) * (BLOCK - STREET + 4) / 2
            dx, dz = chance.choice([(along, kerb), (kerb, along)])
            self.place("barrel", (x + dx, 0, z + dz), (0.6, 0.9, 0.6))

    def glb(self) -> bytes:
        data, views, accessors = b"", [], []
        for positions, indices in (cube(), barrel()):
            columns = [struct.unpack(f"{len(it)}f", struct.pack(f"{len(it)}f", *it)) for it in zip(*positions, strict=True)]
            limits = {"min": [min(it) for it in columns], "max": [max(it) for it in columns]}
            for packed, accessor in (
                (b"".join(struct.pack("<3f", *it) for it in positions), {"type": "VEC3", "count": len(positions)} | limits),
                (struct.pack(f"<{len(indices)}I", *indices), {"type": "SCALAR", "count": len(indices), "componentType": 5125}),
            ):
                accessors.append({"bufferView": len(accessors), "componentType": 5126} | accessor)
                views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
                data += packed
        glass = {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [0.6, 0.8, 1, 0.3]}}
        primitives = [{"attributes": {"POSITION": at}, "indices": at + 1, "material": kind} for at, kind in ((0, 0), (2, 0), (0, 1))]
        rotation = [0, math.sin(self.turn / 2), 0, math.cos(self.turn / 2)]
        document = {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": [len(self.nodes)]}],
            "nodes": [*self.nodes, {"name": "town", "rotation": rotation, "children": list(range(len(self.nodes)))}],
            "meshes": [{"primitives": [primitive]} for primitive in primitives],
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}, glass],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"byteLength": len(data)}],
        }
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=Path(__file__).parent / "town.glb")
    parser.add_argument("--blocks", type=int, default=3, help="blocks each way, of 40 m")
    parser.add_argument("--edited", action="store_true", help="make one building taller")
    options = parser.parse_args()

    town, chance = Town(turn=0.35), random.Random(1)
    for row in range(options.blocks):
        for column in range(options.blocks):
            town.block((column - 1) * BLOCK, (row - 1) * BLOCK, (row % 5, column % 5) == (1, 1), chance)
    if options.edited:
        building = next(node for node in town.nodes if node["name"] == "building")
        building["scale"] = (building["scale"][0], building["scale"][1] + STOREY, building["scale"][2])
    options.output.write_bytes(town.glb())


if __name__ == "__main__":
    main()
