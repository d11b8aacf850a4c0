"""Exports the Alembic files beside this script, and notes in expected.json where Blender has their faces.

Run it with a Python that has `bpy==4.5.4`.
"""

import json
from pathlib import Path
from typing import Any

import bpy

HERE = Path(__file__).resolve().parent
FPS = 24
Json = dict[str, Any]


def new_scene(first: int, last: int) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, first, last


def add(name: str, mesh: Any = None, parent: Any = None) -> Any:
    added = bpy.data.objects.new(name, mesh)
    added.parent = parent
    bpy.context.scene.collection.objects.link(added)
    return added


def sheet(name: str) -> Any:
    """A concave face, a quad and a triangle."""
    outline = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (3, 0), (3, 1), (4, 0)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(x, y, x / 4) for x, y in outline], [], [(2, 3, 4, 5, 0, 1), (1, 6, 7, 2), (6, 8, 7)])
    return mesh


def animate(target: Any, attribute: str, keys: dict[int, Any]) -> None:
    for frame, value in keys.items():
        setattr(target, attribute, value)
        target.keyframe_insert(attribute, frame=frame)


def y_up(vector: Any) -> list[float]:
    return [round(value, 5) for value in (vector[0], vector[2], -vector[1])]


def observe(name: str, frame: float) -> Json:
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    seen = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = bpy.data.meshes.new("hidden") if seen.hide_render else seen.to_mesh().copy()
    mesh.transform(seen.matrix_world)
    side = -1 if seen.matrix_world.is_negative else 1
    area = [side * sum(face.normal[axis] * face.area for face in mesh.polygons) for axis in range(3)]
    positions = [y_up(vertex.co) for vertex in mesh.vertices]
    return {"seconds": frame / FPS, "positions": positions, "triangles": len(mesh.loop_triangles), "area": y_up(area)}


def export(file: str, **options: Any) -> None:
    bpy.ops.wm.alembic_export(filepath=str(HERE / file), uvs=False, normals=False, orcos=False, **options)


def changing() -> list[Json]:
    """Topology that starts empty, grows and stops changing, under animated parents."""
    new_scene(11, 16)
    rig = add("rig")
    animate(rig, "location", {11: (1, 2, 3), 16: (-4, 0, 5)})
    animate(rig, "rotation_euler", {11: (0.1, 0.2, 0.3), 16: (0.5, -1, 2)})
    water = add("water", sheet("surface"), rig)
    water.scale = (1, 2, 0.5)
    build = water.modifiers.new("grow", "BUILD")
    build.frame_start, build.frame_duration = 12, 3
    export("changing.abc")
    return [{"file": "changing.abc", "frames": [observe("water", frame) for frame in range(11, 17)]}]


def scene() -> list[Json]:
    """Several rigid meshes: one that blinks, an instance, and a mirrored one."""
    new_scene(1, 3)
    blinking = add("deep water.001", sheet("blinking"))
    animate(blinking, "hide_render", {1: False, 2: True, 3: False})
    animate(blinking, "location", {1: (0, 0, 0), 3: (0, 0, 1)})
    original = add("original", sheet("shared"))
    group = bpy.data.collections.new("group")
    group.objects.link(original)
    copy = add("copy")
    copy.instance_type, copy.instance_collection = "COLLECTION", group
    animate(copy, "location", {1: (5, 0, 0), 3: (7, 1, 0)})
    mirrored = add("mirrored", sheet("mirrored_shape"))
    animate(mirrored, "scale", {1: (-1, 1, 1), 3: (-2, 1, 1)})
    export("scene.abc")
    # A plain object in the instance's place shows where that is.
    add("stand-in", original.data, copy)
    names = {"deep water.001": "deep water.001", "copy": "stand-in", "/mirrored/mirrored_shape": "mirrored"}
    return [
        {"file": "scene.abc", "object": chosen, "frames": [observe(name, frame) for frame in (1, 2, 3)]}
        for chosen, name in names.items()
    ]


def deforming() -> list[Json]:
    """Constant topology: as a subdivision cage, and with two samples a frame."""
    new_scene(1, 3)
    water = add("water", sheet("surface"))
    water.shape_key_add()
    raised = water.shape_key_add()
    raised.data[8].co.z += 2
    animate(raised, "value", {1: 0, 4: 1})
    export("subframes.abc", gsamples=2, xsamples=2, sh_open=0, sh_close=0.5)
    cases = [
        {"file": "subframes.abc", "frames": [observe("water", frame) for frame in (1, 1.25, 2, 2.25, 3, 3.25)]},
        {"file": "subdivision.abc", "frames": [observe("water", frame) for frame in (1, 2, 3)]},
    ]
    water.modifiers.new("smooth", "SUBSURF")
    export("subdivision.abc", subdiv_schema=True)
    return cases


if __name__ == "__main__":
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in changing() + scene() + deforming())
    (HERE / "expected.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
