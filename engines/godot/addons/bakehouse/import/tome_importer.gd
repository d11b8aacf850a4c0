@tool
extends EditorImportPlugin
## Makes a resource of a .tome file, so that scenes can refer to it and exports include it.


func _get_importer_name() -> String:
	return "bakehouse.tome"


func _get_visible_name() -> String:
	return "Visibility tome"


func _get_recognized_extensions() -> PackedStringArray:
	return ["tome"]


func _get_save_extension() -> String:
	return "res"


func _get_resource_type() -> String:
	return "Resource"


func _get_import_options(_path: String, _preset: int) -> Array[Dictionary]:
	return []


func _import(
	source: String, save_path: String, _options: Dictionary, _variants: Array[String], _generated: Array[String]
) -> Error:
	var tome := BakehouseTome.new()
	tome.file = FileAccess.get_file_as_bytes(source)
	return ResourceSaver.save(tome, "%s.%s" % [save_path, _get_save_extension()])
