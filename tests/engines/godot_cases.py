"""Bakes the cases that the samples lack into a Godot project, and writes what its checks should find."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from gltf_player import Player
from godot_project import ROOT

sys.path += [str(ROOT / "assets-src"), str(ROOT / "tests/conformance")]
from models import Glb, cube  # noqa: E402
from navmeshes import find_paths, random_journeys, triangles  # noqa: E402

SOURCES = ROOT / "assets-src"
# Each level of the test texture is flat, in a colour that no filter would make of the others.
LEVEL_COLOURS = [(128, 64, 192, 255), (200, 128, 40, 160), (30, 170, 128, 96)]
# The third level of the first has an odd number of texels, which ASTC may not have in Godot.
ODD_SIZE = (100, 36)
EVEN_SIZE = (96, 64)
DDS_FORMATS = ["rgba8", "rgba16f", "bc1", "bc3", "bc6h", "bc7"]
KTX2_FORMATS = ["rgba16f", "bc1", "bc3", "bc6h", "bc7", "astc", "astc8x8", "etc2", "uastc", "etc1s"]
# Of a clip. The inner ones fall between frames, and the third is reached backwards.
MOMENTS = [0, 0.81, 0.37, 1]
JOURNEYS = 100


class Baker:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.folder = folder

    def run(self, command: str, source: Path, output: str, options: str) -> None:
        words = [self.programs / f"bake-{command}", source, "-q", "-o", output, *options.split()]
        subprocess.run(list(map(str, words)), cwd=self.folder, check=True)


def write_levels(folder: Path, name: str, size: tuple[int, int], channels: int) -> None:
    for level, colour in enumerate(LEVEL_COLOURS):
        image = oiio.ImageBuf(np.full((size[1] >> level, size[0] >> level, channels), colour[:channels], np.uint8))
        image.specmod().attribute("oiio:UnassociatedAlpha", 1)
        image.write(str(folder / f"{name}{level}.png"))


def bake_textures(baker: Baker) -> None:
    write_levels(baker.folder, "clear", ODD_SIZE, 4)
    write_levels(baker.folder, "opaque", ODD_SIZE, 3)
    write_levels(baker.folder, "even", EVEN_SIZE, 4)
    for container, formats in (("dds", DDS_FORMATS), ("ktx2", KTX2_FORMATS)):
        for name in formats:
            source = {"bc1": "opaque", "bc6h": "opaque", "astc": "even", "astc8x8": "even"}.get(name, "clear")
            role = "hdr" if name in ("bc6h", "rgba16f") else "color"
            levels = f"--level-image {source}1.png --level-image {source}2.png"
            output = f"textures/{source}-{role}-{name}.{container}"
            baker.run("mips", Path(f"{source}0.png"), output, f"--engine godot --format {name} --role {role} {levels}")


def bake_models(baker: Baker) -> None:
    shutil.copy(SOURCES / "flood/shot.glb", baker.folder)
    off_beat = "--engine godot --up z --shot shot.glb --range 20..26 --fps 23.976 --time-offset 0.01 --emitters 3"
    baker.run("fluid", SOURCES / "flood/frames", "off-beat.glb", f"{off_beat} --patches 2 --max-joints 100")

    tree = SOURCES / "district/tree.glb"
    district = SOURCES / "district/district.glb"
    small = "--engine godot --quality fast --atlas 512"
    one_house = " ".join(f"--ignore house_{number}" for number in range(2, 9))
    for pages in ("uastc", "bc7", "bc1"):
        baker.run("impostor", district, f"house-{pages}.glb", f"{small} --scene {one_house} --texture {pages}")
    baker.run("impostor", district, "house-chain.glb", f"{small} --scene {one_house} --triangles 300,60")
    baker.run("impostor", tree, "tree-cards.glb", f"{small} --texture bc1")
    baker.run("impostor", tree, "tree-sphere.glb", f"{small} --octahedral sphere --frames 8 --pixels 64")

    shutil.copy(tree, baker.folder / "water_wheel.glb")
    baker.run("impostor", Path("water_wheel.glb"), "wheel-far.glb", f"{small} --triangles 40")

    huts = Glb()
    huts.mesh((cube(), huts.add("materials", {})))
    names = ["Hut", "Hut", "Hut_2", "", "Hut", "Hut2"]
    nodes = [{"name": name, "mesh": 0, "translation": [3 * place, 0, 0]} for place, name in enumerate(names)]
    (baker.folder / "huts.glb").write_bytes(huts.finish([huts.add("nodes", node) for node in nodes]))
    baker.run("impostor", Path("huts.glb"), "huts-far.glb", f"{small} --scene --triangles 12")

    baker.run("tome", SOURCES / "level/town.glb", "cut.tome", "--cluster-size 12 --clusters-output cut.glb")
    surfaces = f"--surfaces {SOURCES / 'park/surfaces.toml'}"
    baker.run("audio", SOURCES / "park/ground.glb", "exceptions.glb", f"{surfaces} --omit-default --tile-size 50")


def bake_rooms(baker: Baker) -> None:
    """A crate behind a wall with a door, and tomes of levels that differ from it."""

    def box(name: str, at: list[float], size: list[float], **extras: object) -> dict[str, object]:
        return {"name": name, "mesh": 0, "translation": at, "scale": size, "extras": extras}

    crate = box("crate", [0, 0, -5], [1, 1, 1], id="18446744073709551610", part=3)
    door = box("door", [0, -1, 0], [4, 6, 0.2], id="cellar door", gate=True)
    walls = [box("wall", [side * 11, -1, 0], [18.1, 6, 0.2]) for side in (-1, 1)]
    level = [box("floor", [0, -1, 0], [40, 1, 40]), crate, door, *walls]
    variants = {
        "room": level,
        "stale-by-a-wall": [*level, box("gone", [0, 0, 3], [9, 4, 0.2])],
        "stale-by-a-move": [*level[:-1], walls[1] | {"translation": [11, -1, 0.15]}],
    }
    for name, nodes in variants.items():
        glb = Glb()
        glb.mesh((cube(), glb.add("materials", {})))
        (baker.folder / f"{name}.glb").write_bytes(glb.finish([glb.add("nodes", node) for node in nodes]))
        baker.run("tome", Path(f"{name}.glb"), f"{name}.tome", "")


def write_journeys(baker: Baker) -> None:
    """What bake-nav answers for each agent of the sample and of a town of several tiles, by the path of its mesh."""
    project = baker.folder.parent
    baker.run("nav", SOURCES / "level/town.glb", "streets.nav", "--agent person:drop=4 --mesh-output streets.glb")
    meshes = {"samples/baked/yard/yard.glb": ["person", "dog", "giant"], "cases/streets.glb": ["person"]}
    cases: dict[str, list[dict[str, object]]] = {}
    for mesh, agents in meshes.items():
        navmesh = Path(shutil.copy((project / mesh).with_suffix(".nav"), baker.folder / "asked.nav"))
        for agent in agents:
            journeys = random_journeys(triangles(project / mesh, agent), JOURNEYS)
            for is_open in (False, True):
                queries = [journey | {"closed_gates": [] if is_open else ["door"]} for journey in journeys]
                answers = find_paths(baker.programs / "bake-nav", navmesh, queries, "--agent", agent)
                answered = [journey | answer for journey, answer in zip(journeys, answers, strict=True)]
                cases.setdefault(f"res://{mesh}", []).append({"agent": agent, "is_open": is_open, "journeys": answered})
    (baker.folder / "journeys.json").write_text(json.dumps(cases))


def write_expected(project: Path) -> None:
    """The points of each animated file at some moments, by its path in the project."""
    poses = {}
    for path in sorted([*project.glob("samples/baked/**/*.glb"), *project.glob("cases/*.glb")]):
        player = Player(path)
        if player.gltf["asset"].get("generator") in ("bake-fluid", "bake-debris") and "animations" in player.gltf:
            start, end = player.span_seconds()
            times = [start + (end - start) * moment for moment in MOMENTS]
            moments = [{"seconds": it, "points": player.points(it).round(6).tolist()} for it in times]
            poses[f"res://{path.relative_to(project)}"] = moments
    (project / "cases/expected.json").write_text(json.dumps({"poses": poses, "level_colours": LEVEL_COLOURS}))


def write_spaces(baker: Baker) -> None:
    """What `sample` says at random points in and about the inn."""
    random = np.random.default_rng(1)
    cases = {}
    for name, command, file, count in (("light", "probes", "inn.probes", 40), ("sound", "reverb", "reverb.json", 400)):
        places = random.uniform([-1, 0.03, -1], [1, 0.4, 1], (count, 3)) * random.choice([9, 9, 30], (count, 1))
        points = [{"at": at.tolist(), "normal": random.normal(size=3).tolist()} for at in places]
        (baker.folder / "points.json").write_text(json.dumps(points))
        words = [
            baker.programs / f"bake-{command}",
            "sample",
            f"../samples/baked/inn/{file}",
            "--points",
            "points.json",
        ]
        lines = subprocess.check_output(list(map(str, words)), cwd=baker.folder).splitlines()
        cases[name] = [point | json.loads(line) for point, line in zip(points, lines, strict=True)]
    (baker.folder / "spaces.json").write_text(json.dumps(cases))


def prepare(programs: Path, project: Path) -> None:
    baker = Baker(programs, project / "cases")
    baker.folder.mkdir()
    bake_textures(baker)
    bake_models(baker)
    bake_rooms(baker)
    for path in (it for it in project.glob("samples/baked/**/*") if it.suffix in (".dds", ".ktx2")):
        baker.run("mips", path, f"{path.stem}.png", "--role data --levels 1")
    write_journeys(baker)
    write_spaces(baker)
    write_expected(project)
