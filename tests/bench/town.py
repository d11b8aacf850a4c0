"""Times bake-buildings and bake-props, with the sample town's kits and rules, on 0.6 and 6 km² of winding streets."""

import json
import math
import subprocess

from measure import ROOT, SpeedTable, program, reading, workspace

SAMPLE = ROOT / "assets-src/hilltown"
BLOCK_M = 85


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


def main() -> None:
    folder = workspace("town")
    buildings, props = (SpeedTable(name, "Reading") for name in ("bake-buildings", "bake-props"))
    for side_m, options in ((775, ["--instancing"]), (2450, ["--instancing"]), (2450, [])):
        source, layout, houses = (folder / name for name in ("plan.geojson", "layout.geojson", "buildings.glb"))
        source.write_text(plan(side_m))
        subprocess.run([program("bake-streets"), source, "-q", "-o", layout], check=True)
        label = " ".join([f"{side_m**2 / 1e6:.1f} km²", *options])
        kits = ["--kit", SAMPLE / "brick.toml", SAMPLE / "timber.toml", "-q", "-o", houses]
        buildings.add(label, reading(layout), program("bake-buildings"), layout, *kits, *options, runs=1)
        rules = ["--rules", SAMPLE / "props.toml", "--buildings", houses, "-q", "-o", folder / "props.glb"]
        props.add(label, reading(layout, houses), program("bake-props"), layout, *rules, *options, runs=1)
    buildings.show()
    props.show()


if __name__ == "__main__":
    main()
