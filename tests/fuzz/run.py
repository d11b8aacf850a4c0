"""Builds the fuzz targets with stable Rust, makes their seeds, and runs each for some CPU time.

    python tests/fuzz/run.py target/release [--seconds 600] [--jobs 2] [TARGET...]

Everything goes to target/fuzz. A finding is a file in findings/, and a target replays the files that it is given.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import seeds

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[1] / "target" / "fuzz"
TARGETS = sorted(path.stem for path in (HERE / "fuzz_targets").glob("*.rs"))
COVERAGE_FLAGS = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
]
# The runner never frees its memory, so each process is limited to a number of runs.
LIMITS = ["-timeout=60", "-rss_limit_mb=2048", "-max_len=32768", "-runs=200000"]
# A shallow fault would otherwise be found over and over.
MAX_FINDINGS = 20


def build() -> Path:
    """The folder of the built targets. Naming the host keeps the flags off build scripts."""
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    command = ["cargo", "build", "--release", "--locked", "--target", host, "--target-dir", str(WORK / "build")]
    subprocess.run(command, cwd=HERE, env={**os.environ, "RUSTFLAGS": " ".join(COVERAGE_FLAGS)}, check=True)
    return WORK / "build" / host / "release"


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(program: Path, seconds: float) -> subprocess.CompletedProcess[str]:
    """Runs until the time is up or something is found."""
    options = [f"-max_total_time={int(seconds) + 1}", "-print_final_stats=1"]
    paths = [f"-artifact_prefix={WORK / 'findings' / program.name}-", str(WORK / "corpus" / program.name)]
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(program), *LIMITS, *options, *paths]
        environment = {**os.environ, "TMPDIR": scratch}
        return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")


def fuzz(program: Path, seconds: float) -> int:
    """Prints a line about one target, and gives the number of its findings."""
    began = children_seconds()
    runs = 0
    edges = 0
    findings = 0
    while (spent := children_seconds() - began) < seconds and findings < MAX_FINDINGS:
        result = run_once(program, seconds - spent)
        runs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", result.stderr)))
        edges = max([edges, *map(int, re.findall(r" cov: (\d+)", result.stderr))])
        if result.returncode != 0:
            findings += 1
            with (WORK / "findings" / f"{program.name}.log").open("a") as log:
                log.write(f"exit code {result.returncode}\n")
                log.writelines(line for line in result.stderr.splitlines(True) if not line.startswith("#"))
    print(f"{program.name}: {spent:.0f} CPU seconds, {runs} runs, {edges} edges, {findings} findings", flush=True)
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", type=Path, help="the folder of Bakehouse's commands, which write some seeds")
    parser.add_argument("targets", nargs="*", default=TARGETS, help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=600, help="CPU time for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets that run at once")
    parser.add_argument("--built", type=Path, help="a folder of targets that are built already")
    options = parser.parse_intermixed_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; use one of: {', '.join(TARGETS)}")
    programs = (options.built or build()).resolve()
    (WORK / "findings").mkdir(parents=True, exist_ok=True)
    seeds.write(options.commands.resolve(), WORK / "corpus")
    with Pool(options.jobs) as pool:
        findings = pool.map(partial(fuzz, seconds=options.seconds), [programs / name for name in options.targets], 1)
    if any(findings):
        sys.exit(f"error: the findings and their logs are in {WORK / 'findings'}")


if __name__ == "__main__":
    main()
