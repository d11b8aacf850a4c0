"""The demo's frame time with its tome, with Godot's own occlusion culling, and with neither. It runs $GODOT."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import ROOT, print_table, program, workspace

sys.path.append(str(ROOT / "tests/engines"))
from godot_project import Project  # noqa: E402

# The sample's own size, and that of a town with 21 times its area.
BLOCKS = (3, 14)


def main() -> None:
    rows = []
    for blocks in BLOCKS:
        project = Project(Path(os.environ["GODOT"]).resolve(), workspace(f"demo/{blocks}"))
        shutil.copytree(ROOT / "tests/engines/godot", project.folder / "checks")
        town = project.folder / "samples/sources/level/town.glb"
        tome = project.folder / "samples/baked/level/town.tome"
        subprocess.run([sys.executable, ROOT / "assets-src/make_town.py", town, f"--blocks={blocks}"], check=True)
        subprocess.run([program("bake-tome"), town, "-o", tome, "-q"], check=True)
        project.import_files()
        printed = project.draw("checks/run.gd", "forward_plus", [str(project.folder), "frame_time"])
        timings = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
        for has_shadows in (True, False):
            label = f"{blocks} x {blocks} blocks, {'with' if has_shadows else 'without'} shadows"
            row = (it for it in timings if it["shadows"] == has_shadows)
            rows.append([label, *(f"{it['milliseconds']:.1f} ({it['objects']:.0f})" for it in row)])
    print_table(["Godot: ms a frame (objects drawn)", "Tome", "Godot's occluders", "Neither"], rows)


if __name__ == "__main__":
    main()
