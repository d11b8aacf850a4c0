extends Node3D
## Walks the sample town, with all that is baked for it in use.

const Walker := preload("walker.gd")
const KEYS := "W A S D, and drag: run    Space: climb or vault    C: culling    Tab: the other samples"
const SAMPLES := "res://demo/demo.tscn"
const TRAFFIC := "res://samples/baked/hilltown/traffic.json"
const PEOPLE := 40
## They start on the walkways, between these distances from the player.
const ELBOW_ROOM_M := 8.0
const CROWD_M := 50.0
const TURN_RADIANS_PER_S := 1.0
const RADIANS_PER_PIXEL := 0.004
const MAX_PITCH_RADIANS := 1.2

@onready var _player: Walker = $Player
@onready var _head: Node3D = $Player/Head
@onready var _sectors: BakehouseSectors = $Sectors


func _ready() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var starts: Array[Vector3] = []
	for walkway: Dictionary in load(TRAFFIC).data["walkways"]:
		for at: Array in walkway["points"]:
			var start := Vector3(at[0], at[1], at[2])
			if start.distance_to(_player.position) > ELBOW_ROOM_M and start.distance_to(_player.position) < CROWD_M:
				starts.append(start)
	for _person in PEOPLE:
		var walker := Walker.new()
		walker.position = starts[random.randi() % starts.size()] + Vector3(random.randf(), 0.0, random.randf())
		walker.colour = Color.from_hsv(random.randf(), 0.45, 0.8)
		$People.add_child(walker)
	for moving: Node3D in [_player] + $People.get_children() + $Cars.get_children():
		_sectors.lit.append(moving)


func _process(delta: float) -> void:
	var wish := Vector3(_axis(KEY_A, KEY_D), 0.0, _axis(KEY_W, KEY_S))
	if wish:
		_player.steer(wish.normalized().rotated(Vector3.UP, _head.rotation.y), delta)
	elif _player.is_strolling and _player.direction:
		var heading := atan2(-_player.direction.x, -_player.direction.z)
		_head.rotation.y = rotate_toward(_head.rotation.y, heading, TURN_RADIANS_PER_S * delta)
	$Handholds.follow(_player.position, _sectors)
	$Hud/Status.text = "%s\n%s" % [describe(), KEYS]


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and event.button_mask:
		var turn: Vector2 = event.relative * RADIANS_PER_PIXEL
		_head.rotation.x = clampf(_head.rotation.x - turn.y, -MAX_PITCH_RADIANS, MAX_PITCH_RADIANS)
		_head.rotation.y -= turn.x
		_player.is_strolling = false
	if event is InputEventKey and event.pressed:
		match event.physical_keycode:
			KEY_SPACE:
				take_handhold()
			KEY_C:
				$Culler.enabled = not $Culler.enabled
			KEY_TAB:
				get_tree().change_scene_to_file(SAMPLES)


func take_handhold() -> void:
	var nearest: Dictionary = $Handholds.find_nearest(_player.position)
	if nearest and _player.can_walk():
		_player.leap(nearest["edge"], nearest["landing"])


## What the player stands on and hears, and how much the tome hides.
func describe() -> String:
	var heard := "nothing"
	var reverb := _sectors.get_reverb(_head.global_position)
	if reverb:
		var zone: Dictionary = reverb.get_area(_head.global_position).get_meta(BakehouseReverb.ZONE_META)
		heard = "%s, %.1f s" % [zone["kind"], zone["rt60_s"][1]]
	var facts := [$Player/Foot.get_surface(), heard, $Culler.culled_count]
	return "Underfoot: %s    Reverb: %s    Hidden by the tome: %d meshes" % facts


static func _axis(negative: Key, positive: Key) -> float:
	return float(Input.is_physical_key_pressed(positive)) - float(Input.is_physical_key_pressed(negative))
