"""What the benchmarks share: a folder to work in, the cost of a command, and Markdown tables."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import OpenImageIO as oiio

ROOT = Path(__file__).resolve().parents[2]
MIN_SECONDS = 8

# A child inherits its parent's peak memory, so a small process stands between the benchmark and the command.
GO_BETWEEN = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
wall, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss)
"""


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mebibytes: float

    def cells(self) -> list[str]:
        return [f"{self.cpu_seconds:.2f}", f"{self.wall_seconds:.2f}", f"{self.peak_mebibytes:.0f}"]


def program(name: str) -> Path:
    """A command in the folder that the benchmark's first argument names."""
    return Path(sys.argv[1]).resolve() / name


def workspace(name: str) -> Path:
    """An empty folder beside the commands'. It is kept, so that its inputs can be profiled."""
    folder = Path(sys.argv[1]).resolve().parent / "bench" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def quickest(costs: Iterable[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.wall_seconds)


def measure(*command: object, runs: int = 3) -> Cost:
    """The quickest run."""
    costs = []
    for _ in range(runs):
        printed = subprocess.check_output([sys.executable, "-S", "-c", GO_BETWEEN, *map(str, command)])
        cpu, wall, peak = map(float, printed.split())
        costs.append(Cost(cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10)))
    return quickest(costs)


def reading(*files: Path) -> Cost:
    """The baseline of a command that has no peer: only reading its inputs."""
    return measure(program("bake-check"), "inspect", *files, runs=2)


def decoding(*images: Path) -> Cost:
    """The same for images, of which `inspect` reads only the header: OpenImageIO's time to decode them."""
    cpu_before = time.process_time()
    wall_before = time.perf_counter()
    for image in images:
        if not oiio.ImageBuf(str(image)).read(force=True):
            sys.exit(f"{image} cannot be read")
    return Cost(time.process_time() - cpu_before, time.perf_counter() - wall_before, 0)


class SpeedTable:
    """A command at one thread and at two, beside a baseline."""

    def __init__(self, command: str, baseline: str) -> None:
        self.heads = [command, "One thread, s", "Two, s", "Speed-up", "CPU, s", "Peak, MiB", f"{baseline}: CPU, s"]
        self.rows: list[list[str]] = []

    def add(self, label: str, baseline: Cost, *command: object, runs: int = 3) -> None:
        """The two take turns, so that a slow spell of the machine meets both, and short commands get more turns."""
        pairs, began = list[list[Cost]](), time.perf_counter()
        while len(pairs) < runs or time.perf_counter() - began < MIN_SECONDS:
            pairs.append([measure(*command, "-j", threads, runs=1) for threads in (1, 2)])
        one, two = (quickest(costs) for costs in zip(*pairs, strict=True))
        figures = [one.wall_seconds, two.wall_seconds, one.wall_seconds / two.wall_seconds, two.cpu_seconds]
        cells = [f"{figure:.2f}" for figure in figures]
        self.rows.append([label, *cells, f"{two.peak_mebibytes:.0f}", f"{baseline.cpu_seconds:.2f}"])

    def show(self) -> None:
        print_table(self.heads, self.rows)


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
