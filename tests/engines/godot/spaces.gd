extends "check.gd"
## A moving card is lit, and a moving listener hears, as the commands' own `sample` says.

const PLACEMENT := Transform3D(Basis(Vector3.UP, 0.7), Vector3(40, -3, 25))
## Each point gets the energy that brings its light to this, where 8 bits resolve it well.
const SHOWN_RADIANCE := 0.5
const MAX_LIGHT_ERROR := 0.03
const MAX_WEIGHT_ERROR := 0.01


func run() -> void:
	var cases := read_json("res://cases/spaces.json")
	await _check_light(cases["light"])
	await _check_sound(cases["sound"])


func _check_light(cases: Array) -> void:
	size = Vector2i(9, 9)
	var card := MeshInstance3D.new()
	card.mesh = QuadMesh.new()
	add_child(card)
	camera.reparent(card)
	camera.position.z = 1.0
	camera.set_orthogonal(0.01, 0.5, 2.0)
	camera.environment = Environment.new()
	camera.environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	var probes := BakehouseProbes.new()
	probes.probes = load(BAKED + "inn/inn.probes")
	probes.lit = [card]
	add_child(probes)
	probes.transform = PLACEMENT
	var places := probes.get_children()
	expect(places.any(func(it: ReflectionProbe) -> bool: return it.interior), "%d reflection probes" % places.size())
	for place in places:
		place.free()

	var worst := 0.0
	for case: Dictionary in cases:
		var expected := _to_vector(case["irradiance"]) / PI
		probes.energy = SHOWN_RADIANCE / maxf(expected[expected.max_axis_index()], 1e-3)
		var basis := Basis.looking_at(-_to_vector(case["normal"]))
		card.global_transform = PLACEMENT * Transform3D(basis, _to_vector(case["at"]))
		var shown := (await picture()).get_pixel(4, 4).srgb_to_linear()
		var difference := (Vector3(shown.r, shown.g, shown.b) - expected * probes.energy).abs()
		worst = maxf(worst, difference[difference.max_axis_index()] / SHOWN_RADIANCE)
	expect(worst < MAX_LIGHT_ERROR, "a card's light at %d places is within %.3f" % [cases.size(), worst])


func _check_sound(cases: Array) -> void:
	var buses := AudioServer.bus_count
	var reverb := BakehouseReverb.new()
	reverb.reverb = load(BAKED + "inn/reverb.json")
	reverb.listener = camera
	reverb.transform = PLACEMENT
	add_child(reverb)
	await get_tree().physics_frame
	await get_tree().physics_frame

	var wrong := 0
	var worst := 0.0
	for case: Dictionary in cases:
		var query := PhysicsPointQueryParameters3D.new()
		query.position = PLACEMENT * _to_vector(case["at"])
		query.collide_with_areas = true
		var holders := find_world_3d().direct_space_state.intersect_point(query)
		var area := reverb.get_area(query.position)
		var is_held := holders.any(func(hit: Dictionary) -> bool: return hit["collider"] == area)
		var has_reverb := area.reverb_bus_enabled and AudioServer.get_bus_index(area.reverb_bus_name) > 0
		wrong += int(_id(area) != case["zone"] or not is_held or has_reverb == (case["kind"] == "open"))
		var weights := {}
		var mix := reverb.get_mix(query.position)
		for heard in mix:
			weights[_id(heard)] = mix[heard]
		for part: Dictionary in case["mix"]:
			worst = maxf(worst, absf(weights.get(part["zone"], 0.0) - part["weight"]))
	expect(wrong == 0, "%d of %d points are in the wrong area, or in one without reverb" % [wrong, cases.size()])
	expect(worst < MAX_WEIGHT_ERROR, "the weights of zones are within %.4f" % worst)

	var sizes := []
	for zone: Dictionary in [reverb.reverb.data["zones"][0], reverb.reverb.data["zones"][-1]]:
		camera.global_position = PLACEMENT * _to_vector(zone["at"])
		await picture()
		sizes.append(AudioServer.get_bus_effect(AudioServer.get_bus_index(reverb.listener_bus), 0).room_size)
	expect(sizes[0] > sizes[1], "the listener's room size is %.2f indoors and %.2f in the open" % sizes)
	reverb.free()
	expect(AudioServer.bus_count == buses, "its buses go with it")


static func _id(area: Area3D) -> String:
	return area.get_meta(BakehouseReverb.ZONE_META)["id"]


static func _to_vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
