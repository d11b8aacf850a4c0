"""Builds a town of streets, houses with rooms, and doors, as a GLB. With no options it writes the sample."""

import argparse
import random
from pathlib import Path
from typing import Any

from models import Glb, Triple, about_y, barrel, cube

BLOCK, STREET, STOREY, WALL = 40.0, 10.0, 3.2, 0.2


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
            east, south = chance.choice([(along, kerb), (kerb, along)])
            self.place("barrel", (x + east, 0, z + south), (0.6, 0.9, 0.6))

    def glb(self) -> bytes:
        glb = Glb()
        plain = glb.add("materials", {"pbrMetallicRoughness": {"metallicFactor": 0}})
        tint = {"baseColorFactor": [0.6, 0.8, 1, 0.3]}
        glass = glb.add("materials", {"alphaMode": "BLEND", "pbrMetallicRoughness": tint})
        for part in ((cube(), plain), (barrel(), plain), (cube(), glass)):
            glb.mesh(part)
        pieces = [glb.add("nodes", node) for node in self.nodes]
        return glb.finish([glb.add("nodes", {"name": "town", "rotation": about_y(self.turn), "children": pieces})])


def build_town(blocks: int, is_edited: bool = False) -> Town:
    town, chance = Town(turn=0.35), random.Random(1)
    for row in range(blocks):
        for column in range(blocks):
            town.block((column - 1) * BLOCK, (row - 1) * BLOCK, (row % 5, column % 5) == (1, 1), chance)
    if is_edited:
        building = next(node for node in town.nodes if node["name"] == "building")
        building["scale"] = (building["scale"][0], building["scale"][1] + STOREY, building["scale"][2])
    return town


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=Path(__file__).parent / "level/town.glb")
    parser.add_argument("--blocks", type=int, default=3, help="blocks each way, of 40 m")
    parser.add_argument("--edited", action="store_true", help="make one building taller")
    options = parser.parse_args()

    options.output.write_bytes(build_town(options.blocks, options.edited).glb())


if __name__ == "__main__":
    main()
