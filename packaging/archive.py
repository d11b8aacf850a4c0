"""Packs a release, and bakes the samples with it outside the checkout. Usage: archive.py PROGRAMS FOLDER."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMANDS = sorted(it.stem for it in (ROOT / "tools/bin").glob("*.rs"))
COMPLETIONS = {"bash": "{}", "zsh": "_{}", "fish": "{}.fish", "powershell": "{}.ps1"}
ENDING = ".exe" if sys.platform == "win32" else ""


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def other_licences() -> str:
    """Of every crate that is linked in, with those of the C++ libraries that it carries."""
    listing = ["cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}"]
    linked = {tuple(line.split()[:2]) for line in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()}
    describing = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]
    sections = []
    for crate in json.loads(subprocess.check_output(describing, cwd=ROOT))["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            files = sorted(it for it in Path(crate["manifest_path"]).parent.rglob("*") if it.is_file())
            names = ("LICENSE", "LICENCE", "COPYING", "NOTICE")
            texts = [it.read_text("utf-8", "replace") for it in files if it.name.upper().startswith(names)]
            sections += [f"==== {crate['name']} {crate['version']}: {crate['license']} ====", *texts]
    return "\n\n".join(sections)


def gather(programs: Path, folder: Path) -> None:
    for name in ("docs", "shaders"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copytree(ROOT / "tools/tome-query/include", folder / "include")
    for name in ("LICENSE", "README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / name, folder)
    write(folder / "THIRD-PARTY-LICENSES", other_licences().encode())
    for library in programs.glob("*bakehouse_tome_query.*"):
        if library.suffix in (".a", ".so", ".dylib", ".lib", ".dll"):
            write(folder / "lib" / library.name, library.read_bytes())
    (folder / "bin").mkdir()
    for name in COMMANDS:
        program = shutil.copy(programs / f"{name}{ENDING}", folder / "bin")
        write(folder / f"share/man/man1/{name}.1", subprocess.check_output([program, "--man"]))
        for shell, file in COMPLETIONS.items():
            script = subprocess.check_output([program, "--completions", shell])
            write(folder / "share/completions" / shell / file.format(name), script)


def try_out(archive: str, folder: Path) -> None:
    shutil.unpack_archive(archive, folder)
    for name in ("assets-src", "bake-rules"):
        shutil.copytree(ROOT / name, folder / "game" / name)
    for name in ("bake", "bake-check"):
        subprocess.run([folder / "bakehouse/bin" / name, "-q"], cwd=folder / "game", check=True)


def try_shared_library(unpacked: Path, tome: Path) -> None:
    """The tests link the static one. On Windows there is no `cc` to count on."""
    for library in (it for it in (unpacked / "lib").iterdir() if it.suffix in (".so", ".dylib")):
        source, caller = ROOT / "tools/tome-query/examples/query.c", tome.with_name("caller")
        subprocess.run(["cc", "-I", unpacked / "include", source, library, "-lm", "-o", caller], check=True)
        subprocess.run([caller, tome, "0", "2", "0", "1", "0", "0"], stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    programs, output = (Path(it).resolve() for it in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as name:
        gather(programs, Path(name) / "made/bakehouse")
        kind = "zip" if ENDING else "gztar"
        archive = shutil.make_archive(str(output / "bakehouse"), kind, Path(name) / "made", "bakehouse")
        unpacked = Path(name) / "unpacked"
        try_out(archive, unpacked)
        try_shared_library(unpacked / "bakehouse", unpacked / "game/baked/level/town.tome")
    print(f"{archive} bakes the samples")


if __name__ == "__main__":
    main()
