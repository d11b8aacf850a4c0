extends Node3D
## Walks through the samples, or lets you fly among them.

enum Culling { TOME, GODOT, NONE }

const Occluder := preload("occluder.gd")
const CULLING_NAMES := ["the tome", "Godot's occluders", "the frustum alone"]
const KEYS := "Space: next stop    W A S D, and drag: fly    C: culling    E: door    Tab: the town"
const TOWN := "res://demo/town/town.tscn"
const STAY_SECONDS := 6.0
const GLIDE_SECONDS := 2.0
## The floods last a second, so they are slowed down.
const FLOOD_SPEED := 0.3
const FLYING_SPEED_M_S := 12.0
const RADIANS_PER_PIXEL := 0.004
## The Compatibility renderer's depths are too coarse for far trim, unless the near plane moves out as the camera rises.
const NEAR_PER_HEIGHT := 0.02
const MIN_NEAR_M := 0.05
## How far the door slides into the ground.
const DOOR_HEIGHT_M := 2.3

var culling := Culling.TOME:
	set(value):
		culling = value
		$Culler.enabled = value == Culling.TOME
		get_viewport().use_occlusion_culling = value == Culling.GODOT

var _stop := 0
var _tour: Tween

@onready var _camera: Camera3D = $Camera
@onready var _door: Node3D = $Town.find_child("door")


func _ready() -> void:
	add_child(Occluder.of_level($Town))
	for flood: BakehouseFlood in [$Corridor/Flood, $Basin/Splash]:
		flood.player.speed_scale = FLOOD_SPEED
		flood.player.animation_finished.connect(func(_clip: StringName) -> void: flood.play())
	jump_to(0)
	_glide_to(0)


func _process(delta: float) -> void:
	var right := _axis(KEY_A, KEY_D)
	var back := _axis(KEY_W, KEY_S)
	if right or back:
		_tour.kill()
		_camera.translate(Vector3(right, 0.0, back) * FLYING_SPEED_M_S * delta)
	_camera.near = maxf(MIN_NEAR_M, _camera.position.y * NEAR_PER_HEIGHT)

	var drawn := get_viewport().get_render_info(
		Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_OBJECTS_IN_FRAME
	)
	$Hud/Status.text = "%d objects drawn, culled by %s\n%s" % [drawn, CULLING_NAMES[culling], KEYS]
	$Hud/Caption.text = $Stops.get_child(_stop).caption.format({"surface": $Camera/Foot.get_surface()})


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and event.button_mask:
		_tour.kill()
		var turn: Vector2 = event.relative * RADIANS_PER_PIXEL
		_camera.rotation = Vector3(
			clampf(_camera.rotation.x - turn.y, -PI / 2.0, PI / 2.0), _camera.rotation.y - turn.x, 0.0
		)
	if event is InputEventKey and event.pressed:
		match event.physical_keycode:
			KEY_SPACE:
				_glide_to(_stop + 1)
			KEY_C:
				culling = (culling + 1) % Culling.size() as Culling
			KEY_E:
				_door.position.y = -DOOR_HEIGHT_M - _door.position.y
			KEY_TAB:
				get_tree().change_scene_to_file(TOWN)


## Ends the tour at a stop.
func jump_to(stop: int) -> void:
	if _tour:
		_tour.kill()
	_stop = stop
	_camera.transform = $Stops.get_child(stop).get_view()
	_camera.fov = $Stops.get_child(stop).fov_degrees


func _glide_to(stop: int) -> void:
	if _tour:
		_tour.kill()
	_stop = stop % $Stops.get_child_count()
	_tour = create_tween().set_trans(Tween.TRANS_SINE)
	_tour.tween_property(_camera, "transform", $Stops.get_child(_stop).get_view(), GLIDE_SECONDS)
	_tour.parallel().tween_property(_camera, "fov", $Stops.get_child(_stop).fov_degrees, GLIDE_SECONDS)
	_tour.tween_callback(_glide_to.bind(_stop + 1)).set_delay(STAY_SECONDS)


static func _axis(negative: Key, positive: Key) -> float:
	return float(Input.is_physical_key_pressed(positive)) - float(Input.is_physical_key_pressed(negative))
