"""Times bake-impostor on different kit-built houses, beside gltfpack at the same number of triangles."""

import json
import subprocess
import sys
from pathlib import Path

from measure import ROOT, Cost, SpeedTable, measure, program, workspace

TRIANGLES = 300
GLTFPACK = ROOT / "tests/conformance/node_modules/.bin/gltfpack"


def triangles(model: Path) -> int:
    return int(json.loads(subprocess.check_output([program("bake-check"), "inspect", model]))["triangles"])


def simplified(house: Path) -> Cost:
    """By gltfpack, which makes no texture."""
    share, packed = TRIANGLES / triangles(house), house.with_name("packed.glb")
    return measure(GLTFPACK, "-i", house, "-o", packed, "-mm", "-si", share, "-se", 1, "-sa", runs=1)


def main() -> None:
    folder, speeds = workspace("impostor"), SpeedTable("bake-impostor", "gltfpack, with no texture")
    subprocess.run([sys.executable, ROOT / "assets-src/make_district.py", folder, "--houses", "200"], check=True)
    houses = [folder / f"house_{number}.glb" for number in range(200)]
    peer = [simplified(house) for house in houses]
    for count in (20, 200):
        cpu, wall = sum(it.cpu_seconds for it in peer[:count]), sum(it.wall_seconds for it in peer[:count])
        baseline = Cost(cpu, wall, max(it.peak_mebibytes for it in peer[:count]))
        baking = [program("bake-impostor"), *houses[:count], "--triangles", TRIANGLES, "-o", folder / "district.glb"]
        speeds.add(f"{count} houses", baseline, *baking, runs=1)
    speeds.show()


if __name__ == "__main__":
    main()
