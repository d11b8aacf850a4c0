"""Cuts the flood sample from a folder of numbered PLY frames: a range of them, each gzipped."""

import argparse
import gzip
import re
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, help="the solver's whole export")
    parser.add_argument("--first", type=int, default=7)
    parser.add_argument("--last", type=int, default=36)
    options = parser.parse_args()

    sample = Path(__file__).parent / "frames"
    sample.mkdir(exist_ok=True)
    for path in options.frames.glob("*.ply"):
        number = int(re.findall(r"\d+", path.stem)[-1])
        if options.first <= number <= options.last:
            (sample / f"water_{number:04}.ply.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
