class_name BakehouseIsland
extends Node3D
## The root of an imported island that has levels of detail. Each takes over from the one before at its switch distance.

## Multiplies the distances, which are for a screen 1080 pixels high and a field of view of 60 degrees.
@export_range(0.1, 10.0, 0.01, "or_greater") var distance_scale := 1.0:
	set(value):
		distance_scale = value
		if is_node_ready():
			_link()


func _ready() -> void:
	_link()


## Godot shows a node just while its visibility parent is too near to show, so exactly one level always does.
func _link() -> void:
	var size := global_basis.get_scale().abs()
	var finer: Node3D
	for level: MeshInstance3D in get_child(0).get_children():
		var distance_m: float = level.get_meta("extras")["switch_distance_m"]
		level.visibility_range_begin = distance_m * size[size.max_axis_index()] * distance_scale
		if finer:
			finer.visibility_parent = finer.get_path_to(level)
		finer = level
