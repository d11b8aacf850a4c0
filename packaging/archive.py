"""Packs a release, and bakes the samples with it outside the checkout. Usage: archive.py PROGRAMS EXTENSION FOLDER."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from contents import EXAMPLES, Build, Example, copy_samples, gather


def try_shared_library(unpacked: Path, game: Path, example: Example) -> None:
    """The tests link the static one. On Windows there is no `cc` to count on."""
    for library in (it for it in unpacked.glob(f"lib/*{example.library}.*") if it.suffix in (".so", ".dylib")):
        caller = game / "caller"
        subprocess.run(["cc", "-I", unpacked / "include", example.source, library, "-lm", "-o", caller], check=True)
        subprocess.run([caller, game / example.sample, *example.words], stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    programs, extension, output = (Path(it).resolve() for it in sys.argv[1:4])
    build = Build(programs, extension, subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        gather(build, scratch / "made/bakehouse")
        kind = "zip" if "windows" in build.target else "gztar"
        archive = shutil.make_archive(str(output / "bakehouse"), kind, scratch / "made", "bakehouse")
        shutil.unpack_archive(archive, scratch)
        game = copy_samples(scratch / "game")
        for command in ("bake", "bake-check"):
            subprocess.run([*build.words(scratch / "bakehouse/bin", command), "-q"], cwd=game, check=True)
        for example in EXAMPLES:
            try_shared_library(scratch / "bakehouse", game, example)
    print(f"{archive} bakes the samples")


if __name__ == "__main__":
    main()
