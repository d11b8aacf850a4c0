"""The preference, and what a scene stores. Defaults and ranges are those of the commands."""

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

ENGINES = [
    ("generic", "Generic", "Any engine that reads glTF"),
    ("godot", "Godot", ""),
    ("unity", "Unity", ""),
    ("unreal", "Unreal", ""),
    ("bevy", "Bevy", ""),
    ("web", "Web", ""),
]
GROUPINGS = [
    ("SELECTION", "One", "One impostor for the whole selection"),
    ("OBJECT", "One Each", "An impostor for each top-level object, on a shared atlas"),
]
# From 4.5 on, a path that starts with // is shown as an error unless its property allows that.
RELATIVE_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    commands_folder: StringProperty(
        name="Commands Folder",
        description="The folder with bake-impostor, bake-fluid and bake-tome. If empty, PATH is searched",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "commands_folder")


class LastBake(bpy.types.PropertyGroup):
    """What the panel shows. Figures and warnings have a line each."""

    output_path: StringProperty()
    preview_path: StringProperty()
    figures: StringProperty()
    warnings: StringProperty()
    error: StringProperty()


class Settings(bpy.types.PropertyGroup):
    output_folder: StringProperty(
        name="Output",
        description="The folder for baked files",
        default="//baked",
        subtype="DIR_PATH",
        options=RELATIVE_PATH_OPTIONS,
    )
    engine: EnumProperty(name="Engine", description="The engine that impostors and floods are for", items=ENGINES)
    grouping: EnumProperty(name="Impostors", items=GROUPINGS)
    triangles: IntProperty(
        name="Triangles", description="The most triangles in each impostor", default=300, min=12, max=20_000
    )
    atlas_texels: IntProperty(
        name="Atlas", description="The longest side of an atlas page, in texels", default=2048, min=64, max=8192
    )
    splash_triangles: IntProperty(
        name="Splash Triangles",
        description="The most triangles a frame for jets and drops. 0 leaves them out",
        default=1250,
        min=0,
        max=1_000_000,
    )
    emitters: IntProperty(name="Emitters", description="The most nodes that mark spray", default=0, min=0, max=256)
    smallest_hole_m: FloatProperty(
        name="Smallest Hole (m)",
        description="The smallest openings that are told apart, in metres. Less culls more, and makes a larger tome",
        default=0.5,
        min=0.01,
        soft_max=10,
    )
    last_bake: PointerProperty(type=LastBake)
