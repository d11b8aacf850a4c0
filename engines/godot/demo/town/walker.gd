extends Node3D
## Someone who strolls over the navmesh from one place to another, until they are steered.

const SPEED_M_S := 1.6
const RUNNING_SPEED_M_S := 6.0
const HEIGHT_M := 1.8
const RADIUS_M := 0.3
## How far off the next goal is sought. Godot's search gives up on a long way.
const STROLL_M := 30.0
const LEAP_SECONDS := 0.6

var colour := Color.WHITE
var is_strolling := true
## Of the last step of its stroll.
var direction := Vector3.ZERO
var _path := PackedVector3Array()
var _random := RandomNumberGenerator.new()
var _leap: Tween


func _ready() -> void:
	_random.seed = hash(position)
	var body := MeshInstance3D.new()
	body.mesh = CapsuleMesh.new()
	body.mesh.radius = RADIUS_M
	body.mesh.height = HEIGHT_M
	body.mesh.material = StandardMaterial3D.new()
	body.mesh.material.albedo_color = colour
	body.position.y = HEIGHT_M / 2.0
	add_child(body)


func _physics_process(delta: float) -> void:
	if not is_strolling or not can_walk():
		return
	if _path.is_empty():
		walk_to(global_position + Vector3.FORWARD.rotated(Vector3.UP, _random.randf() * TAU) * STROLL_M)
		return
	direction = global_position.direction_to(_path[0])
	global_position = global_position.move_toward(_path[0], SPEED_M_S * delta)
	if global_position.is_equal_approx(_path[0]):
		_path.remove_at(0)


## Godot takes some frames to link the navmesh.
func can_walk() -> bool:
	var map := get_world_3d().navigation_map
	return NavigationServer3D.map_get_iteration_id(map) > 0 and not (_leap and _leap.is_running())


func walk_to(goal: Vector3) -> void:
	_path = NavigationServer3D.map_get_path(get_world_3d().navigation_map, global_position, goal, true)


## Runs one way for a moment, and slides along whatever ends the navmesh.
func steer(way: Vector3, delta: float) -> void:
	is_strolling = false
	if can_walk():
		global_position = _on_navmesh(global_position + way * RUNNING_SPEED_M_S * delta)


## Over an edge, to the navmesh behind it.
func leap(edge: Vector3, landing: Vector3) -> void:
	is_strolling = false
	_leap = create_tween()
	_leap.tween_property(self, "global_position", edge, LEAP_SECONDS / 2.0)
	_leap.tween_property(self, "global_position", _on_navmesh(landing), LEAP_SECONDS / 2.0)


func _on_navmesh(point: Vector3) -> Vector3:
	return NavigationServer3D.map_get_closest_point(get_world_3d().navigation_map, point)
