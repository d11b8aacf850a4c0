"""Seeds for the city's readers: small plans in each format, a layout, a style, a kit, and rules for props."""

import json
import subprocess
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

NODES = [(0, 0), (3000, 0), (6000, 300), (3000, 3000), (5000, 2500)]
WAYS = [([1, 2], "highway=primary,lanes=3,maxspeed=30 mph"), ([2, 3], "highway=primary,bridge=yes,oneway=yes")]
WAYS += [([2, 4], "highway=residential,width=7"), ([3, 4, 5, 3], "building=yes,height=9")]
SQUARE = [[[5, 2], [15, 2], [15, 12], [5, 12], [5, 2]]]


def collection(*features: tuple[str, object, dict[str, object]]) -> bytes:
    listed = [{"properties": it, "geometry": {"type": shape, "coordinates": points}} for shape, points, it in features]
    return json.dumps({"type": "FeatureCollection", "units": "metres", "features": listed}).encode()


def geojson() -> Iterator[bytes]:
    yield collection(
        ("LineString", [[-30, 0], [30, 0]], {"id": "a", "class": "secondary", "lanes_forward": 2}),
        ("LineString", [[0, -25], [0, 0], [9, 30]], {"curve": True, "sidewalk": 2}),
        ("Point", [-12, 0], {"kind": "restriction", "turn": "left"}),
        ("Point", [20, 0], {"kind": "crossing", "width": 4}),
        ("Polygon", SQUARE, {"kind": "modifier", "effect": "dent"}),
    )
    yield collection(
        ("LineString", [[-30, 0, 1], [-9, 0, 2]], {}),
        ("LineString", [[-9, 0], [20, 0]], {"level": 1}),
        ("LineString", [[0, -20], [0, 20]], {"level": -1, "oneway": True}),
        ("Polygon", SQUARE, {"kind": "water"}),
        ("MultiLineString", [[[-20, 4], [-20, 20]]], {"kind": "path"}),
    )
    yield collection(
        ("LineString", [[-30, 6], [30, 6]], {"parking": "left", "width": 9}),
        ("Polygon", SQUARE, {"kind": "district", "people": "a: 1"}),
        ("Polygon", SQUARE, {"kind": "boundary"}),
    )


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, contents: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(contents)) + contents


def deltas(values: list[int]) -> bytes:
    return b"".join(varint(2 * abs(b - a) - (b < a)) for a, b in pairwise([0, *values]))


def osm() -> Iterator[bytes]:
    xml = "<osm><bounds minlon='0' minlat='-0.0002' maxlon='0.0007' maxlat='0.0004'/>"
    xml += "".join(f"<node id='{n}' lon='{x / 1e7:.7f}' lat='{y / 1e7:.7f}'/>" for n, (x, y) in enumerate(NODES, 1))
    strings = ["", "from", "via", "to", "restriction", "no_left_turn"]
    ways = b""
    for number, (nodes, tags) in enumerate(WAYS, 1):
        pairs = [tag.split("=") for tag in tags.split(",")]
        xml += f"<way id='{number}'>" + "".join(f"<nd ref='{it}'/>" for it in nodes)
        xml += "".join(f"<tag k='{key}' v='{value}'/>" for key, value in pairs) + "</way>"
        numbers = bytes(range(len(strings), len(strings) + 2 * len(pairs)))
        strings += [word for pair in pairs for word in pair]
        ways += field(
            3, bytes([8, number]) + field(2, numbers[::2]) + field(3, numbers[1::2]) + field(8, deltas(nodes))
        )
    members = (
        "<member type='way' ref='1' role='from'/><member ref='2' role='via'/><member type='way' ref='3' role='to'/>"
    )
    xml += f"<relation id='1'>{members}<tag k='restriction' v='no_left_turn'/></relation><relation id='2'>"
    xml += "<member type='way' ref='4' role='outer'/><tag k='type' v='multipolygon'/><tag k='leisure' v='park'/>"
    yield f"{xml}</relation></osm>".encode()

    axes = [deltas([node[axis] for node in NODES]) for axis in (1, 0)]
    dense = field(1, deltas(list(range(1, len(NODES) + 1)))) + field(8, axes[0]) + field(9, axes[1])
    lists = ((2, b"\4"), (3, b"\5"), (8, b"\1\2\3"), (9, deltas([1, 2, 3])), (10, b"\1\0\1"))
    groups = [field(2, dense), ways, field(4, b"\x08\1" + b"".join(field(*it) for it in lists))]
    block = field(1, b"".join(field(1, it.encode()) for it in strings)) + b"".join(field(2, it) for it in groups)
    header = field(1, b"OSMData") + b"\x18" + varint(len(field(1, block)))
    yield len(header).to_bytes(4, "big") + header + field(1, block)


def svg() -> Iterator[bytes]:
    yield b"""<svg xmlns="http://www.w3.org/2000/svg" width="60mm" height="40mm" viewBox="0 0 60 40">
<g fill="none" stroke="#000" transform="rotate(5)" data-parking="left"><path id="a" stroke-width="9" d="M0 20H60"/>
<use href="#a" y="30"/></g><path stroke="red" fill="none" d="M30 20C30 9 35 5 50 0A9 9 0 0 1 60 9"/>
<g id="parks"><circle cx="9" cy="9" r="8"/></g><path fill="blue" d="M0 0H9V9ZM5 1H8V4Z"/></svg>"""


def painted() -> Iterator[bytes]:
    def pixel(x: int, y: int) -> int:
        return 0 if abs(y - 24) < 4 or abs(x - y) < 2 else 5 if x == 40 else 2 if x < 12 and y > 30 else 7

    yield bytes(pixel(x, y) for y in range(48) for x in range(48))


def layout(commands: Path, scratch: Path) -> Iterator[bytes]:
    plan = scratch / "plan.geojson"
    output = scratch / "layout.geojson"
    for contents in geojson():
        plan.write_bytes(contents)
        subprocess.run([commands / "bake-streets", plan, "-o", output, "--quiet"], check=True)
        yield output.read_bytes()


def style() -> Iterator[bytes]:
    toml = b"[material.a]\nlike='setts'\ncolour='#808080'\nsize=2\n[default]\njunction='a'\nmarkings=['crossings']\n"
    slices = b"slices=[{model='slice.obj',scale=9},{model='slice.obj',role='crossing',along='z',weight=2}]"
    corners = "".join(f"v {x} {y} 0\nv {x} {y} 1\n" for x, y in ((-5, 0.2), (-4, 0.2), (-4, 0), (4, 0)))
    obj = corners.encode() + b"f 1 2 4 3\nf 3 4 6 5\nf 5 6 8 7\n"
    paint: dict[str, object] = {"effect": "material", "material": "#ff0000", "on": "curb"}
    modifiers = collection(("Polygon", SQUARE, {"effect": "hole"}), ("Polygon", SQUARE, paint))
    yield b"\0".join([toml + slices, obj, modifiers])


def wedge(width: float, height: float) -> bytes:
    corners = [(0, 0, 0), (width, 0, 0), (width, height, 0), (0, height, 0), (0, 0, -0.3), (width, 0, -0.3)]
    return "".join(f"v {x} {y} {z}\n" for x, y, z in corners).encode() + b"f 1 2 3 4\nf 4 3 6 5\n"


def kit() -> Iterator[bytes]:
    wall = "[[module]]\nmodel='a.obj'\nface=0\nmagnets=[{tag='a',at=[1,2,0]}]\n"
    roles = {"door": 3, "passage": 2.6, "column": 0.5, "corner": 0, "inner-corner": 1, "cornice": 3, "fence": 2}
    trim = "".join(f"[[module]]\nmodel='a.obj'\nrole='{role}'\ncell=[{width},3]\n" for role, width in roles.items())
    style = "[[style]]\nname='b'\nroofs=['pitched','hipped']\npitch=40\ncolumns='bays'\nparapet=1\n"
    district = "[[district]]\nfloors=[1,2]\nlot-width=[6,9]\nlot-depth=[7,9]\ngardens=0.3\nalleys=0.5\npassages=0.5\n"
    edits = "[[lot]]\nat=[-15,-9]\nmerge=[[-22,-9]]\nsplit=2\n[[lot]]\nat=[15,0,-9]\nalley=true\noverpass=true\n"
    yield b"\0".join([(wall + style + district).encode(), edits.encode(), wedge(3, 3)])
    yield b"\0".join([(wall + trim).encode(), b"[[lot]]\nat=[15,-9]\nmodel='a.obj'\nscale=2", wedge(3, 3)])


def props() -> Iterator[bytes]:
    edits = b"[[prop]]\nid='a'\nrule='a'\nat=[9,0,-4]\nturn=9\nnudge=1\n[[remove]]\nat=[-9,4]\nradius=3"
    for keys in (
        "on='curb'\nspacing=9\noffset=0.2\nclear=[{size=[2,1],at=[0,1]}]\nmodifiers=[{effect='hole',size=[1,0.5]}]",
        "on='sidewalk'\ndensity=2\napart=3\nchance=0.9\nslots=[{at=[1,0,0],turn=9,room=0.2}]",
        "on='roof'\ncount=1\nper='district'\ngroup={size=2,within=40,area=9,room=1,spawns={count=1,within=3}}",
        "on='alley'\nwall-height=2.5\nlift=0.1\nscale=0.5",
        "on='magnet'\ntag='chimney'\nfacing='-x'\nturn=30\nextras={a=1}",
    ):
        yield b"\0".join([f"[[rule]]\nname='a'\nmodel='a.obj'\n{keys}".encode(), edits, wedge(0.5, 1)])
