"""Runs Godot on a copy of the demo project."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAX_SECONDS = 1200
# Godot exits with 0 whatever it has printed.
FAULT = re.compile(r"^(SCRIPT |SHADER )?(ERROR|WARNING): (.*)", re.MULTILINE)
# What the virtual screen and its GPU lack, and what a check provokes on purpose.
EXPECTED = re.compile("Could not set V-Sync mode|not supported by hardware|stale.*nothing is culled")


class Project:
    def __init__(self, godot: Path, folder: Path) -> None:
        """Copies the demo, as it was before any import."""
        self.godot = godot
        self.folder = folder
        shutil.rmtree(folder, ignore_errors=True)
        imported = shutil.ignore_patterns(".godot", "*.import", "extension")
        shutil.copytree(ROOT / "engines/godot", folder, ignore=imported)

    def run(self, words: list[str], launcher: tuple[str, ...] = ()) -> str:
        """Gives what Godot printed. Any error or warning ends this program."""
        command = [*launcher, str(self.godot), "--path", str(self.folder), *words]
        ended = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=MAX_SECONDS
        )
        if ended.returncode or any(not EXPECTED.search(it[3]) for it in FAULT.finditer(ended.stdout)):
            sys.exit(f"{ended.stdout}\nGodot failed, with exit code {ended.returncode}: {' '.join(words)}")
        return ended.stdout

    def import_files(self) -> None:
        self.run(["--headless", "--import"])

    def draw(self, script: str, renderer: str, arguments: list[str]) -> str:
        """Runs a script with a virtual screen."""
        words = ["--audio-driver", "Dummy", "--rendering-method", renderer, "--script", script, "--", *arguments]
        return self.run(words, ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24"))
