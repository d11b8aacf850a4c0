@tool
extends RefCounted
## Makes a [BakehouseFlood] of what [code]bake-fluid[/code] wrote.

## The shader's values of `source`.
enum Source { MESH, SHEET_TEXTURES, REMESHED_TEXTURES }

const Images := preload("images.gd")
const SHADER := preload("../shaders/water.gdshader")


static func prepare(state: GLTFState) -> void:
	Images.take_over(state)
	var nodes: Array = state.json["nodes"]
	for parent: Dictionary in nodes:
		if parent.get("extras", {}).get("frame_meshes", false):
			for index: int in parent.get("children", []):
				# These meshes are hidden, not shrunk; see keys.gd.
				if nodes[index].erase("scale"):
					nodes[index]["extras"] = {"hidden": true}


static func complete(state: GLTFState, root: Node) -> void:
	root.set_script(BakehouseFlood)
	for node: Node3D in root.find_children("*", "ImporterMeshInstance3D"):
		node.visible = not node.get_meta("extras", {}).get("hidden", false)

	var replacements := {}
	for material: StandardMaterial3D in state.materials:
		var extras: Dictionary = material.get_meta("extras", {})
		if extras.has("foam") or extras.has("flow_map") or BakehouseFlood.vertex_textures(extras):
			replacements[material] = _make_material(state, material, extras)
			_add_clock(root, extras)
	for mesh in state.meshes:
		var material := mesh.mesh.get_surface_material(0)
		mesh.mesh.set_surface_material(0, replacements.get(material, material))


static func _make_material(state: GLTFState, plain: StandardMaterial3D, extras: Dictionary) -> ShaderMaterial:
	var parameters := {"color": plain.albedo_color, "roughness": plain.roughness}
	parameters["uv_size_m"] = _vector2(extras["uv_size_m"])
	if extras.has("foam"):
		parameters["has_foam_map"] = true
		parameters["foam_map"] = Images.load_texture(state, extras["foam"]["texture"], false)
	if extras.has("flow_map"):
		var flow: Dictionary = extras["flow_map"]
		parameters["flow_map"] = Images.load_texture(state, flow["texture"], false)
		parameters["flow_tiles"] = _vector2(flow["tiles"])
		parameters["uv_range"] = flow["uv_range"]
		parameters["speed_range"] = flow["speed_range"]
	var keys := BakehouseFlood.vertex_textures(extras)
	if keys:
		parameters.merge(_vertex_parameters(state, keys))

	var material := ShaderMaterial.new()
	material.resource_name = plain.resource_name
	material.shader = SHADER
	material.set_meta("extras", extras)
	for parameter: String in parameters:
		material.set_shader_parameter(parameter, parameters[parameter])
	return material


static func _vertex_parameters(state: GLTFState, keys: Dictionary) -> Dictionary:
	var parameters := {"source": Source.SHEET_TEXTURES, "rows_a_key": int(keys["rows_a_key"])}
	parameters["corner"] = Vector3(keys["corner"][0], keys["corner"][1], keys["corner"][2])
	parameters["size"] = Vector3(keys["size"][0], keys["size"][1], keys["size"][2])
	for map: String in ["high_bytes", "low_bytes", "normals", "lookup", "offsets", "turns"]:
		if keys.has(map):
			parameters[map] = Images.load_texture(state, keys[map], false)
	if keys.has("lookup"):
		parameters["source"] = Source.REMESHED_TEXTURES
		parameters["offset_range"] = keys["offset_range"]
		parameters["uv_corner"] = _vector2(keys["uv_corner"])
	return parameters


## A flood that is all in textures has no animation, and gets an empty one as its clock.
static func _add_clock(root: Node, extras: Dictionary) -> void:
	var keys := BakehouseFlood.vertex_textures(extras)
	if keys.is_empty() or root.has_node("AnimationPlayer"):
		return
	var clip := Animation.new()
	clip.length = keys["key_seconds"].back()
	var library := AnimationLibrary.new()
	library.add_animation("flood", clip)
	var player := AnimationPlayer.new()
	player.name = "AnimationPlayer"
	player.add_animation_library("", library)
	root.add_child(player)
	player.owner = root


static func _vector2(numbers: Array) -> Vector2:
	return Vector2(numbers[0], numbers[1])
