extends "check.gd"
## An island shows one level of detail at a time, in its own colours, and a body can fly through its hole.

const WORLD_SCALE := 2.0
## The grove's hole, and a little less than its radius.
const HOLE := [Vector3(0, -13, 45), Vector3(0, -13, -45)]
const FLYER_RADIUS_M := 2.95


func run() -> void:
	add_sun(false)
	await _check_levels()
	await _check_collision()


func _check_levels() -> void:
	var island := add(BAKED + "islands/grove.glb", {"scale": Vector3.ONE * WORLD_SCALE})
	var report := read_json(BAKED + "islands/grove.json")
	var centre := Vector3.DOWN * 25.0 * WORLD_SCALE
	var finer: float = report["triangles"]
	for level: Dictionary in report["lods"]:
		var drawn := []
		for factor: float in [0.9, 1.1]:
			var distance_m: float = level["switch_distance_m"] * WORLD_SCALE * factor
			camera.look_at_from_position(centre + Vector3(0.0, 0.6, 0.8) * distance_m, centre)
			await picture()
			drawn.append(float(get_render_info(RENDER_INFO_TYPE_VISIBLE, RENDER_INFO_PRIMITIVES_IN_FRAME)))
		expect(drawn == [finer, level["triangles"]], "an island's level takes over: %s triangles" % [drawn])
		finer = level["triangles"]

	camera.look_at_from_position(Vector3(0, 60, 1), Vector3.ZERO)
	var top := (await picture("island-top")).get_pixelv(size / 2)
	expect(top.g > 0.4 and top.g > top.b + 0.1, "the island's top has its colour: %s" % top)
	island.free()


func _check_collision() -> void:
	var body := add(BAKED + "islands/collision/grove.glb")
	await get_tree().physics_frame
	await get_tree().physics_frame
	var space := find_world_3d().direct_space_state
	var top: Vector3 = space.intersect_ray(PhysicsRayQueryParameters3D.create(Vector3.UP, Vector3.DOWN))["position"]
	expect(
		absf(top.y) < 0.02 and body.find_children("*", "MeshInstance3D").is_empty(), "a ray finds the top at %s" % top
	)

	var flyer := PhysicsShapeQueryParameters3D.new()
	flyer.shape = SphereShape3D.new()
	flyer.shape.radius = FLYER_RADIUS_M
	flyer.motion = HOLE[1] - HOLE[0]
	var reaches := []
	for aside_m: float in [0.0, 4.0]:
		flyer.transform.origin = HOLE[0] + Vector3.RIGHT * aside_m
		reaches.append(space.cast_motion(flyer)[0])
	expect(reaches[0] == 1.0 and reaches[1] < 0.6, "a ball passes through the hole, and not beside it: %s" % [reaches])
