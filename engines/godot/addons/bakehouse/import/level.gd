@tool
extends RefCounted
## Notes in an imported glTF what a [BakehouseTomeCuller] needs, should it be a level. A tome knows an object by its
## node's index and name, both of which Godot loses.

## How many vertices of each mesh are later looked for in the tome, to tell whether it is of this level.
const SAMPLED_VERTICES := 8


static func note_nodes(state: GLTFState, root: Node3D) -> void:
	var written: Array = state.json.get("nodes", [])
	var nodes := state.nodes
	var samples := state.meshes.map(func(mesh: GLTFMesh) -> PackedVector3Array: return _sample_vertices(mesh.mesh))
	var is_cut: bool = state.json["asset"].get("generator") == "bake-tome"
	var records: Dictionary[int, Dictionary] = {}
	var pending := Array(state.root_nodes)
	for index: int in pending:
		var node := nodes[index]
		var extras: Dictionary = written[index]["extras"] if written[index].get("extras") is Dictionary else {}
		var record := {"name": str(written[index].get("name", "")), "id": extras.get("id")}
		record["rest"] = records[node.parent]["rest"] * node.xform if node.parent in records else node.xform
		if node.mesh >= 0:
			record["part"] = int(extras.get("part", -1)) if is_cut else -1
			record["vertices"] = record["rest"] * samples[node.mesh] if node.skin < 0 else PackedVector3Array()
		records[index] = record
		pending.append_array(Array(node.children).filter(func(child: int) -> bool: return child < written.size()))

		var imported := state.get_scene_node(index)
		if imported and not imported is Skeleton3D:
			imported.set_meta(BakehouseTomeCuller.INDEX_META, index)
	root.set_meta(BakehouseTomeCuller.LEVEL_META, {"root": root.transform, "nodes": records})


## There are none for a mesh that bends.
static func _sample_vertices(mesh: ImporterMesh) -> PackedVector3Array:
	var sampled := PackedVector3Array()
	if mesh.get_surface_count() == 0 or mesh.get_blend_shape_count() > 0:
		return sampled
	var arrays := mesh.get_surface_arrays(0)
	var positions: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var indices: Variant = arrays[Mesh.ARRAY_INDEX]
	var count: int = indices.size() if indices else positions.size()
	for corner in range(0, count, ceili(float(count) / SAMPLED_VERTICES)):
		sampled.append(positions[indices[corner] if indices else corner])
	return sampled
