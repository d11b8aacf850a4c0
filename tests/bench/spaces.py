"""Compares bake-probes with Mitsuba and bake-reverb with pyroomacoustics, and times them and bake-markup on cities."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import mitsuba
import numpy as np
import pyroomacoustics as pra
from measure import ROOT, SpeedTable, measure, print_table, program, reading, workspace
from scipy.signal import butter, sosfilt
from town import build_city

sys.path.append(str(ROOT / "assets-src"))
from boxes import Boxes  # noqa: E402
from models import Json, Triple  # noqa: E402

Box = tuple[Triple, Triple, str]

SKY = (0.6, 0.8, 1.2)
COLOURS = {"white": (0.7, 0.7, 0.7), "red": (0.65, 0.1, 0.1), "green": (0.15, 0.55, 0.2), "lamp": (0.0, 0.0, 0.0)}
LAMP = (8.0, 6.0, 4.0)
# 6 x 3 x 5 m, with a lamp in the ceiling, a window in one wall and a crate on the floor.
LIT_ROOM: list[Box] = [
    ((-3.2, -0.2, -2.7), (3.2, 0, 2.7), "white"),
    ((-3.2, 3, -2.7), (3.2, 3.2, 2.7), "white"),
    ((-3.2, 0, -2.5), (-3, 3, 2.5), "red"),
    ((3, 0, -2.5), (3.2, 3, 2.5), "green"),
    ((-3.2, 0, -2.7), (3.2, 3, -2.5), "white"),
    ((-3.2, 0, 2.5), (-1, 3, 2.7), "white"),
    ((1, 0, 2.5), (3.2, 3, 2.7), "white"),
    ((-1, 0, 2.5), (1, 1, 2.7), "white"),
    ((-1, 2.4, 2.5), (1, 3, 2.7), "white"),
    ((1.6, 0, -2.2), (2.6, 0.4, -1.2), "white"),
    ((-1.6, 2.95, -1), (-0.4, 2.99, 0.2), "lamp"),
]
LIGHT_POINTS = 100
REFERENCE_PATHS = 100_000
# Sizes, absorption and scattering.
ROOMS = {
    "A bedroom": ((4, 2.6, 3.5), 0.25, 0.8),
    "A classroom": ((10, 3.5, 7), 0.15, 0.6),
    "A hall": ((24, 9, 15), 0.2, 0.7),
}
MICROPHONES = 4
PEER_RUNS = 4
CITY_SIDES_M = (224, 707)


def write_level(file: Path, boxes: list[Box]) -> None:
    def material(name: str) -> Json:
        glow = {"emissiveFactor": [it / max(LAMP) for it in LAMP]}
        strength = {"extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": max(LAMP)}}}
        return {"pbrMetallicRoughness": {"baseColorFactor": [*COLOURS[name], 1]}} | (
            glow | strength if name == "lamp" else {}
        )

    level = Boxes({name: material(name) for name in COLOURS})
    for low, high, name in boxes:
        level.box(name, low, high, name)
    file.write_bytes(level.glb.finish(level.nodes))


def sample(command: str, baked: Path, points: list[Json], field: str) -> Any:
    file = baked.with_name("points.json")
    file.write_text(json.dumps(points))
    lines = subprocess.check_output([program(command), "sample", baked, "--points", file]).splitlines()
    return np.array([json.loads(line)[field] for line in lines])


def mitsuba_irradiance(points: list[Json], paths: int) -> tuple[Any, float]:
    """With the CPU time of its rendering alone. Its paths have no limit on their length, as ours have none here."""
    mitsuba.set_variant("scalar_rgb")
    transform = mitsuba.ScalarTransform4f
    scene: Json = {"type": "scene", "sky": {"type": "constant", "radiance": {"type": "rgb", "value": SKY}}}
    scene["integrator"] = {"type": "path", "max_depth": -1}
    for index, (low, high, name) in enumerate(LIT_ROOM):
        place = transform().translate(np.add(low, high) / 2).scale(np.subtract(high, low) / 2)
        box = {
            "type": "cube",
            "to_world": place,
            "bsdf": {"type": "diffuse", "reflectance": {"type": "rgb", "value": COLOURS[name]}},
        }
        scene[f"box{index}"] = box | (
            {"emitter": {"type": "area", "radiance": {"type": "rgb", "value": LAMP}}} if name == "lamp" else {}
        )
    for index, point in enumerate(points):
        place = transform().look_at(point["at"], np.add(point["at"], point["normal"]), [0.1, 1, 0.2]).scale(1e-3)
        meter = {
            "type": "irradiancemeter",
            "film": {"type": "hdrfilm", "width": 1, "height": 1, "rfilter": {"type": "box"}},
        }
        scene[f"meter{index:03}"] = {"type": "rectangle", "to_world": place, "sensor": meter}
    loaded = mitsuba.load_dict(scene, optimize=False)
    sensors = {round(float(it.get_shape().bbox().center()[0]), 4): it for it in loaded.sensors()}
    began = time.process_time()
    ordered = [sensors[min(sensors, key=lambda x: abs(x - point["at"][0]))] for point in points]
    found = [np.array(mitsuba.render(loaded, sensor=sensor, spp=paths // len(points))).ravel() for sensor in ordered]
    return np.array(found), time.process_time() - began


def compare_light(folder: Path) -> None:
    level, baked, report = (folder / name for name in ("lit.glb", "lit.probes", "report.json"))
    write_level(level, LIT_ROOM)
    random = np.random.default_rng(1)
    places = random.uniform([-2.5, 0.6, -2], [2.5, 2.4, 2], (LIGHT_POINTS, 3))
    points = [{"at": at.tolist(), "normal": random.normal(size=3).tolist()} for at in places]
    theirs, _ = mitsuba_irradiance(points, LIGHT_POINTS * REFERENCE_PATHS)
    rows = []
    for options in ("--spacing 1", "--spacing 0.5", "--spacing 0.5 --max-noise 0"):
        bake = [program("bake-probes"), level, "-q", "-o", baked, *options.split(), "--sky", ",".join(map(str, SKY))]
        cost = measure(*bake, runs=1)
        measure(*bake, "--report", report, runs=1)
        paths = json.loads(report.read_text())["paths"]
        _, their_seconds = mitsuba_irradiance(points, paths)
        ours = sample("bake-probes", baked, points, "irradiance")
        errors = [100 * np.abs(ours / theirs - 1).mean(), 100 * (ours.sum() / theirs.sum() - 1)]
        rows.append(
            [
                f"`{options}`",
                f"{paths / 1e6:.1f}",
                *(f"{it:.1f}" for it in (*errors, cost.cpu_seconds, their_seconds)),
            ]
        )
    print_table(["bake-probes", "Million paths", "Mean difference, %", "Bias, %", "CPU, s", "Mitsuba's"], rows)


def peer_decay_s(size: Triple, absorption: float, scattering: float, seed: int) -> Any:
    """T20 and T30 in the octave round 1 kHz, of image sources and rays, as a mean over some microphones."""
    pra.random.seed(seed)
    random = np.random.default_rng(seed)
    finish = pra.Material(absorption, scattering)
    room = pra.ShoeBox(size, fs=16000, materials=finish, max_order=1, ray_tracing=True, air_absorption=True)
    room.set_ray_tracing(n_rays=20000, receiver_radius=0.5)
    room.add_source(np.multiply(size, [0.3, 0.45, 0.35]))
    room.add_microphone_array((random.uniform(0.4, 0.8, (MICROPHONES, 3)) * size).T)
    room.compute_rir()
    octave = butter(3, [707, 1414], "bandpass", fs=room.fs, output="sos")
    responses = [sosfilt(octave, it[0]) for it in room.rir]
    return np.mean(
        [[pra.experimental.measure_rt60(it, room.fs, decay_db=db) for db in (20, 30)] for it in responses], 0
    )


def compare_decays(folder: Path) -> None:
    rows = []
    for name, (size, absorption, scattering) in ROOMS.items():
        walls: list[Box] = []
        for axis in range(3):
            for start in (-0.2, size[axis]):
                (x0, x1), (y0, y1), (z0, z1) = (
                    (start, start + 0.2) if it == axis else (-0.2, size[it] + 0.2) for it in range(3)
                )
                walls.append(((x0, y0, z0), (x1, y1, z1), "white"))
        level, baked = folder / "room.glb", folder / "reverb.json"
        write_level(level, walls)
        measure(
            program("bake-reverb"), level, "-o", baked, "--absorption", absorption, "--scattering", scattering, runs=1
        )
        ours = sample("bake-reverb", baked, [{"at": [it / 2 for it in size]}], "rt60_s")[0, 1]
        theirs = np.mean([peer_decay_s(size, absorption, scattering, seed) for seed in range(PEER_RUNS)], 0)
        x, y, z = size
        eyring = 0.161 * x * y * z / (-2 * (x * y + y * z + x * z) * np.log(1 - absorption))
        label = f"{name} of {' x '.join(map(str, size))} m"
        cells = [f"{it:.2f} ({100 * (ours / it - 1):+.1f}%)" for it in (*theirs, eyring)]
        rows.append([label, f"{absorption}, {scattering}", f"{ours:.2f}", *cells])
    print_table(
        ["bake-reverb", "Absorption, scattering", "Decay time, s", "pyroomacoustics' T20", "Its T30", "Eyring's"], rows
    )


def time_cities(folder: Path) -> None:
    outputs = {"probes": "city.probes", "reverb": "reverb.json", "markup": "markup.json"}
    tables = {tool: SpeedTable(f"bake-{tool}", "Reading") for tool in outputs}
    for side_m in CITY_SIDES_M:
        models = [folder / f"{name}.glb" for name in build_city(folder, side_m)]
        for tool, name in outputs.items():
            command = [program(f"bake-{tool}"), *models, "-q", "-o", folder / name]
            tables[tool].add(f"{side_m**2 / 1e6:.2f} km²", reading(*models), *command, runs=1)
    for table in tables.values():
        table.show()


def main() -> None:
    folder = workspace("spaces")
    compare_light(folder)
    compare_decays(folder)
    time_cities(folder)


if __name__ == "__main__":
    main()
