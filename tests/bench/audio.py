"""Times bake-audio on generated terrain with a texel every 12.5 cm and a vertex every metre, and on noise."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from measure import ROOT, SpeedTable, decoding, print_table, program, workspace
from numpy.typing import NDArray

sys.path.append(str(ROOT / "assets-src"))
from pictures import png

SURFACES = 'default = "grass"\n[[weights]]\nimage = "paint.png"\nr = "dirt"\ng = "rock"\nb = "asphalt"\n'


def waves(seed: int, metres: int, samples: int, longest_m: float) -> NDArray[np.float32]:
    """About -1 to 1, with detail down to a sixteenth of the longest wave."""
    random, along = np.random.default_rng(seed), np.linspace(0, metres, samples)[:, None]
    lengths, angles = longest_m / 16 ** random.random(60), random.random(60) * np.pi
    rates = 2 * np.pi / lengths
    x, z = along * rates * np.cos(angles) + random.random(60) * 7, along * rates * np.sin(angles)
    across = np.hstack([np.sin(x), np.cos(x)]) * np.tile(lengths / np.linalg.norm(lengths), 2)
    down = np.hstack([np.cos(z), np.sin(z)])
    return np.asarray(down.astype(np.float32) @ across.astype(np.float32).T, np.float32)


def write_terrain(folder: Path, metres: int) -> None:
    (folder / "heights.r32").write_bytes((waves(0, metres, metres + 1, 200) * 12).astype("<f4").tobytes())
    dirt, rock, roads = (waves(seed, metres, metres * 8, 160 * seed) for seed in (1, 2, 3))
    asphalt = (2 - abs(roads) * 60).clip(0, 1)
    rock = (rock * 8 - 4).clip(0, 1) * (1 - asphalt)
    dirt = (dirt * 8 - 2).clip(0, 1) * (1 - asphalt - rock)
    (folder / "paint.png").write_bytes(
        png(np.stack([(it * 255).astype(np.uint8) for it in (dirt, rock, asphalt)], -1), 1)
    )


def command(folder: Path, metres: int) -> list[object]:
    (folder / "surfaces.toml").write_text(SURFACES)
    options = ["--surfaces", folder / "surfaces.toml", "--size", metres, "-o", folder / "audio.glb"]
    return [program("bake-audio"), folder / "heights.r32", *options]


def main() -> None:
    speeds, rows = SpeedTable("bake-audio", "Decoding the paint"), []
    for metres in (324, 1024):
        folder, label = workspace(f"audio/{metres}"), f"Paint of {metres * 8} x {metres * 8}"
        write_terrain(folder, metres)
        baking = [*command(folder, metres), "--report", folder / "report.json"]
        speeds.add(label, decoding(folder / "paint.png"), *baking, runs=2)
        report = json.loads((folder / "report.json").read_text())
        limit = ["--max-triangles", report["triangles"] // 4]
        speeds.add(f"{label}, to a quarter of its triangles", decoding(folder / "paint.png"), *baking, *limit, runs=2)
        counts = [f"{report[key]:,}" for key in ("ground_triangles", "triangles")]
        rows.append([label, *counts, f"{report['wrong_share']:.2%}"])
    speeds.show()
    print_table(["bake-audio", "Ground's triangles", "Left", "Wrong"], rows)

    folder = workspace("audio/noise")
    (folder / "heights.r32").write_bytes(bytes(4 * 1025**2))
    (folder / "paint.png").write_bytes(png(np.random.default_rng(0).integers(0, 256, (8192, 8192, 3), np.uint8), 0))
    started = time.perf_counter()
    ending = subprocess.run([str(it) for it in command(folder, 1024)], capture_output=True, check=False).returncode
    print(f"Noise of 8192 x 8192 ends with exit code {ending} in {time.perf_counter() - started:.1f} s.\n")


if __name__ == "__main__":
    main()
