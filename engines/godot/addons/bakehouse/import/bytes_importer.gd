@tool
extends EditorImportPlugin
## Makes a resource of a baked file, so that scenes can refer to it and exports include it.

var _extension: String
var _title: String
var _resource: GDScript


## The resource keeps the bytes in its property [code]file[/code].
func _init(extension: String, title: String, resource: GDScript) -> void:
	_extension = extension
	_title = title
	_resource = resource


func _get_importer_name() -> String:
	return "bakehouse." + _extension


func _get_visible_name() -> String:
	return _title


func _get_recognized_extensions() -> PackedStringArray:
	return [_extension]


func _get_save_extension() -> String:
	return "res"


func _get_resource_type() -> String:
	return "Resource"


func _get_import_options(_path: String, _preset: int) -> Array[Dictionary]:
	return []


func _import(
	source: String, save_path: String, _options: Dictionary, _variants: Array[String], _generated: Array[String]
) -> Error:
	var resource: Resource = _resource.new()
	resource.file = FileAccess.get_file_as_bytes(source)
	return ResourceSaver.save(resource, "%s.%s" % [save_path, _get_save_extension()])
