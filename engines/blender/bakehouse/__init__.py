"""Exports part of a scene, runs a Bakehouse command on it, and imports the result."""

import bpy

from . import operators, panel, settings

CLASSES = (
    settings.Preferences,
    settings.LastBake,
    settings.Settings,
    operators.BAKEHOUSE_OT_impostor,
    operators.BAKEHOUSE_OT_flood,
    operators.BAKEHOUSE_OT_tome,
    panel.BAKEHOUSE_PT_bake,
)


def register() -> None:
    for registered in CLASSES:
        bpy.utils.register_class(registered)
    bpy.types.Scene.bakehouse = bpy.props.PointerProperty(type=settings.Settings)
    panel.BAKEHOUSE_PT_bake.previews = bpy.utils.previews.new()


def unregister() -> None:
    if operators.BakeOperator.running:
        operators.BakeOperator.running.stop()
    bpy.utils.previews.remove(panel.BAKEHOUSE_PT_bake.previews)
    del bpy.types.Scene.bakehouse
    for registered in reversed(CLASSES):
        bpy.utils.unregister_class(registered)
