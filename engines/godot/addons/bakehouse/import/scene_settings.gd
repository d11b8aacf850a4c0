@tool
extends EditorScenePostImportPlugin
## Turns off the import steps that would undo a bake. They then show as off in the Advanced Import Settings.

## The value of a mesh's Generate LODs that turns them off.
const DISABLE := 2


func _pre_process(scene: Node) -> void:
	var generator: String = scene.get_meta(BakehouseGltfExtension.GENERATOR_META, "")
	if generator.is_empty():
		return
	var settings: Dictionary = get_option_value("_subresources")
	for player in scene.find_children("*", "AnimationPlayer"):
		var id := "PATH:%s" % scene.get_path_to(player)
		settings.get_or_add("nodes", {}).get_or_add(id, {})["optimizer/enabled"] = false

	# Debris is the artist's own props, which may well have levels of detail.
	if generator == "bake-debris":
		return
	for node: ImporterMeshInstance3D in scene.find_children("*", "ImporterMeshInstance3D"):
		var id: String = node.mesh.get_meta("import_id", node.mesh.resource_name)
		settings.get_or_add("meshes", {}).get_or_add(id, {})["generate/lods"] = DISABLE
