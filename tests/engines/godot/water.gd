extends "check.gd"
## What a flood's shader moves is drawn where the same water is as meshes, and debris and spray keep its time.

## Pairs of bakes of one simulation, with their shot and a time.
const PAIRS := [
	["splash/textures", "splash/remeshed", "splash", 0.52],
	["flood/variants/textures", "flood/variants/dense", "flood", 0.9],
	["flood/flood-compressed", "flood/flood", "flood", 0.9],
]
const MIN_IOU := 0.99
## Of 255, between their mean colours.
const MAX_STEPS := 6.0
## The water is blue, so a pixel with this much red is foam or a highlight.
const MIN_FOAM_RED := 0.5


func run() -> void:
	add_sun(false)
	for pair: Array in PAIRS:
		_take_camera_of(pair[2])
		var found := compare(await _draw_at(pair[0], pair[3]), await _draw_at(pair[1], pair[3]))
		expect(found.iou > MIN_IOU and found.steps < MAX_STEPS, "%s is drawn as %s: %s" % [pair[0], pair[1], found])
	await _check_foam()
	await _check_copies()
	await _check_followers()


func _take_camera_of(folder: String) -> void:
	var shot := add(SOURCES + folder + "/shot.glb")
	camera.transform = shot.find_child("camera").global_transform
	camera.fov = shot.find_child("camera").fov
	shot.free()
	camera.make_current()


func _check_foam() -> void:
	_take_camera_of("splash")
	var counts := []
	for take: Array in [["splash/remeshed", 0.52], ["splash/splash", 0.0], ["splash/splash", 0.52]]:
		var bytes := (await _draw_at(take[0], take[1])).get_data()
		var is_pale := func(red: int) -> bool: return bytes[red] > MIN_FOAM_RED * 255.0
		counts.append(range(0, bytes.size(), 4).filter(is_pale).size())
	expect(counts[2] > 3 * maxi(counts[0], counts[1]), "foam comes with the splash: %s pale pixels" % [counts])
	_take_camera_of("flood")


func _draw_at(path: String, seconds: float) -> Image:
	var flood := add(BAKED + path + ".glb", {"seconds": seconds})
	var drawn := await picture(path.replace("/", "-"))
	flood.free()
	return drawn


func _check_copies() -> void:
	var alone := await _draw_at("flood/variants/textures", 0.9)
	var first := add(BAKED + "flood/variants/textures.glb", {"seconds": 0.9})
	var second := add(BAKED + "flood/variants/textures.glb", {"seconds": 0.3, "visible": false})
	expect((await picture()).get_data() == alone.get_data(), "two copies of a flood keep their own times")
	first.seconds = 0.3
	expect(compare(await picture(), alone).iou < 0.9, "a flood in textures moves when it is scrubbed")
	first.free()
	second.free()


func _check_followers() -> void:
	var debris := add(BAKED + "flood/debris/debris.glb")
	var properties := {"debris": debris, "spray": load("res://demo/spray.tscn"), "position": Vector3(5, 0, 0)}
	var flood: BakehouseFlood = add(BAKED + "flood/flood.glb", properties)
	flood.play(0.5)
	flood.player.advance(0.25)
	var clock: AnimationPlayer = debris.get_node("AnimationPlayer")
	expect(is_equal_approx(flood.seconds, 0.75) and clock.current_animation_position == flood.seconds, "debris follows")

	var sprays := flood.find_children("*", "GPUParticles3D", false, false)
	var emitters := flood.get_emitters()
	flood.player.pause()
	flood.notification(NOTIFICATION_PROCESS)
	var follows := func(index: int) -> bool:
		var is_placed: bool = sprays[index].global_position.is_equal_approx(emitters[index].global_position)
		return is_placed and is_equal_approx(sprays[index].amount_ratio, emitters[index].scale.y)
	expect(sprays.size() == 31 and range(31).all(follows), "each emitter has a spray, in its place and at its strength")
	await picture()
	expect(sprays.all(func(spray: Node) -> bool: return spray.amount_ratio == 0.0), "a flood that stands has no spray")

	var saved := PackedScene.new()
	var foamy := add(BAKED + "splash/splash.glb")
	saved.pack(foamy)
	var patch: MeshInstance3D = saved.instantiate().find_child("patch1")
	expect(
		not patch.get_surface_override_material(0) and not patch.material_override, "no scene saves a flood's material"
	)
	patch.owner.free()
