"""The three bakes: what each needs, exports, runs and shows. Commands run in the staging folder."""

import gzip
import struct
import zlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import bpy

from .commands import BakeError
from .exporting import export_glb, source_objects
from .glb import Glb
from .outputs import Staging
from .state import overridden

GEOMETRY_TYPES = {"MESH", "CURVE", "SURFACE", "FONT"}
# A fluid cache's config has the domain's matrix, by columns, after 84 bytes.
CACHED_MATRIX = struct.Struct("<84x16f")
MAX_MATRIX_DIFFERENCE = 1e-3


def has_geometry(item: bpy.types.Object) -> bool:
    return item.type in GEOMETRY_TYPES or item.instance_collection is not None


def fluid_modifier(item: bpy.types.Object | None, *fluid_types: str) -> bpy.types.FluidModifier | None:
    modifiers = item.modifiers if item else []
    return next((found for found in modifiers if found.type == "FLUID" and found.fluid_type in fluid_types), None)


def has_moved(domain: bpy.types.Object, cache: Path) -> bool:
    """Whether the domain is elsewhere than when it was simulated. Blender's water follows it; the cache's does not."""
    config = min(cache.glob("config/config_*.uni"), default=None)
    if config is None:
        return False
    try:
        cached = CACHED_MATRIX.unpack_from(gzip.decompress(config.read_bytes()))
    except (OSError, EOFError, zlib.error, struct.error):  # The command says what is wrong with it.
        return False
    current = (number for column in domain.matrix_world.col for number in column)
    return any(abs(old - new) > MAX_MATRIX_DIFFERENCE for old, new in zip(cached, current, strict=True))


def engine_options(scene: bpy.types.Scene) -> list[str]:
    return [] if scene.bakehouse.engine == "generic" else [f"--engine={scene.bakehouse.engine}"]


class Bake(ABC):
    """Its constructor finds the sources, or raises a BakeError that says what is missing.

    Undo frees Blender's data while the commands run, so only `export` may use what the constructor found of that.
    """

    command: str
    # What ends the files' stem, and the extension of the main one.
    ending: str
    extension = ".glb"
    # What the files are named after.
    name: str
    # A bake replaces the scene's result of the same kind that has the same sources.
    source_names: list[str]
    # What `export` has noticed, beside the command's warnings.
    warnings: tuple[str, ...] = ()

    @abstractmethod
    def __init__(self, context: bpy.types.Context) -> None: ...

    @abstractmethod
    def export(self, scene: bpy.types.Scene, staging: Staging) -> list[list[str]]:
        """Writes the inputs, and returns the arguments for each run. The first run makes the main file."""

    @abstractmethod
    def figures(self, report: dict[str, Any]) -> list[str]: ...

    def model_to_show(self, staging: Staging) -> Glb:
        return Glb(staging.folder / f"{staging.stem}.glb")


class Impostor(Bake):
    command = "bake-impostor"
    ending = "impostor"

    def __init__(self, context: bpy.types.Context) -> None:
        selected = set(context.view_layer.objects.selected)
        self.objects = {item for item in source_objects(context.view_layer) if selected & self.lineage(item)}
        if not any(map(has_geometry, self.objects)):
            raise BakeError("Select objects that have geometry, show in renders and are not baked results")
        self.source_names = sorted(item.name for item in self.objects if not self.lineage(item.parent) & self.objects)
        self.name = self.source_names[0]
        self.one_each = context.scene.bakehouse.grouping == "OBJECT"

    @staticmethod
    def lineage(item: bpy.types.Object | None) -> set[bpy.types.Object]:
        """The object and its ancestors."""
        return {item} | Impostor.lineage(item.parent) if item else set()

    def export(self, scene: bpy.types.Scene, staging: Staging) -> list[list[str]]:
        # A lone impostor is named after this file. Without a root of ours, --scene would split a lone empty's children.
        source = staging.scratch / f"{staging.stem}.glb"
        export_glb(self.objects, source, with_root=True, export_animations=False, export_rest_position_armature=False)
        options = [f"--triangles={scene.bakehouse.triangles}", f"--atlas={scene.bakehouse.atlas_texels}"]
        if self.one_each:
            options.append("--scene")
        return [[str(source), *options, *engine_options(scene)]]

    def figures(self, report: dict[str, Any]) -> list[str]:
        buildings = report["buildings"]
        return [
            f"Impostors: {len(buildings)}",
            f"Triangles: {sum(building['triangles'] for building in buildings):,}"
            f" from {sum(building['source_triangles'] for building in buildings):,}",
            f"Silhouette match: {report['silhouette_iou']:.1%}",
            f"Switch distance: {max(building['switch_distance_m'] for building in buildings):,.0f} m",
            "Atlas: " + ", ".join(f"{width} x {height}" for width, height in report["atlas"]["pages"]),
        ]

    def model_to_show(self, staging: Staging) -> Glb:
        model = super().model_to_show(staging)
        if self.one_each:
            # These have their sources' names, to which Blender would add a number.
            for node in model.document["nodes"]:
                node["name"] += "_impostor"
        return model


class Flood(Bake):
    command = "bake-fluid"
    ending = "flood"

    def __init__(self, context: bpy.types.Context) -> None:
        domain = context.view_layer.objects.active
        modifier = fluid_modifier(domain, "DOMAIN")
        if modifier is None or modifier.domain_settings.domain_type != "LIQUID":
            raise BakeError("Make a liquid domain the active object")
        self.domain = domain
        self.simulation = modifier.domain_settings
        self.cache = Path(bpy.path.abspath(self.simulation.cache_directory, library=domain.library)).absolute()
        if not any(self.cache.glob("mesh/fluid_*")) and not any(self.cache.glob("data/fluid_*")):
            raise BakeError("The domain's cache is empty. Turn on Mesh and bake it, under Physics > Fluid")
        camera = context.scene.camera
        if camera is None or camera.type != "CAMERA" or camera.data.type != "PERSP":
            raise BakeError("Give the scene a perspective camera, which the flood is fitted to")
        self.name = domain.name
        self.source_names = [domain.name]

    def export(self, scene: bpy.types.Scene, staging: Staging) -> list[list[str]]:
        if has_moved(self.domain, self.cache):
            self.warnings = ("the domain has moved since its cache was baked, and the flood is at the old place",)
        sources = source_objects(bpy.context.view_layer)
        set_objects = {item for item in sources if item.type != "CAMERA" and not fluid_modifier(item, "DOMAIN", "FLOW")}
        offset = self.simulation.cache_frame_offset
        # glTF has no time before zero, where a negative offset puts the frames in which the water settles.
        first = max(self.simulation.cache_frame_start, -offset)
        last = self.simulation.cache_frame_end
        shot = staging.scratch / "shot.glb"
        # Sampling the scene, unlike exporting actions, follows a camera's constraints and drivers.
        with overridden(scene, frame_start=first + offset, frame_end=last + offset):
            export_glb(
                set_objects | {scene.camera},
                shot,
                export_cameras=True,
                export_animation_mode="SCENE",
                export_anim_scene_split_object=False,
            )

        fps = scene.render.fps / scene.render.fps_base
        options = [
            f"--shot={shot}",
            f"--fps={fps}",
            f"--range={first}..{last}",
            f"--time-offset={offset / fps}",
            f"--scale={scene.unit_settings.scale_length}",
            f"--splash={scene.bakehouse.splash_triangles}",
        ]
        if scene.bakehouse.emitters:
            options.append(f"--emitters={scene.bakehouse.emitters}")
        return [[str(self.cache), *options, *engine_options(scene)]]

    def figures(self, report: dict[str, Any]) -> list[str]:
        figures = [
            f"Frames: {len(report['frames'])}",
            f"Triangles: {report['triangles']:,} + {report['mesh_triangles']:,} of splash",
            "Joints: " + ", ".join(map(str, report["joints"])),
        ]
        if any(frame["in_view"] for frame in report["frames"]):
            figures.append(f"Wrong pixels: {report['wrong_pixels']:.1%}")
        return figures


class Tome(Bake):
    command = "bake-tome"
    ending = "level"
    extension = ".tome"

    def __init__(self, context: bpy.types.Context) -> None:
        self.objects = source_objects(context.view_layer)
        if not any(map(has_geometry, self.objects)):
            raise BakeError("The scene has no geometry that shows in renders")
        self.name = context.scene.name
        self.source_names = []

    def export(self, scene: bpy.types.Scene, staging: Staging) -> list[list[str]]:
        # The level is published too, since the tome's default ids are the indices of its nodes.
        level = f"{staging.stem}.glb"
        export_glb(self.objects, staging.folder / level)
        return [
            [f"./{level}", f"--smallest-hole={scene.bakehouse.smallest_hole_m:g}"],
            ["export", f"./{staging.stem}.tome", f"--output={staging.scratch / 'cells.glb'}"],
        ]

    def figures(self, report: dict[str, Any]) -> list[str]:
        return [f"{field.capitalize()}: {report[field]:,}" for field in ("objects", "cells", "portals", "gates")]

    def model_to_show(self, staging: Staging) -> Glb:
        return Glb(staging.scratch / "cells.glb")
