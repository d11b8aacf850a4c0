@tool
extends RefCounted
## Makes [BakehouseImpostors] of what [code]bake-impostor[/code] wrote.

const Images := preload("images.gd")
const OCTAHEDRAL_SHADER := preload("../shaders/octahedral.gdshader")
## The endings by which Godot makes a wheel of `water_wheel`, and so on.
const IMPORT_HINTS := r"(?i)[-_](alpha|(conv|v)?col(only)?|navmesh|noimp|occ(only)?|rigid|vehicle|wheel)[\d_. ]*$"


static func prepare(state: GLTFState) -> void:
	if _has_own_textures(state):
		Images.take_over(state)
	var hints := RegEx.create_from_string(IMPORT_HINTS)
	for named: Dictionary in state.json["nodes"] + state.json["meshes"] + state.json["materials"]:
		if hints.search(named["name"]):
			named["name"] += BakehouseImpostors.SUFFIX


static func complete(state: GLTFState, root: Node) -> void:
	root.set_script(BakehouseImpostors)
	var has_own_textures := _has_own_textures(state)
	var textures := {}
	var pages_by_material := {}
	for index in state.materials.size():
		var material: StandardMaterial3D = state.materials[index]
		var written: Dictionary = state.json["materials"][index]
		var pages := _load_pages_beside(state, written)
		if has_own_textures:
			pages.merge(_load_pages_within(state, written, textures))
		_apply_pages(material, pages, _emissive_strength(written))
		pages_by_material[material] = pages

	for index in state.meshes.size():
		var grid: Dictionary = state.json["meshes"][index].get("extras", {}).get("octahedral", {})
		if grid:
			var mesh := state.meshes[index].mesh
			var plain: StandardMaterial3D = mesh.get_surface_material(0)
			_replace_card(mesh, grid, _make_octahedral_material(plain, pages_by_material[plain], grid))


## Plain PNG pages are left to Godot, which compresses them for each platform. That would spoil a depth map.
static func _has_own_textures(state: GLTFState) -> bool:
	var is_basis := func(image: Dictionary) -> bool: return image["mimeType"] == "image/ktx2"
	var has_depth := func(material: Dictionary) -> bool: return material.get("extras", {}).has("depthTexture")
	return state.json.get("images", []).any(is_basis) or state.json["materials"].any(has_depth)


static func _load_pages_beside(state: GLTFState, material: Dictionary) -> Dictionary:
	var pages := {}
	var files: Dictionary = material.get("extras", {}).get("pages", {})
	for map: String in files:
		pages[map] = load(state.base_path.path_join(files[map]))
	return pages


## Materials of one page share their [param textures], which go by their index in the file.
static func _load_pages_within(state: GLTFState, material: Dictionary, textures: Dictionary) -> Dictionary:
	var slots := {
		"color": material.get("pbrMetallicRoughness", {}).get("baseColorTexture"),
		"normal": material.get("normalTexture"),
		"orm": material.get("occlusionTexture"),
		"emissive": material.get("emissiveTexture"),
		"depth": material.get("extras", {}).get("depthTexture"),
	}
	var pages := {}
	for map: String in slots:
		if slots[map]:
			var index := int(slots[map]["index"])
			if not textures.has(index):
				textures[index] = Images.load_texture(state, index, true)
			pages[map] = textures[index]
	return pages


static func _emissive_strength(material: Dictionary) -> float:
	var extension: Dictionary = material.get("extensions", {}).get("KHR_materials_emissive_strength", {})
	var strength: float = material.get("emissiveFactor", [0.0])[0] * extension.get("emissiveStrength", 1.0)
	return material.get("extras", {}).get("emissive_strength", strength)


static func _apply_pages(material: StandardMaterial3D, pages: Dictionary, emissive_strength: float) -> void:
	if pages.is_empty():
		return
	material.texture_repeat = false
	material.texture_filter = BaseMaterial3D.TEXTURE_FILTER_LINEAR_WITH_MIPMAPS
	material.albedo_texture = pages["color"]
	material.normal_enabled = pages.has("normal")
	material.normal_texture = pages.get("normal")
	if pages.has("orm"):
		material.ao_enabled = true
		material.ao_texture = pages["orm"]
		material.roughness_texture = pages["orm"]
		material.roughness_texture_channel = BaseMaterial3D.TEXTURE_CHANNEL_GREEN
		material.metallic_texture = pages["orm"]
		material.metallic_texture_channel = BaseMaterial3D.TEXTURE_CHANNEL_BLUE
	if pages.has("emissive"):
		material.emission_enabled = true
		material.emission = Color.WHITE
		material.emission_operator = BaseMaterial3D.EMISSION_OP_MULTIPLY
		material.emission_texture = pages["emissive"]
		material.emission_energy_multiplier = emissive_strength


static func _make_octahedral_material(plain: StandardMaterial3D, pages: Dictionary, grid: Dictionary) -> Material:
	var frames := int(grid["frames"])
	var rectangles := PackedFloat32Array()
	for picture: Array in grid["pictures"]:
		rectangles.append_array(picture)
	var table := Image.create_from_data(2 * frames, frames, false, Image.FORMAT_RGBAF, rectangles.to_byte_array())
	var parameters := {
		"frames": frames,
		"is_hemisphere": grid["dome"] == "hemisphere",
		"center": _vector3(grid["center"]),
		"half_size": _vector3(grid["half_size"]),
		"radius": grid["radius"],
		"pictures": ImageTexture.create_from_image(table),
		"is_unlit": plain.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED,
		"roughness": plain.roughness,
		"metallic": plain.metallic,
		"emission": plain.emission,
		"emission_energy": plain.emission_energy_multiplier,
	}
	for map: String in pages:
		parameters[map + "_map"] = pages[map]

	var material := ShaderMaterial.new()
	material.resource_name = plain.resource_name
	material.shader = OCTAHEDRAL_SHADER
	for parameter: String in parameters:
		material.set_shader_parameter(parameter, parameters[parameter])
	return material


## The shader places the card by its UVs. Its vertices span the source's box, by which Godot then culls it.
static func _replace_card(mesh: ImporterMesh, grid: Dictionary, material: Material) -> void:
	var corners := PackedVector2Array([Vector2(-1, 1), Vector2(1, 1), Vector2(-1, -1), Vector2(1, -1)])
	var positions := PackedVector3Array()
	for corner in corners:
		var toward := Vector3(corner.x, corner.y, corner.x * corner.y)
		positions.append(_vector3(grid["center"]) + _vector3(grid["half_size"]) * toward)
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = positions
	arrays[Mesh.ARRAY_NORMAL] = PackedVector3Array([Vector3.BACK, Vector3.BACK, Vector3.BACK, Vector3.BACK])
	arrays[Mesh.ARRAY_TEX_UV] = corners
	arrays[Mesh.ARRAY_INDEX] = PackedInt32Array([0, 1, 2, 2, 1, 3])
	mesh.clear()
	mesh.add_surface(Mesh.PRIMITIVE_TRIANGLES, arrays, [], {}, material)


static func _vector3(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
