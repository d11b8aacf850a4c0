"""Times bake-sprite on flipbooks of puffs, and bake-ramps on the sample corridor with more and more lamps."""

import json
import sys

import numpy as np
from measure import ROOT, SpeedTable, decoding, program, reading, workspace
from numpy.typing import NDArray

sys.path.append(str(ROOT / "assets-src"))
from make_lights import document
from pictures import png

CELL_TEXELS = 256


def puff(random: np.random.Generator) -> NDArray[np.uint8]:
    """A white blob whose alpha has a ragged outline."""
    y, x = np.mgrid[-1 : 1 : CELL_TEXELS * 1j, -1 : 1 : CELL_TEXELS * 1j]
    lobes = sum(np.sin(count * np.arctan2(y, x) + random.uniform(0, 7)) / count for count in range(2, 9))
    texels = np.full((CELL_TEXELS, CELL_TEXELS, 4), 255, np.uint8)
    texels[..., 3] = ((0.6 + 0.2 * lobes - np.hypot(x, y)) * 600).clip(0, 255)
    return texels


def sprites() -> None:
    folder, speeds, random = workspace("sprite"), SpeedTable("bake-sprite", "Decoding"), np.random.default_rng(1)
    for cells in (8, 25):
        sheet = folder / f"{cells}.png"
        sheet.write_bytes(png(np.vstack([np.hstack([puff(random) for _ in range(cells)]) for _ in range(cells)]), 1))
        baking = [program("bake-sprite"), sheet, "--cells", f"{cells}x{cells}", "-o", folder / "cut.glb"]
        speeds.add(f"{cells**2} frames of {CELL_TEXELS} x {CELL_TEXELS}", decoding(sheet), *baking)
    speeds.show()


def ramps() -> None:
    folder, speeds = workspace("ramps"), SpeedTable("bake-ramps", "Reading")
    for copies in (1, 10):
        lights, models = document(), [ROOT / "assets-src/flood/shot.glb", folder / f"{copies}.gltf"]
        lights["nodes"] = [
            node | {"translation": np.add(node["translation"], (0, 0, copy / 4)).tolist()}
            for copy in range(copies)
            for node in lights["nodes"]
        ]
        lights["scenes"] = [{"nodes": list(range(len(lights["nodes"])))}]
        models[1].write_text(json.dumps(lights))
        baking = [program("bake-ramps"), *models, "-o", folder / "light.png"]
        speeds.add(f"{len(lights['nodes'])} lights", reading(*models), *baking)
    speeds.show()


if __name__ == "__main__":
    sprites()
    ramps()
