@tool
extends RefCounted
## Completes what [code]bake-island[/code] wrote.


static func complete(state: GLTFState, root: Node) -> void:
	for index in state.meshes.size():
		# A mesh with one set of colours holds weights, which stay as they are.
		if state.json["meshes"][index]["primitives"][0]["attributes"].has("COLOR_1"):
			_encode_colours(state.meshes[index].mesh)
	if state.meshes.size() > 1:
		root.set_script(BakehouseIsland)


## The Compatibility renderer takes all vertex colours for sRGB, and would draw linear ones nearly black.
static func _encode_colours(mesh: ImporterMesh) -> void:
	var arrays := mesh.get_surface_arrays(0)
	var material: StandardMaterial3D = mesh.get_surface_material(0)
	var colours: PackedColorArray = arrays[Mesh.ARRAY_COLOR]
	for vertex in colours.size():
		colours[vertex] = colours[vertex].linear_to_srgb()
	arrays[Mesh.ARRAY_COLOR] = colours
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	mesh.clear()
	mesh.add_surface(Mesh.PRIMITIVE_TRIANGLES, arrays, [], {}, material)
