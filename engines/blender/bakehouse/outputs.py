"""Names a bake's files, and keeps them out of the output folder until the bake has succeeded."""

import itertools
import json
import os
import re
import shutil
import unicodedata
import uuid
from pathlib import Path
from typing import Any

import bpy

# At 4 bytes a character, this leaves room for the endings within a file name's 255 bytes.
MAX_NAME_CHARACTERS = 48
# The field that is added to a report, to say which asset the files of its stem belong to.
OWNER_FIELD = "blender_source"


def is_temporary(scene: bpy.types.Scene) -> bool:
    """Whether the output folder is relative to a file that has not been saved."""
    return not bpy.data.filepath and not Path(bpy.path.abspath(scene.bakehouse.output_folder, start=".")).is_absolute()


def output_folder(scene: bpy.types.Scene) -> Path:
    if is_temporary(scene):
        return Path(bpy.app.tempdir, "baked")
    return Path(bpy.data.filepath).parent.joinpath(bpy.path.abspath(scene.bakehouse.output_folder)).resolve()


def describe_owner(scene: bpy.types.Scene, asset: str) -> str:
    """Tells this asset from those of other scenes and files, and stays the same when the project is moved."""
    try:
        blend_file = Path(os.path.relpath(bpy.data.filepath, output_folder(scene))).as_posix()
    except ValueError:  # The file is unsaved, or on another drive.
        blend_file = bpy.data.filepath
    return json.dumps([blend_file, scene.name, asset], ensure_ascii=False)


def read_owner(report: Path) -> str | None:
    try:
        return str(json.loads(report.read_bytes())[OWNER_FIELD])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def choose_stem(folder: Path, name: str, ending: str, owners: set[str]) -> str:
    """The first of NAME_ENDING, NAME_2_ENDING and so on that is unused, or whose files belong to one of `owners`."""
    safe_name = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", name)).strip("-_")[:MAX_NAME_CHARACTERS]
    # Some file systems ignore case and Unicode form, and the folder may be copied to one.
    used = {unicodedata.normalize("NFC", path.name).partition(".")[0].casefold() for path in folder.iterdir()}
    numbers = itertools.chain([""], map(str, itertools.count(2)))
    stems = ("_".join(filter(None, [safe_name, number, ending])) for number in numbers)
    return next(
        stem for stem in stems if stem.casefold() not in used or read_owner(folder / f"{stem}.report.json") in owners
    )


class Staging:
    """A hidden folder in the output folder. The files directly in it are published; those in `scratch` are not."""

    def __init__(self, destination: Path, stem: str) -> None:
        self.destination = destination
        self.stem = stem
        self.report_name = f"{stem}.report.json"
        self.preview_name = f"{stem}.preview.png"
        # Not tempfile's, whose private permissions would stay with the files on Windows.
        self.folder = destination / f".bakehouse-{uuid.uuid4().hex[:8]}"
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir(parents=True)

    def publish(self, owner: str) -> dict[str, Any]:
        """Moves the files to the output folder, and returns the report."""
        report_path = self.folder / self.report_name
        report: dict[str, Any] = json.loads(report_path.read_bytes())
        report[OWNER_FIELD] = owner
        report_path.write_text(json.dumps(report, indent=2, ensure_ascii=False), encoding="utf-8")
        for path in sorted(self.folder.iterdir()):
            if path.is_file():
                path.replace(self.destination / path.name)
        return report

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
