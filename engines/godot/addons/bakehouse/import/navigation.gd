@tool
extends RefCounted
## Makes a [BakehouseNavigation] of each agent that [code]bake-nav[/code] wrote.


## The agents are the file's nodes, in the order of their meshes.
static func make_agent(state: GLTFState, index: int) -> Node3D:
	var written: Dictionary = state.json["nodes"][index]["extras"]["navmesh"]
	var agent := Node3D.new()
	agent.set_script(BakehouseNavigation)
	var gates: Array[Dictionary] = []
	for gate: Dictionary in written["gates"]:
		gates.append({"id": int(gate["id"]), "name": gate["name"]})
	agent.set("gates", gates)
	agent.set("has_own_map", index > 0)
	agent.set("unit_m", written["unit_m"])

	var primitives: Array = state.json["meshes"][index]["primitives"]
	for surface in primitives.size():
		var region := _make_region(state.meshes[index].mesh.get_surface_arrays(surface), written)
		_add_part(agent, region, state.json["materials"][int(primitives[surface]["material"])]["extras"], gates)
	for described: Dictionary in written["links"]:
		var link := NavigationLink3D.new()
		link.bidirectional = false
		link.start_position = Vector3(described["from"][0], described["from"][1], described["from"][2])
		link.end_position = Vector3(described["to"][0], described["to"][1], described["to"][2])
		if described.has("id"):
			link.set_meta(&"id", int(described["id"]))
		_add_part(agent, link, described, gates)
	return agent


static func _make_region(arrays: Array, written: Dictionary) -> NavigationRegion3D:
	var mesh := NavigationMesh.new()
	mesh.agent_radius = written["radius_m"]
	mesh.agent_height = written["height_m"]
	mesh.agent_max_climb = written["climb_m"]
	mesh.agent_max_slope = written["slope_degrees"]
	mesh.vertices = arrays[Mesh.ARRAY_VERTEX]
	var corners: PackedInt32Array = arrays[Mesh.ARRAY_INDEX]
	for first in range(0, corners.size(), 3):
		mesh.add_polygon(corners.slice(first, first + 3))
	var region := NavigationRegion3D.new()
	region.navigation_mesh = mesh
	# Regions share their vertices exactly. Joining edges that are only near would lead through thin walls.
	region.use_edge_connections = false
	return region


static func _add_part(agent: Node3D, part: Node3D, described: Dictionary, gates: Array[Dictionary]) -> void:
	var ids: Array = described["gates"].map(func(id: float) -> int: return int(id))
	var is_needed := func(index: int) -> bool: return gates[index]["id"] in ids
	part.name = "%s_%d" % [described["nav_area"].validate_node_name(), agent.get_child_count()]
	part.travel_cost = described["nav_cost"]
	part.set_meta(BakehouseNavigation.AREA_META, described["nav_area"])
	part.set_meta(BakehouseNavigation.GATES_META, range(gates.size()).filter(is_needed) if ids else [])
	agent.add_child(part)
