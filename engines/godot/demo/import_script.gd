@tool
extends EditorScenePostImport
## Dresses the samples' sources, which have no normals and are mostly white. glTF asks for flat normals then, which
## Godot does not make.

## For meshes with a white material or none, by how their names begin.
const COLOURS := {
	"barrel": Color("96633b"),
	"building": Color("c9b9a3"),
	"door": Color("b03a36"),
	"floor": Color("77736c"),
	"ground": Color("77736c"),
	"roof": Color("8c5a4a"),
	"": Color("b3a794"),
}


func _post_import(scene: Node) -> Node:
	var shaded := {}
	var painted := {}
	for node: MeshInstance3D in scene.find_children("*", "MeshInstance3D"):
		if not node.mesh.surface_get_format(0) & Mesh.ARRAY_FORMAT_NORMAL:
			if not shaded.has(node.mesh):
				shaded[node.mesh] = _with_flat_normals(node.mesh)
			node.mesh = shaded[node.mesh]
		var material := node.get_active_material(0)
		var is_white: bool = not material or (material is StandardMaterial3D and material.albedo_color == Color.WHITE)
		if is_white and get_source_file().begins_with("res://samples/sources/"):
			var start: String = COLOURS.keys().filter(str(node.name).begins_with).front()
			var paint: StandardMaterial3D = painted.get_or_add(start, StandardMaterial3D.new())
			paint.albedo_color = COLOURS[start]
			node.material_override = paint
	return scene


static func _with_flat_normals(mesh: ArrayMesh) -> ArrayMesh:
	var shaded := ArrayMesh.new()
	for surface in mesh.get_surface_count():
		if mesh.surface_get_primitive_type(surface) != Mesh.PRIMITIVE_TRIANGLES:
			return mesh
		var arrays := mesh.surface_get_arrays(surface)
		var tool := SurfaceTool.new()
		tool.begin(Mesh.PRIMITIVE_TRIANGLES)
		tool.set_smooth_group(-1)
		tool.set_material(mesh.surface_get_material(surface))
		for vertex: int in arrays[Mesh.ARRAY_INDEX]:
			if arrays[Mesh.ARRAY_TEX_UV]:
				tool.set_uv(arrays[Mesh.ARRAY_TEX_UV][vertex])
			tool.add_vertex(arrays[Mesh.ARRAY_VERTEX][vertex])
		tool.generate_normals()
		tool.commit(shaded)
	return shaded
