extends "check.gd"
## What a flood's shader moves is drawn where the same water is as meshes, and debris and spray keep its time.

## Pairs of bakes of one simulation, with their shot and a time. Only the first of the last pair has foam.
const PAIRS := [
	["splash/textures", "splash/remeshed", "splash", 0.52],
	["flood/variants/textures", "flood/variants/dense", "flood", 0.9],
	["flood/flood-compressed", "flood/flood", "flood", 0.9],
]
const MIN_IOU := 0.99
## Of 255. Water without foam differs less, and with it more.
const MAX_PLAIN_STEPS := 4.0


func run() -> void:
	add_sun(false)
	for pair: Array in PAIRS:
		var shot := add(SOURCES + pair[2] + "/shot.glb")
		camera.transform = shot.find_child("camera").global_transform
		camera.fov = shot.find_child("camera").fov
		shot.free()
		camera.make_current()
		var found := compare(await _draw_at(pair[0], pair[3]), await _draw_at(pair[1], pair[3]))
		var is_foamy: bool = found.steps > MAX_PLAIN_STEPS
		var claim := "%s is drawn as %s: %s" % [pair[0], pair[1], found]
		expect(found.iou > MIN_IOU and is_foamy == (pair == PAIRS.back()), claim)
	await _check_copies()
	await _check_followers()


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
	var follows := func(index: int) -> bool:
		var is_placed: bool = sprays[index].global_position.is_equal_approx(emitters[index].global_position)
		return is_placed and is_equal_approx(sprays[index].amount_ratio, emitters[index].scale.y)
	expect(sprays.size() == 31 and range(31).all(follows), "each emitter has a spray, in its place and at its strength")
