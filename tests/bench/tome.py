"""Times bake-tome on generated towns, in full and after an edit, and its queries; and looks for lost objects."""

import json
import math
import random
import statistics
import subprocess
import sys

from measure import ROOT, SpeedTable, measure, print_table, program, reading, workspace
from random_level import random_level

BLOCK_METRES = 40
RANDOM_LEVELS, VIEWS_PER_LEVEL, RAYS_PER_VIEW = 20, 50_000, 48 * 27
SMALLEST_HOLES = (0.5, 0.2, 1, 4)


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


def look_for_lost_objects() -> None:
    tool, folder = program("bake-tome"), workspace("tome/random")
    level, tome, verdicts = folder / "level.obj", folder / "level.tome", []
    for seed in range(RANDOM_LEVELS):
        level.write_text(random_level(seed))
        hole = SMALLEST_HOLES[seed // 2 % len(SMALLEST_HOLES)]
        bake = [tool, level, "-o", tome, "--smallest-hole", hole, "--smallest-occluder", 2, "-q"]
        subprocess.run([str(word) for word in bake], check=True)
        verify = [tool, "verify", level, tome, "--views", VIEWS_PER_LEVEL, "--rays", RAYS_PER_VIEW, "--seed", seed]
        verdicts.append(json.loads(subprocess.check_output([str(word) for word in [*verify, "--report", "-", "-q"]])))
    totals = [sum(verdict[field] for verdict in verdicts) for field in ("views", "frustum_views", "visible")]
    lost = [sum(len(verdict[field]) for verdict in verdicts) for field in ("misses", "closed_gaps")]
    heads = ["Views", "By frustum only", "Objects seen", "Lost", "Seen only through a seam"]
    print_table(["bake-tome verify", *heads], [[f"{RANDOM_LEVELS} random levels", *(f"{n:,}" for n in totals + lost)]])


def main() -> None:
    tool, speeds, rows = program("bake-tome"), SpeedTable("bake-tome", "Reading"), []
    for blocks in (8, 25):
        folder, label = workspace(f"tome/{blocks}"), f"A town {blocks * BLOCK_METRES} m wide"
        level, tome, cameras = (folder / file for file in ("town.glb", "town.tome", "cameras.json"))
        make = [sys.executable, str(ROOT / "assets-src/make_town.py"), str(level), "--blocks", str(blocks)]
        bake = [tool, level, "-o", tome, "--smallest-hole", 1]
        subprocess.run(make, check=True)
        speeds.add(label, reading(level), *bake, runs=2)

        measure(*bake, "--tile-cache", folder / "tiles", runs=1)
        subprocess.run([*make, "--edited"], check=True)
        edit = measure(*bake, "--tile-cache", folder / "tiles", runs=1)

        cameras.write_text(json.dumps(street_cameras(blocks, 200)))
        answers = subprocess.check_output([tool, "query", tome, "--cameras", cameras]).splitlines()
        times = sorted(json.loads(line)["microseconds"] for line in answers)
        verify = [tool, "verify", level, tome, "--cameras", cameras, "--report", "-", "-q"]
        verdict = json.loads(subprocess.check_output([str(word) for word in verify]))
        query = f"{statistics.median(times):.0f}, {times[len(times) * 99 // 100]:.0f}"
        figures = [f"{tome.stat().st_size / 1e6:.2f}", f"{edit.wall_seconds:.2f}", query, f"{verdict['overdraw']:.2f}"]
        rows.append([label, *figures, str(len(verdict["misses"]))])
    speeds.show()
    heads = ["Tome, MB", "After one edit, s", "Query: median, 99th percentile, µs", "Over-draw", "Misses"]
    print_table(["bake-tome", *heads], rows)
    look_for_lost_objects()


if __name__ == "__main__":
    main()
