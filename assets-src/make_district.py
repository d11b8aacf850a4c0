"""Builds houses out of instanced kit pieces, and a tree. With no options it writes the samples."""

import argparse
import math
import random
from pathlib import Path

from models import Glb, Json, Shape, Triple, about_y, barrel, cube, lathe, paint

HERE = Path(__file__).parent
BAY, STOREY = 3.0, 3.2
WALLS = [0xB5533C, 0xE3C58F, 0x7FA3A8, 0xD98E4A, 0xE9E2D0, 0x8C4A3F, 0x9DAE7E]
ROOFS = [0x4A5462, 0x9C4530, 0x4E8575]


def box(at: Triple, size: Triple) -> Shape:
    return cube().moved(at, size)


class Kit:
    """Pieces one bay wide, which face +Z from a wall at z = 0."""

    def __init__(self, glb: Glb) -> None:
        self.glb = glb
        self.made: dict[tuple[str, int], int] = {}
        self.materials: dict[int, int] = {}
        self.trim, self.iron, self.wood = (self.colour(it) for it in (0xF2EDE2, 0x2B2D31, 0x6B4630))
        self.glass = glb.add("materials", paint(0x2F4A63, 0.15))
        self.lamp = glb.add("materials", paint(0xFFD98A, 0.3, emissiveFactor=[0.5, 0.3, 0.08]))

    def colour(self, colour: int) -> int:
        if colour not in self.materials:
            self.materials[colour] = self.glb.add("materials", paint(colour))
        return self.materials[colour]

    def piece(self, name: str, colour: int) -> int:
        if (name, colour) not in self.made:
            self.made[name, colour] = self.glb.mesh(*self.parts(name, self.colour(colour)))
        return self.made[name, colour]

    def opening(self, wall: int, pane: int, width: float, bottom: float, top: float) -> list[tuple[Shape, int]]:
        pier, height = (BAY - width) / 2, top - bottom
        walls = [box((side * (BAY - pier) / 2, 0, -0.15), (pier, STOREY, 0.3)) for side in (-1, 1)]
        walls += [box((0, 0, -0.15), (width, bottom, 0.3)), box((0, top, -0.15), (width, STOREY - top, 0.3))]
        trims = [box((side * width / 2, bottom, -0.05), (0.14, height, 0.2)) for side in (-1, 1)]
        trims += [box((0, y, 0), (width + 0.4, 0.16, 0.25)) for y in (bottom - 0.1, top)]
        trims += [box((0, bottom, -0.15), (0.07, height, 0.08)), box((0, top - 0.55, -0.15), (width, 0.07, 0.08))]
        glazing = box((0, bottom, -0.22), (width, height, 0.04))
        return [*((it, wall) for it in walls), *((it, self.trim) for it in trims), (glazing, pane)]

    def parts(self, name: str, colour: int) -> list[tuple[Shape, int]]:
        match name:
            case "window" | "lit window":
                return self.opening(colour, self.glass if name == "window" else self.lamp, 1.3, 0.9, 2.6)
            case "shop":
                return self.opening(colour, self.glass, 2.3, 0.5, 2.5)
            case "door":
                return self.opening(colour, self.wood, 1.5, 0.1, 2.6)
            case "awning":
                stripes = [cube((1, 0.05)).moved((x * 0.4, 2.3, 0), (0.4, 0.6, 1.5)) for x in range(-3, 4)]
                return [(it, self.trim if at % 2 else colour) for at, it in enumerate(stripes)]
            case "balcony":
                bars = [box((x * 0.2, 0.75, 0.7), (0.04, 0.9, 0.04)) for x in range(-5, 6)]
                bars.append(box((0, 1.65, 0.7), (2.1, 0.07, 0.07)))
                return [(box((0, 0.6, 0.35), (2.2, 0.16, 0.8)), self.trim), *((it, self.iron) for it in bars)]
            case "cornice":
                teeth = [box((x * 0.5, -0.3, 0.1), (0.2, 0.3, 0.25)) for x in range(-3, 3)]
                return [(it, self.trim) for it in (box((0, 0, 0), (BAY + 0.7, 0.3, 0.7)), *teeth)]
            case "dormer":
                house, pane = box((0, 0.5, -1.1), (1.4, 1.6, 1.8)), box((0, 0.8, -0.2), (0.9, 1.1, 0.05))
                cap = cube((0.01, 1)).moved((0, 2.1, -1.1), (1.8, 0.7, 2.1))
                return [(house, self.trim), (pane, self.glass), (cap, colour)]
            case "tank":
                legs = [box((x, 0, z), (0.25, 1.3, 0.25)) for x in (-0.7, 0.7) for z in (-0.7, 0.7)]
                vat, lid = barrel().moved((0, 1.2, 0), (2.6, 2.2, 2.6)), lathe([(0, 3.4), (1.3, 3.4), (0, 4.3)])
                return [*((it, self.iron) for it in legs), (vat, self.wood), (lid, colour)]
            case "dome":
                swell = [(2.1 * math.cos(it / 4), 2.2 + 2.4 * math.sin(it / 4)) for it in range(7)]
                return [(lathe([(1.9, 0), (1.9, 2.2)], 8), self.trim), (lathe([(0, 2.2), *swell, (0, 6.2)]), colour)]
            case "mansard" | "gable" | "block":
                return [(cube({"mansard": (0.75, 0.7), "gable": (1, 0.01), "block": (1, 1)}[name]), colour)]
        raise ValueError(name)


def house(kit: Kit, number: int) -> list[int]:
    """Its pieces' nodes. The same number gives the same house."""
    chance, pieces = random.Random(number), []
    across, deep, storeys = chance.randint(3, 5), chance.randint(3, 4), chance.randint(3, 7)
    wall, roof, style = (
        WALLS[number % len(WALLS)],
        chance.choice(ROOFS),
        ["mansard", "flat", "gable", "dome"][number % 4],
    )
    width, depth, eaves = across * BAY, deep * BAY, storeys * STOREY

    def place(name: str, colour: int, at: Triple, **more: object) -> None:
        node: Json = {"mesh": kit.piece(name, colour), "translation": [round(it, 3) for it in at]}
        pieces.append(kit.glb.add("nodes", node | more))

    for side in range(4):
        bays, out, turn = (across, deep)[side % 2], (depth, width)[side % 2] / 2, side * math.tau / 4
        for bay in range(bays):
            along = (bay - (bays - 1) / 2) * BAY
            x, z = along * math.cos(turn) + out * math.sin(turn), out * math.cos(turn) - along * math.sin(turn)
            stack = [("door" if bay == bays // 2 else "shop", wall, 0.0), ("cornice", 0, eaves)]
            stack += [("awning", 0xB03A36, 0.0)] * (side == 0 and bay != bays // 2)
            stack += [("dormer", roof, eaves)] * (style == "mansard" and 0 < bay < bays - 1)
            for storey in range(1, storeys):
                stack.append(("lit window" if chance.random() < 0.15 else "window", wall, storey * STOREY))
                stack += [("balcony", 0, storey * STOREY)] * (side == 0 and (bay + number) % 2 == 0 and storey % 2 == 0)
            for name, colour, y in stack:
                place(name, colour, (x, y, z), rotation=[round(it, 7) for it in about_y(turn)])

    top = {"mansard": 3.0, "gable": depth * 0.4}.get(style, 0.4)
    place(style if top > 0.4 else "block", roof, (0, eaves + 0.1, 0), scale=[width + 0.2, top, depth + 0.2])
    place("block", 0x8C4A3F, (-width * 0.3, eaves, chance.uniform(-2, 2)), scale=[1.1, top + 1.8, 1.6])
    if top == 0.4:
        place("tank" if style == "flat" else "dome", roof, (width / 2 - 2.4, eaves + 0.4, depth / 2 - 2.4))
    return pieces


def district(numbers: list[int]) -> bytes:
    """Rows of four, with a top-level node for each house."""
    glb, roots = Glb(), []
    kit = Kit(glb)
    for lot, number in enumerate(numbers):
        at = [lot % 4 * 17.0 - lot // 4 % 2 * 6, 0, lot // 4 * -24.0]
        roots.append(glb.add("nodes", {"name": f"house_{lot + 1}", "translation": at, "children": house(kit, number)}))
    return glb.finish(roots)


def tree() -> bytes:
    """A trunk under a few thousand loose leaves."""
    glb, chance = Glb(), random.Random(1)
    greens = [glb.add("materials", paint(it, doubleSided=True)) for it in (0x3F6B2A, 0x5C8A34, 0x86A83F)]
    parts = [(lathe([(0.45, 0), (0.28, 0.6), (0.22, 3), (0, 6)], 8), glb.add("materials", paint(0x5A4030)))]
    for clump in range(16):
        turn, height = clump * 2.4, 3 + clump * 0.25
        reach = 2.0 * math.sqrt(max(1 - ((height - 4) / 2.9) ** 2, 0))
        for _ in range(160):
            x, y, z = (it + chance.gauss(0, 0.4) for it in (reach * math.cos(turn), height, reach * math.sin(turn)))
            leaf = [(x + chance.gauss(0, 0.2), y + chance.gauss(0, 0.14), z + chance.gauss(0, 0.2)) for _ in range(3)]
            parts.append((Shape(leaf, [0, 1, 2]), greens[min(max(int((y - height) * 2 + 1.5), 0), 2)]))
    return glb.finish([glb.add("nodes", {"name": "tree", "mesh": glb.mesh(*parts)})])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--houses", type=int, help="write this many different houses, a file each, instead")
    parser.add_argument("folder", nargs="?", type=Path, default=HERE / "district")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for number in range(options.houses or 0):
        (options.folder / f"house_{number}.glb").write_bytes(district([number]))
    if not options.houses:
        (options.folder / "district.glb").write_bytes(district([4, 1, 2, 7, 0, 3, 5, 4]))
        (options.folder / "tree.glb").write_bytes(tree())


if __name__ == "__main__":
    main()
