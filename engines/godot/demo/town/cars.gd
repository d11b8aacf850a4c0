extends Node3D
## Drives cars along the town's lanes. They take no notice of signals, or of each other.

const TRAFFIC := "res://samples/baked/hilltown/traffic.json"
const CAR_SIZE := Vector3(1.8, 1.3, 4.3)
const DRIVING_CARS := 45
const KM_H_PER_M_S := 3.6

var _lanes := {}
## Each car's lane, and the number of the point that it makes for.
var _goals := {}
var _random := RandomNumberGenerator.new()


func _ready() -> void:
	_random.seed = 1
	var traffic: Dictionary = load(TRAFFIC).data
	for lane: Dictionary in traffic["lanes"]:
		_lanes[lane["id"]] = lane
	for _car in DRIVING_CARS:
		var lane := _any_road_lane()
		var ends: Array = lane["points"].slice(0, 2).map(_to_vector)
		_goals[_add_car(ends[0].lerp(ends[1], _random.randf() / 2.0), ends[1] - ends[0])] = [lane, 1]


func _process(delta: float) -> void:
	for car: Node3D in _goals:
		var lane: Dictionary = _goals[car][0]
		var goal := _to_vector(lane["points"][_goals[car][1]])
		if not car.position.is_equal_approx(goal):
			car.basis = Basis.looking_at(goal - car.position)
			car.position = car.position.move_toward(goal, lane["speed"] / KM_H_PER_M_S * delta)
		elif _goals[car][1] + 1 < lane["points"].size():
			_goals[car][1] += 1
		else:
			# One that has left the town comes back elsewhere.
			var next: Array = lane["next"]
			lane = _lanes[next[_random.randi() % next.size()]] if next else _any_road_lane()
			car.position = _to_vector(lane["points"][0])
			_goals[car] = [lane, 1]


func _any_road_lane() -> Dictionary:
	var along_roads := _lanes.values().filter(func(lane: Dictionary) -> bool: return lane.has("road"))
	return along_roads[_random.randi() % along_roads.size()]


func _add_car(at: Vector3, forward: Vector3) -> Node3D:
	var body := MeshInstance3D.new()
	body.mesh = BoxMesh.new()
	body.mesh.size = CAR_SIZE
	body.mesh.material = StandardMaterial3D.new()
	body.mesh.material.albedo_color = Color.from_hsv(_random.randf(), 0.55, 0.7)
	body.position.y = CAR_SIZE.y / 2.0
	var car := Node3D.new()
	car.transform = Transform3D(Basis.looking_at(forward), at)
	car.add_child(body)
	add_child(car)
	return car


static func _to_vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
