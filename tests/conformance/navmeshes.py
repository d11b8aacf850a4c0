"""Detour must load the tile sets, and find a way just where bake-nav does. Usage: navmeshes.py PROGRAMS FOLDER."""

import itertools
import json
import math
import os
import random
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "engines"))
from gltf_player import Player  # noqa: E402

AGENTS = {"person": "drop=3.5,jump=1.5", "dog": "radius=0.25,height=0.8,ledge=1.2", "giant": "radius=1.2,height=4"}
LEVELS = {"yard/yard.glb": "--tile-size 20 --cost water=1", "level/town.glb": ""}
JOURNEYS = 300
DOOR_FLAG = 4
# Detour bends its paths within a corridor that it chose by the middles of edges.
MAX_MEAN_DETOUR = 1.08

Point = list[float]
Json = dict[str, Any]


@dataclass
class Answer:
    is_reached: bool
    length_m: float
    microseconds: float


def build(source: Path, folder: Path) -> Path:
    """A program that links Recast and Detour. Debian has them in librecast-dev."""
    program = folder / source.stem
    compiler = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, source, "-o", program, "-lRecast", "-lDetour"], check=True)
    return program


def triangles(mesh_output: Path, agent: str) -> list[list[Point]]:
    """Those of one agent in a --mesh-output near the origin."""
    file = Player(mesh_output)
    found = []
    for primitive in next(mesh for mesh in file.gltf["meshes"] if mesh["name"] == agent)["primitives"]:
        positions = file.read(primitive["attributes"]["POSITION"])
        found += positions[file.read(primitive["indices"]).astype(int).reshape(-1, 3)].tolist()
    return found


def random_journeys(ground: list[list[Point]], count: int) -> list[Json]:
    """Between the middles of triangles, which are chosen by their areas."""
    areas = [abs((b[0] - a[0]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[0] - a[0])) for a, b, c in ground]
    chosen = random.Random(1).choices(ground, areas, k=2 * count)
    middles = [[sum(axis) / 3 for axis in zip(*corners, strict=True)] for corners in chosen]
    return [{"from": start, "to": goal} for start, goal in zip(middles[::2], middles[1::2], strict=True)]


def find_paths(tool: Path, navmesh: Path, journeys: list[Json], *options: str) -> list[Json]:
    queries = navmesh.with_suffix(".queries")
    queries.write_text(json.dumps(journeys))
    printed = subprocess.check_output([tool, "path", navmesh, "--queries", queries, *options])
    return [json.loads(line) for line in printed.splitlines()]


def ask_ours(tool: Path, navmesh: Path, journeys: list[Json], *options: str) -> list[Answer]:
    def length(points: list[Point]) -> float:
        return sum(math.dist(start[::2], end[::2]) for start, end in itertools.pairwise(points))

    lines = find_paths(tool, navmesh, journeys, *options)
    return [Answer(line["reached"], length(line["points"]), line["microseconds"]) for line in lines]


def ask_detour(program: Path, tiles: Path, journeys: list[Json], excluded_flags: int = 0) -> list[Answer]:
    numbers = "\n".join(" ".join(map(str, journey["from"] + journey["to"])) for journey in journeys)
    printed = subprocess.check_output([program, tiles, str(excluded_flags)], input=numbers, text=True)
    return [Answer(words[0] == "1", float(words[1]), float(words[2])) for words in map(str.split, printed.splitlines())]


def hold(label: str, ours: list[Answer], theirs: list[Answer]) -> None:
    pairs = list(zip(ours, theirs, strict=True))
    wrong = sum(one.is_reached != other.is_reached for one, other in pairs)
    detour = sum(other.length_m for _, other in pairs) / sum(one.length_m for one, _ in pairs)
    said = f"{label}: Detour differs on {wrong} of {len(pairs)} ways, and its paths are {detour:.3f} as long"
    if wrong or not 1 / MAX_MEAN_DETOUR < detour < MAX_MEAN_DETOUR:
        sys.exit(said)
    print(said)


def main() -> None:
    programs, folder = (Path(it).resolve() for it in sys.argv[1:3])
    folder.mkdir(parents=True, exist_ok=True)
    tool = programs / "bake-nav"
    detour = build(HERE / "detour.cpp", folder)
    for level, options in LEVELS.items():
        outputs = "-o level.nav --mesh-output mesh.glb --detour-output tiles.bin --report report.json --quiet"
        agents = [f"--agent={name}:{limits}" for name, limits in AGENTS.items()]
        bake = [tool, HERE.parents[1] / "assets-src" / level, *agents, *options.split(), *outputs.split()]
        subprocess.run(list(map(str, bake)), cwd=folder, check=True)
        gates = [gate["id"] for gate in json.loads((folder / "report.json").read_text())["gates"]]
        for index, agent in enumerate(AGENTS):
            tiles = folder / (f"tiles_{agent}.bin" if index else "tiles.bin")
            journeys = random_journeys(triangles(folder / "mesh.glb", agent), JOURNEYS)
            for state, closed, flags in (("open", [], 0), ("closed", gates, DOOR_FLAG)):
                queries = [journey | {"closed_gates": closed} for journey in journeys]
                ours = ask_ours(tool, folder / "level.nav", queries, "--agent", agent)
                hold(f"{level}, {agent}, gates {state}", ours, ask_detour(detour, tiles, journeys, flags))


if __name__ == "__main__":
    main()
