extends "check.gd"
## Floods, splashes, emitters and debris are where their files say, at and between their frames.

const MAX_ERROR_M := 0.00005
## Godot keeps a vertex's weights in 16 bits and rounds them down, so their sum may lack 4 parts in 65,535.
const MAX_WEIGHTED_ERROR_M := 0.001
## A point that has no other so near counts as this far off.
const SEARCH_RADIUS_M := 0.002


func run() -> void:
	var poses: Dictionary = read_json("res://cases/expected.json")["poses"]
	for path: String in poses:
		var scene := add(path)
		var error_m := 0.0
		var is_bounded := true
		for moment: Dictionary in poses[path]:
			var player: AnimationPlayer = scene.get_node("AnimationPlayer")
			player.assigned_animation = player.get_animation_list()[0]
			player.seek(moment["seconds"], true)
			await picture()
			var points := _emitter_points(scene)
			for mesh: MeshInstance3D in scene.find_children("*", "MeshInstance3D"):
				var vertices := _vertices(mesh) if mesh.is_visible_in_tree() else PackedVector3Array()
				is_bounded = is_bounded and _is_bounded(scene, mesh, vertices)
				points.append_array(mesh.global_transform * vertices)
			var expected := PackedVector3Array(
				moment["points"].map(func(it: Array) -> Vector3: return Vector3(it[0], it[1], it[2]))
			)
			error_m = maxf(error_m, maxf(_farthest(points, expected), _farthest(expected, points)))
		var allowed_m := MAX_WEIGHTED_ERROR_M if path.ends_with("dense.glb") else MAX_ERROR_M
		expect(error_m < allowed_m and is_bounded, "%s plays within %.3f mm, in its bounds" % [path, error_m * 1000.0])
		scene.free()
	expect(poses.size() == 7, "%d files have poses" % poses.size())


## As the renderer has them, in the mesh's space.
static func _vertices(mesh: MeshInstance3D) -> PackedVector3Array:
	var posed := mesh.mesh
	if mesh.skin:
		posed = mesh.bake_mesh_from_current_skeleton_pose()
	elif mesh.get_blend_shape_count() > 0:
		posed = mesh.bake_mesh_from_current_blend_shape_mix()
	var vertices := PackedVector3Array()
	for surface in posed.get_surface_count():
		vertices.append_array(posed.surface_get_arrays(surface)[Mesh.ARRAY_VERTEX])
	return vertices


static func _emitter_points(scene: Node3D) -> PackedVector3Array:
	var points := PackedVector3Array()
	for emitter: Node3D in scene.get_emitters() if scene is BakehouseFlood else []:
		points.append_array([emitter.global_position, emitter.global_transform * Vector3.UP])
	return points


## Whether the box that Godot culls the mesh by holds it, as does the flood's.
static func _is_bounded(scene: Node3D, mesh: MeshInstance3D, vertices: PackedVector3Array) -> bool:
	var own: AABB = mesh.mesh.custom_aabb if mesh.mesh.custom_aabb.has_volume() else mesh.get_aabb()
	var whole: AABB = scene.get_bounds() if scene is BakehouseFlood else mesh.global_transform * own
	var boxes := [
		own.grow(MAX_WEIGHTED_ERROR_M), (mesh.global_transform.affine_inverse() * whole).grow(MAX_WEIGHTED_ERROR_M)
	]
	return boxes.all(func(box: AABB) -> bool: return Array(vertices).all(box.has_point))


## The largest distance from one of the points to the nearest of the others.
static func _farthest(points: PackedVector3Array, others: PackedVector3Array) -> float:
	others.sort()
	var farthest_m := 0.0
	for point in points:
		var nearest_m := SEARCH_RADIUS_M
		var index := others.bsearch(point - Vector3.RIGHT * SEARCH_RADIUS_M)
		while index < others.size() and others[index].x < point.x + SEARCH_RADIUS_M:
			nearest_m = minf(nearest_m, point.distance_to(others[index]))
			index += 1
		farthest_m = maxf(farthest_m, nearest_m)
	return farthest_m
