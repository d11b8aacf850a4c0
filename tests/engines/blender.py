"""Installs the Blender add-on, bakes with it, and imports the baked samples. Needs PyPI's `bpy`.

python -B tests/engines/blender.py PROGRAMS_FOLDER BAKED_FOLDER OUTPUT_FOLDER
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2] / "engines" / "blender" / "bakehouse"


def main() -> int:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    programs, baked, output = (Path(argument).resolve() for argument in sys.argv[1:])
    work = output / "blender-work"
    shutil.rmtree(work, ignore_errors=True)
    for folder in "user", "temp":
        (work / folder).mkdir(parents=True)
    archive = shutil.make_archive(str(output / "bakehouse"), "zip", PACKAGE)

    # Blender reads these as it is imported, and prints much that only a failure makes worth reading. So it gets a
    # process of its own, whose standard error has the checks' lines and whose standard output goes to a log.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BLENDER_USER_")}
    environment["BLENDER_USER_RESOURCES"] = str(work / "user")
    environment["TMPDIR"] = environment["TEMP"] = str(work / "temp")
    checks = Path(__file__).with_name("blender_checks.py")
    with (output / "blender.log").open("wb") as log:
        command_line = [sys.executable, "-B", str(checks), archive, str(programs), str(baked), str(work), str(output)]
        return subprocess.run(command_line, env=environment, stdout=log, stderr=sys.stdout).returncode


if __name__ == "__main__":
    sys.exit(main())
