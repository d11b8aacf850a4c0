"""Has ASAM's checker read the sample town's OpenDRIVE. Usage: opendrive.py PROGRAMS CHECKER FOLDER."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

TOWN = Path(__file__).resolve().parents[2] / "assets-src/hilltown"
CONFIG = """<Config><Param name="InputFile" value="town.xodr"/><CheckerBundle application="xodrBundle">
<Param name="resultFile" value="town.xqar"/></CheckerBundle></Config>"""
# It is for OpenDRIVE 1.8 only. After a schema error, most of the others would be skipped too.
SKIPPED = "check_asam_xodr_junctions_connection_one_link_to_incoming"


def main() -> None:
    programs, checker, folder = (Path(it).absolute() for it in sys.argv[1:4])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "checker.xml").write_text(CONFIG)
    for side in ("right", "left"):
        terrain = ["--terrain", TOWN / "terrain.png", "--height-range", "0,40"]
        commands = [
            [programs / "bake-streets", TOWN / "plan.geojson", *terrain, "--drive-on", side, "-o", "layout.geojson"],
            [programs / "bake-traffic", "layout.geojson", "-o", "traffic.json", "--opendrive-output", "town.xodr"],
            [checker, "-c", "checker.xml"],
        ]
        (folder / "town.xqar").unlink(missing_ok=True)
        for command in commands:
            subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)
        # It exits with 0 whatever it finds.
        result = ElementTree.parse(folder / "town.xqar")
        faults = [issue.attrib["description"] for issue in result.iter("Issue")]
        checks = {it.attrib["checkerId"]: it.attrib["status"] for it in result.iter("Checker")}
        faults += [f"{name}: {status}" for name, status in checks.items() if status != "completed" and name != SKIPPED]
        if faults or not checks:
            sys.exit("\n".join([f"{folder / 'town.xodr'}, with traffic on the {side}:", *faults]))
        print(f"OpenDRIVE with traffic on the {side}: {len(checks) - 1} checks find nothing")


if __name__ == "__main__":
    main()
