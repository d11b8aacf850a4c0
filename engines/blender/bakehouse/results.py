"""Imports a result into a collection of its own, in place of the last one."""

from pathlib import Path

import bpy

from .glb import Glb
from .state import overridden, whole_frame_rate

# Custom properties. A result's collection has the first two. Whatever is imported has its own name in the third, which
# tells it from a copy that the artist has made.
ASSET_KEY = "bakehouse_asset"
OWNER_KEY = "bakehouse_owner"
IMPORTED_KEY = "bakehouse_imported_as"

IMPORTED_TYPES = ("objects", "meshes", "armatures", "materials", "node_groups", "images", "actions")


def is_result(item: bpy.types.ID) -> bool:
    return IMPORTED_KEY in item


def is_replaceable(item: bpy.types.ID) -> bool:
    return item.library is None and bool(item.get(IMPORTED_KEY) == item.name)


def data_blocks() -> set[bpy.types.ID]:
    return {block for name in IMPORTED_TYPES for block in getattr(bpy.data, name)}


def find_collection(scene: bpy.types.Scene, asset: str) -> bpy.types.Collection | None:
    local = (collection for collection in scene.collection.children_recursive if collection.library is None)
    return next((collection for collection in local if collection.get(ASSET_KEY) == asset), None)


def remove_imported(collection: bpy.types.Collection) -> None:
    """Leaves the artist's objects, and any imported data that they use."""
    imported = {item for item in collection.objects if is_replaceable(item)}
    for child in [item for item in bpy.data.objects if item.parent in imported and item not in imported]:
        placement = child.matrix_world.copy()
        child.parent = None
        child.matrix_world = placement
    bpy.data.batch_remove(imported)
    # Each round frees the next: meshes, then their materials, then those materials' images.
    while unused := [block for block in data_blocks() if block.users == 0 and is_replaceable(block)]:
        bpy.data.batch_remove(unused)


def import_result(model: Glb, scratch: Path, name: str, asset: str, owner: str) -> None:
    scene = bpy.context.scene
    view_layer = bpy.context.view_layer
    # The importer would copy these to the artist's scene.
    model.scene.pop("extras", None)
    model.scale_times(1 / scene.render.fps_base)
    path = scratch / "import.glb"
    model.write(path)

    collection = find_collection(scene, asset)
    if collection is None:
        collection = bpy.data.collections.new(name)
        # A result lies on top of its source, so it would spoil the artist's renders.
        collection.hide_render = True
        collection[ASSET_KEY] = asset
        scene.collection.children.link(collection)
    collection[OWNER_KEY] = owner
    remove_imported(collection)

    # Bones can be made only in a visible collection, and the scene's own is never hidden.
    before = data_blocks()
    with overridden(view_layer, active_layer_collection=view_layer.layer_collection), whole_frame_rate(scene):
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    for block in data_blocks() - before:
        block[IMPORTED_KEY] = block.name
        if isinstance(block, bpy.types.Object):
            collection.objects.link(block)
            scene.collection.objects.unlink(block)
            # A flood's hundreds of bones would cover it. They still deform it when they are hidden.
            block.hide_viewport = block.type == "ARMATURE"
