"""Writes chosen objects as a GLB in metres and seconds."""

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from .glb import Glb
from .results import is_result
from .state import overridden, whole_frame_rate

Objects = set[bpy.types.Object]

# The turn that the exporter gives a camera, so that it still looks along its -Z once Y is up.
CAMERA_TO_GLTF = Matrix.Rotation(-math.pi / 2, 4, "X")


def rendered_layers(layer: bpy.types.LayerCollection) -> Iterator[bpy.types.LayerCollection]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            yield layer
        for child in layer.children:
            yield from rendered_layers(child)


def own_objects(collection: bpy.types.Collection) -> Objects:
    return {item for item in collection.objects if not item.hide_render and not is_result(item)}


def source_objects(view_layer: bpy.types.ViewLayer) -> Objects:
    """The objects that a render would show, without earlier results."""
    return {item for layer in rendered_layers(view_layer.layer_collection) for item in own_objects(layer.collection)}


def instanced_objects(collection: bpy.types.Collection) -> Objects:
    children = (child for child in collection.children if not child.hide_render)
    return own_objects(collection).union(*map(instanced_objects, children))


def place_child(tree: Any, instancer: Any, child: Any) -> None:
    """Blender 4's exporter applies a collection instance's transform twice to the objects that are parented to it."""
    relative = instancer.blender_object.matrix_world.inverted_safe() @ child.blender_object.matrix_world
    if child.blender_object.type == "CAMERA":
        relative @= CAMERA_TO_GLTF
    correction = instancer.matrix_world @ relative @ child.matrix_world.inverted_safe()
    pending = [child]
    while pending:
        node = pending.pop()
        node.matrix_world = correction @ node.matrix_world
        pending += (tree.nodes[key] for key in node.children)


class ObjectFilter:
    """A hook for the glTF exporter, whose own filters miss hidden objects in instances and in nested collections."""

    # Makes the exporter fail if the hook does, where it would go on with every object.
    is_critical = True

    def __init__(self, objects: Objects) -> None:
        self.objects = objects

    def gather_tree_filter_tag_hook(self, tree: Any, export_settings: Any) -> None:
        for root in tree.roots:
            self.tag(tree, tree.nodes[root], self.objects)

    def tag(self, tree: Any, node: Any, allowed: Objects) -> None:
        item = node.blender_object
        node.keep_tag = node.keep_tag and item in allowed
        for child in (tree.nodes[key] for key in node.children):
            child_item = child.blender_object
            if child_item is None:
                # Geometry Nodes' instances. Without that modifier they repeat what the exporter has already found.
                child.keep_tag = node.keep_tag and any(modifier.type == "NODES" for modifier in item.modifiers)
            elif child_item == item or child_item.parent == item:  # A bone, or a child.
                if item.instance_type == "COLLECTION":
                    place_child(tree, node, child)
                self.tag(tree, child, allowed)
            elif not node.keep_tag or is_result(child_item):
                self.tag(tree, child, set())
            elif item.instance_type == "COLLECTION":
                self.tag(tree, child, instanced_objects(item.instance_collection))
            else:  # A particle.
                self.tag(tree, child, {child_item})


def export_glb(objects: Objects, path: Path, with_root: bool = False, **options: Any) -> None:
    """Exports the objects as they are at the current frame. `options` go to the glTF exporter."""
    scene = bpy.context.scene
    # The exporter looks for hooks in each add-on's package. Ours is there only now, so other exports are not filtered.
    package = vars(sys.modules[__package__])
    with ExitStack() as stack:
        package["glTF2ExportUserExtension"] = lambda: ObjectFilter(objects)
        stack.callback(package.pop, "glTF2ExportUserExtension")
        stack.enter_context(whole_frame_rate(scene))
        # What is disabled in viewports is not evaluated, and would lose its modifiers.
        collections = [layer.collection for layer in rendered_layers(bpy.context.view_layer.layer_collection)]
        for item in [*collections, *objects]:
            stack.enter_context(overridden(item, hide_viewport=False))
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB",
            use_active_scene=True,
            export_apply=True,
            export_gn_mesh=True,
            export_extras=True,
            export_current_frame=True,
            **options,
        )

    model = Glb(path)
    model.scene.get("extras", {}).pop("bakehouse", None)
    model.scale_times(scene.render.fps_base)
    # The exporter ignores the unit scale, though the importer applies it.
    metres_per_unit = scene.unit_settings.scale_length
    if model.scene.get("nodes") and (with_root or metres_per_unit != 1):
        model.add_root(metres_per_unit)
    model.write(path)
