"""Builds the park: rolling ground with a pond and a footbridge, and its paint. Needs numpy."""

from pathlib import Path

import numpy as np
from models import Glb, Shape, paint
from numpy.typing import NDArray
from pictures import png

FOLDER = Path(__file__).parent / "park"
WIDTH, DEPTH = 120, 80
TEXELS_A_METRE = 4
PLAZA = (34.0, 42.0)
Field = NDArray[np.float64]


def ramp(inside: Field, metres: float) -> Field:
    """From 0 to 1 across an edge that is this soft."""
    return (0.5 + inside / metres).clip(0, 1)


def into_pond(x: Field, z: Field) -> Field:
    """About how many metres from the shore a point is; negative on land."""
    angle = np.arctan2(z - 38, x - 86)
    reach: Field = 1 + 0.3 * np.cos(2 * angle) + 0.07 * np.sin(3 * angle + 1)
    return 13 * reach - np.hypot((x - 86) / 1.25, z - 38)


def heights(x: Field, z: Field) -> Field:
    hills = 2 + 1.2 * np.sin(x / 13) * np.cos(z / 11) + 7 * np.exp(-((x - 16) ** 2 + (z - 11) ** 2) / 60)
    level = ramp(19 - np.hypot(x - PLAZA[0], z - PLAZA[1]), 9)
    land: Field = (hills * (1 - level) + 2 * level) * ramp(-into_pond(x, z) - 5, 10)
    return land


def weights(x: Field, z: Field) -> list[Field]:
    """Gravel, paving, asphalt and water."""
    from_plaza = np.hypot(x - PLAZA[0], z - PLAZA[1])
    paving = ramp(11 - from_plaza, 0.3) * ramp(from_plaza - 3, 0.3)
    road = ramp(2 - abs(z - 68 - 5 * np.sin(x / 19)), 0.4)
    asphalt = np.maximum(road, ramp(1.5 - abs(x - PLAZA[0]), 0.4) * (z > 50) * (z < 72)) * (1 - paving)
    water = np.maximum(ramp(into_pond(x, z), 0.8), ramp(3 - from_plaza, 0.3))
    trails = [
        1 - abs(into_pond(x, z) + 6),
        np.where((x > 40) & (x < 60), 1 - abs(z - 40 - 2 * np.sin(x / 6)), -9),
        np.where(z < 34, 0.5 - abs(x - 38 - 5 * np.sin(z / 6)), -9),
        np.where((z > 22) & (z < 64), 0.9 - abs(x - 86), -9),
    ]
    ragged = np.max(trails, 0) + np.random.default_rng(1).normal(0, 0.04, x.shape)
    return [ramp(ragged, 0.6) * (1 - paving) * (1 - asphalt) * (1 - water), paving, asphalt, water]


def sheet(x: Field, y: Field, z: Field) -> Shape:
    rows, columns = x.shape
    firsts = (row * columns + column for row in range(rows - 1) for column in range(columns - 1))
    indices = [first + step for first in firsts for step in (0, columns, 1, 1, columns, columns + 1)]
    return Shape(list(zip(x.flat, y.round(3).flat, z.flat, strict=True)), indices)


def main() -> None:
    z, x = (np.mgrid[: DEPTH * TEXELS_A_METRE, : WIDTH * TEXELS_A_METRE] + 0.5) / TEXELS_A_METRE
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "paint.png").write_bytes(png((np.stack(weights(x, z), -1) * 255).round().astype(np.uint8)))

    z, x = np.mgrid[: DEPTH + 1, : WIDTH + 1] * 1.0
    lawn = sheet(x, heights(x, z), z)
    lawn.uvs = [(x / WIDTH, z / DEPTH) for x, _, z in lawn.positions]
    z, x = np.mgrid[27:50, 85:88] * 1.0
    bridge = sheet(x, 2 - 1.9 * ((z - 38) / 11) ** 2, z)
    glb, nodes = Glb(), []
    for name, shape, colour in (("lawn", lawn, 0x5F9E4A), ("bridge", bridge, 0x96633B)):
        mesh = glb.mesh((shape, glb.add("materials", paint(colour))))
        nodes.append(glb.add("nodes", {"name": name, "mesh": mesh}))
    (FOLDER / "ground.glb").write_bytes(glb.finish(nodes))


if __name__ == "__main__":
    main()
