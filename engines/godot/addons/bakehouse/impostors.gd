class_name BakehouseImpostors
extends Node3D
## The root of imported impostors. Each takes over from its building, and each level of detail from the one before,
## at its switch distance. An impostor whose building is not found shows from any distance.

## An impostor's name may have this after its building's.
const SUFFIX := "_impostor"
const LEVEL_META := BakehouseTomeCuller.LEVEL_META

## Where to look for the buildings. Each is a node with its impostor's name, or an instance of a file with that name.
@export var sources: Array[Node3D] = []:
	set(value):
		sources = value
		if is_node_ready():
			_unlink()
			_link()
## Multiplies the distances, which are for the screen height and field of view that they were baked with.
@export_range(0.1, 10.0, 0.01, "or_greater") var distance_scale := 1.0:
	set(value):
		distance_scale = value
		if is_node_ready():
			_set_distances()

## The levels that take over from something finer.
var _switched: Array[MeshInstance3D] = []
## Each impostor's building, which may have been freed.
var _buildings := {}


func _ready() -> void:
	_link()


func _exit_tree() -> void:
	_unlink()
	request_ready()


func _link() -> void:
	var buildings := _index_buildings()
	var missing := PackedStringArray()
	for impostor in get_children():
		var levels := ([impostor] + impostor.get_children()).filter(_is_level)
		var finer: Node3D = buildings.get(impostor.name, buildings.get(impostor.name.trim_suffix(SUFFIX)))
		if levels and finer:
			_buildings[impostor] = finer
			for change: Signal in _changes_of(finer):
				change.connect(_follow.bind(impostor), CONNECT_DEFERRED)
			_follow(impostor)
		elif levels:
			missing.append(impostor.name)
		for level: MeshInstance3D in levels:
			# Godot shows a node just while its visibility parent is too near to show, so one of the two always does.
			if finer:
				finer.visibility_parent = finer.get_path_to(level)
				_switched.append(level)
			finer = level
	if sources and missing:
		push_warning("%s: no building among its sources is named %s" % [get_path(), ", ".join(missing)])
	_set_distances()


func _unlink() -> void:
	for impostor: Node3D in _buildings:
		impostor.show()
		if is_instance_valid(_buildings[impostor]):
			_buildings[impostor].visibility_parent = NodePath()
			for change: Signal in _changes_of(_buildings[impostor]):
				change.disconnect(_follow.bind(impostor))
	for level in _switched:
		level.visibility_range_begin = 0.0
	_buildings.clear()
	_switched.clear()


## An impostor goes when its building is hidden or freed.
func _follow(impostor: Node3D) -> void:
	if impostor in _buildings:
		var building: Variant = _buildings[impostor]
		impostor.visible = is_instance_valid(building) and building.is_inside_tree() and building.is_visible_in_tree()


func _set_distances() -> void:
	# A distance already allows for the scale that a copy has in the file.
	var size := global_basis.get_scale().abs()
	for level in _switched:
		var distance_m: float = level.get_meta("extras")["switch_distance_m"]
		level.visibility_range_begin = distance_m * size[size.max_axis_index()] * distance_scale


## The nodes under [member sources] by their names. Of two with one name, that nearer to the top counts.
func _index_buildings() -> Dictionary[StringName, Node3D]:
	var buildings: Dictionary[StringName, Node3D] = {}
	var pending: Array = sources.filter(is_instance_valid)
	for node: Node in pending:
		if node == self:
			continue
		if node is Node3D and node.is_inside_tree():
			buildings.get_or_add(node.name, node)
			if node.scene_file_path:
				buildings.get_or_add(_file_stem(node).validate_node_name(), node)
		buildings.merge(_name_as_baked(node.get_children()))
		pending.append_array(node.get_children())
	return buildings


## Imported siblings by their impostors' names. Godot and the baker differ over nodes that share a name or have none.
static func _name_as_baked(siblings: Array[Node]) -> Dictionary[StringName, Node3D]:
	var written: Dictionary[Node, String] = {}
	var taken: Dictionary[String, int] = {}
	for node in siblings:
		if node.has_meta(BakehouseTomeCuller.INDEX_META) and node.owner and node.owner.has_meta(LEVEL_META):
			var index: int = node.get_meta(BakehouseTomeCuller.INDEX_META)
			var own: String = node.owner.get_meta(LEVEL_META)["nodes"][index]["name"]
			written[node] = own if own else "%s_%d" % [_file_stem(node.owner), index]
			taken[written[node]] = 1
	var named: Dictionary[StringName, Node3D] = {}
	for node in written:
		var unique := written[node]
		if unique.validate_node_name() in named:
			while unique in taken:
				taken[written[node]] += 1
				unique = "%s_%d" % [written[node], taken[written[node]]]
		named[unique.validate_node_name()] = node
	return named


static func _file_stem(instance: Node) -> String:
	return instance.scene_file_path.get_file().get_basename()


static func _changes_of(building: Node3D) -> Array[Signal]:
	return [building.visibility_changed, building.tree_entered, building.tree_exited]


static func _is_level(node: Node) -> bool:
	return node is MeshInstance3D and node.get_meta("extras", {}).has("switch_distance_m")
