extends "check.gd"
## A foot finds the surfaces of the bake's id grid, and a character's own rays find none of them.

const POINTS := 2000
const MIN_RIGHT_SHARE := 0.999
## The second bake has another tolerance, so its borders differ a little.
const MIN_RIGHT_SHARE_OF_EXCEPTIONS := 0.98
const HEIGHT_M := 20.0


func run() -> void:
	var table := read_json(BAKED + "park/surfaces.json")
	var rows := {}
	for row: Dictionary in table["surfaces"]:
		rows[int(row["id"])] = row
	var ids := Image.new()
	ids.load_png_from_buffer(FileAccess.get_file_as_bytes(BAKED + "park/grid.png"))
	var foot := BakehouseFoot.new()
	foot.reach_m = HEIGHT_M
	foot.rotation = Vector3.ONE
	add_child(foot)

	for case: Array in [
		[BAKED + "park/audio.glb", MIN_RIGHT_SHARE], ["res://cases/exceptions.glb", MIN_RIGHT_SHARE_OF_EXCEPTIONS]
	]:
		var audio := add(case[0])
		await get_tree().physics_frame
		await get_tree().physics_frame
		var right := 0
		var hits_on_other_layers := 0
		seed(1)
		for _point in POINTS:
			var cell := Vector2i(randi() % (ids.get_width() - 1), randi() % (ids.get_height() - 1))
			var offset: Vector2 = (Vector2(cell) + Vector2(0.5, 0.5)) * table["grid"]["cell_m"]
			foot.position = Vector3(table["grid"]["corner"][0] + offset.x, 0.0, table["grid"]["corner"][1] + offset.y)
			var row: Dictionary = rows[ids.get_pixelv(cell).r8]
			var has_fields: bool = foot.get_fields() == row["fields"] or row["name"] == table["default"]
			right += int(foot.get_surface() == row["name"] and has_fields)
			var ray := PhysicsRayQueryParameters3D.create(
				foot.position + Vector3.UP * HEIGHT_M, foot.position + Vector3.DOWN
			)
			ray.collision_mask &= ~BakehouseFoot.LAYER_MASK
			hits_on_other_layers += int(not find_world_3d().direct_space_state.intersect_ray(ray).is_empty())
		var is_unseen := hits_on_other_layers == 0 and audio.find_children("*", "MeshInstance3D").is_empty()
		expect(
			right >= POINTS * case[1] and is_unseen,
			"%s has the grid's surface at %d of %d points" % [case[0], right, POINTS]
		)
		audio.free()
