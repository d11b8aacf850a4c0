"""Puts back what exporting and importing change."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy


@contextmanager
def overridden(target: Any, **values: Any) -> Iterator[None]:
    """Sets attributes for a while. Those that already have the value are not set, since that starts an update."""

    def assign(wanted: dict[str, Any]) -> None:
        for name, value in wanted.items():
            if getattr(target, name) != value:
                setattr(target, name, value)

    originals = {name: getattr(target, name) for name in values}
    try:
        assign(values)
        yield
    finally:
        assign(originals)


def whole_frame_rate(scene: bpy.types.Scene) -> AbstractContextManager[None]:
    """The glTF add-on multiplies by `fps_base` where it should divide. So it is given 1, and we scale the times."""
    return overridden(scene.render, fps_base=1.0)


@contextmanager
def object_mode() -> Iterator[None]:
    """Enters Object Mode, and then restores the frame, the selection, the active object and its mode."""
    scene = bpy.context.scene
    objects = bpy.context.view_layer.objects
    frame = scene.frame_current
    subframe = scene.frame_subframe
    # By name, so that a result that is replaced meanwhile hands its selection on.
    selected = {item.name_full for item in objects.selected}
    active = objects.active.name_full if objects.active else None
    mode = objects.active.mode if objects.active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if (scene.frame_current, scene.frame_subframe) != (frame, subframe):
            scene.frame_set(frame, subframe=subframe)
        bpy.context.view_layer.update()
        for item in objects:
            item.select_set(item.name_full in selected)
        objects.active = next((item for item in objects if item.name_full == active), None)
        if mode != "OBJECT" and bpy.ops.object.mode_set.poll():
            bpy.ops.object.mode_set(mode=mode)
