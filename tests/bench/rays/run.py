#!/usr/bin/env python3
"""Measures the ray tracer beside Embree: the same triangles and rays, one ray a call, CPU time on one thread.

Needs cargo, a C++ compiler and Embree 3 or 4 (Debian: libembree-dev). Exits with 1 if coherent rays run below
0.8 of the rate of Embree's robust mode, which is watertight as ours is, or if the two disagree on how many rays
hit.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
MIN_RATIO = 0.8
# Rays that graze a silhouette may go either way.
HIT_TOLERANCE = 1e-3
ROUNDS = 3
PEERS = ("Embree", "Embree, robust")

# For each task: its seconds, its count of triangles or rays, and the rays that hit.
Timings = dict[str, dict[str, float]]
Command = list[str | Path]


def build_ours() -> Path:
    command = ["cargo", "build", "--release", "--example", "rays", "--message-format=json-render-diagnostics"]
    output = subprocess.run(command, cwd=HERE.parents[2], check=True, stdout=subprocess.PIPE).stdout
    return [Path(path) for line in output.splitlines() if (path := json.loads(line).get("executable"))][-1]


def build_embree(folder: Path) -> Path:
    program, errors = folder / "embree", ""
    compiler: Command = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-O2"]
    for library in ("-lembree4", "-lembree3"):
        command = [*compiler, HERE / "embree.cpp", "-o", program, library]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode == 0:
            return program
        errors = result.stderr
    sys.exit(f"{errors}Embree's side did not build; install Embree (Debian: libembree-dev)")


def measure(commands: dict[str, tuple[Command, dict[str, str]]]) -> dict[str, Timings]:
    """Takes turns and keeps each task's best, so that a busy moment does not fall on one side."""
    best: dict[str, Timings] = {name: {} for name in commands}
    for _ in range(ROUNDS):
        for name, (command, variables) in commands.items():
            timings: Timings = json.loads(subprocess.check_output(command, env=os.environ | variables))
            for task, timing in timings.items():
                best[name][task] = min(best[name].get(task, timing), timing, key=lambda it: it["seconds"])
    return best


def report(title: str, results: dict[str, Timings]) -> bool:
    """Prints a table, and says whether the targets hold."""
    ours, embree, holds = results["ours"], results["Embree"], True
    print(f"\n{title}: {ours['build']['count']:,} triangles; millions of triangles or rays a CPU second")
    print(" " * 20 + "".join(f"{name:>15}" for name in [*results, "over Embree", "over robust", "rays that hit"]))
    for task, timing in ours.items():
        rates = [timing["count"] / max(result[task]["seconds"], 1e-9) / 1e6 for result in results.values()]
        ratios = [results[peer][task]["seconds"] / max(timing["seconds"], 1e-9) for peer in PEERS]
        line = f"{task:20}" + "".join(f"{figure:15.2f}" for figure in [*rates, *ratios])
        if "hits" in timing:
            line += f"{timing['hits'] / timing['count']:15.0%}"
            if abs(timing["hits"] - embree[task]["hits"]) > HIT_TOLERANCE * timing["count"]:
                line, holds = f"{line}  {timing['hits']} hits against Embree's {embree[task]['hits']}", False
        if task == "coherent nearest" and ratios[-1] < MIN_RATIO:
            line, holds = f"{line}  below {MIN_RATIO}", False
        print(line, flush=True)
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="models or PLY frames [a generated scene]")
    models: list[Path] = parser.parse_args().models
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        embree, ours = build_embree(Path(folder)), build_ours()
        commands: dict[str, tuple[Command, dict[str, str]]] = {
            "ours": ([ours, "measure", folder], {"BAKEHOUSE_PORTABLE": "0"}),
            "ours, portable": ([ours, "measure", folder], {"BAKEHOUSE_PORTABLE": "1"}),
            "Embree": ([embree, folder, "default"], {}),
            "Embree, robust": ([embree, folder, "robust"], {}),
        }
        for source in [[model] for model in models] or [[]]:
            subprocess.run([ours, "prepare", folder, *source], check=True)
            holds &= report(source[0].name if source else "Generated waves", measure(commands))
    return 0 if holds else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
