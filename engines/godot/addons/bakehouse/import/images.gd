@tool
extends RefCounted
## Makes textures of a GLB's images exactly as they were baked.

## Where a KTX2 file has its width, height, number of levels, and the offset of its descriptor.
const WIDTH_OFFSET := 20
const HEIGHT_OFFSET := 24
const LEVELS_OFFSET := 40
const DESCRIPTOR_OFFSET := 48
## Where that descriptor has its transfer function, and the value for sRGB.
const TRANSFER_OFFSET := 14
const TRANSFER_SRGB := 2


## Keeps Godot from reading the images. It would copy them to files, and compress them or make their mips again.
static func take_over(state: GLTFState) -> void:
	state.handle_binary_image_mode = GLTFState.HANDLE_BINARY_IMAGE_MODE_DISCARD_TEXTURES


## The texture with this index in the file. A PNG gets mips if [param wants_mips].
static func load_texture(state: GLTFState, index: int, wants_mips: bool) -> Texture2D:
	var written: Dictionary = state.json["images"][state.textures[index].src_image]
	var bytes := state.buffer_views[int(written["bufferView"])].load_buffer_view_data(state)
	if written["mimeType"] == "image/ktx2":
		if not _suits_godot(bytes):
			push_error(
				"%s: Godot would draw its pages dark or not at all; bake it with --engine godot" % state.filename
			)
		var texture := BakehouseKtx2Texture.new()
		texture.file = bytes
		return texture

	var image := Image.new()
	image.load_png_from_buffer(bytes)
	if wants_mips:
		image.generate_mipmaps()
	return ImageTexture.create_from_image(image)


static func _suits_godot(ktx2: PackedByteArray) -> bool:
	var longer_side := maxi(ktx2.decode_u32(WIDTH_OFFSET), ktx2.decode_u32(HEIGHT_OFFSET))
	var levels := ktx2.decode_u32(LEVELS_OFFSET)
	var is_srgb := ktx2[ktx2.decode_u32(DESCRIPTOR_OFFSET) + TRANSFER_OFFSET] == TRANSFER_SRGB
	return not is_srgb and (levels == 1 or longer_side >> levels == 0)
