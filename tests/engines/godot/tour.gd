extends "check.gd"
## The demo runs, and each of its stops is drawn.

## Spray takes some frames to fill the air.
const WARM_UP_FRAMES := 12
## Too slow to see, but a flood that stands still has no spray.
const CREEPING_SPEED := 1e-4
## Where two far faces have one depth, the order of drawing decides, and culling changes that order.
const MAX_TIED_PIXELS := 3
## When the floods are held.
const MOMENTS := {"Corridor/Flood": 1.05, "Basin/Splash": 0.4}


func run() -> void:
	transparent_bg = false
	msaa_3d = MSAA_4X
	var demo := add("res://demo/demo.tscn")
	for path: String in MOMENTS:
		demo.get_node(path).player.speed_scale = CREEPING_SPEED
		demo.get_node(path).seek(MOMENTS[path])
	for _frame in WARM_UP_FRAMES:
		await picture()

	size = Vector2i(1280, 720)
	for stop in demo.get_node("Stops").get_children():
		demo.jump_to(stop.get_index())
		await picture()
		await picture("tour-%d-%s" % [stop.get_index() + 1, stop.name.to_lower()])
		var drawn := get_render_info(RENDER_INFO_TYPE_VISIBLE, RENDER_INFO_OBJECTS_IN_FRAME)
		expect(drawn > 1, "the demo draws %d objects at %s" % [drawn, stop.name])
	await _check_culling(demo)


## The demo's culler also tests floods, debris and impostors by their boxes.
func _check_culling(demo: Node3D) -> void:
	size = Vector2i(320, 180)
	demo.get_node("Hud").hide()
	for spray: Node3D in demo.find_children("*", "GPUParticles3D", true, false):
		spray.hide()
	Engine.time_scale = 0.0
	for stop in demo.get_node("Stops").get_children():
		demo.jump_to(stop.get_index())
		var pictures := {}
		# Godot's own culling is only run, since the demo offers it.
		for culling: int in [demo.Culling.GODOT, demo.Culling.NONE, demo.Culling.TOME]:
			demo.culling = culling
			await picture()
			pictures[culling] = await picture()
		var culled: int = demo.get_node("Culler").culled_count
		var different := count_different(pictures[demo.Culling.TOME], pictures[demo.Culling.NONE])
		var claim := "the demo culls %d meshes at %s, and %d pixels differ" % [culled, stop.name, different]
		expect(different <= MAX_TIED_PIXELS and culled > 0, claim)
	Engine.time_scale = 1.0
