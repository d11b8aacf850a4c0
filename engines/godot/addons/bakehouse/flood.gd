@tool
class_name BakehouseFlood
extends Node3D
## The root of an imported flood. Its [AnimationPlayer] is the clock, which the water's shader, the debris and the spray
## follow.

## Whether it plays as soon as the game has it.
@export var autoplay := false
## The imported output of [code]bake-debris[/code].
@export var debris: Node3D
## A scene to put at each emitter, with +Y along the spray. The strength sets the amount of its [GPUParticles3D].
@export var spray: PackedScene
## The time on the shot's clock. Drag it to scrub, or key it from a cutscene.
@export_range(0.0, 10.0, 0.001, "or_greater", "suffix:s") var seconds := 0.0:
	set = seek

var _materials: Array[ShaderMaterial] = []
var _sprays: Dictionary[Node3D, Node3D] = {}
var _particles: Dictionary[GPUParticles3D, Node3D] = {}
var _sprayed_seconds := 0.0
var _is_following := false

## The clock. A still flood of one frame may have none.
@onready var player: AnimationPlayer = get_node_or_null("AnimationPlayer")


## The fields of a material's extras that describe its vertex animation, of either kind; empty without one.
static func vertex_textures(extras: Dictionary) -> Dictionary:
	return extras.get("vertex_animation", extras.get("remesh_animation", {}))


func _ready() -> void:
	var own_materials := {}
	for mesh: MeshInstance3D in find_children("*", "MeshInstance3D"):
		# Godot would find a skin's box from every joint in every frame, and knows nothing of what a shader moves.
		if mesh.get_meta("extras", {}).has("clip_bounds"):
			mesh.mesh.custom_aabb = mesh.global_transform.affine_inverse() * global_transform * _bounds_of(mesh)
		# Two copies of a flood may be at different times. Only the renderer gets the copy, so that no scene saves it.
		var shared := mesh.get_active_material(0) as ShaderMaterial
		if shared and shared.has_meta("extras"):
			if not own_materials.has(shared):
				own_materials[shared] = shared.duplicate()
				_materials.append(own_materials[shared])
			RenderingServer.instance_geometry_set_material_override(
				mesh.get_instance(), own_materials[shared].get_rid()
			)
	if spray and not Engine.is_editor_hint():
		_add_sprays()
	if player:
		player.mixer_applied.connect(_follow_player)
		if Engine.is_editor_hint() and seconds == 0.0:
			return
		seek(seconds)
		if autoplay and not Engine.is_editor_hint():
			play(seconds)


## Water that stands still throws no spray, whatever drives its clock.
func _process(_delta: float) -> void:
	for particles in _particles:
		particles.amount_ratio = _particles[particles].scale.y if seconds != _sprayed_seconds else 0.0
	_sprayed_seconds = seconds


## Plays the flood from a time.
func play(from_seconds := 0.0) -> void:
	if player:
		player.play(player.get_animation_list()[0])
		player.seek(from_seconds, true)
	elif not is_node_ready():
		autoplay = true
		seconds = from_seconds


## Shows the flood at a time.
func seek(to_seconds: float) -> void:
	seconds = to_seconds
	if player and not _is_following:
		_show_at(player, to_seconds)


## The box that the water never leaves, in this node's space.
func get_bounds() -> AABB:
	var parts := find_children("*", "Node3D").filter(
		func(part: Node) -> bool: return part.get_meta("extras", {}).has("clip_bounds")
	)
	var boxes := parts.filter(func(part: Node) -> bool: return part.owner == self).map(_bounds_of)
	return boxes.reduce(func(all: AABB, box: AABB) -> AABB: return all.merge(box))


## The nodes of [code]--emitters[/code]. Each one's +Y is the spray's direction, and its scale the strength.
func get_emitters() -> Array[Node]:
	return $emitters.get_children() if has_node("emitters") else ([] as Array[Node])


func _add_sprays() -> void:
	for emitter: Node3D in get_emitters():
		# It is no child of the emitter, whose scale would shrink its particles.
		var instance: Node3D = spray.instantiate()
		add_child(instance)
		_sprays[instance] = emitter
		for node: Node in [instance] + instance.find_children("*", "GPUParticles3D"):
			if node is GPUParticles3D:
				_particles[node as GPUParticles3D] = emitter
				node.amount_ratio = 0.0
	_sprayed_seconds = seconds


func _follow_player() -> void:
	_is_following = true
	seconds = player.current_animation_position
	_is_following = false
	for material in _materials:
		_set_time(material)
	for instance in _sprays:
		instance.global_transform = _sprays[instance].global_transform.orthonormalized()
	if is_instance_valid(debris) and debris.has_node("AnimationPlayer"):
		_show_at(debris.get_node("AnimationPlayer"), seconds)


func _set_time(material: ShaderMaterial) -> void:
	var extras: Dictionary = material.get_meta("extras")
	material.set_shader_parameter("seconds", seconds)
	if extras.has("foam"):
		var rows: Array = extras["foam"]["row_seconds"]
		material.set_shader_parameter("foam_row", (_index_at(rows, seconds) + 0.5) / rows.size())
	if extras.has("flow_map"):
		material.set_shader_parameter("flow_tile", _index_at(extras["flow_map"]["tile_seconds"], seconds))
	var keys := vertex_textures(extras)
	if keys:
		var key := _index_at(keys["key_seconds"], seconds)
		material.set_shader_parameter("key", floori(key))
		material.set_shader_parameter("next_key", ceili(key))
		material.set_shader_parameter("share", key - floorf(key))
		if keys.has("first_vertices"):
			material.set_shader_parameter("first_vertex", int(keys["first_vertices"][floori(key)]))


static func _show_at(clock: AnimationPlayer, time: float) -> void:
	if clock.assigned_animation.is_empty():
		clock.assigned_animation = clock.get_animation_list()[0]
	clock.seek(time, true)


## The fractional index of a time in a rising list.
static func _index_at(times: Array, time: float) -> float:
	var before := maxi(times.bsearch(time, false) - 1, 0)
	if before == times.size() - 1:
		return before
	return before + maxf(inverse_lerp(times[before], times[before + 1], time), 0.0)


static func _bounds_of(node: Node) -> AABB:
	var corners: Array = node.get_meta("extras")["clip_bounds"]
	var low := Vector3(corners[0][0], corners[0][1], corners[0][2])
	return AABB(low, Vector3(corners[1][0], corners[1][1], corners[1][2]) - low)
