"""Builds, measures and renders the scenes of the Blender check."""

import gzip
import json
import math
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bmesh
import bpy
from mathutils import Matrix, Vector

Triple = tuple[float, float, float]

DOMAIN_NAME = "-Bassin d'été/1"
FIRST_CACHE_FRAME = 41
LAST_CACHE_FRAME = 48
RENDER_PIXELS = (320, 240)
RENDER_SAMPLES = 8


def new_file() -> Any:
    """Empties the file, keeps the preferences, and returns the scene."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene


def add_object(name: str, data: Any, location: Triple, collection: Any = None) -> Any:
    item = bpy.data.objects.new(name, data)
    item.location = location
    (collection or bpy.context.scene.collection).objects.link(item)
    return item


def add_box(name: str, location: Triple, size: Triple, color: Triple = (0.6, 0.6, 0.6), collection: Any = None) -> Any:
    mesh = bpy.data.meshes.new(name)
    cube = bmesh.new()
    bmesh.ops.create_cube(cube, size=1, matrix=Matrix.Diagonal((*size, 1)))
    cube.to_mesh(mesh)
    cube.free()
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    mesh.materials.append(material)
    return add_object(name, mesh, location, collection)


def add_collection(name: str, parent: Any = None) -> Any:
    collection = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(collection)
    return collection


def aim(item: Any, target: Triple) -> None:
    item.rotation_euler = (Vector(target) - item.location).to_track_quat("-Z", "Y").to_euler()


def select(*items: Any) -> None:
    """Selects only these, and makes the first one active."""
    bpy.context.view_layer.update()
    for item in bpy.context.view_layer.objects:
        item.select_set(item in items)
    bpy.context.view_layer.objects.active = items[0] if items else None


def build_house(name: str) -> Any:
    """It spans (8, 3.5, 0) to (14, 6.5, 8), only if all its parts and none of the hidden ones are counted."""
    house = add_box(name, (10, 5, 1), (4, 3, 2), (0.7, 0.25, 0.1))
    house.modifiers.new("storeys", "ARRAY").relative_offset_displace = (0, 0, 1)

    chimney = add_box("chimney", (-1, 0, 4), (1, 1, 2), (0.9, 0.8, 0.3))
    chimney.modifiers.new("taller", "ARRAY").relative_offset_displace = (0, 0, 1)
    chimney.hide_viewport = True

    kit = bpy.data.collections.new("kit")
    add_box("porch", (0, 0, 0), (2, 2, 2), (0.1, 0.3, 0.8), kit)
    add_box("hidden in an instance", (0, 30, 0), (2, 2, 2), collection=kit).hide_render = True
    porch = add_object("porch instance", None, (3, 0, 0))
    porch.instance_type = "COLLECTION"
    porch.instance_collection = kit
    add_box("lamp", (0, 0, 1.25), (0.5, 0.5, 0.5), (0.9, 0.9, 0.9)).parent = porch

    hidden = add_box("hidden", (0, -30, 0), (2, 2, 2))
    hidden.hide_render = True
    drafts = add_collection("drafts")
    drafts.hide_render = True
    draft = add_box("hidden by an outer collection", (-30, 0, 0), (2, 2, 2), collection=add_collection("old", drafts))

    glass = add_box("vitre très pâle", (0, 0, 0), (1, 1, 1))
    glass.active_material.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.1

    for child in chimney, porch, hidden, draft, glass:
        child.parent = house
    return house


def build_pool(cache_directory: str) -> Any:
    """A set, and a turned and stretched domain whose origin is off its centre. Returns the domain."""
    scene = bpy.context.scene
    domain = add_box(DOMAIN_NAME, (5, -3, 0), (2, 2, 2), (0.1, 0.3, 0.8))
    domain.data.transform(Matrix.Translation((0, 0, 1)))
    domain.rotation_euler.z = math.radians(30)
    domain.scale = (1.5, 1, 1)
    modifier = domain.modifiers.new("fluid", "FLUID")
    # PyPI's bpy aborts once its fluid solver has run, so `write_cache` takes the solver's place.
    modifier.show_viewport = False
    modifier.show_render = False
    modifier.fluid_type = "DOMAIN"
    settings = modifier.domain_settings
    settings.domain_type = "LIQUID"
    settings.cache_directory = cache_directory
    settings.cache_type = "ALL"
    settings.cache_frame_end = LAST_CACHE_FRAME
    settings.cache_frame_start = FIRST_CACHE_FRAME

    modifier = add_box("flow", (4.5, -3.3, 0.8), (1, 1, 1.2)).modifiers.new("fluid", "FLUID")
    modifier.fluid_type = "FLOW"

    add_box("floor", (5, -3, 0.05), (6, 6, 0.2))
    add_object("another camera", bpy.data.cameras.new("another camera"), (0, 0, -50))
    scene.camera = add_object("shot", bpy.data.cameras.new("shot"), (5, -8, 3))
    aim(scene.camera, (5, -3, 0.5))
    scene.camera.keyframe_insert("location", frame=FIRST_CACHE_FRAME)
    scene.camera.location.x += 0.5
    scene.camera.keyframe_insert("location", frame=2 * LAST_CACHE_FRAME)
    return domain


def write_cache(domain: Any, cache: Path) -> list[Any]:
    """Writes a dome of water that slides 0.2 units a frame, as Blender would. Returns an object for each frame."""
    corners = Vector(domain.bound_box[0]), Vector(domain.bound_box[6])
    centre = Matrix.Translation(domain.matrix_world @ corners[0].lerp(corners[1], 0.5))
    # Meshes are stored about the domain's centre, in units of its longest side.
    to_world = centre @ domain.rotation_euler.to_matrix().to_4x4() @ Matrix.Scale(max(domain.dimensions), 4)
    columns = [number for column in domain.matrix_world.col for number in column]
    config = struct.pack("<24x6f36x16f", *corners[0], *corners[1], *columns)
    for folder in "mesh", "config":
        (cache / folder).mkdir(parents=True, exist_ok=True)

    frames = []
    for step, frame in enumerate(range(FIRST_CACHE_FRAME, LAST_CACHE_FRAME + 1)):
        dome = bmesh.new()
        bmesh.ops.create_icosphere(dome, subdivisions=3, radius=0.6)
        for vertex in dome.verts:
            vertex.co.z = max(vertex.co.z, 0)
            vertex.co += Vector((4.3 + 0.2 * step, -3.3 + 0.1 * step, 0.15))
        mesh = bpy.data.meshes.new("water")
        dome.to_mesh(mesh)
        dome.free()
        frames.append(add_object("water", mesh, (0, 0, 0)))
        frames[-1].hide_render = True

        contents = struct.pack("<i", len(mesh.vertices))
        contents += b"".join(struct.pack("<3f", *to_world.inverted() @ vertex.co) for vertex in mesh.vertices)
        contents += struct.pack("<2i", 0, len(mesh.polygons))
        contents += b"".join(struct.pack("<3i", *triangle.vertices) for triangle in mesh.polygons)
        (cache / "mesh" / f"fluid_mesh_{frame:04}.bobj.gz").write_bytes(gzip.compress(contents))
        (cache / "config" / f"config_{frame:04}.uni").write_bytes(gzip.compress(config))
    return frames


def build_rooms() -> None:
    """Two rooms from (20, 0, 0) to (36, 8, 4), with a door between them, a crate in one and no roof."""
    add_box("floor", (28, 4, 0.1), (16, 8, 0.2))
    for y in 0.1, 7.9:
        add_box("long wall", (28, y, 2), (16, 0.2, 4))
    for x in 20.1, 35.9:
        add_box("end wall", (x, 4, 2), (0.2, 8, 4))
    for y in 1.5, 6.5:
        add_box("partition", (28, y, 2), (0.2, 3, 4))
    add_box("door", (28, 4, 2), (0.2, 2, 4), (0.5, 0.1, 0.1))["gate"] = True
    add_box("crate", (32, 4, 0.7), (1, 1, 1), (0.5, 0.3, 0.1))["id"] = 4242
    add_box("hidden", (32, 60, 0.7), (1, 1, 1)).hide_render = True


def bounds(items: Iterable[Any]) -> list[float]:
    """The lowest x, y and z, then the highest, of the meshes as they show now."""
    graph = bpy.context.evaluated_depsgraph_get()
    evaluated = [item.evaluated_get(graph) for item in items if item.type == "MESH"]
    shown = [item for item in evaluated if item.matrix_world.determinant() != 0]
    points = [item.matrix_world @ vertex.co for item in shown for vertex in item.data.vertices]
    return [extreme(point[axis] for point in points) for extreme in (min, max) for axis in range(3)]


def read_gltf(path: Path) -> Any:
    contents = path.read_bytes()
    (length,) = struct.unpack_from("<I", contents, 12)
    return json.loads(contents[20 : 20 + length])


def render(path: Path, eye: Triple, target: Triple) -> None:
    scene = bpy.context.scene
    scene.camera = add_object("picture", bpy.data.cameras.new("picture"), eye)
    aim(scene.camera, target)
    sun = add_object("sun", bpy.data.lights.new("sun", "SUN"), (1, -2, 3))
    sun.data.energy = 3
    aim(sun, (0, 0, 0))
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (0.25, 0.27, 0.3)
    scene.render.engine = "CYCLES"
    scene.cycles.samples = RENDER_SAMPLES
    scene.cycles.use_denoising = False
    scene.render.resolution_x, scene.render.resolution_y = RENDER_PIXELS
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
