extends Node3D
## Flies a ball through the inn, which has no lightmap and so is lit by the probes too.

const SECONDS_PER_ROUND := 16.0
## The markup is shown to a camera that is higher, since indoors it would hide the light.
const MIN_MARKUP_HEIGHT_M := 5.0
## In the inn's own space: by the fire, into the dark store, and out to the courtyard and back.
const ROUTE: Array[Vector3] = [
	Vector3(-5.5, 1.2, -4.5),
	Vector3(-2, 1.0, -1.8),
	Vector3(0, 1.4, -7),
	Vector3(8, 1.4, -7),
	Vector3(2.5, 1.4, -7),
	Vector3(2.5, 1.4, -12),
	Vector3(2.5, 1.4, -7),
]

var _seconds := 0.0

@onready var _inn: Node3D = $Level.find_child("inn")


func _ready() -> void:
	$Level.find_child("door").hide()
	# The demo has a sun of its own.
	$Level.find_child("sun").hide()


func _process(delta: float) -> void:
	$Markup.visible = get_viewport().get_camera_3d().global_position.y > MIN_MARKUP_HEIGHT_M
	_seconds += delta
	var along := fmod(_seconds / SECONDS_PER_ROUND, 1.0) * ROUTE.size()
	var from := ROUTE[int(along)]
	$Ball.global_position = _inn.to_global(from.lerp(ROUTE[(int(along) + 1) % ROUTE.size()], fmod(along, 1.0)))
