"""Times bake-nav beside Recast on generated towns, in full and after an edit, and its paths beside Detour's."""

import json
import math
import statistics
import sys
from pathlib import Path

import numpy as np
from measure import ROOT, SpeedTable, measure, print_table, program, workspace

sys.path += [str(ROOT / "assets-src"), str(ROOT / "tests/conformance")]
from make_town import BLOCK, Town, build_town  # noqa: E402
from models import barrel, cube  # noqa: E402
from navmeshes import Answer, ask_detour, ask_ours, build, random_journeys, triangles  # noqa: E402

JOURNEYS = 200
# Most of a game's paths are short. They are drawn from this many more.
NEAR_M = 100
NEAR_DRAWS = 100


def write_triangles(town: Town, file: Path) -> None:
    """For Recast, which has no gates: without the doors."""
    shapes = [np.array(shape.positions)[shape.indices] for shape in (cube(), barrel(), cube())]
    nodes = (node for node in town.nodes if node["name"] != "door")
    corners = np.concatenate([shapes[node["mesh"]] * node["scale"] + node["translation"] for node in nodes])
    cosine = math.cos(town.turn)
    sine = math.sin(town.turn)
    (corners @ np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])).astype("<f4").tofile(file)


def path_row(label: str, ours: list[Answer], theirs: list[Answer]) -> list[str]:
    pairs = [(one, other) for one, other in zip(ours, theirs, strict=True) if one.is_reached and other.is_reached]
    times = [sorted(pair[side].microseconds for pair in pairs) for side in (0, 1)]
    cells = [f"{statistics.median(each):,.0f}, {each[len(each) * 99 // 100]:,.0f}" for each in times]
    detour = statistics.mean(other.length_m / one.length_m for one, other in pairs if one.length_m > 0)
    return [label, f"{statistics.median(one.length_m for one, _ in pairs):.0f}", *cells, f"{detour:.3f}"]


def main() -> None:
    tool = program("bake-nav")
    peers = workspace("nav/peers")
    recast, detour = (
        build(ROOT / "tests" / source, peers) for source in ("bench/recast.cpp", "conformance/detour.cpp")
    )
    speeds = SpeedTable("bake-nav", "Recast")
    size_rows: list[list[str]] = []
    path_rows: list[list[str]] = []
    for blocks in (8, 25):
        folder = workspace(f"nav/{blocks}")
        label = f"A town {blocks * BLOCK:.0f} m wide"
        level, navmesh, mesh, tiles = (folder / it for it in ("town.glb", "town.nav", "mesh.glb", "recast.bin"))
        town = build_town(blocks)
        level.write_bytes(town.glb())
        write_triangles(town, folder / "town.f32")
        bake = [tool, level, "-o", navmesh]
        speeds.add(label, measure(recast, folder / "town.f32", tiles, runs=1), *bake, runs=1)

        measure(
            *bake, "--tile-cache", folder / "tiles", "--mesh-output", mesh, "--report", folder / "report.json", runs=1
        )
        streets = [corners for corners in triangles(mesh, "default") if abs(corners[0][1]) < 0.01]
        drawn = random_journeys(streets, JOURNEYS * NEAR_DRAWS)
        near = [journey for journey in drawn if math.dist(journey["from"], journey["to"]) < NEAR_M]
        for name, journeys in ((f"ends within {NEAR_M} m", near[:JOURNEYS]), ("anywhere", drawn[:JOURNEYS])):
            answers = ask_ours(tool, navmesh, journeys), ask_detour(detour, tiles, journeys)
            path_rows.append(path_row(f"{label}, {name}", *answers))

        counts = [
            json.loads((folder / "report.json").read_text())["triangles"],
            int(tiles.with_suffix(".bin.txt").read_text()),
        ]
        sizes = [f"{file.stat().st_size / 1e6:.2f}" for file in (navmesh, tiles)]
        level.write_bytes(build_town(blocks, is_edited=True).glb())
        edit = measure(*bake, "--tile-cache", folder / "tiles", runs=1)
        size_rows.append([label, f"{edit.wall_seconds:.2f}", *(f"{count:,}" for count in counts), *sizes])
    speeds.show()
    print_table(["bake-nav", "After one edit, s", "Triangles", "Recast's", "MB", "Recast's"], size_rows)
    heads = ["Median length, m", "Median, 99th percentile, µs", "Detour's", "Its length over ours"]
    print_table(["bake-nav path", *heads], path_rows)


if __name__ == "__main__":
    main()
