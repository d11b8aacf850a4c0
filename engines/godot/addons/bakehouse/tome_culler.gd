class_name BakehouseTomeCuller
extends Node
## Stops drawing the meshes that a level's tome says no camera can see. They still cast their shadows.
##
## A gate hides what is behind it just while its door is visible and where it was modelled, so a door needs no more than
## to be moved, hidden or freed.

const LevelMesh := preload("level_mesh.gd")
const MovingMeshes := preload("moving_meshes.gd")

## On the root of an imported glTF: its own transform, and a record of each of the file's nodes.
const LEVEL_META := &"_bakehouse_level"
## On each of its nodes: the index in the file.
const INDEX_META := &"_bakehouse_index"
## The class that the GDExtension adds. It is named as text so that the rest of the add-on works without that.
const QUERY_CLASS := &"BakehouseTomeQuery"
## A default id has its model's number above so many bits of node index.
const NODE_INDEX_BITS := 32
## How many meshes each frame looks at in turn, to find those that the game has moved.
const WATCHED_MESHES := 64

## The imported .tome file.
@export var tome: BakehouseTome
## The instances of the level's glTF files, in the order that they were baked in.
@export var models: Array[Node3D] = []
## Characters, props and whatever else the level may hide. Each mesh at or below them is tested by its box.
@export var others: Array[Node3D] = []
## While it is off, everything is drawn.
@export var enabled := true

## How many meshes were not drawn in the last frame.
var culled_count: int:
	get:
		var meshes: Array = _meshes + (_moving.get_meshes() if _moving else [])
		return meshes.filter(func(mesh: RefCounted) -> bool: return mesh and mesh.is_culled).size()

var _query: RefCounted
## The tome and the models that the query is for.
var _bound := []
## By the query's numbers, with null for one that is not culled.
var _meshes: Array[LevelMesh] = []
var _next_watched := 0
var _moving: MovingMeshes
## What reflection probes draw.
var _probed: Array[AABB] = []
## For each gate, the meshes of its door.
var _doors: Array[Array] = []
## Every render layer that the level is on.
var _layers := 0
var _viewports := []


func _enter_tree() -> void:
	RenderingServer.frame_pre_draw.connect(_cull)
	get_tree().node_added.connect(_on_tree_changed)
	get_tree().node_removed.connect(_on_tree_changed)


func _exit_tree() -> void:
	RenderingServer.frame_pre_draw.disconnect(_cull)
	get_tree().node_added.disconnect(_on_tree_changed)
	get_tree().node_removed.disconnect(_on_tree_changed)
	_release()


func _on_tree_changed(node: Node) -> void:
	if node is ReflectionProbe:
		_release()
	elif node is Viewport and node not in _viewports:
		_viewports.append(node)


func _cull() -> void:
	var is_present := func(model: Variant) -> bool: return is_instance_valid(model) and model.is_inside_tree()
	var wanted := [tome] + models if enabled and tome and models and models.all(is_present) else []
	if wanted != _bound:
		_release()
		_bound = wanted
		if wanted:
			_bind()
	if not _query:
		return

	var to_level := _world_to_level()
	_watch_meshes(to_level)
	for gate in _doors.size():
		var is_shut := func(mesh: LevelMesh) -> bool: return mesh and mesh.is_shut(to_level)
		_query.set_gate_closed(gate, not _doors[gate].is_empty() and _doors[gate].all(is_shut))
	_moving.set_roots(others)
	_query.set_boxes(_moving.measure(to_level, _probed))
	_add_views(to_level)
	_moving.cull_unseen(_query.get_seen_boxes())
	for change: int in _query.take_changes():
		_set_culled(_meshes[change if change >= 0 else ~change], change < 0)


func _add_views(to_level: Transform3D) -> void:
	_viewports = _viewports.filter(is_instance_valid)
	for viewport: Viewport in _viewports:
		var camera := viewport.get_camera_3d()
		if camera and viewport.find_world_3d() == models[0].get_world_3d():
			# Each eye of a headset has its own view, and a camera sees through the layers that it leaves out.
			if viewport.use_xr or camera.cull_mask & _layers != _layers:
				_query.add_view_of_everything()
			else:
				_query.add_view(to_level * camera.get_camera_transform(), camera.get_camera_projection())


func _world_to_level() -> Transform3D:
	return models[0].get_meta(LEVEL_META)["root"] * models[0].global_transform.affine_inverse()


func _set_culled(mesh: LevelMesh, is_culled: bool) -> void:
	if mesh:
		mesh.set_culled(is_culled)


## The tome knows nothing of a mesh that has moved, so from then on it is left alone.
func _watch_meshes(to_level: Transform3D) -> void:
	for _turn in mini(WATCHED_MESHES, _meshes.size()):
		_next_watched = (_next_watched + 1) % _meshes.size()
		var mesh := _meshes[_next_watched]
		if mesh and mesh.is_culled and not mesh.is_at_rest(to_level):
			_drop(_next_watched)


func _drop(number: int) -> void:
	_set_culled(_meshes[number], false)
	_meshes[number] = null


func _release() -> void:
	for mesh in _meshes:
		_set_culled(mesh, false)
	_meshes.clear()
	if _moving:
		_moving.release()
	_moving = null
	_doors.clear()
	_layers = 0
	_query = null
	_bound = []


func _bind() -> void:
	var fault := _open_query()
	if fault.is_empty():
		fault = _add_models()
	if fault:
		push_error("%s: nothing is culled, since %s" % [tome.resource_path, fault])
		_query = null
		return
	_moving = MovingMeshes.new(models[0].get_world_3d(), _key_by_node(_meshes))
	get_tree().node_added.connect(_moving.on_node_added)
	get_tree().node_removed.connect(_moving.on_node_removed)
	_viewports = [get_tree().root] + get_tree().root.find_children("*", "Viewport", true, false)


## Gives what is wrong, or an empty text.
func _open_query() -> String:
	if not ClassDB.class_exists(QUERY_CLASS):
		return "the add-on's library is missing from addons/bakehouse/bin"
	for model in models:
		if not model.has_meta(LEVEL_META):
			return "`%s` is not the instance of a glTF that was imported with the add-on" % model.name
	_query = ClassDB.instantiate(QUERY_CLASS)
	return _query.open(tome.file)


## Gives what is wrong, or an empty text.
func _add_models() -> String:
	var gate_ids: PackedInt64Array = _query.get_gate_ids()
	for _gate in gate_ids:
		_doors.append([])
	_probed = _find_probed_boxes()
	for number in models.size():
		var records: Dictionary = models[number].get_meta(LEVEL_META)["nodes"]
		var nodes := _index_nodes(models[number])
		for index: int in records:
			var record := records[index] as Dictionary
			var id := (number << NODE_INDEX_BITS) + index if record["id"] == null else _parse_id(record["id"])
			if id in gate_ids and index in nodes:
				_doors[gate_ids.find(id)].append_array(_find_door(nodes[index], records))
			if not record.has("vertices"):
				continue
			match _query.add_node(id, record["part"], record["name"], record["vertices"]):
				_query.MISMATCH:
					return "`%s` is not where it was in the bake; bake the level again" % record["name"]
				_query.ADDED:
					var mesh := _find_mesh(nodes.get(index), record)
					_meshes.append(mesh if mesh and _can_cull(mesh) else null)
	_drop_doors()
	var missing: PackedStringArray = _query.get_unmatched_names()
	return "its object `%s` is not in the models; bake the level again" % missing[0] if missing else ""


## A door must show in the very frame in which it moves.
func _drop_doors() -> void:
	var door_nodes := {}
	for door in _doors:
		door_nodes.merge(_key_by_node(door))
	for number in _meshes.size():
		if _meshes[number] and _meshes[number].node in door_nodes:
			_drop(number)


## JSON has made a float of any number.
func _parse_id(value: Variant) -> int:
	return int(value) if value is float else _query.parse_id(str(value))


## A model's nodes by their indices in its file. Their layers are added to the level's.
func _index_nodes(model: Node3D) -> Dictionary[int, Node]:
	var nodes: Dictionary[int, Node] = {}
	for node: Node in [model] + model.find_children("*", "Node3D", true, false):
		if node.has_meta(INDEX_META) and model in [node, node.owner]:
			nodes[node.get_meta(INDEX_META)] = node
			_layers |= node.layers if node is MeshInstance3D else 0
	return nodes


## A reflection probe draws the level too, from a camera that scripts never see.
func _find_probed_boxes() -> Array[AABB]:
	var boxes: Array[AABB] = []
	for probe: ReflectionProbe in get_tree().root.find_children("*", "ReflectionProbe", true, false):
		var reach_m := maxf(probe.max_distance, probe.size[probe.size.max_axis_index()] / 2.0)
		boxes.append(probe.global_transform * AABB().grow(reach_m + 2.0 * probe.origin_offset.length()))
	return boxes


func _can_cull(mesh: LevelMesh) -> bool:
	var bounds := mesh.node.global_transform * mesh.node.get_aabb()
	return mesh.may_be_culled() and not _probed.any(bounds.intersects) and mesh.is_at_rest(_world_to_level())


static func _key_by_node(meshes: Array) -> Dictionary:
	var by_node := {}
	for mesh: LevelMesh in meshes.filter(is_instance_valid):
		by_node[mesh.node] = mesh
	return by_node


## The meshes at and below a gate's node.
static func _find_door(holder: Node, records: Dictionary) -> Array:
	var door := []
	for node: Node in [holder] + holder.find_children("*", "MeshInstance3D", true, false):
		if node is MeshInstance3D and node.has_meta(INDEX_META) and holder.owner in [node.owner, null]:
			door.append(_find_mesh(node, records[node.get_meta(INDEX_META)]))
	return door


## It is null if Godot made something else of the node, or if the mesh bends, so that its place says nothing.
static func _find_mesh(node: Node, record: Dictionary) -> LevelMesh:
	return LevelMesh.new(node, record["rest"]) if node is MeshInstance3D and record["vertices"] else null
