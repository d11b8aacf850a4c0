"""Builds the sample for light, sound and markup: an inn on a street, with a courtyard and an alley."""

from pathlib import Path

from boxes import WALL, Boxes
from make_lights import LIGHTS, WARM, facing
from models import Json, Triple, about_y, cube, paint

HALL_HEIGHT = 4.5
INN_HEIGHT = 9.5
DOOR_HEIGHT = 2.2


def stained(colour: int) -> Json:
    return paint(colour, 0.1, extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})


class Inn(Boxes):
    """The inn's front is at z = 0, and the street lies toward +Z."""

    def __init__(self) -> None:
        fire: Json = {
            "emissiveFactor": [1, 0.4, 0.1],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 12}},
        }
        super().__init__(
            {
                "paving": paint(0x8C867C),
                "stone": paint(0xD8D0C0),
                "brick": paint(0xB0603F),
                "ochre": paint(0xD9B26A),
                "tile": paint(0x8A4532),
                "wood": paint(0x8A5F3A),
                "carpet": paint(0xB02525),
                "grass": paint(0x6B8F4E),
                "water": paint(0x3F6F9E, 0.2, extras={"markup": False}),
                "fire": paint(0x201008, **fire),
                "blue glass": stained(0x6FA0FF),
                "amber glass": stained(0xFFC860),
            }
        )
        self.meshes["roof"] = self.glb.mesh((cube((1, 0.05)), self.materials["tile"]))
        self.lights: list[Json] = []

    def light(self, name: str, at: Triple, toward: Triple, **light: object) -> None:
        self.add(
            {
                "name": name,
                "translation": at,
                "rotation": facing(*toward),
                "extensions": {LIGHTS: {"light": len(self.lights)}},
            }
        )
        self.lights.append(light)

    def hall(self) -> None:
        """Four windows and a door on the street, a door to the courtyard, and a dark store at one end."""
        windows = [(x, x + 1.4, 3.6) for x in (-6.5, -4, 1, 3.5)]
        self.wall(-WALL, (-8, 10), HALL_HEIGHT, *windows[:2], (-1.4, -0.2, DOOR_HEIGHT), *windows[2:])
        for (left, right, top), glass in zip(windows, ("blue glass", "", "", "amber glass"), strict=True):
            self.box("sill", (left, 0, -WALL), (right, 1.2, 0))
            if glass:
                self.box("pane", (left, 1.2, -0.16), (right, top, -0.14), glass)
        self.wall(-9, (-8, 10), HALL_HEIGHT, (2, 3, DOOR_HEIGHT))
        for x in (-8, 10 - WALL):
            self.box("wall", (x, 0, -9 + WALL), (x + WALL, HALL_HEIGHT, -WALL))
        self.box("partition", (6, 0, -9 + WALL), (6.1, HALL_HEIGHT, -7.5), "wood")
        self.box("partition", (6, DOOR_HEIGHT, -7.5), (6.1, HALL_HEIGHT, -6.5), "wood")
        self.box("partition", (6, 0, -6.5), (6.1, HALL_HEIGHT, -WALL), "wood")
        self.box("door", (-1.4, 0, -0.2), (-0.2, DOOR_HEIGHT, -0.1), "wood", gate=True, id="inn door")
        self.box("boards", (-8 + WALL, 0, -9 + WALL), (10 - WALL, 0.04, -WALL), "wood")
        self.box("carpet", (-5, 0.04, -6), (0, 0.06, -2), "carpet")
        self.box("bar", (1, 0, -5.6), (5, 1.1, -5), "wood")
        self.box("chimney", (-7.7, 1.3, -5.8), (-6.9, HALL_HEIGHT, -3.2), "brick")
        self.box("hearth", (-7.7, 0, -5), (-7.3, 0.6, -4), "fire", markup=False)
        self.box("upper floors", (-8, HALL_HEIGHT, -9), (10, INN_HEIGHT, 0), "ochre")
        self.box("balcony", (-3, HALL_HEIGHT, 0), (1.4, HALL_HEIGHT + 0.2, 1.3), "wood")
        self.light("lantern", (3, 3.2, -3.5), (0, -1, 0), type="point", color=WARM, intensity=3)

    def courtyard(self) -> None:
        self.box("lawn", (-4, 0, -19), (6, 0.05, -11), "grass")
        self.box("basin", (-0.5, 0, -16.5), (2.5, 0.7, -13.5))
        self.box("fountain", (-0.3, 0.7, -16.3), (2.3, 0.72, -13.7), "water")
        self.box("stable", (-8, 0, -26), (10, 6, -21), "brick")
        self.box("wing", (-12, 0, -26), (-8, 7, 0), "brick")
        self.box("garden wall", (10 - WALL, 0, -21), (10, 4, -9))

    def street(self) -> None:
        self.box("ground", (-34, -0.5, -34), (34, 0, 32), "paving")
        self.box("warehouse", (13, 0, -26), (26, 11, 0), "brick")
        self.box("house", (-26, 0, -12), (-12, 12, 0))
        for west, east, height, wall in ((-26, -10, 10, "ochre"), (-10, 8, 13, "stone"), (8, 26, 9, "brick")):
            self.box("house", (west, 0, 12), (east, height, 22), wall)
            self.box("roof", (west, height, 11.6), (east, height + 3, 22.4), "roof")
            self.box("chimney", (west + 3, height, 13), (west + 3.8, height + 3.4, 13.8), "brick")
        for x in (-18, -6, 6, 18):
            self.box("post", (x, 0, 9.5), (x + 0.25, 3.5, 9.75), "wood")
        self.box("low wall", (12, 0, 4), (20, 1, 4.4))
        self.box("sign", (5, 2.8, 0), (5.1, 3.5, 1.2), "wood", perch=True)
        self.light("sun", (0, 20, 0), (0.25, -0.8, -0.55), type="directional", color=(1, 0.93, 0.82), intensity=6)


def main() -> None:
    inn = Inn()
    inn.hall()
    inn.courtyard()
    inn.street()
    inn.glb.document["extensionsUsed"] = [LIGHTS, "KHR_materials_emissive_strength", "KHR_materials_transmission"]
    inn.glb.document["extensions"] = {LIGHTS: {"lights": inn.lights}}
    root = inn.glb.add("nodes", {"name": "inn", "rotation": about_y(0.25), "children": inn.nodes})
    (Path(__file__).parent / "inn/inn.glb").write_bytes(inn.glb.finish([root]))


if __name__ == "__main__":
    main()
