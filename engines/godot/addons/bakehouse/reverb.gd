class_name BakehouseReverb
extends Node3D
## The zones of [code]bake-reverb[/code] as areas with reverb. Put it where the level is.

const Mixer := preload("reverb_mixer.gd")
const FORMAT_VERSION := 1
## On each area: its entry in the file.
const ZONE_META := &"zone"
## Godot's reverb is Freeverb. Its combs are this long on average, and feed back from the first share to the second.
const COMB_SECONDS := 0.0312
const FEEDBACK := Vector2(0.7, 0.98)
## Zones share a bus if their decay times round to the same half octave.
const BUSES_PER_OCTAVE := 2.0
const MAX_WET := 0.6

@export var reverb: JSON
## The physics layers of the areas. A sound in an area gets its reverb if its Area Mask has one of them.
@export_flags_3d_physics var area_layers := 1 << 30
## If it is set, the [member listener_bus] gets the reverb that is heard at this node, fading from zone to zone.
@export var listener: Node3D
@export var listener_bus := &"Reverb"

var _mixer: Mixer
var _areas: Array[Area3D] = []
var _listener_effect: AudioEffectReverb
var _own_buses: Array[StringName] = []


func _ready() -> void:
	set_process(false)
	if not reverb or reverb.data is not Dictionary or reverb.data.get("reverb_version") != FORMAT_VERSION:
		push_error("%s needs a reverb file of format version %d" % [name, FORMAT_VERSION])
		return
	_mixer = Mixer.new(reverb.data)
	for zone: Dictionary in reverb.data["zones"]:
		_add_area(zone)
	set_process(true)


func _process(_delta: float) -> void:
	if not listener:
		return
	if not _listener_effect:
		_listener_effect = _find_effect(listener_bus)
	var heard := {}
	var mix := get_mix(listener.global_position)
	for area in mix:
		var own := _describe(area.get_meta(ZONE_META)["i3dl2"])
		for key: String in own:
			heard[key] = heard.get(key, 0.0) + own[key] * mix[area]
	_tune(_listener_effect, heard)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for bus in _own_buses:
			if AudioServer.get_bus_index(bus) > 0:
				AudioServer.remove_bus(AudioServer.get_bus_index(bus))


## The area of the zone that a point of the world is in.
func get_area(point: Vector3) -> Area3D:
	return _areas[_mixer.zone_at(to_local(point))]


## The areas that are heard at a point of the world, with weights that sum to one.
func get_mix(point: Vector3) -> Dictionary[Area3D, float]:
	var areas: Dictionary[Area3D, float] = {}
	var mix := _mixer.mix_at(to_local(point))
	for zone in mix:
		areas[_areas[zone]] = mix[zone]
	return areas


func _add_area(zone: Dictionary) -> void:
	var area := Area3D.new()
	area.name = zone["id"].validate_node_name()
	area.set_meta(ZONE_META, zone)
	area.collision_layer = area_layers
	area.monitoring = false
	for shape: Dictionary in zone["shapes"]:
		var corners := PackedVector3Array()
		for corner: Array in shape["outline"]:
			corners.append_array(
				[Vector3(corner[0], shape["bottom"], corner[1]), Vector3(corner[0], shape["top"], corner[1])]
			)
		var prism := ConvexPolygonShape3D.new()
		prism.points = corners
		var collision := CollisionShape3D.new()
		collision.shape = prism
		area.add_child(collision)
	# Godot takes any one of the areas round a sound, and an open zone lies round all the others.
	if zone["kind"] != "open":
		var heard := _describe(zone["i3dl2"])
		var step := roundf(BUSES_PER_OCTAVE * log(heard["decay_s"]) / log(2.0))
		var shared := {"decay_s": 2.0 ** (step / BUSES_PER_OCTAVE), "wet": 1.0}
		var bus := "%s %.2f s %d" % [zone["kind"], shared["decay_s"], get_instance_id()]
		var effect := _find_effect(bus)
		_tune(effect, shared.merged(heard))
		effect.dry = 0.0
		area.reverb_bus_enabled = true
		area.reverb_bus_name = bus
		area.reverb_bus_amount = heard["wet"]
		area.reverb_bus_uniformity = float(zone["kind"] == "room")
	add_child(area)
	_areas.append(area)


## A bus's reverb. Either is made if it is missing.
func _find_effect(bus: StringName) -> AudioEffectReverb:
	if AudioServer.get_bus_index(bus) < 0:
		AudioServer.add_bus()
		AudioServer.set_bus_name(AudioServer.bus_count - 1, bus)
		_own_buses.append(bus)
	var index := AudioServer.get_bus_index(bus)
	for slot in AudioServer.get_bus_effect_count(index):
		if AudioServer.get_bus_effect(index, slot) is AudioEffectReverb:
			return AudioServer.get_bus_effect(index, slot)
	var effect := AudioEffectReverb.new()
	AudioServer.add_bus_effect(index, effect)
	return effect


## The numbers that can be blended between zones.
static func _describe(i3dl2: Dictionary) -> Dictionary:
	return {
		"decay_s": i3dl2["decay_time_s"],
		"high_ratio": i3dl2["decay_hf_ratio"],
		"delay_s": i3dl2["reflections_delay_s"] + i3dl2["reverb_delay_s"],
		"wet": minf(db_to_linear((i3dl2["room_mb"] + i3dl2["reverb_mb"]) / 100.0), 1.0) * MAX_WET,
	}


static func _tune(effect: AudioEffectReverb, heard: Dictionary) -> void:
	var feedback: float = db_to_linear(-60.0 * COMB_SECONDS / heard["decay_s"])
	effect.room_size = clampf(inverse_lerp(FEEDBACK.x, FEEDBACK.y, feedback), 0.0, 1.0)
	effect.damping = clampf(1.0 - heard["high_ratio"], 0.0, 1.0)
	effect.predelay_msec = maxf(1000.0 * heard["delay_s"], 20.0)
	effect.predelay_feedback = 0.0
	# It cannot die away in under 0.6 s, so a shorter decay is made quieter instead.
	effect.wet = heard["wet"] * minf(feedback / FEEDBACK.x, 1.0)
