extends RefCounted
## The meshes that a tome does not list, which a [BakehouseTomeCuller] tests by their boxes in every frame.

const CulledMesh := preload("culled_mesh.gd")

var _world: World3D
## The nodes of the meshes that the tome does list, as keys.
var _listed: Dictionary
var _roots: Array[Node3D] = []
var _meshes: Dictionary[Node, CulledMesh] = {}
## Those whose boxes were last given out.
var _measured: Array[CulledMesh] = []


func _init(world: World3D, listed: Dictionary) -> void:
	_world = world
	_listed = listed


## Takes the meshes at and below these nodes.
func set_roots(roots: Array[Node3D]) -> void:
	if roots == _roots:
		return
	release()
	_roots = roots.duplicate()
	for root: Node3D in _roots.filter(is_instance_valid):
		for node: Node in [root] + root.find_children("*", "MeshInstance3D", true, false):
			_take(node)


func on_node_added(node: Node) -> void:
	var is_above := func(root: Node3D) -> bool: return root == node or root.is_ancestor_of(node)
	if node is MeshInstance3D and _roots.filter(is_instance_valid).any(is_above):
		_take(node)


func on_node_removed(node: Node) -> void:
	if node in _meshes:
		_meshes[node].set_culled(false)
		_meshes.erase(node)


func get_meshes() -> Array[CulledMesh]:
	return _meshes.values()


func release() -> void:
	for mesh: CulledMesh in _meshes.values():
		mesh.set_culled(false)
	_meshes.clear()


## The two corners, in the level's space, of the box of each mesh that may be culled now. None is within [param probed].
func measure(to_level: Transform3D, probed: Array[AABB]) -> PackedVector3Array:
	var corners := PackedVector3Array()
	_measured.clear()
	for mesh: CulledMesh in _meshes.values():
		var box := _find_box(mesh.node)
		var placement := mesh.node.get_global_transform_interpolated()
		var is_probed := not probed.is_empty() and probed.any((placement * box).intersects)
		if box.has_surface() and not is_probed and mesh.may_be_culled():
			box = to_level * placement * box
			corners.append(box.position)
			corners.append(box.end)
			_measured.append(mesh)
		else:
			mesh.set_culled(false)
	return corners


## [param seen] has a byte for each box of the last [method measure].
func cull_unseen(seen: PackedByteArray) -> void:
	for index in seen.size():
		# The call would cost more than this test.
		if _measured[index].is_culled != (seen[index] == 0):
			_measured[index].set_culled(seen[index] == 0)


func _take(node: Node) -> void:
	if node is MeshInstance3D and node not in _listed and node.is_inside_tree() and node.get_world_3d() == _world:
		_meshes.get_or_add(node, CulledMesh.new(node))


## It is empty for a mesh that bends and has no Custom AABB, since only the renderer knows its bounds.
static func _find_box(node: MeshInstance3D) -> AABB:
	var box := node.custom_aabb
	var mesh := node.mesh
	if not box and mesh is ArrayMesh:
		box = (mesh as ArrayMesh).custom_aabb
	elif not box and mesh is PrimitiveMesh:
		box = (mesh as PrimitiveMesh).custom_aabb
	if not box and not node.get_skin_reference() and node.get_blend_shape_count() == 0:
		box = node.get_aabb()
	return box.grow(node.extra_cull_margin) if box else box
