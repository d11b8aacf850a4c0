class_name BakehouseNavigation
extends Node3D
## One agent's navmesh from [code]bake-nav[/code]: a region for each area and set of gates, and the links.
##
## Give [method get_map] to each [NavigationAgent3D] of that size.

## On each region and link: the name of its area, and the indices of the gates that must be open.
const AREA_META := &"nav_area"
const GATES_META := &"_bakehouse_gates"
## Godot takes vertices in one cell for one, so a cell is at most this share of the lattice that they lie on.
const MERGE_CELL_UNITS := 0.5

## Whether it keeps off the world's own map, as all but one agent of a level must.
@export var has_own_map := false
@export_storage var unit_m := 0.0025
## Each has an [code]id[/code] and a [code]name[/code].
@export_storage var gates: Array[Dictionary] = []

var _own_map: RID
var _closed_gates: Dictionary[int, bool] = {}


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _own_map.is_valid():
		NavigationServer3D.free_rid(_own_map)


func _enter_tree() -> void:
	var map := get_map()
	var cell_m := NavigationServer3D.map_get_cell_size(map)
	var cell_height_m := NavigationServer3D.map_get_cell_height(map)
	var finest := MERGE_CELL_UNITS * unit_m / cell_m
	if finest < NavigationServer3D.map_get_merge_rasterizer_cell_scale(map):
		NavigationServer3D.map_set_merge_rasterizer_cell_scale(map, finest)
	for part in _parts():
		if part is NavigationRegion3D:
			part.navigation_mesh.cell_size = cell_m
			part.navigation_mesh.cell_height = cell_height_m
		if has_own_map:
			part.set_navigation_map(map)


## The navigation map that its regions and links are on.
func get_map() -> RID:
	if not has_own_map:
		return get_world_3d().navigation_map
	if not _own_map.is_valid():
		_own_map = NavigationServer3D.map_create()
		NavigationServer3D.map_set_active(_own_map, true)
	return _own_map


## Opens or closes the gate of an id, or all whose nodes have a name. Each starts open.
func set_gate_open(gate: Variant, is_open: bool) -> void:
	var key := "name" if gate is String or gate is StringName else "id"
	var meant := range(gates.size()).filter(func(index: int) -> bool: return gates[index][key] == gate)
	if meant.is_empty():
		push_error("%s has no gate with the %s %s" % [name, key, gate])
	for index: int in meant:
		_closed_gates[index] = not is_open
	var is_closed := func(index: int) -> bool: return _closed_gates.get(index, false)
	for part in _parts():
		if not part.get_meta(GATES_META).is_empty():
			part.enabled = not part.get_meta(GATES_META).any(is_closed)


## Sets what a metre of an area costs.
func set_area_cost(area: String, cost: float) -> void:
	for part in _parts():
		if part.get_meta(AREA_META) == area:
			part.travel_cost = cost


func _parts() -> Array[Node]:
	return get_children().filter(func(child: Node) -> bool: return child.has_meta(GATES_META))
