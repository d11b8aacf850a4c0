extends "check.gd"
## The town's ground, as Godot imports it, lies under every lane and walkway, and shows no crack from above.

## A lane passes over the town's pothole, which is 6 cm deep, and a path has a block's tolerance.
const MAX_GAP_M := {"lanes": 0.07, "walkways": 0.1}
const DOORSTEP_M := 0.3
const MAX_STEP_M := 0.4
const PROBE := Vector3(0, 1, 0)
## Inside the town, whose boundary is 480 m by 380 m.
const VIEW_M := 370.0


func run() -> void:
	var ground := add(BAKED + "hilltown/ground.glb")
	for tile: MeshInstance3D in ground.find_children("*", "MeshInstance3D"):
		tile.create_trimesh_collision()
	await get_tree().physics_frame
	await get_tree().physics_frame
	var traffic := read_json(BAKED + "hilltown/traffic.json")
	for list: String in MAX_GAP_M:
		var gap := 0.0
		for entry: Dictionary in traffic[list]:
			for index in range(1, entry["points"].size()):
				gap = maxf(gap, _gap_under(entry["points"][index - 1], entry["points"][index]))
		expect(gap < MAX_GAP_M[list], "the ground is within %.3f m of the %s" % [gap, list])

	add_sun(false)
	size = Vector2i(1000, 800)
	camera.set_orthogonal(VIEW_M, 1.0, 200.0)
	camera.look_at_from_position(Vector3(0, 100, 0), Vector3.ZERO, Vector3.FORWARD)
	var pixels := (await picture("city")).get_data()
	var clear := range(3, pixels.size(), 4).filter(func(alpha: int) -> bool: return pixels[alpha] == 0).size()
	var hole_m2 := clear * pow(VIEW_M / size.y, 2.0)
	expect(absf(hole_m2 - 19.0) < 3.0, "%.1f m² of the town is open, where its cellar and its subway take 19" % hole_m2)
	await _check_buildings()


## Each door has the ground before it, and no prop.
func _check_buildings() -> void:
	var houses := add(BAKED + "hilltown/buildings.glb").get_children().filter(_is_house)
	var report := read_json(BAKED + "hilltown/buildings-report.json")
	expect(houses.size() == report["buildings"], "%d houses have their extras" % houses.size())
	for prop: MeshInstance3D in add(BAKED + "hilltown/props.glb").find_children("*", "MeshInstance3D"):
		prop.create_trimesh_collision()
	await get_tree().physics_frame
	await get_tree().physics_frame
	var step := 0.0
	for house: Node3D in houses:
		for module: Node3D in house.get_children():
			if module.get_meta("extras", {}).get("role") == "door":
				var at := module.global_position + module.global_basis.z * DOORSTEP_M
				step = maxf(step, _gap_at(at))
	expect(step < MAX_STEP_M, "what lies before a door is within %.2f m of its sill" % step)
	camera.set_perspective(55.0, 0.5, 600.0)
	camera.look_at_from_position(Vector3(-10, 60, 110), Vector3(-20, 10, 20))
	await picture("houses")


func _is_house(node: Node) -> bool:
	return node.get_meta("extras", {}).has("footprint")


func _gap_under(from: Array, to: Array) -> float:
	return _gap_at(Vector3(from[0], from[1], from[2]).lerp(Vector3(to[0], to[1], to[2]), 0.47))


func _gap_at(at: Vector3) -> float:
	var hit := find_world_3d().direct_space_state.intersect_ray(
		PhysicsRayQueryParameters3D.create(at + PROBE, at - PROBE)
	)
	return absf(hit["position"].y - at.y) if hit else INF
