@tool
extends EditorPlugin
## Registers the add-on's importers with the editor.

const SceneSettings := preload("import/scene_settings.gd")
const BytesImporter := preload("import/bytes_importer.gd")

var _gltf_extension := BakehouseGltfExtension.new()
var _scene_settings := SceneSettings.new()
var _tome_importer := BytesImporter.new("tome", "Visibility tome", BakehouseTome)
var _probe_importer := BytesImporter.new("probes", "Light probes", BakehouseProbeFile)


func _enter_tree() -> void:
	GLTFDocument.register_gltf_document_extension(_gltf_extension, true)
	add_scene_post_import_plugin(_scene_settings)
	add_import_plugin(_tome_importer)
	add_import_plugin(_probe_importer)


func _exit_tree() -> void:
	remove_import_plugin(_probe_importer)
	remove_import_plugin(_tome_importer)
	remove_scene_post_import_plugin(_scene_settings)
	GLTFDocument.unregister_gltf_document_extension(_gltf_extension)


## Any glTF that was imported earlier may be a bake, or the level of a tome.
func _enable_plugin() -> void:
	var files := EditorInterface.get_resource_filesystem()
	files.reimport_files(_find_gltf_files(files.get_filesystem()))


func _find_gltf_files(folder: EditorFileSystemDirectory) -> PackedStringArray:
	var found := PackedStringArray()
	for index in folder.get_file_count():
		if folder.get_file(index).get_extension().to_lower() in ["glb", "gltf"]:
			found.append(folder.get_file_path(index))
	for index in folder.get_subdir_count():
		found.append_array(_find_gltf_files(folder.get_subdir(index)))
	return found
