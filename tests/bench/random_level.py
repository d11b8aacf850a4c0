"""A level of walls, slats and single-sided sheets at random angles, as OBJ."""

import math
import random
from collections.abc import Callable

Point = tuple[float, float, float]
Placement = Callable[[Point], Point]

HALF_SIDE_METRES = 22
# The corners of a box's faces. Bits 0, 1 and 2 of a corner choose the higher plane along X, Y and Z.
BOX_QUADS = [(1, 3, 7, 5), (0, 4, 6, 2), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]


class RandomLevel:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.lines: list[str] = []
        self.vertex_count = 0
        self.object_count = 0
        self.street_angle = self.chance.uniform(0, math.tau)

    def choose_placement(self) -> Placement:
        """Most parts follow the streets, some are turned freely, and some lean."""
        chance = self.chance
        turn = self.street_angle + chance.choice([0, 0, math.pi / 2, math.pi / 2, chance.uniform(0, math.tau)])
        lean = chance.choice([0, 0, 0, chance.uniform(-1.6, 1.6)])
        origin = (self.along_side(), chance.choice([0, 0, -0.1, 3]), self.along_side())

        def place(point: Point) -> Point:
            x, y, z = point
            y, z = y * math.cos(lean) - z * math.sin(lean), y * math.sin(lean) + z * math.cos(lean)
            x, z = x * math.cos(turn) + z * math.sin(turn), z * math.cos(turn) - x * math.sin(turn)
            return origin[0] + x, origin[1] + y, origin[2] + z

        return place

    def along_side(self) -> float:
        return self.chance.uniform(-HALF_SIDE_METRES, HALF_SIDE_METRES)

    def start_object(self, name: str) -> None:
        self.object_count += 1
        self.lines.append(f"o {name}{self.object_count}")

    def add_quads(self, points: list[Point], quads: list[tuple[int, int, int, int]]) -> None:
        self.lines += ["v {:.6f} {:.6f} {:.6f}".format(*point) for point in points]
        self.lines += ["f " + " ".join(str(self.vertex_count + 1 + corner) for corner in quad) for quad in quads]
        self.vertex_count += len(points)

    def add_box(self, low: Point, high: Point, place: Placement, *, faces_inward: bool = False) -> None:
        planes = (low, high)
        corners = [place((planes[bits & 1][0], planes[bits >> 1 & 1][1], planes[bits >> 2][2])) for bits in range(8)]
        self.add_quads(corners, [(d, c, b, a) for a, b, c, d in BOX_QUADS] if faces_inward else BOX_QUADS)

    def add_sheet(self, surface: Callable[[float, float], Point], steps: int) -> None:
        points = [surface(u / steps, v / steps) for u in range(steps + 1) for v in range(steps + 1)]
        firsts = [u * (steps + 1) + v for u in range(steps) for v in range(steps)]
        self.add_quads(points, [(first, first + 1, first + steps + 2, first + steps + 1) for first in firsts])

    def add_wall(self) -> None:
        chance, place = self.chance, self.choose_placement()
        gap, thickness = chance.choice([0, 0, 0.02, 0.05, 1]), chance.choice([0.01, 0.08, 0.4])
        for start, end in ((-chance.uniform(2, 9), 0.0), (gap, chance.uniform(2, 9))):
            self.start_object("wall")
            self.add_box((start, 0, 0), (end, 3, thickness), place)

    def add_slats(self) -> None:
        chance, place = self.chance, self.choose_placement()
        width, gap = chance.uniform(0.35, 0.8), chance.uniform(0.02, 0.12)
        self.start_object("slats")
        for index in range(10):
            self.add_box((index * (width + gap), 0, 0), (index * (width + gap) + width, 3, 0.03), place)

    def add_curved_sheet(self) -> None:
        chance, place = self.chance, self.choose_placement()
        bulge, waves = chance.choice([0, 0.01, 0.5, 2]), chance.uniform(1, 9)
        self.start_object("sheet")
        self.add_sheet(lambda u, v: place((u * 9, v * 4, bulge * math.sin(u * waves + v))), chance.choice([1, 4, 12]))

    def add_room(self) -> None:
        self.start_object("room")
        self.add_box((0, 0, 0), (6, 3, 5), self.choose_placement(), faces_inward=self.chance.random() < 0.5)

    def add_prop(self) -> None:
        self.start_object("prop")
        height, side = self.chance.uniform(-1, 3), self.chance.uniform(0.05, 0.5)
        self.add_box((0, height, 0), (side, height + side, side), self.choose_placement())


def random_level(seed: int) -> str:
    level, side = RandomLevel(seed), 2.5 * HALF_SIDE_METRES
    level.start_object("ground")
    level.add_sheet(lambda u, v: ((u - 0.5) * side, seed % 2 * 0.4 * math.sin(7 * u + 5 * v), (v - 0.5) * side), 24)
    parts = [(level.add_wall, 60), (level.add_slats, 15), (level.add_curved_sheet, 20), (level.add_room, 10)]
    for add, count in [*parts, (level.add_prop, 600)]:
        for _ in range(count):
            add()
    return "\n".join(level.lines) + "\n"
