extends "check.gd"
## Without the add-on, every sample that was baked for Godot still loads, with its textures, data and collision.


func run() -> void:
	for path in files_below(BAKED, ["glb", "dds", "ktx2"]):
		expect(load(path) != null, "%s loads without the add-on" % path)

	var tree: MeshInstance3D = add(BAKED + "district/tree.glb").get_child(0)
	expect(tree.get_active_material(0).albedo_texture != null, "the tree has its textures")
	var patch := add(BAKED + "flood/flood.glb").find_child("patch3")
	expect(patch.get_meta("extras").has("clip_bounds"), "a patch has its bounds")

	var splash := add(BAKED + "splash/splash.glb")
	splash.get_node("AnimationPlayer").play("flood")
	splash.get_node("AnimationPlayer").advance(0.41)
	await picture()
	var shown := splash.get_node("splash").get_children().filter(func(mesh: Node3D) -> bool: return mesh.scale.x > 0.5)
	expect(shown.size() == 1, "a splash plays, one mesh at a time")
	splash.free()

	var audio := add(BAKED + "park/audio.glb")
	await get_tree().physics_frame
	await get_tree().physics_frame
	var ray := PhysicsRayQueryParameters3D.create(Vector3(5, 20, 5), Vector3(5, -1, 5))
	var extras: Dictionary = find_world_3d().direct_space_state.intersect_ray(ray)["collider"].get_meta("extras")
	var is_unseen := audio.find_children("*", "MeshInstance3D").is_empty()
	expect(extras["surface"] == "grass" and extras["default_surface"] == "grass" and is_unseen, "a ray finds the grass")
