extends "check.gd"
## For `make bench`: prints the demo's frame time from its town's streets, with each kind of culling, as JSON lines.

const VIEWS := 12
## Godot's occlusion culling lags by a frame or two.
const SETTLING_FRAMES := 3
const TIMED_FRAMES := 5
const BLOCK_M := 40.0
const EYE_HEIGHT_M := 1.7


func run() -> void:
	size = Vector2i(640, 360)
	transparent_bg = false
	var demo := add("res://demo/demo.tscn")
	demo.jump_to(0)
	for has_shadows: bool in [true, false]:
		demo.get_node("Sun").shadow_enabled = has_shadows
		await _warm_up(demo)
		var totals := [Vector2.ZERO, Vector2.ZERO, Vector2.ZERO]
		seed(1)
		for view in VIEWS:
			_stand_in_street(demo)
			# They take turns, also at going first, so that a slow spell of the machine meets all three.
			for turn in totals.size():
				demo.culling = (view + turn) % totals.size()
				totals[demo.culling] += await _time_frames() / VIEWS
		for total: Vector2 in totals:
			print(JSON.stringify({"shadows": has_shadows, "milliseconds": total.x, "objects": total.y}))


## Godot compiles shaders and builds its occluders' tree in the background, which would slow the first frames.
func _warm_up(demo: Node3D) -> void:
	seed(1)
	for view in VIEWS:
		_stand_in_street(demo)
		for culling: int in [demo.Culling.NONE, demo.Culling.GODOT]:
			demo.culling = culling
			await _time_frames()


## Somewhere on one of the four streets round the house, looking any way.
static func _stand_in_street(demo: Node3D) -> void:
	var place := Vector3(BLOCK_M / 2.0, EYE_HEIGHT_M, randf_range(-BLOCK_M, BLOCK_M)).rotated(
		Vector3.UP, randi() % 4 * PI / 2.0
	)
	demo.get_node("Camera").position = demo.get_node("Town/town").global_transform * place
	demo.get_node("Camera").rotation = Vector3(0.0, randf() * TAU, 0.0)


## The quickest frame in milliseconds, and the objects that it drew.
func _time_frames() -> Vector2:
	var quickest := INF
	for frame in SETTLING_FRAMES + TIMED_FRAMES:
		var began := Time.get_ticks_usec()
		await picture()
		if frame >= SETTLING_FRAMES:
			quickest = minf(quickest, (Time.get_ticks_usec() - began) / 1000.0)
	return Vector2(quickest, get_render_info(RENDER_INFO_TYPE_VISIBLE, RENDER_INFO_OBJECTS_IN_FRAME))
