"""Times bake-tome on generated towns, in full and after an edit, and its queries."""

import json
import math
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ROOT, measure, print_table

BLOCK_METRES = 40


def street_cameras(blocks: int, count: int) -> list[dict[str, object]]:
    chance, cameras, turn = random.Random(1), list[dict[str, object]](), 0.35
    for _ in range(count):
        along, street = (
            chance.uniform(-1, blocks - 2) * BLOCK_METRES,
            (chance.randrange(blocks - 1) - 0.5) * BLOCK_METRES,
        )
        (x, z), heading = chance.choice([(along, street), (street, along)]), chance.uniform(0, math.tau)
        eye = [x * math.cos(turn) + z * math.sin(turn), 1.7, z * math.cos(turn) - x * math.sin(turn)]
        forward = [math.cos(heading), chance.uniform(-0.4, 0.3), math.sin(heading)]
        cameras.append({"eye": eye, "forward": forward, "fov_y": 60, "aspect": 16 / 9, "near": 0.05})
    return cameras


def main() -> None:
    program = Path(sys.argv[1]) / "bake-tome"
    bakes, queries = [], []
    for blocks in (8, 25):
        with tempfile.TemporaryDirectory() as name:
            level, tome, tiles, cameras = (
                Path(name, file) for file in ("town.glb", "town.tome", "tiles", "cameras.json")
            )
            make = [sys.executable, str(ROOT / "assets-src/make_town.py"), str(level), "--blocks", str(blocks)]
            bake = [program, level, "-o", tome, "--smallest-hole", 1, "--tile-cache", tiles]
            for label, edit in (("in full", []), ("after one edit", ["--edited"])):
                subprocess.run(make + edit, check=True)
                cost = measure(*bake, runs=1)
                bakes.append([f"{blocks * BLOCK_METRES} m, {label}", f"{tome.stat().st_size / 1e6:.2f}", *cost.cells()])
            shutil.rmtree(tiles)

            cameras.write_text(json.dumps(street_cameras(blocks, 200)))
            answers = subprocess.check_output([program, "query", tome, "--cameras", cameras]).splitlines()
            times = sorted(json.loads(line)["microseconds"] for line in answers)
            verify = [program, "verify", level, tome, "--cameras", cameras, "--report", "-"]
            verdict = json.loads(subprocess.check_output([str(word) for word in verify]))
            figures = [
                f"{statistics.median(times):.0f}",
                f"{times[len(times) * 99 // 100]:.0f}",
                f"{verdict['overdraw']:.2f}",
            ]
            queries.append([f"{blocks * BLOCK_METRES} m", *figures, str(len(verdict["misses"]))])
    print_table(["bake-tome", "Tome, MB", "CPU, s", "Wall, s", "Peak, MiB"], bakes)
    print_table(["Query", "Median, µs", "99th percentile, µs", "Over-draw", "Misses"], queries)


if __name__ == "__main__":
    main()
