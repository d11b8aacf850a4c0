@tool
extends RefCounted
## Makes bodies of what [code]bake-audio[/code] wrote, on a layer that only a [BakehouseFoot] looks at.


## Takes away what would have Godot make bodies of its own, on the layer that characters walk on.
static func prepare(state: GLTFState) -> void:
	for node: Dictionary in state.json.get("nodes", []):
		node["name"] = node["name"].trim_suffix("-colonly")
		node.erase("extensions")


static func make_body(mesh: ImporterMesh) -> StaticBody3D:
	var arrays := mesh.get_surface_arrays(0)
	var positions: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var corners := PackedVector3Array()
	for vertex: int in arrays[Mesh.ARRAY_INDEX]:
		corners.append(positions[vertex])
	var collider := CollisionShape3D.new()
	collider.name = "Shape"
	collider.shape = ConcavePolygonShape3D.new()
	collider.shape.set_faces(corners)

	var body := StaticBody3D.new()
	body.collision_layer = BakehouseFoot.LAYER_MASK
	body.collision_mask = 0
	body.add_to_group(BakehouseFoot.GROUP, true)
	body.add_child(collider)
	return body
