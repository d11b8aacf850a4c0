"""Times bake-island on the sample islands, and bake-froth on a seed and on photographs. Neither has a peer."""

import sys

import numpy as np
from measure import ROOT, SpeedTable, decoding, measure, program, reading, workspace

sys.path.append(str(ROOT / "assets-src"))
from pictures import png


def islands() -> None:
    folder = workspace("island")
    speeds = SpeedTable("bake-island", "Reading the result")
    for name, triangles in (("grove", 20_000), ("mesa", 20_000), ("grove", 200_000)):
        output = folder / f"{name}-{triangles}.glb"
        source = ROOT / f"assets-src/islands/{name}.toml"
        baking = [program("bake-island"), source, "--max-triangles", triangles, "-o", output]
        measure(*baking, runs=1)
        speeds.add(f"`{name}`, {triangles} triangles", reading(output), *baking)
    speeds.show()


def froth() -> None:
    folder = workspace("froth")
    speeds = SpeedTable("bake-froth", "Decoding")
    output = folder / "froth.png"
    for texels in (256, 810):
        baking = [program("bake-froth"), "--cell-texels", texels, "-o", output]
        measure(*baking, runs=1)
        speeds.add(f"A seed, 4 cells of {texels}", decoding(output), *baking)
    photograph = folder / "photograph.png"
    grains = np.random.default_rng(1).integers(0, 256, (200, 300, 3), np.uint8)
    photograph.write_bytes(png(grains.repeat(20, 0).repeat(20, 1), 1))
    speeds.add("A picture of 6000 x 4000", decoding(photograph), program("bake-froth"), photograph, "-o", output)
    speeds.show()


if __name__ == "__main__":
    islands()
    froth()
