"""Builds the navigation sample: a walled yard with a house, a pond and terraces, for a dog, a person and a giant."""

from pathlib import Path

from boxes import WALL, Boxes
from models import about_y, barrel, paint

STOREY = 3.2
RISER = 0.2
TREAD = 0.3


class Yard(Boxes):
    def __init__(self) -> None:
        materials = {
            "grass": paint(0x6B8F4E),
            "stone": paint(0xB5AFA3),
            "wood": paint(0x8A5F3A),
            "water": paint(0x3F6F9E, 0.2, extras={"nav_area": "water", "nav_cost": 4}),
        }
        super().__init__(materials)
        self.meshes["barrel"] = self.glb.mesh((barrel(), self.materials["wood"]))

    def grounds(self) -> None:
        """A wall crosses the yard, with a hole for the dog, a door for the person and an arch for the giant."""
        self.box("lawn", (-20, -0.5, -16), (20, 0, 16), "grass")
        self.box("pond", (-3, 0, 7), (6, 0.02, 13), "water")
        self.wall(3, (-20, 20), 5, (-12, -11.3, 0.9), (-4, -2.8, 2.1), (13, 16.5, 4.5))
        self.box("door", (-4, 0, 3.1), (-2.8, 2.1, 3.2), "wood", gate=True, id="yard door")
        for x, z in ((-15, 9), (-14.2, 10), (-8, 12), (10, 9), (-1, -2), (0.2, -1.4), (3, -7)):
            self.box("barrel", (x - 0.4, 0, z - 0.4), (x + 0.4, 1, z + 0.4), "barrel", walkable=False)
        self.add({"name": "start", "translation": [-10, 0, 12], "extras": {"nav_seed": True}})

    def house(self) -> None:
        """One room, with stairs to a flat roof."""
        self.wall(-5, (-18, -8), STOREY, (-11, -9.8, 2.1))
        self.wall(-14, (-18, -8), STOREY)
        for x in (-18, -8 - WALL):
            self.box("wall", (x, 0, -14 + WALL), (x + WALL, STOREY, -5))
        self.box("roof", (-16.2, STOREY - RISER, -14 + WALL), (-8 - WALL, STOREY, -5), "wood")
        steps = round(STOREY / RISER)
        for step in range(1, steps + 1):
            end = -14 + WALL if step == steps else -7 - step * TREAD
            self.box("step", (-18 + WALL, 0, end), (-16.2, step * RISER, -7 - (step - 1) * TREAD), "wood")

    def terraces(self) -> None:
        """A low one to climb, a gap to jump, and a high one with a ladder."""
        self.box("terrace", (-5, 0, -15), (1, 1.2, -10))
        self.box("terrace", (2.5, 0, -15), (8, 1.2, -10))
        self.box("tower", (12, 0, -15), (18, 4.5, -9))
        top = self.glb.add("nodes", {"name": "ladder top", "translation": [0, 4.5, -1]})
        extras = {"nav_link": True, "nav_area": "ladder", "nav_cost": 3, "nav_agents": "person"}
        self.add({"name": "ladder", "translation": [15, 0, -8.5], "children": [top], "extras": extras})


def main() -> None:
    yard = Yard()
    yard.grounds()
    yard.house()
    yard.terraces()
    root = yard.glb.add("nodes", {"name": "yard", "rotation": about_y(0.2), "children": yard.nodes})
    (Path(__file__).parent / "yard/yard.glb").write_bytes(yard.glb.finish([root]))


if __name__ == "__main__":
    main()
