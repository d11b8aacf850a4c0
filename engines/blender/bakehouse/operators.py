"""The three buttons. A click bakes in the background; a script's call returns when the bake is done."""

from typing import ClassVar

import bpy

from . import bakes
from .commands import BakeError, find_command
from .job import Job

POLL_SECONDS = 0.2
# Blender's operators raise RuntimeError.
EXPECTED_ERRORS = (BakeError, OSError, RuntimeError)
# An import changes the mode and the selection, so it waits for these tools to end.
DRAGGING_TOOLS = ("TRANSFORM_OT_", "SCULPT_OT_", "PAINT_OT_", "MESH_OT_")


def redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class BakeOperator(bpy.types.Operator):
    bl_options = {"UNDO"}

    bake_type: ClassVar[type[bakes.Bake]]
    # One at a time, since a command takes every core.
    running: ClassVar[Job | None] = None

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        try:
            if BakeOperator.running and not BakeOperator.running.stopped:
                raise BakeError("A bake is running. Esc cancels it")
            find_command(cls.bake_type.command)
            cls.bake_type(context)
        except (BakeError, OSError) as error:
            cls.poll_message_set(str(error))
            return False
        return True

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not self.start(context):
            return {"CANCELLED"}
        try:
            self.job.commands.wait()
            return self.finish()
        except EXPECTED_ERRORS as error:
            return self.fail(context, error)
        finally:
            self.job.stop()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not self.start(context):
            return {"CANCELLED"}
        BakeOperator.running = self.job
        self.timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        redraw(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        outcome = {"CANCELLED"}
        try:
            outcome = self.handle(context, event)
        except EXPECTED_ERRORS as error:
            self.fail(context, error)
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender also calls this when it closes the file or the window."""
        self.job.stop()
        context.window_manager.event_timer_remove(self.timer)
        redraw(context)

    def start(self, context: bpy.types.Context) -> bool:
        context.scene.bakehouse.last_bake.error = ""
        try:
            self.job = Job(self.bake_type(context), context.scene)
        except EXPECTED_ERRORS as error:
            self.fail(context, error)
            return False
        return True

    def handle(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if any(tool.bl_idname.startswith(DRAGGING_TOOLS) for tool in context.window.modal_operators):
            return {"PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS":
            self.report({"INFO"}, "Bake cancelled")
            return {"CANCELLED"}
        if event.type == "TIMER" and self.job.commands.advance():
            return self.finish()
        return {"PASS_THROUGH"}

    def finish(self) -> set[str]:
        warnings = self.job.finish()
        self.report({"INFO"}, f"Baked {self.job.output_name}")
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}

    def fail(self, context: bpy.types.Context, error: Exception) -> set[str]:
        context.scene.bakehouse.last_bake.error = str(error)
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class BAKEHOUSE_OT_impostor(BakeOperator):
    """Bake the selected objects and their children as an impostor"""

    bl_idname = "bakehouse.impostor"
    bl_label = "Bake Impostor"
    bake_type = bakes.Impostor


class BAKEHOUSE_OT_flood(BakeOperator):
    """Bake the active liquid domain's cache as a flood, for the scene's camera"""

    bl_idname = "bakehouse.flood"
    bl_label = "Bake Flood"
    bake_type = bakes.Flood


class BAKEHOUSE_OT_tome(BakeOperator):
    """Bake the scene as a tome, and show its cells and portals"""

    bl_idname = "bakehouse.tome"
    bl_label = "Bake Tome"
    bake_type = bakes.Tome
