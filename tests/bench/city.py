"""Times bake-streets beside SUMO's netconvert, and bake-ground and bake-traffic after it.

The maps are generated. MAP names a real one as well, by default Washington if it is in the public test files.
"""

import math
import os
from pathlib import Path

import osmium
import sumo
from measure import ROOT, SpeedTable, measure, program, reading, workspace

REAL_MAP = Path(os.environ.get("MAP", ROOT.parent / "shared/corpus/streets/washington.osm.pbf"))
BLOCK_DEGREES = 0.001
NETCONVERT = (
    "--xml-validation never --no-warnings --keep-edges.by-vclass passenger --geometry.remove --junctions.join "
    "--remove-edges.by-type highway.service,highway.track --tls.guess-signals --tls.discard-simple --tls.join"
)


def bent_grid(blocks: int) -> str:
    """Streets 111 m apart that wind a little, of which every fifth is a main one, with three nodes to a block."""
    steps = range(3 * blocks + 1)
    places = [(x, y) for x in steps for y in steps if x % 3 == 0 or y % 3 == 0]
    ids = {place: number for number, place in enumerate(places, 1)}
    xml = ["<osm version='0.6'>"]
    for x, y in places:
        east, north = (BLOCK_DEGREES * (a / 3 + 0.25 * math.sin(b / 4)) for a, b in ((x, y), (y, x)))
        xml.append(f"<node id='{ids[x, y]}' lon='{east:.7f}' lat='{north:.7f}'/>")
    for number, line in enumerate([[(x, y)[::way] for y in steps] for x in steps[::3] for way in (1, -1)], 1):
        nodes = "".join(f"<nd ref='{ids[place[0], place[1]]}'/>" for place in line)
        xml.append(
            f"<way id='{number}'>{nodes}<tag k='highway' v='{'residential' if number % 5 else 'primary'}'/></way>"
        )
    return "\n".join([*xml, "</osm>"])


def main() -> None:
    folder = workspace("city")
    maps = {}
    for blocks in (10, 32):
        maps[f"A grid of {blocks} x {blocks} blocks"] = folder / f"grid-{blocks}.osm"
        (folder / f"grid-{blocks}.osm").write_text(bent_grid(blocks))
    if REAL_MAP.exists():
        # Both read XML, since netconvert reads nothing else.
        maps[REAL_MAP.name] = folder / "real.osm"
        with osmium.SimpleWriter(str(folder / "real.osm")) as writer:
            for element in osmium.FileProcessor(str(REAL_MAP)):
                writer.add(element)

    os.environ["SUMO_HOME"] = sumo.SUMO_HOME
    netconvert = [Path(sumo.SUMO_HOME, "bin/netconvert"), *NETCONVERT.split(), "-o", folder / "net.xml"]
    streets = SpeedTable("bake-streets", "netconvert")
    ground, traffic = (SpeedTable(name, "Reading") for name in ("bake-ground", "bake-traffic"))
    for label, source in maps.items():
        layout = source.with_suffix(".geojson")
        streets.add(
            label, measure(*netconvert, "--osm-files", source), program("bake-streets"), source, "-q", "-o", layout
        )
        ground.add(label, reading(layout), program("bake-ground"), layout, "-o", folder / "ground.glb", runs=1)
        outputs = ["-q", "-o", folder / "traffic.json", "--opendrive-output", folder / "roads.xodr"]
        traffic.add(label, reading(layout), program("bake-traffic"), layout, *outputs, runs=1)
    for table in (streets, ground, traffic):
        table.show()


if __name__ == "__main__":
    main()
