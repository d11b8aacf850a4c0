@tool
extends RefCounted
## Gives an animation the keys of its file. Godot resamples them at a fixed rate, which moves a flood whose frames lie
## between those times, and blurs the jumps where water appears.

const SHORT := 5122
const MAX_SHORT := 32767.0


static func restore(state: GLTFState, root: Node) -> void:
	for player: AnimationPlayer in root.find_children("*", "AnimationPlayer", false):
		var written: Dictionary = state.json["animations"][0]
		var animation := player.get_animation(player.get_animation_list()[0])
		var length := animation.length
		animation.clear()
		animation.length = length

		# Otherwise a seek backwards gives each discrete track its next key.
		player.callback_mode_discrete = AnimationMixer.ANIMATION_CALLBACK_MODE_DISCRETE_FORCE_CONTINUOUS

		var views := state.buffer_views
		var nodes := state.nodes
		for channel: Dictionary in written["channels"]:
			var sampler: Dictionary = written["samplers"][int(channel["sampler"])]
			var index := int(channel["target"]["node"])
			var target := state.get_scene_node(index)
			var path := str(root.get_path_to(target))
			if target is Skeleton3D:
				path += ":" + nodes[index].resource_name
			var times := _read(state, views, int(sampler["input"]))
			var values := _read(state, views, int(sampler["output"]))
			match channel["target"]["path"]:
				"translation":
					_add_vectors(animation, Animation.TYPE_POSITION_3D, path, times, values)
				"rotation":
					_add_rotations(animation, path, times, values)
				"weights":
					_add_weights(animation, "%s:%s" % [path, target.mesh.get_blend_shape_name(0)], times, values)
				"scale" when sampler.get("interpolation") == "STEP":
					_add_visibility(animation, path + ":visible", times, values)
				"scale":
					_add_vectors(animation, Animation.TYPE_SCALE_3D, path, times, values)


## The numbers of an accessor. The bakers write keys without gaps, as floats or as normalised shorts.
static func _read(state: GLTFState, views: Array[GLTFBufferView], index: int) -> PackedFloat32Array:
	var accessor: Dictionary = state.json["accessors"][index]
	var view := views[int(accessor["bufferView"])]
	var count: int = int(accessor["count"]) * {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]]
	var start := view.byte_offset + int(accessor.get("byteOffset", 0))
	var buffer := state.buffers[view.buffer]
	if int(accessor["componentType"]) != SHORT:
		return buffer.slice(start, start + 4 * count).to_float32_array()
	var numbers := PackedFloat32Array()
	for number in count:
		numbers.append(buffer.decode_s16(start + 2 * number) / MAX_SHORT)
	return numbers


static func _add_track(animation: Animation, type: Animation.TrackType, path: String) -> int:
	var track := animation.add_track(type)
	animation.track_set_path(track, path)
	animation.track_set_imported(track, true)
	animation.track_set_interpolation_loop_wrap(track, false)
	return track


static func _add_vectors(
	animation: Animation, type: Animation.TrackType, path: String, times: PackedFloat32Array, values: PackedFloat32Array
) -> void:
	var track := _add_track(animation, type, path)
	for key in times.size():
		animation.track_insert_key(
			track, times[key], Vector3(values[3 * key], values[3 * key + 1], values[3 * key + 2])
		)


static func _add_rotations(
	animation: Animation, path: String, times: PackedFloat32Array, values: PackedFloat32Array
) -> void:
	var track := _add_track(animation, Animation.TYPE_ROTATION_3D, path)
	for key in times.size():
		var rotation := Quaternion(values[4 * key], values[4 * key + 1], values[4 * key + 2], values[4 * key + 3])
		animation.rotation_track_insert_key(track, times[key], rotation.normalized())


static func _add_weights(
	animation: Animation, path: String, times: PackedFloat32Array, values: PackedFloat32Array
) -> void:
	var track := _add_track(animation, Animation.TYPE_BLEND_SHAPE, path)
	for key in times.size():
		animation.blend_shape_track_insert_key(track, times[key], values[key])


## glTF hides a frame's mesh by scaling it to nothing, which would still cost a draw call.
static func _add_visibility(
	animation: Animation, path: String, times: PackedFloat32Array, scales: PackedFloat32Array
) -> void:
	var track := _add_track(animation, Animation.TYPE_VALUE, path)
	animation.value_track_set_update_mode(track, Animation.UPDATE_DISCRETE)
	animation.track_set_interpolation_type(track, Animation.INTERPOLATION_NEAREST)
	for key in times.size():
		# The first key also holds before the clip.
		animation.track_insert_key(track, times[key] if key > 0 else 0.0, scales[3 * key] > 0.0)
