"""What a release holds."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMANDS = sorted(it.stem for it in (ROOT / "tools/bin").glob("*.rs"))
COMPLETIONS = {"bash": "{}", "zsh": "_{}", "fish": "{}.fish", "powershell": "{}.ps1"}
MANIFESTS = [ROOT / "Cargo.toml", ROOT / "engines/godot/extension/Cargo.toml"]
LICENCE_NAMES = ("LICENSE", "LICENCE", "COPYING", "NOTICE")
SHARED_LIBRARIES = (".so", ".dylib", ".dll")


@dataclass
class Build:
    """Where cargo has put the commands and the GDExtension for one target, and how its programs are started."""

    programs: Path
    extension: Path
    target: str
    launcher: tuple[Path, ...] = ()

    def file_name(self, command: str) -> str:
        return f"{command}.exe" if "windows" in self.target else command

    def words(self, folder: Path, command: str) -> list[str | Path]:
        return [*self.launcher, folder / self.file_name(command)]


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def other_licences(target: str) -> str:
    """Of every crate that is linked in, with those of the C++ libraries that it carries."""
    sections = {}
    for manifest in MANIFESTS:
        shared = ["--locked", f"--manifest-path={manifest}"]
        listing = ["cargo", "tree", *shared, f"--target={target}", "--edges=normal,no-proc-macro", "--prefix=none"]
        linked = {tuple(line.split()[:2]) for line in subprocess.check_output(listing, text=True).splitlines()}
        describing = ["cargo", "metadata", *shared, "--format-version=1", f"--filter-platform={target}"]
        for crate in json.loads(subprocess.check_output(describing))["packages"]:
            if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
                files = sorted(it for it in Path(crate["manifest_path"]).parent.rglob("*") if it.is_file())
                texts = [it.read_text("utf-8", "replace") for it in files if it.name.upper().startswith(LICENCE_NAMES)]
                heading = f"==== {crate['name']} {crate['version']}: {crate['license']}, {crate['repository']} ===="
                sections[heading] = "\n\n".join([heading, *texts])
    return "\n\n".join(sections.values())


@dataclass(frozen=True)
class Example:
    """A query library's example in C, and what to call it with: a file of the baked samples, and more words."""

    library: str
    source: Path
    sample: str
    words: tuple[str, ...]


EXAMPLES = (
    Example(
        "bakehouse_tome_query",
        ROOT / "tools/tome-query/examples/query.c",
        "baked/level/town.tome",
        ("0", "2", "0", "1", "0", "0"),
    ),
    Example(
        "bakehouse_nav_query",
        ROOT / "tools/nav-query/examples/walk.c",
        "baked/yard/yard.nav",
        ("person", "-8", "0", "13", "12", "4.5", "-15"),
    ),
)


def gather_add_ons(build: Build, folder: Path) -> None:
    godot = folder / "godot/addons/bakehouse"
    shutil.copytree(ROOT / "engines/godot/addons/bakehouse", godot, ignore=shutil.ignore_patterns("bin"))
    for library in build.extension.glob("*bakehouse_godot.*"):
        if library.suffix in SHARED_LIBRARIES:
            write(godot / "bin" / library.name, library.read_bytes())
    shutil.make_archive(str(folder / "blender/bakehouse"), "zip", ROOT / "engines/blender/bakehouse")


def gather(build: Build, folder: Path) -> None:
    for name in ("docs", "shaders"):
        shutil.copytree(ROOT / name, folder / name)
    for headers in ROOT.glob("tools/*-query/include"):
        shutil.copytree(headers, folder / "include", dirs_exist_ok=True)
    for name in ("LICENSE", "README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / name, folder)
    write(folder / "THIRD-PARTY-LICENSES", other_licences(build.target).encode())
    gather_add_ons(build, folder / "engines")
    for library in build.programs.glob("*bakehouse_*_query.*"):
        if library.suffix in (".a", ".lib", *SHARED_LIBRARIES):
            write(folder / "lib" / library.name, library.read_bytes())
    (folder / "bin").mkdir()
    for name in COMMANDS:
        shutil.copy(build.programs / build.file_name(name), folder / "bin")
        words = build.words(folder / "bin", name)
        write(folder / f"share/man/man1/{name}.1", subprocess.check_output([*words, "--man"]))
        for shell, file in COMPLETIONS.items():
            script = subprocess.check_output([*words, "--completions", shell])
            write(folder / "share/completions" / shell / file.format(name), script)


def copy_samples(folder: Path) -> Path:
    """Makes a project of the samples' sources and rules."""
    for name in ("assets-src", "bake-rules"):
        shutil.copytree(ROOT / name, folder / name)
    return folder
