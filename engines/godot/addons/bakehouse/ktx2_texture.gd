@tool
class_name BakehouseKtx2Texture
extends ImageTexture
## A texture that is stored as its KTX2 file, and so keeps its mips and is transcoded for the GPU that draws it.

## The bytes of the KTX2 file.
@export_storage var file: PackedByteArray:
	set(bytes):
		file = bytes
		var transcoded := Image.new()
		if transcoded.load_ktx_from_buffer(bytes) == OK:
			set_image(transcoded)


func _validate_property(property: Dictionary) -> void:
	if property.name == "image":
		property.usage = PROPERTY_USAGE_NONE
