extends Node3D
## Sends a walker of each size about the yard, and draws the person's navmesh.

const SPEED_HEIGHTS := 1.6
const COLOURS := {"person": Color("f2c14e"), "dog": Color("e4572e"), "giant": Color("7d5ba6")}
const MESH_COLOUR := Color(0.1, 0.55, 1.0, 0.4)
## The navmesh is drawn this far above the ground.
const LIFT_M := 0.04

var _walkers: Array[NavigationAgent3D] = []


func _ready() -> void:
	# Its gate is open.
	$Level.find_child("door").hide()
	for navigation: BakehouseNavigation in $Navigation.get_children():
		_add_walker(navigation)
	for region: NavigationRegion3D in $Navigation/person.find_children("*", "NavigationRegion3D"):
		_draw_region(region.navigation_mesh)


func _physics_process(delta: float) -> void:
	for walker in _walkers:
		var map := walker.get_navigation_map()
		if delta == 0.0 or NavigationServer3D.map_get_iteration_id(map) == 0:
			continue
		if walker.is_navigation_finished():
			walker.target_position = NavigationServer3D.map_get_random_point(map, walker.navigation_layers, true)
		var feet: Node3D = walker.get_parent()
		var stride := SPEED_HEIGHTS * walker.height * delta
		feet.global_position = feet.global_position.move_toward(walker.get_next_path_position(), stride)


func _add_walker(navigation: BakehouseNavigation) -> void:
	var baked: NavigationMesh = navigation.get_child(0).navigation_mesh
	var body := MeshInstance3D.new()
	body.mesh = CapsuleMesh.new()
	body.mesh.radius = baked.agent_radius
	body.mesh.height = baked.agent_height
	body.mesh.material = StandardMaterial3D.new()
	body.mesh.material.albedo_color = COLOURS[str(navigation.name)]
	body.position.y = baked.agent_height / 2.0

	var walker := NavigationAgent3D.new()
	walker.height = baked.agent_height
	walker.path_desired_distance = baked.agent_radius / 4.0
	walker.set_navigation_map(navigation.get_map())
	var feet := Node3D.new()
	feet.position = Vector3(-6.0 + 4.0 * navigation.get_index(), 0.0, 8.0)
	feet.add_child(body)
	feet.add_child(walker)
	add_child(feet)
	_walkers.append(walker)


func _draw_region(baked: NavigationMesh) -> void:
	var material := StandardMaterial3D.new()
	material.albedo_color = MESH_COLOUR
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	tool.set_material(material)
	var vertices := baked.vertices
	for polygon in baked.get_polygon_count():
		for corner in baked.get_polygon(polygon):
			tool.add_vertex(vertices[corner] + Vector3.UP * LIFT_M)
	var drawn := MeshInstance3D.new()
	drawn.mesh = tool.commit()
	add_child(drawn)
