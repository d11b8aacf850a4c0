"""Times bake-buildings, -props, -picker and -sectors on 0.6 and 6 km², with the sample town's kits and rules."""

import json
import math
import subprocess
from pathlib import Path

from measure import ROOT, SpeedTable, program, reading, workspace

SAMPLE = ROOT / "assets-src/hilltown"
BLOCK_M = 85
SIDES_M = (775, 2450)


def plan(side_m: int) -> str:
    """Every fifth street is a main one. The sample's dense centre has half of the city, and its old town a quarter."""

    def feature(shape: str, points: object, **properties: object) -> dict[str, object]:
        return {"type": "Feature", "properties": properties, "geometry": {"type": shape, "coordinates": points}}

    def box(west: float, south: float, east: float, north: float, **properties: object) -> dict[str, object]:
        corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
        return feature("Polygon", [[(x * side_m, y * side_m) for x, y in corners]], **properties)

    features = [box(0, 0, 1, 1, kind="boundary"), box(0.4, 0.4, 0.5, 0.5, kind="park")]
    features += [
        box(0, 0, 1, 0.5, kind="district", name="centre"),
        box(0, 0.5, 0.5, 1, kind="district", name="old-town"),
    ]
    for number, across in enumerate(range(BLOCK_M // 2, side_m - 20, BLOCK_M)):
        line = [(along, across + 12 * math.sin(along / 90 + number / 3)) for along in range(-40, side_m + 60, 20)]
        profile = {"class": "residential" if number % 5 else "primary", "parking": "both" if number % 2 else "none"}
        for name, way in (("street", 1), ("avenue", -1)):
            features.append(feature("LineString", [point[::way] for point in line], id=f"{name}-{number}", **profile))
    return json.dumps({"type": "FeatureCollection", "units": "metres", "features": features})


def build_city(folder: Path, side_m: int) -> dict[str, list[object]]:
    """Bakes its layout, ground, buildings and props, each with its choices. Gives the commands without those."""
    (folder / "plan.geojson").write_text(plan(side_m))
    layout = folder / "layout.geojson"
    subprocess.run([program("bake-streets"), folder / "plan.geojson", "-q", "-o", layout], check=True)
    options: dict[str, list[object]] = {
        "ground": ["--style", SAMPLE / "ground.toml"],
        "buildings": ["--kit", SAMPLE / "brick.toml", SAMPLE / "timber.toml"],
        "props": ["--rules", SAMPLE / "props.toml", "--buildings", folder / "buildings.glb"],
    }
    commands = {
        name: [program(f"bake-{name}"), layout, *words, "-q", "-o", folder / f"{name}.glb"]
        for name, words in options.items()
    }
    for name, command in commands.items():
        subprocess.run([*map(str, command), "--choices-output", folder / f"{name}.json"], check=True)
    return commands


def main() -> None:
    folder = workspace("town")
    tables = {name: SpeedTable(f"bake-{name}", "Reading") for name in ("buildings", "props", "picker", "sectors")}
    layout = folder / "layout.geojson"
    for side_m in SIDES_M:
        commands = build_city(folder, side_m)
        models, choices = ([folder / f"{name}.{kind}" for name in commands] for kind in ("glb", "json"))
        label = f"{side_m**2 / 1e6:.1f} km²"
        page = ["--choices", *choices, "-q", "-o", folder / "picker.html"]
        tables["picker"].add(label, reading(layout, *choices), program("bake-picker"), layout, *page)
        index = ["-q", "-o", folder / "sectors.json"]
        tables["sectors"].add(label, reading(*models), program("bake-sectors"), *models, *index, runs=2)
        for options in ([], ["--instancing"]):
            for name, inputs in (("buildings", [layout]), ("props", [layout, folder / "buildings.glb"])):
                tables[name].add(" ".join([label, *options]), reading(*inputs), *commands[name], *options, runs=2)
    for table in tables.values():
        table.show()


if __name__ == "__main__":
    main()
