"""The checks that blender.py runs, in the process that it has prepared."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import bpy

# isort: split
# This imports bmesh and mathutils, which exist only once bpy is imported.
import blender_scenes as scenes

ADD_ON = "bl_ext.user_default.bakehouse"
UNSUPPORTED_EXTENSIONS = {"EXT_meshopt_compression", "KHR_texture_basisu"}
DATA_TYPES = ("objects", "meshes", "materials", "images", "actions", "armatures", "shape_keys", "collections")
SIDEBAR_PIXELS = 280
MAX_LINE_CHARACTERS = 36

ARCHIVE, PROGRAMS, BAKED, WORK, OUTPUT = map(Path, sys.argv[1:])
failures: list[str] = []


def check(claim: str, holds: object, found: object = "") -> None:
    print(f"ok      {claim}" if holds else f"FAILED  {claim}: {found}", file=sys.stderr)
    if not holds:
        failures.append(claim)


def check_equal(claim: str, found: object, expected: object) -> None:
    check(claim, found == expected, f"{found}, not {expected}")


def check_near(claim: str, found: Sequence[float], expected: Sequence[float], tolerance: float) -> None:
    error = max(abs(left - right) for left, right in zip(found, expected, strict=True))
    check(f"{claim} (off by {error:.2g})", error <= tolerance, f"{found}, not {expected}")


def check_refused(claim: str, operator: Callable[[], object], words: str) -> None:
    try:
        message = f"it ran, with {operator()}"
    except RuntimeError as error:
        message = str(error)
    check(claim, words in message, message)


def draw_panel() -> mock.Mock:
    """Returns a layout that has recorded the calls to it and to those within it."""
    layout = mock.Mock()
    layout.box.return_value = layout.column.return_value = layout.row.return_value = layout
    region = SimpleNamespace(width=SIDEBAR_PIXELS)
    context = SimpleNamespace(scene=bpy.context.scene, preferences=bpy.context.preferences, region=region)
    bpy.types.BAKEHOUSE_PT_bake.draw(SimpleNamespace(layout=layout), context)
    return layout


def panel_lines() -> list[str]:
    return [call.kwargs["text"] for call in draw_panel().label.call_args_list]


def editor_state() -> object:
    scene = bpy.context.scene
    return (
        sorted(item.name for item in bpy.context.selected_objects),
        bpy.context.active_object,
        bpy.context.mode,
        bpy.context.collection,
        (scene.frame_current, scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base),
        sorted(item.name for item in scene.objects if item.hide_viewport and item.type == "MESH"),
        sorted(scene.keys()),
    )


def data_names() -> dict[str, list[str]]:
    return {name: sorted(getattr(bpy.data, name).keys()) for name in DATA_TYPES}


def folder_contents(folder: Path) -> dict[str, bytes | None]:
    return {path.name: path.read_bytes() if path.is_file() else None for path in folder.iterdir()}


def last_output() -> Path:
    return Path(bpy.context.scene.bakehouse.last_bake.output_path)


def last_report() -> Any:
    return json.loads(last_output().with_suffix(".report.json").read_bytes())


def last_result() -> Any:
    return bpy.data.collections[last_output().stem]


def save_as(name: str) -> None:
    bpy.ops.wm.save_as_mainfile(filepath=str(WORK / name))


def install() -> None:
    bpy.ops.extensions.package_install_files(filepath=str(ARCHIVE), repo="user_default", enable_on_install=True)
    check("the zip installs into the redirected folder", WORK in Path(str(sys.modules[ADD_ON].__file__)).parents)

    scenes.new_file()
    preferences = bpy.context.preferences.addons[ADD_ON].preferences
    with mock.patch.dict(os.environ, PATH=str(WORK)):
        check_refused("a missing command is named", bpy.ops.bakehouse.tome, "bake-tome is not in PATH")
    with mock.patch.dict(os.environ, PATH=str(PROGRAMS)):
        check_refused("commands are found on PATH, and a tome needs geometry", bpy.ops.bakehouse.tome, "no geometry")
    preferences.commands_folder = str(PROGRAMS)
    check_refused("an impostor needs a selection", bpy.ops.bakehouse.impostor, "Select objects")
    check_refused("a flood needs a domain", bpy.ops.bakehouse.flood, "liquid domain")

    layout = draw_panel()
    buttons = [call.args[0] for call in layout.operator.call_args_list]
    check_equal("the panel has three buttons", buttons, ["bakehouse.impostor", "bakehouse.flood", "bakehouse.tome"])
    check("the panel's settings exist", all(hasattr(*call.args) for call in layout.prop.call_args_list))


def check_impostor() -> None:
    scene = scenes.new_file()
    scene.bakehouse.atlas_texels = 256
    scene.bakehouse.triangles = 100
    scene.frame_set(7)
    house = scenes.build_house("-Café du port/2")
    scenes.add_box("unselected", (0, 0, 1), (2, 2, 2))
    scenes.select(house)
    save_as("-rue d'été.blend")
    bpy.ops.object.mode_set(mode="EDIT")

    state = editor_state()
    bpy.ops.bakehouse.impostor()
    check_equal("impostor: the editor is as it was, in Edit Mode", editor_state(), state)
    bpy.ops.object.mode_set(mode="OBJECT")
    check_equal("impostor: it is beside the file", last_output(), WORK / "baked" / "Café_du_port_2_impostor.glb")
    result = last_result()
    expected = [8, 3.5, 0, 14, 6.5, 8]
    check_near("impostor: it has the bounds of all that renders", scenes.bounds(result.objects), expected, 0.1)
    check("impostor: it keeps to its triangles", 12 <= len(result.objects[0].data.polygons) <= 100)

    report = last_report()
    lines = panel_lines()
    warning = next(warning for warning in report["warnings"] if "vitre très pâle" in warning)
    check("impostor: the panel has the warning", warning in " ".join(lines), lines)
    check("impostor: it is wrapped", max(map(len, lines)) <= MAX_LINE_CHARACTERS < len(warning), lines)
    check("impostor: the panel has the figures", f"Silhouette match: {report['silhouette_iou']:.1%}" in lines, lines)
    pictures = [preview.image_size[0] for preview in bpy.types.BAKEHOUSE_PT_bake.previews.values()]
    check("impostor: the panel has the preview", draw_panel().template_icon.called and pictures[0] > 0, pictures)

    names = data_names()
    scenes.select(house, *result.objects)
    bpy.ops.bakehouse.impostor()
    check_equal("impostor: a rebake leaves the same data-blocks", data_names(), names)
    check_equal("impostor: a selected result is not baked", last_report()["buildings"], report["buildings"])

    copy = result.objects[0].copy()
    copy.location.x -= 8
    result.objects.link(copy)
    sign = scenes.add_box("sign", (0, 0, 0), (1, 1, 1), collection=result)
    result.objects[0].location.z = 3
    sign.parent = result.objects[0]
    house.location.y += 2
    bpy.ops.bakehouse.impostor()
    fresh = result.objects[last_output().stem]
    check_near("impostor: a rebake follows the source", scenes.bounds([fresh]), [8, 5.5, 0, 14, 8.5, 8], 0.1)
    check_equal("impostor: the artist's objects stay", set(result.objects), {fresh, copy, sign})
    check_near("impostor: its child stays in place", sign.matrix_world.translation, (0, 0, 3), 1e-6)

    result.hide_render = False
    fresh.location.x = -8
    for item in copy, sign, bpy.data.objects["unselected"]:
        item.hide_render = True
    scenes.render(OUTPUT / "blender-impostor.png", (12, -17, 10), (7, 7, 3.5))


def check_file_names() -> None:
    scene = scenes.new_file()
    scene.bakehouse.atlas_texels = 128
    scene.unit_settings.scale_length = 0.01
    first = scenes.add_box("a/b", (500, 0, 100), (200, 200, 200))
    second = scenes.add_box("A:B", (0, 900, 200), (100, 300, 400))
    scenes.select(first)
    bpy.ops.bakehouse.impostor()
    check("an unsaved file bakes to a temporary folder", Path(bpy.app.tempdir) in last_output().parents, last_output())
    check("the panel says so", "temporary folder" in " ".join(panel_lines()))
    check_near("in centimetres, it lies on its source", scenes.bounds(last_result().objects), scenes.bounds([first]), 1)

    save_as("first.blend")
    stems = []
    for item in first, second, first:
        scenes.select(item)
        bpy.ops.bakehouse.impostor()
        stems.append(last_output().stem)
    check_equal("names that clash get their own files", stems, ["a_b_impostor", "A_B_2_impostor", "a_b_impostor"])
    save_as("first, version 2.blend")
    bpy.ops.bakehouse.impostor()
    check_equal("a result keeps its file after Save As", last_output().stem, "a_b_impostor")

    scene.bakehouse.grouping = "OBJECT"
    scenes.select(first, second)
    bpy.ops.bakehouse.impostor()
    for item in first, second:
        found = scenes.bounds([last_result().objects[f"{item.name}_impostor"]])
        check_near(f"one each: {item.name} has its own impostor", found, scenes.bounds([item]), 1)

    scenes.new_file().bakehouse.atlas_texels = 128
    scenes.select(scenes.add_box("a/b", (0, 0, 0), (1, 1, 1)))
    save_as("second.blend")
    bpy.ops.bakehouse.impostor()
    check_equal("another file's asset of that name gets its own files", last_output().stem, "a_b_4_impostor")


def check_flood() -> None:
    scene = scenes.new_file()
    # A base far from 1, so that ignoring it, or multiplying by it, is off by whole frames.
    scene.render.fps = 30
    scene.render.fps_base = 1.25
    scene.bakehouse.splash_triangles = 400
    scene.bakehouse.emitters = 2
    scene.bakehouse.engine = "bevy"
    domain = scenes.build_pool("//cache d'eau")
    settings = domain.modifiers["fluid"].domain_settings
    scenes.select(domain)
    save_as("pool.blend")
    check_refused("flood: an unbaked cache is refused", bpy.ops.bakehouse.flood, "cache is empty")
    water = scenes.write_cache(domain, WORK / "cache d'eau")
    offset = 10
    settings.cache_frame_offset = offset
    scene.unit_settings.scale_length = 2
    scene.frame_set(53)

    state = editor_state()
    staging = importlib.import_module(f"{ADD_ON}.outputs").Staging
    # Keeps the shot, which is otherwise deleted.
    with mock.patch.object(staging, "remove", lambda self: self.folder.rename(WORK / "flood staging")):
        bpy.ops.bakehouse.flood()
    check_equal("flood: the editor is as it was", editor_state(), state)

    frames = range(scenes.FIRST_CACHE_FRAME + offset, scenes.LAST_CACHE_FRAME + offset + 1)
    seconds = [frame / 24 for frame in frames]
    shot = scenes.read_gltf(WORK / "flood staging" / "scratch" / "shot.glb")
    shot_nodes = {node["name"] for node in shot["nodes"]}
    check_equal("flood: the shot is the camera and the set", shot_nodes, {"shot", "floor", "root"})
    times = shot["accessors"][shot["animations"][0]["samplers"][0]["input"]]
    check_near("flood: the camera keeps the scene's time", times["min"] + times["max"], [seconds[0], seconds[-1]], 1e-5)
    check_near("flood: so does the water", [frame["seconds"] for frame in last_report()["frames"]], seconds, 1e-5)
    flood = scenes.read_gltf(last_output())
    joints = [len(skin["joints"]) for skin in flood["skins"]]
    check("flood: for Bevy, a skin has at most 256 joints", max(joints) <= 256, joints)
    check("flood: it has emitters", any(node["name"].startswith("emitter") for node in flood["nodes"]))

    result = last_result()
    for frame, source in zip(frames[::3], water[::3], strict=True):
        scene.frame_set(frame)
        found = scenes.bounds(result.objects)
        expected = scenes.bounds([source])
        # The sheet's rim lies under the floor, so its lowest point is not the water's.
        del found[2], expected[2]
        check_near(f"flood: frame {frame} lies on the simulation", found, expected, 0.1)

    skeletons = [item for item in result.objects if item.type == "ARMATURE"]
    check("flood: its bones are hidden", skeletons and not any(item.visible_get() for item in skeletons))
    check_equal("flood: it has no warnings", scene.bakehouse.last_bake.warnings, "")

    names = data_names()
    result.hide_viewport = True
    domain.location.x += 1
    scenes.select(domain)
    bpy.ops.bakehouse.flood()
    check("flood: a domain that has moved gets a warning", "domain has moved" in " ".join(panel_lines()), panel_lines())
    check_equal("flood: a rebake into a hidden collection leaves the same data-blocks", data_names(), names)

    result.hide_viewport = False
    result.hide_render = False
    bpy.data.objects["flow"].hide_render = True
    domain.hide_render = True
    scenes.render(OUTPUT / "blender-flood.png", (5, -8, 3), (5, -3, 0.5))


def check_tome() -> None:
    scene = scenes.new_file()
    scene.name = "-Étage 1"
    scene.bakehouse.output_folder = "//levels/first floor"
    scenes.build_rooms()
    scenes.select(bpy.data.objects["crate"])
    save_as("rooms.blend")
    sources = {item.name for item in scene.objects if not item.hide_render}

    state = editor_state()
    bpy.ops.bakehouse.tome()
    check_equal("tome: the editor is as it was", editor_state(), state)
    tome = last_output()
    level = tome.with_suffix(".glb")
    result = last_result()
    check("tome: cells and portals are shown", {"cells", "portals", "gates"} <= set(result.objects.keys()))
    door = scenes.bounds([bpy.data.objects["door"]])
    check_near("tome: the gate is at the door", scenes.bounds([result.objects["gates"]]), door, 0.3)
    check("tome: the panel has the figures", {"Objects: 9", "Gates: 1"} <= set(panel_lines()), panel_lines())

    names = data_names()
    first_tome = tome.read_bytes()
    result.hide_render = False
    bpy.ops.bakehouse.tome()
    check_equal("tome: a rebake leaves the same data-blocks", data_names(), names)
    check("tome: a rebake gives the same bytes", tome.read_bytes() == first_tome)
    exported = scenes.read_gltf(level)
    nodes = [node["name"] for node in exported["nodes"]]
    check_equal("tome: the level has what renders, and no result", set(nodes), sources)
    check("tome: the level has none of the add-on's settings", "bakehouse" not in json.dumps(exported))

    cameras = WORK / "cameras.json"
    cameras.write_text('[{"eye": [30, 1, -4], "forward": [1, 0, 0], "fov_y": 60, "aspect": 1, "near": 0.1}]')
    query = [str(PROGRAMS / "bake-tome"), "query", str(tome), "--cameras", str(cameras), "--quiet"]
    visible = set(json.loads(subprocess.check_output(query))["visible"])
    check("tome: ids are custom properties or the level's indices", {4242, nodes.index("end wall.001")} <= visible)

    files = folder_contents(tome.parent)
    bpy.data.objects["crate"]["id"] = -1
    check_refused("failure: the command's error is reported", bpy.ops.bakehouse.tome, "crate")
    check("failure: the panel has it", "crate" in " ".join(panel_lines()), panel_lines())
    check("failure: the files and the result stay", folder_contents(tome.parent) == files and data_names() == names)

    bpy.data.objects["crate"]["id"] = 7
    bake = importlib.import_module(f"{ADD_ON}.bakes").Tome(bpy.context)
    job = importlib.import_module(f"{ADD_ON}.job").Job(bake, scene)
    job.stop()
    check("cancelling: the command ends", job.commands.process.returncode is not None)
    check("cancelling: the files stay", folder_contents(tome.parent) == files)

    scene.bakehouse.output_folder = "//rooms.blend/baked"
    check_refused("failure: a folder that cannot be made is named", bpy.ops.bakehouse.tome, "rooms.blend")
    check_equal("failure: the editor is as it was", editor_state(), state)

    # Cycles draws no lines.
    for name in "cells", "gates":
        lines = result.objects[name]
        scenes.select(lines)
        bpy.ops.object.convert(target="CURVE")
        lines.data.bevel_depth = 0.04
    scenes.render(OUTPUT / "blender-tome.png", (16, -18, 24), (28, 4, 1))


def check_samples() -> None:
    check("the samples have the flood", (BAKED / "flood" / "flood.glb").is_file(), BAKED)
    for path in sorted(BAKED.rglob("*.glb")):
        model = scenes.read_gltf(path)
        if UNSUPPORTED_EXTENSIONS.intersection(model.get("extensionsRequired", [])):
            continue
        scene = scenes.new_file()
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
        found = {item.name for item in scene.objects if item.type == "MESH"}
        lost = {node.get("name") for node in model["nodes"] if "mesh" in node} - found
        check(f"{path.relative_to(BAKED).as_posix()}: its {len(found)} meshes keep their names", not lost, lost)


def check_uninstall() -> None:
    bpy.ops.preferences.addon_disable(module=ADD_ON)
    check("disabling it leaves nothing registered", not hasattr(bpy.context.scene, "bakehouse"))


if __name__ == "__main__":
    print(f"Blender {bpy.app.version_string}", file=sys.stderr)
    install()
    check_impostor()
    check_file_names()
    check_flood()
    check_tome()
    check_samples()
    check_uninstall()
    sys.exit(1 if failures else 0)
