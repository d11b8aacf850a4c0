extends "check.gd"
## Culling by a tome changes no pixel, shadows included, and draws fewer objects.

const TOWN := SOURCES + "level/town.glb"
const VIEWS := 24
const WALKERS := 200
## The Compatibility renderer counts the objects in shadow maps too, which are not culled.
const MAX_DRAWN_SHARE := 0.9
const EYE_HEIGHT_M := 1.7
## In the town's own node, which is turned: outside its door, and the middle of that door.
const BEFORE_DOOR := Vector3(0, 1.5, -19)
const DOOR := Vector3(0, 1.2, -15)

var _culler := BakehouseTomeCuller.new()


func run() -> void:
	add_sun(true)
	add_child(_culler)
	var town := _add_level(TOWN, BAKED + "level/town.tome")
	await _check_views("the town", town)
	await _check_door(town)
	await _check_second_viewport(town)
	town.transform = Transform3D(Basis(Vector3.UP, 1.0).scaled(Vector3.ONE * 0.5), Vector3(300, 20, -100))
	await _check_views("the town, moved and shrunk", town)
	await _check_crowd(town)
	town.free()
	await _check_views("the town in clusters", _add_level("res://cases/cut.glb", "res://cases/cut.tome"))
	_culler.models[0].free()

	await _check_room()


## Each mesh gets its own colour, so that a lost one cannot pass for its neighbour. Every other one casts no shadow.
func _add_level(path: String, tome: String) -> Node3D:
	var level := add(path)
	seed(1)
	for mesh: MeshInstance3D in level.find_children("*", "MeshInstance3D"):
		var material: StandardMaterial3D = mesh.get_active_material(0).duplicate()
		material.albedo_color = Color(randf(), randf(), randf(), material.albedo_color.a)
		material.emission_enabled = true
		material.emission = material.albedo_color * 0.4
		mesh.material_override = material
		mesh.cast_shadow = randi() % 2 as GeometryInstance3D.ShadowCastingSetting
	_culler.models = [level]
	_culler.tome = load(tome)
	return level


## Draws the view without the tome and with it. Gives the number of pixels that differ, and the objects drawn for each.
func _draw_both(file_name := "") -> Vector3i:
	var pictures := []
	var objects := []
	for is_enabled: bool in [false, true]:
		_culler.enabled = is_enabled
		pictures.append(await picture(file_name))
		objects.append(get_render_info(RENDER_INFO_TYPE_VISIBLE, RENDER_INFO_OBJECTS_IN_FRAME))
	return Vector3i(count_different(pictures[0], pictures[1]), objects[0], objects[1])


func _check_views(label: String, level: Node3D, before_each := func() -> void: pass) -> void:
	var total := Vector3i.ZERO
	for view in VIEWS:
		before_each.call()
		var reach_m := 14.0 if view % 2 else 55.0
		var height_m := randf_range(5.0, 50.0) if view % 6 == 0 else EYE_HEIGHT_M
		camera.position = (
			level.transform * Vector3(randf_range(-reach_m, reach_m), height_m, randf_range(-reach_m, reach_m))
		)
		camera.rotation = Vector3(randf_range(-0.5, 0.3), randf() * TAU, randf_range(-0.3, 0.3))
		match view % 5:
			0:
				camera.set_orthogonal(6.0, 0.05, 500.0)
			1:
				camera.set_frustum(0.1, Vector2(0.05, 0.02), 0.1, 500.0)
			_:
				camera.set_perspective(randf_range(30.0, 100.0), 0.05, 500.0)
		total += await _draw_both("culling" if view == 3 else "")
	var claim := (
		"%s: %d pixels differ in %d views, with %d objects drawn of %d" % [label, total.x, VIEWS, total.z, total.y]
	)
	expect(total.x == 0 and total.z < total.y * MAX_DRAWN_SHARE, claim)


## The walkers are put down anew for each view: in streets, walls and the air, and beyond the town's edge.
func _check_crowd(town: Node3D) -> void:
	var crowd := Node3D.new()
	town.add_child(crowd)
	for number in WALKERS:
		crowd.add_child(_make_walker())
	var scatter := func() -> void:
		for walker: Node3D in crowd.get_children():
			walker.position = Vector3(randf_range(-90, 90), 30.0 * randf() ** 8, randf_range(-90, 90))
			walker.rotation = Vector3(randf(), randf(), randf()) * TAU
	_culler.others = [town]
	await _check_views("the town with a crowd", town, scatter)
	_culler.others = []
	crowd.free()


static func _make_walker() -> MeshInstance3D:
	var walker := MeshInstance3D.new()
	walker.mesh = BoxMesh.new()
	walker.mesh.size = Vector3(0.6, 1.8, 0.6)
	walker.cast_shadow = randi() % 2 as GeometryInstance3D.ShadowCastingSetting
	return walker


func _face_door(viewer: Camera3D, town: Node3D) -> void:
	var turn: Transform3D = town.get_node("town").global_transform
	viewer.set_perspective(30.0, 0.05, 500.0)
	viewer.look_at_from_position(turn * BEFORE_DOOR, turn * DOOR)


func _check_door(town: Node3D) -> void:
	_face_door(camera, town)
	var door: Node3D = town.find_child("door")
	var shut := await _draw_both("door-shut")
	door.position.x += 0.3
	var ajar := await _draw_both("door-ajar")
	door.position.x -= 0.3
	door.hide()
	var hidden := await _draw_both()
	door.show()
	var is_same := shut.x + ajar.x + hidden.x == 0
	expect(
		is_same and shut.z < mini(ajar.z, hidden.z), "a door hides only while it is shut: %s" % [[shut, ajar, hidden]]
	)


func _check_second_viewport(town: Node3D) -> void:
	var other := SubViewport.new()
	other.size = size
	other.render_target_update_mode = UPDATE_ALWAYS
	other.add_child(Camera3D.new())
	add_child(other)
	other.get_child(0).look_at_from_position(Vector3(60, 30, 60), Vector3.ZERO)
	_face_door(camera, town)
	var pictures := []
	for is_enabled: bool in [false, true]:
		_culler.enabled = is_enabled
		await picture()
		pictures.append(other.get_texture().get_image().get_data())
	expect(pictures[0] == pictures[1] and _culler.culled_count > 0, "a second camera keeps what it sees")
	other.free()


## Whether the crate is culled, once the culler has had time to look at every mesh.
func _hides_crate() -> bool:
	await picture()
	await picture()
	return _culler.culled_count > 0


func _check_room() -> void:
	var room := _add_level("res://cases/room.glb", "res://cases/room.tome")
	camera.set_perspective(40.0, 0.05, 500.0)
	camera.transform = Transform3D(Basis(), Vector3(0, 1, 8))
	var door: MeshInstance3D = room.get_node("door")
	expect(await _hides_crate(), "a door and a crate are found by ids that are text, however large")

	var probe := ReflectionProbe.new()
	# Godot complains of one that is taken out while it draws.
	probe.hide()
	var glass := StandardMaterial3D.new()
	glass.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	var changes := {
		"the door is taken out": [room.remove_child.bind(door), room.add_child.bind(door)],
		"the door turns to glass": [door.set_material_override.bind(glass), door.set_material_override.bind(null)],
		"the camera leaves out a layer": [camera.set_cull_mask.bind(2), camera.set_cull_mask.bind(1)],
		"a probe is near": [add_child.bind(probe), remove_child.bind(probe)],
		"the level is out of the tree": [remove_child.bind(room), add_child.bind(room)],
		"the models are cleared": [_culler.models.clear, _culler.models.append.bind(room)],
	}
	for change: String in changes:
		changes[change][0].call()
		var is_shown := not await _hides_crate()
		changes[change][1].call()
		door.owner = room
		expect(is_shown and await _hides_crate(), "the crate is drawn just while " + change)
	probe.free()
	await _check_walker(room)

	for stale: String in ["wall", "move"]:
		_culler.tome = load("res://cases/stale-by-a-%s.tome" % stale)
		expect(not await _hides_crate(), "a tome that is stale by a %s culls nothing" % stale)
	_culler.tome = load("res://cases/room.tome")
	await _hides_crate()
	room.get_node("crate").position.z = 3.0
	expect(not await _hides_crate(), "a crate that the game has moved is drawn")


## It stands behind the wall, as the crate does.
func _check_walker(room: Node3D) -> void:
	_culler.others = [room]
	await picture()
	var without := _culler.culled_count
	var walker := _make_walker()
	walker.position = Vector3(1, 1, -5)
	room.add_child(walker)
	var changes := {
		"it stands before the wall": ["position", Vector3(1, 1, 3)],
		"its Custom AABB reaches through": ["custom_aabb", AABB(Vector3.ZERO, Vector3(1, 1, 8))],
		"its margin reaches through": ["extra_cull_margin", 8.0],
		"it ignores occlusion culling": ["ignore_occlusion_culling", true],
	}
	for change: String in changes:
		var property: String = changes[change][0]
		var counts := []
		for value: Variant in [changes[change][1], walker.get(property)]:
			walker.set(property, value)
			await picture()
			counts.append(_culler.culled_count - without)
		expect(counts == [0, 1], "a walker that came later is drawn, at once, just while " + change)
	walker.free()
	expect(_culler.culled_count == without, "a walker that is freed is forgotten")
	_culler.others = []
