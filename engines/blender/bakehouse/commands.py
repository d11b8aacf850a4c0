"""Finds the commands, and runs them without blocking."""

import shutil
import subprocess
import sys
from pathlib import Path

import bpy

EXECUTABLE_SUFFIX = ".exe" if sys.platform == "win32" else ""
# Windows would otherwise open a console for each command.
CREATION_FLAGS = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class BakeError(Exception):
    """Why a bake cannot start or has failed, in words for the artist."""


def find_command(name: str) -> str:
    folder = bpy.context.preferences.addons[__package__].preferences.commands_folder
    found = shutil.which(name + EXECUTABLE_SUFFIX, path=bpy.path.abspath(folder) if folder else None)
    if found is None:
        raise BakeError(f"{name} is not in {folder or 'PATH'}. Set the Commands Folder in the add-on's preferences")
    return str(Path(found).absolute())


class CommandQueue:
    """Runs command lines one after another in `folder`, up to the first that fails."""

    def __init__(self, command_lines: list[list[str]], folder: Path, log: Path) -> None:
        self.waiting = list(command_lines)
        self.folder = folder
        self.log = log
        self.start_next()

    def start_next(self) -> None:
        command_line = self.waiting.pop(0)
        self.name = Path(command_line[0]).stem
        # Output goes to a file, since a pipe that nobody reads would fill and stall the command.
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command_line, "--quiet"],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=CREATION_FLAGS,
            )

    def advance(self) -> bool:
        """Starts the next command if one has ended. Returns whether all are done."""
        exit_code = self.process.poll()
        if exit_code is None:
            return False
        if exit_code != 0:
            message = self.log.read_text(encoding="utf-8", errors="replace").strip().removeprefix("error: ")
            raise BakeError(message or f"{self.name} ended with code {exit_code}")
        if not self.waiting:
            return True
        self.start_next()
        return False

    def wait(self) -> None:
        while not self.advance():
            self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
