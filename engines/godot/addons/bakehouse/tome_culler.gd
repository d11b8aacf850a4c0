class_name BakehouseTomeCuller
extends Node
## Stops drawing the meshes of a level that its tome says no camera can see. They still cast their shadows.
##
## A gate hides what is behind it just while its node is visible and where it was modelled, so a door needs no more than
## to be moved, hidden or freed. No node's properties are changed.

## On each node of an imported glTF: its index, name and transform in the file.
const SOURCE_META := &"_bakehouse_source"
## The class that the GDExtension adds. It is named as text so that the rest of the add-on works without that.
const QUERY_CLASS := &"BakehouseTomeQuery"
## A default id has its model's number above so many bits of node index.
const NODE_INDEX_BITS := 32
## A door counts as shut while no corner of it has moved farther. A tome closes seams of this width anyway.
const MAX_DOOR_SHIFT_M := 0.001
## The constants of 64-bit FNV-1a, the first as a signed number, and where the ids of texts begin.
const FNV_OFFSET := -0x340D631B7BDDDCDB
const FNV_PRIME := 0x100000001B3
const FIRST_TEXT_ID := 1 << 52

## The imported .tome file.
@export var tome: BakehouseTome:
	set(value):
		tome = value
		_is_stale = true
## The instances of the level's models, in the order that they were baked in.
@export var models: Array[Node3D] = []:
	set(value):
		models = value
		_is_stale = true
## While it is off, everything is drawn.
@export var enabled := true:
	set(value):
		enabled = value
		_is_stale = true

## How many meshes were not drawn in the last frame.
var culled_count := 0

var _query: RefCounted
var _is_stale := true
## By the query's numbers. Any may have been freed.
var _meshes := []
## For each gate, the meshes of its door, each with its transform in the level while it is shut.
var _doors: Array[Dictionary] = []
var _viewports := []


## The id that a tome has for a node's [code]extras.id[/code].
static func parse_id(value: Variant) -> int:
	var text := str(value).strip_edges()
	if value is float or (text.is_valid_int() and not text.begins_with("-")):
		return int(value) if value is float else text.to_int()
	var hashed := FNV_OFFSET
	for byte in str(value).to_utf8_buffer():
		hashed = (hashed ^ byte) * FNV_PRIME
	return FIRST_TEXT_ID + (hashed & (FIRST_TEXT_ID - 1))


func _enter_tree() -> void:
	RenderingServer.frame_pre_draw.connect(_cull)
	get_tree().node_added.connect(_on_node_added)
	_is_stale = true


func _exit_tree() -> void:
	RenderingServer.frame_pre_draw.disconnect(_cull)
	get_tree().node_added.disconnect(_on_node_added)
	_release()


func _on_node_added(node: Node) -> void:
	if node is Viewport:
		_viewports.append(node)
	_is_stale = _is_stale or node is ReflectionProbe


func _cull() -> void:
	if _is_stale or (_query and not is_instance_valid(models[0])):
		_release()
		_is_stale = false
		if enabled and tome and models and models.all(is_instance_valid):
			_bind()
	if not _query or not models[0].is_inside_tree():
		return

	var to_level := models[0].global_transform.affine_inverse()
	for gate in _doors.size():
		_query.set_gate_closed(gate, _is_shut(_doors[gate], to_level))
	_viewports = _viewports.filter(is_instance_valid)
	for viewport: Viewport in _viewports:
		var camera := viewport.get_camera_3d()
		if camera and viewport.find_world_3d() == models[0].get_world_3d():
			# Each eye of a headset has its own view. The zero matrix is none that can be queried, and so sees all.
			var projection := Projection.ZERO if viewport.use_xr else camera.get_camera_projection()
			_query.add_view(to_level * camera.get_camera_transform(), projection)
	for change: int in _query.take_changes():
		_set_drawn(_meshes[change if change >= 0 else ~change], change >= 0)
		culled_count += -1 if change >= 0 else 1


func _bind() -> void:
	var fault := "the add-on's library is missing from addons/bakehouse/bin"
	if ClassDB.class_exists(QUERY_CLASS):
		_query = ClassDB.instantiate(QUERY_CLASS)
		fault = _query.open(tome.file)
	if fault.is_empty():
		fault = _bind_nodes(_index_nodes())
	if fault:
		push_error("%s: nothing is culled, since %s" % [tome.resource_path, fault])
		_release()
	_viewports = [get_tree().root] + get_tree().root.find_children("*", "Viewport", true, false)


## The nodes of the models by their ids.
func _index_nodes() -> Dictionary[int, Array]:
	var nodes: Dictionary[int, Array] = {}
	for number in models.size():
		var model := models[number]
		for node in model.find_children("*", "Node3D", true, false):
			var extras: Variant = node.get_meta("extras", {})
			if extras is Dictionary and extras.has("id") and node.owner == model:
				nodes.get_or_add(parse_id(extras["id"]), []).append(node)
			elif node.has_meta(SOURCE_META) and node.owner == model:
				nodes.get_or_add((number << NODE_INDEX_BITS) + node.get_meta(SOURCE_META)["index"], []).append(node)
	return nodes


## Gives what is wrong, or an empty text.
func _bind_nodes(nodes: Dictionary[int, Array]) -> String:
	var door_meshes := {}
	for id: int in _query.get_gate_ids():
		_doors.append(_find_door(nodes.get(id, [])))
		door_meshes.merge(_doors.back())

	var to_level := models[0].global_transform.affine_inverse()
	var probed := _find_probed_boxes()
	for id in nodes:
		for mesh: Node3D in nodes[id]:
			if not mesh is MeshInstance3D or mesh in door_meshes or not _can_cull(mesh, probed):
				continue
			var extras: Variant = mesh.get_meta("extras", {})
			var part: Variant = extras.get("part") if extras is Dictionary else null
			var source_name: String = mesh.get_meta(SOURCE_META, {}).get("name", "")
			var bounds: AABB = to_level * mesh.global_transform * mesh.get_aabb()
			var number: int = _query.add_node(id, int(part) if part is float else -1, source_name, bounds)
			if number == _query.MISMATCH:
				return "`%s` is not where or what it was in the bake; bake the level again" % mesh.name
			if number != _query.NOT_A_TARGET:
				_meshes.append(mesh)
	return "" if nodes else "no node of its models has an id; import them again with the add-on enabled"


## A reflection probe draws the level too, from a camera that scripts never see.
func _find_probed_boxes() -> Array[AABB]:
	var boxes: Array[AABB] = []
	for probe: ReflectionProbe in get_tree().root.find_children("*", "ReflectionProbe", true, false):
		var reach := (
			maxf(probe.max_distance, probe.size[probe.size.max_axis_index()] / 2.0) + 2.0 * probe.origin_offset.length()
		)
		boxes.append(probe.global_transform * AABB().grow(reach))
	return boxes


func _release() -> void:
	for mesh: Variant in _meshes:
		_set_drawn(mesh, true)
	_meshes.clear()
	_doors.clear()
	_query = null
	culled_count = 0


## A mesh that bends has no transform here, since its place does not show whether it is shut.
static func _find_door(holders: Array) -> Dictionary:
	var door := {}
	for holder: Node3D in holders:
		for mesh: Node in [holder] + holder.find_children("*", "MeshInstance3D", true, false):
			if mesh is MeshInstance3D and mesh.has_meta(SOURCE_META):
				var bends: bool = mesh.skin != null or mesh.get_blend_shape_count() > 0
				door[mesh] = null if bends else mesh.get_meta(SOURCE_META)["rest"]
	return door


static func _is_shut(door: Dictionary, to_level: Transform3D) -> bool:
	for mesh: Variant in door:
		if (
			not is_instance_valid(mesh)
			or door[mesh] == null
			or not mesh.is_visible_in_tree()
			or mesh.transparency > 0.0
		):
			return false
		var moved: Transform3D = to_level * mesh.global_transform
		var box: AABB = mesh.get_aabb()
		for corner in 8:
			if (moved * box.get_endpoint(corner)).distance_to(door[mesh] * box.get_endpoint(corner)) > MAX_DOOR_SHIFT_M:
				return false
	return not door.is_empty()


## A culled mesh keeps its shadow by being set to cast only that, which Godot cannot do on both sides.
static func _can_cull(mesh: MeshInstance3D, probed: Array[AABB]) -> bool:
	var settings := [GeometryInstance3D.SHADOW_CASTING_SETTING_OFF, GeometryInstance3D.SHADOW_CASTING_SETTING_ON]
	return mesh.cast_shadow in settings and not probed.any((mesh.global_transform * mesh.get_aabb()).intersects)


static func _set_drawn(mesh: Variant, is_drawn: bool) -> void:
	if not is_instance_valid(mesh):
		return
	var has_shadow: bool = mesh.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	var shadow: int = (
		mesh.cast_shadow if is_drawn or not has_shadow else RenderingServer.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	)
	RenderingServer.instance_geometry_set_cast_shadows_setting(mesh.get_instance(), shadow)
	RenderingServer.instance_set_layer_mask(mesh.get_instance(), mesh.layers if is_drawn or has_shadow else 0)
