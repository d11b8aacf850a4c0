"""What the benchmarks share: the cost of a command, and Markdown tables."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A child inherits its parent's peak memory, so a small process stands between the benchmark and the command.
GO_BETWEEN = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mebibytes: float

    def cells(self) -> list[str]:
        return [f"{self.cpu_seconds:.2f}", f"{self.wall_seconds:.2f}", f"{self.peak_mebibytes:.0f}"]


def measure(*command: object, runs: int = 3) -> Cost:
    """The run that took the least CPU time."""
    costs = []
    for _ in range(runs):
        started = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-S", "-c", GO_BETWEEN, *map(str, command)])
        cpu, peak = map(float, printed.split())
        costs.append(Cost(cpu, time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10)))
    return min(costs, key=lambda cost: cost.cpu_seconds)


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")
    print()
