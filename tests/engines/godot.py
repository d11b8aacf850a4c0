"""Has Godot import, play and draw the samples. Usage: godot.py PROGRAMS GODOT FOLDER.

The checks are in godot/, and their screenshots go to FOLDER/screenshots.
"""

import shutil
import sys
from pathlib import Path

import godot_cases
from godot_project import Project

CHECKS = Path(__file__).with_name("godot")
# In the Compatibility renderer, earlier scenes shift impostors' mean colours by over a step, so they come first.
DRAWING_CHECKS = ["impostors", "textures", "water", "spray", "islands", "spaces", "culling", "tour", "town"]
CHECKS_BY_RENDERER = {
    "forward_plus": DRAWING_CHECKS,
    "gl_compatibility": [*DRAWING_CHECKS, "poses", "surfaces", "navigation", "city"],
}


def main() -> None:
    programs, godot, folder = (Path(it).resolve() for it in sys.argv[1:4])
    screenshots = folder / "screenshots"
    shutil.rmtree(screenshots, ignore_errors=True)

    project = Project(godot, folder / "with-add-on")
    shutil.copytree(CHECKS, project.folder / "checks")
    godot_cases.prepare(programs, project.folder)
    project.import_files()
    for renderer, names in CHECKS_BY_RENDERER.items():
        print(project.draw("checks/run.gd", renderer, [str(screenshots / renderer), *names]), flush=True)

    plain = Project(godot, folder / "without-add-on")
    for name in ("addons", "demo"):
        shutil.rmtree(plain.folder / name)
    (plain.folder / "project.godot").write_text("config_version=5\n")
    (plain.folder / "checks").mkdir()
    for name in ("run.gd", "check.gd", "plain.gd"):
        shutil.copy(CHECKS / name, plain.folder / "checks")
    plain.import_files()
    print(plain.draw("checks/run.gd", "gl_compatibility", [str(screenshots / "without-add-on"), "plain"]))


if __name__ == "__main__":
    main()
