extends "check.gd"
## Impostors look like their sources, in every kind of page, and take over at their distances.

const DISTRICT := SOURCES + "district/district.glb"
const TREE := SOURCES + "district/tree.glb"
## An impostor's file, its source, the node to look at, the least that their silhouettes share, and the most that their
## mean colours differ, of 255. An octahedral tree is the brighter, since its normals are means that face the viewer.
const CASES := [
	[BAKED + "district/district.glb", DISTRICT, "house_8", 0.98, 4.0],
	[BAKED + "district/tree.glb", TREE, "tree", 0.8, 16.0],
	["res://cases/house-uastc.glb", DISTRICT, "house_1", 0.98, 4.0],
	["res://cases/house-bc7.glb", DISTRICT, "house_1", 0.98, 4.0],
	["res://cases/house-bc1.glb", DISTRICT, "house_1", 0.98, 4.0],
	["res://cases/tree-cards.glb", TREE, "tree", 0.75, 4.0],
	["res://cases/tree-sphere.glb", TREE, "tree", 0.75, 20.0],
]
const TOWARD_CAMERA := Vector3(0.48, 0.36, 0.8)
## Not of 1, so that distances which ignored it would show.
const WORLD_SCALE := 2.0


func run() -> void:
	size = Vector2i(160, 160)
	mesh_lod_threshold = 0.0
	add_sun(false)
	for case: Array in CASES:
		var impostors := add(case[0])
		var bounds := _show_only(impostors, case[2])
		var distance_m := 10.0 * bounds.size.length()
		camera.look_at_from_position(bounds.get_center() + TOWARD_CAMERA * distance_m, bounds.get_center())
		camera.fov = rad_to_deg(bounds.size.length() / distance_m)
		var drawn := await picture(case[0].get_file().get_basename())
		impostors.free()
		var source := add(case[1])
		_show_only(source, case[2])
		var found := compare(drawn, await picture(case[2] + "-source"))
		source.free()
		expect(found.iou > case[3] and found.steps < case[4], "%s is drawn as its source: %s" % [case[0], found])
	await _check_switches(BAKED + "district/tree.glb", TREE, "tree")
	await _check_switches("res://cases/house-chain.glb", DISTRICT, "house_1")
	await _check_building_s_fate()
	_check_shared_names()


## Gives the box of the node's first mesh.
static func _show_only(scene: Node3D, building: String) -> AABB:
	for child: Node3D in scene.get_children():
		child.visible = child.name == building
	var mesh := _meshes_of(scene.get_node(building))[0] as MeshInstance3D
	return mesh.global_transform * mesh.get_aabb()


static func _meshes_of(node: Node) -> Array:
	return [node] if node is MeshInstance3D else node.find_children("*", "MeshInstance3D")


## Tells by the number of triangles that are drawn which level shows, just before and just after each distance.
func _check_switches(path: String, source_path: String, building: String) -> void:
	var source := add(source_path, {"scale": Vector3.ONE * WORLD_SCALE})
	var impostors := add(path, {"scale": source.scale, "sources": [source] as Array[Node3D]})
	_show_only(source, building)
	camera.fov = 60.0
	camera.far = 1e5
	var finer := _count_triangles(_meshes_of(source.get_node(building)))
	for level: MeshInstance3D in _meshes_of(impostors.get_node(building)):
		var centre := level.global_transform * level.get_aabb().get_center()
		var distance_m: float = level.get_meta("extras")["switch_distance_m"] * WORLD_SCALE
		var drawn := []
		for factor: float in [0.99, 1.01]:
			camera.look_at_from_position(centre + TOWARD_CAMERA * distance_m * factor, centre)
			await picture()
			drawn.append(get_render_info(RENDER_INFO_TYPE_VISIBLE, RENDER_INFO_PRIMITIVES_IN_FRAME))
		var own := _count_triangles([level])
		expect(drawn == [finer, own], "%s takes over at %.0f m: %s triangles" % [level.name, distance_m, drawn])
		finer = own
	source.free()
	impostors.free()


static func _count_triangles(meshes: Array) -> int:
	return meshes.reduce(
		func(count: int, mesh: MeshInstance3D) -> int: return count + mesh.mesh.get_faces().size() / 3, 0
	)


func _check_building_s_fate() -> void:
	var building := add("res://cases/water_wheel.glb")
	var impostors := add("res://cases/wheel-far.glb")
	impostors.sources = [building] as Array[Node3D]
	var impostor: MeshInstance3D = impostors.get_child(0)
	expect(impostor.visibility_range_begin > 0.0, "a building is found by its file, though Godot acts on such names")
	var shown := []
	for change: Callable in [building.hide, building.show, building.queue_free]:
		change.call()
		await picture()
		await picture()
		shown.append(impostor.visible)
	expect(shown == [false, true, false], "an impostor is hidden and freed with its building")


func _check_shared_names() -> void:
	var huts := add("res://cases/huts.glb")
	var impostors := add("res://cases/huts-far.glb", {"sources": [huts] as Array[Node3D]})
	var is_paired := func(hut: Node3D) -> bool:
		return hut.visibility_parent and hut.get_node(hut.visibility_parent).position == hut.position
	expect(
		huts.get_children().all(is_paired), "buildings that share a name, or have none, switch to their own impostors"
	)
	impostors.free()
	huts.free()
