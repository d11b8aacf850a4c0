"""The sidebar's panel."""

import textwrap
from pathlib import Path
from typing import Any, ClassVar

import bpy
import bpy.utils.previews

from .operators import BakeOperator
from .outputs import is_temporary

# At an interface scale of 1. The margin holds the tabs, a box's padding and an icon.
CHARACTER_PIXELS = 6.2
MARGIN_PIXELS = 80
ICON_PIXELS = 20
MIN_TEXT_PIXELS = 100

BUTTONS = {
    "bakehouse.impostor": ("grouping", "triangles", "atlas_texels"),
    "bakehouse.flood": ("splash_triangles", "emitters"),
    "bakehouse.tome": ("smallest_hole_m",),
}


def draw_wrapped(layout: bpy.types.UILayout, text: str, icon: str, width_pixels: float) -> None:
    column = layout.column(align=True)
    for paragraph in text.splitlines():
        for line in textwrap.wrap(paragraph, int(width_pixels / CHARACTER_PIXELS), break_on_hyphens=False):
            column.label(text=line, icon=icon, translate=False)
            icon = "BLANK1"


class BAKEHOUSE_PT_bake(bpy.types.Panel):
    bl_label = "Bakehouse"
    bl_category = "Bakehouse"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    previews: ClassVar[Any]

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        settings = context.scene.bakehouse
        # The scale is 0 where there is no window.
        interface_scale = context.preferences.system.ui_scale or 1
        width_pixels = max(context.region.width / interface_scale - MARGIN_PIXELS, MIN_TEXT_PIXELS)

        layout.prop(settings, "output_folder")
        if is_temporary(context.scene):
            draw_wrapped(layout, "Until this file is saved, bakes go to a temporary folder.", "INFO", width_pixels)
        layout.prop(settings, "engine")
        for operator, names in BUTTONS.items():
            column = layout.column(align=True)
            for name in names:
                column.row(align=True).prop(settings, name, expand=True)
            column.operator(operator)

        if BakeOperator.running and not BakeOperator.running.stopped:
            draw_wrapped(layout, f"Baking {BakeOperator.running.output_name}\nEsc cancels.", "TIME", width_pixels)
        if settings.last_bake.error:
            box = layout.box()
            box.alert = True
            draw_wrapped(box, settings.last_bake.error, "CANCEL", width_pixels)
        if settings.last_bake.output_path:
            BAKEHOUSE_PT_bake.draw_result(layout.box(), settings.last_bake, width_pixels)

    @classmethod
    def draw_result(cls, layout: bpy.types.UILayout, last_bake: Any, width_pixels: float) -> None:
        output = Path(last_bake.output_path)
        draw_wrapped(layout, f"{output.name}\n{last_bake.figures}", "CHECKMARK", width_pixels)
        for warning in last_bake.warnings.splitlines():
            draw_wrapped(layout, warning, "ERROR", width_pixels)

        picture = Path(last_bake.preview_path)
        if not picture.is_file():
            return
        key = f"{picture} {picture.stat().st_mtime_ns}"
        if key not in cls.previews:
            cls.previews.clear()
            cls.previews.load(key, str(picture), "IMAGE", force_reload=True)
        layout.template_icon(icon_value=cls.previews[key].icon_id, scale=width_pixels / ICON_PIXELS)
        row = layout.row(align=True)
        row.operator("wm.path_open", text="Full Size", icon="IMAGE_DATA").filepath = str(picture)
        row.operator("wm.path_open", text="Folder", icon="FILE_FOLDER").filepath = str(output.parent)
