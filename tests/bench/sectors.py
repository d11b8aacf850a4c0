"""Bakes the whole chain of a generated city by the sample town's rules, moves a street, and bakes again.

SIDE_M sets the city's side. The default is 6 km², whose full bake takes about an hour on two cores.
"""

import hashlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from measure import Cost, measure, print_table, program, workspace
from town import plan

SIDE_M = int(os.environ.get("SIDE_M", 2450))
MOVE_M = 6


def moved(plan_text: str, length_m: float) -> str:
    """With so long a stretch of a side street in the dense centre pushed aside."""
    city = json.loads(plan_text)
    streets = [it for it in city["features"] if it["properties"].get("id", "").startswith("street-")]
    for point in streets[len(streets) // 4 | 1]["geometry"]["coordinates"]:
        if abs(point[0] - SIDE_M / 2) <= length_m / 2:
            point[1] += MOVE_M
    return json.dumps(city)


def start_project(folder: Path) -> None:
    """The sample's own terrain and hand work do not fit another plan."""
    subprocess.run([program("bake"), "--init", "town", "-q", "-C", folder], check=True)
    (folder / "assets-src/town/plan.geojson.bake.toml").write_text("terrain = false\nheight-range = false\n")
    (folder / "assets-src/town/edits.toml").write_text("")


def bake(folder: Path, plan_text: str) -> tuple[Cost, dict[str, Any]]:
    (folder / "assets-src/town/plan.geojson").write_text(plan_text)
    cost = measure(program("bake"), "-C", folder, "-q", "-j", 2, "--report", "report.json", runs=1)
    subprocess.run([program("bake"), "-C", folder, "-q", "--prune"], check=True)
    return cost, json.loads((folder / "report.json").read_text())


def digests(folder: Path) -> dict[Path, bytes]:
    """Without reports, which hold times."""
    files = (it for it in folder.glob("baked/**/*") if it.is_file() and not it.name.endswith("-report.json"))
    return {file: hashlib.sha256(file.read_bytes()).digest() for file in files}


def main() -> None:
    folder = workspace("sectors")
    start_project(folder)
    first = plan(SIDE_M)
    full, report = bake(folder, first)
    full_digests = digests(folder)
    rules: dict[str, list[float]] = {}
    for job in report["jobs"]:
        rules.setdefault(job["rule"], []).append(job["seconds"])
    print_table(
        ["Rule", "Jobs", "In all, s", "The longest, s"],
        [[f"`{rule}`", str(len(times)), f"{sum(times):.0f}", f"{max(times):.1f}"] for rule, times in rules.items()],
    )

    rows = [["In full", str(len(report["jobs"])), *full.cells(), "100", ""]]
    steps = [("200 m of a street moved", moved(first, 200)), ("Moved back", first)]
    for label, text in [*steps, ("A street moved from end to end", moved(first, 2 * SIDE_M))]:
        cost, report = bake(folder, text)
        baked = sum(job["outcome"] == "baked" for job in report["jobs"])
        is_same = "" if text != first else "Yes" if digests(folder) == full_digests else "No"
        rows.append([label, str(baked), *cost.cells(), f"{100 * cost.wall_seconds / full.wall_seconds:.1f}", is_same])
    heads = ["Jobs", "CPU, s", "Wall, s", "Largest job, MiB", "Share of the full bake, %", "The full bake's bytes"]
    print_table([f"{SIDE_M**2 / 1e6:.1f} km²", *heads], rows)


if __name__ == "__main__":
    main()
