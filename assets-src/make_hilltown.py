"""Draws the city sample: a plan of a small town on a river, with an old quarter on a hill, and its terrain."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pictures import png

Point = tuple[float, float]
HALF_SIZE = (240, 190)
MAX_HEIGHT = 40


def feature(shape: str, coordinates: object, name: str, properties: dict[str, object]) -> str:
    geometry = {"type": shape, "coordinates": coordinates}
    return json.dumps({"type": "Feature", "properties": {"id": name} | properties, "geometry": geometry})


def line(name: str, points: list[Point], rank: str | None = None, **properties: object) -> str:
    return feature("LineString", points, name, ({"class": rank} if rank else {}) | properties)


def polygon(name: str, kind: str, corners: list[Point], **properties: object) -> str:
    return feature("Polygon", [corners + corners[:1]], name, {"kind": kind} | properties)


def point(name: str, kind: str, at: Point, **properties: object) -> str:
    return feature("Point", at, name, {"kind": kind} | properties)


def box(west: float, south: float, east: float, north: float) -> list[Point]:
    return [(west, south), (east, south), (east, north), (west, north)]


def circle(east: float, north: float, radius: float, corners: int) -> list[Point]:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return [(round(east + radius * np.cos(it), 2), round(north + radius * np.sin(it), 2)) for it in angles]


def river_middle(north: NDArray[np.float64]) -> NDArray[np.float64]:
    east: NDArray[np.float64] = 98 + 9 * np.sin(north / 60)
    return east


def streets() -> list[str]:
    ring = circle(180, -20, 17, 8)
    old: dict[str, object] = {"width": 5.6, "sidewalk": 2, "curve": True}
    return [
        line("river-street", [(40, -200), (40, 40)], "secondary", lanes_forward=2, lanes_backward=2),
        line("river-road", [(40, 40), (42, 110), (58, 200)], "secondary", curve=True),
        line("high-street", [(-250, -30), (-130, -20), (70, -20)], "tertiary", parking="both"),
        line("bridge", [(70, -20), (122, -20)], "tertiary", level=1),
        line("east-street", [(122, -20), (250, -20)], "tertiary"),
        line("roundabout", ring + ring[:1], roundabout=True, curve=True, width=6),
        line("boulevard-east", [(-250, -114), (40, -114)], "primary", oneway=True),
        line("boulevard-west", [(40, -99), (-250, -99)], "primary", oneway=True),
        line("mill-street", [(-45, -170), (-45, -20)], parking="right"),
        line("market-street", [(-140, -170), (-130, -20)], parking="both"),
        line("south-street", [(-205, -168), (40, -170)]),
        line("mill-yard", [(-45, -60), (40, -60)], kind="alley"),
        line("castle-way", [(-45, -20), (-40, 50), (-70, 125), (-140, 140), (-195, 80), (-200, -26)], None, **old),
        line("church-lane", [(-130, -20), (-150, 25), (-135, 60), (-110, 80)], None, **old),
        line("well-lane", [(-150, 25), (-100, 22), (-40, 30)], None, **old),
        line("garden-street", [(-50, 90), (42, 100)]),
        line("orchard-road", [(180, -20), (175, 50), (195, 110), (180, 160)], curve=True, parking="left"),
        line("quarry-road", [(180, -20), (182, -75)]),
        line("tunnel", [(182, -75), (186, -160)], level=-1, sidewalk=1.5),
        line("quarry-hill", [(186, -160), (188, -200)]),
    ]


def others() -> list[str]:
    norths = np.linspace(-200, 200, 41)
    banks = [
        [(round(x + side * 11, 1), y) for x, y in zip(river_middle(norths), norths, strict=True)] for side in (1, -1)
    ]
    return [
        polygon("boundary", "boundary", box(-HALF_SIZE[0], -HALF_SIZE[1], *HALF_SIZE)),
        polygon("old-town", "district", box(-240, -10, -20, 190), people={"tourist": 3, "resident": 1}, crowd=4),
        polygon("centre", "district", box(-240, -190, 90, -10), people={"shopper": 2, "worker": 2, "resident": 1}),
        polygon("east-bank", "district", box(100, -190, 240, 190), crowd=0.5),
        polygon("river", "water", banks[0] + banks[1][::-1]),
        polygon("meadow", "park", box(42, -190, 150, 190)),
        polygon("ridge", "park", box(150, -190, 240, -45)),
        polygon("gardens", "park", [(-45, -20), (40, -20), (42, 100), (-50, 90), (-40, 50)]),
        polygon("market", "plaza", box(-132, -60, -85, -20), crowd=8),
        line("long-walk", [(-36, -12), (-10, 30), (10, 60), (34, 92)], kind="path", curve=True, width=2.5),
        line("cross-walk", [(-35, 55), (0, 45), (32, 15)], kind="path", curve=True),
        point("garden-crossing", "crossing", (0, -20)),
        point("no-left-at-the-mill", "restriction", (-45, -30), turn="left"),
        point("market-stop", "junction", (-130, -20), control="stop"),
        polygon("cellar-stairs", "modifier", box(-100, -45, -95, -42), effect="hole"),
        polygon("pothole", "modifier", circle(-43.5, -75, 0.8, 7), effect="dent"),
    ]


def terrain() -> NDArray[np.float64]:
    """A height every 2 m, from the north-west."""
    east, north = np.meshgrid(np.arange(-240.0, 241, 2), np.arange(190.0, -191, -2))
    hill = 19 * np.exp(-((east + 125) ** 2 + (north - 95) ** 2) / 115**2)
    ridge = 16 * np.exp(-(((north + 118) / 24) ** 2)) / (1 + np.exp((140 - east) / 9))
    valley = 6 / (1 + np.exp((abs(east - river_middle(north)) - 19) / 3))
    heights: NDArray[np.float64] = 9 + hill + ridge - valley + 0.035 * np.maximum(east - 130, 0)
    return heights


def main() -> None:
    folder = Path(__file__).with_name("hilltown")
    features = ",\n".join(streets() + others())
    text = f'{{"type": "FeatureCollection", "units": "metres", "features": [\n{features}\n]}}\n'
    (folder / "plan.geojson").write_text(text)
    # In steps of about a centimetre, which keeps the file small.
    levels = np.round(terrain() / MAX_HEIGHT * 4095).astype(np.uint16) * 16
    (folder / "terrain.png").write_bytes(png(levels[..., None]))


if __name__ == "__main__":
    main()
