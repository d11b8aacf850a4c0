extends RefCounted
## Godot's own occlusion culling for a level, to compare with a tome.


## An occluder of the level's opaque meshes but its doors, as the editor's Bake Occluders would make.
static func of_level(level: Node3D) -> OccluderInstance3D:
	var surface := SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	for mesh: MeshInstance3D in level.find_children("*", "MeshInstance3D"):
		var is_opaque: bool = mesh.get_active_material(0).transparency == BaseMaterial3D.TRANSPARENCY_DISABLED
		if is_opaque and not mesh.get_meta("extras", {}).get("gate", false):
			surface.append_from(mesh.mesh, 0, mesh.global_transform)
	surface.index()
	var arrays := surface.commit_to_arrays()
	var instance := OccluderInstance3D.new()
	instance.occluder = ArrayOccluder3D.new()
	instance.occluder.set_arrays(arrays[Mesh.ARRAY_VERTEX], arrays[Mesh.ARRAY_INDEX])
	instance.top_level = true
	return instance
