"""Packs the cross-built release, and tries it under Wine.

Usage: windows_archive.py CROSS_BUILD LINUX_PROGRAMS FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from contents import EXAMPLES, Build, Example, copy_samples, gather

TARGET = "x86_64-pc-windows-gnu"
MINGW = "x86_64-w64-mingw32"
# Every Windows 10 has these, and those named api-ms-win-*.
SYSTEM_DLLS = {"advapi32", "bcrypt", "bcryptprimitives", "crypt32", "kernel32", "msvcrt", "ntdll", "userenv", "ws2_32"}
# What the static library needs of them.
STATIC_LIBRARY_NEEDS = ["-lbcrypt", "-lntdll", "-luserenv", "-lws2_32"]
# MinGW's start-up code and threads are linked into each program.
MINGW_LICENCE = Path("/usr/share/doc/mingw-w64-common/copyright")


def check_imports(release: Path) -> None:
    binaries = [it for it in release.rglob("*") if it.suffix in (".exe", ".dll")]
    for binary in binaries:
        listing = subprocess.check_output([f"{MINGW}-objdump", "-p", binary], text=True, errors="replace")
        needed = set(re.findall(r"dll name: (\S+)\.dll", listing.lower()))
        if others := {it for it in needed - SYSTEM_DLLS if not it.startswith("api-ms-win-")}:
            sys.exit(f"{binary.name} needs {sorted(others)}, which Windows lacks")
    print(f"{len(binaries)} programs and libraries need only Windows's own DLLs")


def bake(words: list[str | Path], project: Path, cache: str) -> list[str]:
    """Gives the outcome of each baker's job. A `run` job's key has its program's bytes, which differ by system."""
    subprocess.run([*words, "-q", "--cache", f"../{cache}", "--report", "report.json"], cwd=project, check=True)
    rule_files = [tomllib.loads(it.read_text("utf-8")) for it in (project / "bake-rules").rglob("*.toml")]
    others = {rule["name"] for file in rule_files for rule in file.get("rule", []) if "run" in rule}
    jobs = json.loads((project / "report.json").read_bytes())["jobs"]
    return [job["outcome"] for job in jobs if job["rule"] not in others]


def read_outputs(project: Path) -> dict[str, object]:
    """The bytes of each file, and for a baker's report all but its times."""
    outputs: dict[str, object] = {}
    for path in (it for it in (project / "baked").rglob("*") if it.is_file()):
        content = path.read_bytes()
        is_report = path.suffix == ".json" and b'"stage_seconds"' in content
        outputs[str(path.relative_to(project))] = json.loads(content) | {"stage_seconds": 0} if is_report else content
    return outputs


def compare_with_linux(windows: list[str | Path], linux: list[str | Path], scratch: Path) -> None:
    bake(linux, copy_samples(scratch / "on Linux"), "from Linux")
    bake(windows, copy_samples(scratch / "on Wïndows"), "from Windows")
    expected = read_outputs(scratch / "on Linux")
    found = read_outputs(scratch / "on Wïndows")
    if different := sorted(name for name in expected | found if expected.get(name) != found.get(name)):
        sys.exit(f"these differ from Linux's: {different}")
    print(f"all {len(found)} files of the samples are the same as on Linux")

    for words, cache in ((windows, "from Linux"), (linux, "from Windows")):
        outcomes = bake(words, copy_samples(scratch / f"fetched {cache}"), cache)
        if set(outcomes) != {"fetched"}:
            sys.exit(f"the cache {cache} served only {outcomes.count('fetched')} of {len(outcomes)} jobs")
        print(f"the cache {cache} serves all {len(outcomes)} bakers' jobs of the other system")


def try_c_library(build: Build, release: Path, linux: Path, game: Path, example: Example) -> None:
    """The example must print on Windows, with either library, what it prints on Linux."""
    source = ["-I", release / "include", example.source]
    arguments = [example.sample, *example.words]
    caller = release / "lib/caller"
    subprocess.run(["cc", *map(str, source), linux / f"lib{example.library}.so", "-lm", "-o", caller], check=True)
    expected = subprocess.check_output([caller, *arguments], cwd=game, text=True)
    for name in (f"lib{example.library}.dll.a", f"lib{example.library}.a"):
        libraries = [release / "lib" / name, *STATIC_LIBRARY_NEEDS]
        subprocess.run([f"{MINGW}-gcc", *map(str, source + libraries), "-o", f"{caller}.exe"], check=True)
        words = [*build.words(caller.parent, caller.name), *arguments]
        if subprocess.check_output(words, cwd=game, text=True) != expected:
            sys.exit(f"a caller of {name} gets another answer than on Linux")
    print(f"a C program gets Linux's answers from {example.library}, as a DLL and as a static library")


def main() -> None:
    cross, linux, output = (Path(it).resolve() for it in sys.argv[1:4])
    build = Build(cross / TARGET / "release", cross / TARGET / "release", TARGET, (cross / "wine",))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        gather(build, scratch / "made/bakehouse")
        shutil.copy(MINGW_LICENCE, scratch / "made/bakehouse/MINGW-LICENSES")
        archive = shutil.make_archive(str(output / "bakehouse-windows"), "zip", scratch / "made", "bakehouse")
        shutil.unpack_archive(archive, scratch)
        release = scratch / "bakehouse"
        check_imports(release)
        compare_with_linux(build.words(release / "bin", "bake"), [linux / "bake"], scratch)
        subprocess.run([*build.words(release / "bin", "bake-check"), "-q"], cwd=scratch / "on Wïndows", check=True)
        for example in EXAMPLES:
            try_c_library(build, release, linux, scratch / "on Wïndows", example)
    print(f"{archive} is ready")


if __name__ == "__main__":
    main()
