"""Builds the flood's props: crates, barrels, planks and a safe, standing in the corridor. Needs numpy."""

import math
from pathlib import Path

import numpy as np
from models import Glb, Json, Shape, Triple, about_y, cube, lathe, paint
from pictures import png

FLOOR = 0.125
CRATE = 0.5
PLANK = (1.3, 0.05, 0.2)
Part = tuple[Shape, int]


def grain() -> bytes:
    """Pale streaks along U, which tile, for a material's colour to multiply."""
    random = np.random.default_rng(3)
    v, u = np.mgrid[:64, :64] / 64 * math.tau
    waves = [np.sin(rings * v + np.sin(u + random.uniform(0, 6)) * 1.2) / rings**0.4 for rings in (3, 7, 13, 23)]
    return png((225 + 15 * np.sum(waves, 0)).clip(0, 255).astype(np.uint8)[..., None])


def board(at: Triple, size: Triple) -> Shape:
    """A box whose grain runs along its longest side."""
    shape, along = cube().moved(at, size), size.index(max(size))
    shape.uvs = [(point[along], 2 * (sum(point) - point[along])) for point in shape.positions]
    return shape


def crate(slats: int, frame: int) -> list[Part]:
    """Slats on every side, in a frame of battens."""
    batten, inner = 0.06, CRATE - 0.03
    edge, pitch, between = (CRATE - batten) / 2, inner / 4, CRATE - 2 * batten
    parts = [(board((0, 0.03, 0), (inner - 0.02, inner - 0.03, inner - 0.02)), frame)]
    for row in range(4):
        parts.append((board((0, 0.02 + row * pitch, 0), (inner, pitch - 0.014, inner)), slats))
        parts.append((board((0, 0.008, (row - 1.5) * 0.1), (inner - 0.01, CRATE - 0.016, 0.088)), slats))
    for side in (-edge, edge):
        parts += [(board((side, 0, other), (batten, CRATE, batten)), frame) for other in (-edge, edge)]
        for y in (0, CRATE - batten):
            parts.append((board((0, y, side), (between, batten, batten)), frame))
            parts.append((board((side, y, 0), (batten, batten, between)), frame))
    return parts


def barrel(staves: int, iron: int) -> list[Part]:
    def radius(y: float) -> float:
        return 0.2 + 0.36 * y * (0.72 - y)

    wall = [(radius(0.12 * step), 0.12 * step) for step in range(7)]
    body = lathe([(0, 0.03), (0.18, 0.03), (0.18, 0), *wall, (0.18, 0.72), (0.18, 0.69), (0, 0.69)], 16)
    body.uvs = [(y, 2 * (x + z)) for x, y, z in body.positions]
    hoops = [
        [(radius(y), y), (radius(y) + 0.008, y), (radius(y + 0.045) + 0.008, y + 0.045), (radius(y + 0.045), y + 0.045)]
        for y in (0.05, 0.21, 0.465, 0.625)
    ]
    return [(body, staves), *((lathe(hoop, 16), iron) for hoop in hoops)]


def safe(steel: int, iron: int, brass: int) -> list[Part]:
    """Its door faces -Z, toward the camera."""
    dial = lathe([(0, 0), (0.055, 0), (0.045, 0.025), (0, 0.025)])
    dial.positions = [(x, 0.42 + z, -0.235 - y) for x, y, z in dial.positions]
    feet = [(cube().moved((x, 0, z), (0.08, 0.05, 0.08)), iron) for x in (-0.21, 0.21) for z in (-0.18, 0.18)]
    hinges = [(cube().moved((0.2, y, -0.23), (0.03, 0.08, 0.03)), brass) for y in (0.16, 0.48)]
    body = [
        (cube().moved((0, 0.05, 0), (0.5, 0.62, 0.44)), steel),
        (cube().moved((0, 0.1, -0.22), (0.4, 0.52, 0.03)), iron),
    ]
    return [*body, *feet, *hinges, (dial, brass), (cube().moved((-0.13, 0.24, -0.245), (0.025, 0.14, 0.02)), brass)]


def main() -> None:
    glb = Glb()
    streaks = glb.texture(grain())

    def wood(name: str, colour: int) -> int:
        material: Json = paint(colour, 0.75, name=name)
        material["pbrMetallicRoughness"]["baseColorTexture"] = streaks
        return glb.add("materials", material)

    pine, oak, red = wood("pine", 0xE0B070), wood("oak", 0x94602F), wood("red", 0xC04A32)
    iron, steel, brass = (
        glb.add("materials", paint(colour, 0.45, name=name))
        for name, colour in (("iron", 0x34383C), ("steel", 0x2F6650), ("brass", 0xE0B840))
    )
    # A density is the whole prop's, hollows included, in kilograms a cubic metre.
    kinds = {
        "crate": (glb.mesh(*crate(pine, oak)), 260),
        "red_crate": (glb.mesh(*crate(red, pine)), 200),
        "barrel": (glb.mesh(*barrel(oak, iron)), 320),
        "plank": (glb.mesh((board((0, 0, 0), PLANK), pine)), 450),
        "safe": (glb.mesh(*safe(steel, iron, brass)), 4200),
    }
    # X, height above the floor, Z, and degrees about +Y.
    places: dict[str, list[tuple[float, float, float, float]]] = {
        "crate": [(0.55, 0, -7.3, 12), (1.15, 0, -7.4, -8), (-0.45, 0, -9.7, 35), (-1.3, 0, -11.3, 10)],
        "red_crate": [(0.85, CRATE, -7.35, 25), (0.1, 0, -10.9, -20)],
        "barrel": [(-0.2, 0, -6.8, 0), (-1.2, 0, -7.4, 0), (1.35, 0, -9.3, 0), (-0.6, 0, -12.0, 0)],
        "plank": [(-0.05, 0, -8.3, 20), (0.0, PLANK[1], -8.3, -35), (0.9, 0, -10.1, 15)],
        "safe": [(1.3, 0, -8.4, -15)],
    }
    nodes = []
    for kind, (mesh, density) in kinds.items():
        for number, (x, y, z, degrees) in enumerate(places[kind], 1):
            pose = {"translation": [x, FLOOR + y, z], "rotation": about_y(math.radians(degrees))}
            node = {"name": f"{kind}_{number}", "mesh": mesh, "extras": {"density": density}}
            nodes.append(glb.add("nodes", node | pose))
    (Path(__file__).parent / "flood" / "props.glb").write_bytes(glb.finish(nodes))


if __name__ == "__main__":
    main()
