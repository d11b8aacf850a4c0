"""One bake, from the export to the import."""

import json

import bpy

from . import outputs, results
from .bakes import Bake
from .commands import BakeError, CommandQueue, find_command
from .state import object_mode, overridden


class Job:
    def __init__(self, bake: Bake, scene: bpy.types.Scene) -> None:
        """Exports, and starts the first command."""
        self.bake = bake
        self.scene_uid = scene.session_uid
        self.stopped = False
        self.asset = json.dumps([bake.ending, *bake.source_names], ensure_ascii=False)
        self.owner = outputs.describe_owner(scene, self.asset)

        folder = outputs.output_folder(scene)
        folder.mkdir(parents=True, exist_ok=True)
        # After Save As, or under a new name, a scene still owns the files of the result that it holds.
        previous = results.find_collection(scene, self.asset)
        owners = {self.owner, previous[results.OWNER_KEY]} if previous else {self.owner}
        self.staging = outputs.Staging(folder, outputs.choose_stem(folder, bake.name, bake.ending, owners))
        self.output_name = self.staging.stem + bake.extension

        try:
            with object_mode():
                runs = bake.export(scene, self.staging)
            runs[0] += [
                f"--output={self.output_name}",
                f"--report={self.staging.report_name}",
                f"--preview={self.staging.preview_name}",
            ]
            command_lines = [[find_command(bake.command), *arguments] for arguments in runs]
            self.commands = CommandQueue(command_lines, self.staging.folder, self.staging.scratch / "log.txt")
        except BaseException:
            self.staging.remove()
            raise

    def finish(self) -> list[str]:
        """Publishes the files and shows the result in the scene that was baked. Returns the warnings."""
        scene = next((scene for scene in bpy.data.scenes if scene.session_uid == self.scene_uid), None)
        if scene is None:
            raise BakeError("The scene was deleted during the bake")
        staging = self.staging
        model = self.bake.model_to_show(staging)
        report = staging.publish(self.owner)
        with overridden(bpy.context.window, scene=scene), object_mode():
            results.import_result(model, staging.scratch, staging.stem, self.asset, self.owner)

        warnings = [*self.bake.warnings, *report["warnings"]]
        kilobytes = sum(output["bytes"] for output in report["outputs"]) / 1000
        last_bake = scene.bakehouse.last_bake
        last_bake.output_path = str(staging.destination / self.output_name)
        last_bake.preview_path = str(staging.destination / staging.preview_name)
        last_bake.figures = "\n".join([*self.bake.figures(report), f"Size: {kilobytes:,.1f} kB"])
        last_bake.warnings = "\n".join(warnings)
        return warnings

    def stop(self) -> None:
        """Ends any command that still runs, and removes what was not published."""
        self.stopped = True
        self.commands.kill()
        self.staging.remove()
