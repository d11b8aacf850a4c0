extends "check.gd"
## Godot's own search finds a way on each agent's navmesh just where bake-nav does, with the gate open and closed.

## Godot bends its paths within a corridor that it chose by the middles of edges.
const MAX_MEAN_DETOUR := 1.15
const ARRIVED_M := 0.05
## Its maps are built on other threads, over some frames.
const SETTLE_FRAMES := 30
const OFFSET := Vector3(300, 5, -200)


func run() -> void:
	var cases := read_json("res://cases/journeys.json")
	for file: String in cases:
		var baked := add(file, {"position": OFFSET})
		expect(baked.find_children("*", "MeshInstance3D").is_empty(), "%s draws nothing" % file)
		for case: Dictionary in cases[file]:
			await _check(baked.get_node(case["agent"]), case)
		baked.free()


func _check(navigation: BakehouseNavigation, case: Dictionary) -> void:
	for gate in navigation.gates:
		navigation.set_gate_open(gate["name"] if case["is_open"] else gate["id"], case["is_open"])
	for _frame in SETTLE_FRAMES:
		await get_tree().physics_frame
	var wrong := 0
	var lengths := Vector2.ZERO
	for journey: Dictionary in case["journeys"]:
		var goal := _to_point(journey["to"])
		var found := NavigationServer3D.map_get_path(navigation.get_map(), _to_point(journey["from"]), goal, true)
		var arrives := found.size() > 1 and found[-1].distance_to(goal) < ARRIVED_M
		wrong += int(arrives != journey["reached"])
		if arrives and journey["reached"]:
			lengths += Vector2(_length(Array(found)), _length(journey["points"].map(_to_point)))
	var detour := lengths.x / lengths.y
	var facts := [case["agent"], "open" if case["is_open"] else "closed", wrong, case["journeys"].size(), detour]
	expect(wrong == 0 and detour < MAX_MEAN_DETOUR, "%s, gates %s: %d of %d ways are wrong, and %.3f as long" % facts)


static func _to_point(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2]) + OFFSET


static func _length(points: Array) -> float:
	var length := 0.0
	for index in range(1, points.size()):
		length += points[index - 1].distance_to(points[index])
	return length
