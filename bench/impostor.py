"""Times bake-impostor on different kit-built houses, beside gltfpack at the same number of triangles."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ROOT, measure, print_table

TRIANGLES = 300
GLTFPACK = ROOT / "conformance/node_modules/.bin/gltfpack"


def main() -> None:
    programs, rows = Path(sys.argv[1]), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, ROOT / "assets-src/make_district.py", folder, "--houses", "200"], check=True)
        houses = [folder / f"house_{number}.glb" for number in range(200)]

        def triangles(model: Path) -> int:
            return int(json.loads(subprocess.check_output([programs / "bake-check", "inspect", model]))["triangles"])

        for count in (20, 200):
            output = folder / "district.glb"
            cost = measure(programs / "bake-impostor", *houses[:count], "-o", output, runs=1)
            rows.append([f"bake-impostor, {count} houses", str(triangles(output) // count), *cost.cells()])

        packed, costs, left = folder / "packed.glb", [], 0
        for house in houses[:20]:
            share = TRIANGLES / triangles(house)
            costs.append(measure(GLTFPACK, "-i", house, "-o", packed, "-mm", "-si", share, "-se", 1, "-sa", runs=1))
            left += triangles(packed)
        cpu, peak = sum(it.cpu_seconds for it in costs), max(it.peak_mebibytes for it in costs)
        wall = sum(it.wall_seconds for it in costs)
        rows.append(["gltfpack, 20 houses, no texture", str(left // 20), f"{cpu:.2f}", f"{wall:.2f}", f"{peak:.0f}"])
    print_table(["Impostors", "Triangles each", "CPU, s", "Wall, s", "Peak, MiB"], rows)


if __name__ == "__main__":
    main()
