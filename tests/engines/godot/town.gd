extends "check.gd"
## The demo's town has all that was baked for it in use, also across the borders of its sectors.

## On sidewalks in the four sectors, near the corner that they share.
const CORNERS: Array[Vector2] = [Vector2(-15, -15), Vector2(15, -15), Vector2(15, 15), Vector2(-15, 15)]
const MAX_LINKING_FRAMES := 600
## Where two far faces have one depth, the order of drawing decides, and culling changes that order.
const MAX_TIED_PIXELS := 12
const MIN_CULLED_MESHES := 5000

var _town: Node3D
var _player: Node3D


func run() -> void:
	transparent_bg = false
	_town = add("res://demo/town/town.tscn")
	_player = _town.get_node("Player")
	var start := _player.position
	var gaze: Vector3 = _player.get_node("Head").rotation
	for _frame in MAX_LINKING_FRAMES:
		await get_tree().physics_frame
		if _player.position.distance_to(start) > 0.5:
			break
	expect(_player.position.distance_to(start) > 0.5, "the player strolls over the navmesh")
	_player.is_strolling = false
	_player.position = start
	_player.get_node("Head").rotation = gaze
	size = Vector2i(1280, 720)
	await picture()
	await picture("town")

	size = Vector2i(320, 180)
	_town.get_node("Hud").hide()
	var walkways: Array = read_json(BAKED + "hilltown/traffic.json")["walkways"]
	var seen := {}
	for corner in CORNERS:
		await _check_place(_nearest_walkway(walkways, corner), seen)
	expect(seen.size() == 2 * CORNERS.size(), "each sector has its own probes and reverb")
	_check_impostors()
	_check_mips()
	await _check_climbing()


func _check_place(place: Vector3, seen: Dictionary) -> void:
	var sectors: BakehouseSectors = _town.get_node("Sectors")
	var way := NavigationServer3D.map_get_path(find_world_3d().navigation_map, _player.position, place, true)
	expect(way[-1].distance_to(place) < 0.5, "a path leads on to %v" % place)
	_player.position = place
	await get_tree().physics_frame
	await picture()
	var probes := sectors.get_probes(place)
	var material: ShaderMaterial = _player.find_children("*", "MeshInstance3D", false, false)[0].get_active_material(0)
	expect(material.get_meta(probes.BOUND_META) == probes.get_instance_id(), "the probes there light the player")
	expect(sectors.get_reverb(place).listener == _player.get_node("Head"), "the reverb there is heard")
	expect(_player.get_node("Foot").get_surface() != "masonry", _town.describe())
	seen.merge({probes: true, sectors.get_reverb(place): true})

	Engine.time_scale = 0.0
	var culler: BakehouseTomeCuller = _town.get_node("Culler")
	await picture()
	var culled := await picture()
	var count := culler.culled_count
	culler.enabled = false
	await picture()
	var different := count_different(culled, await picture())
	culler.enabled = true
	Engine.time_scale = 1.0
	var claim := "the tome hides %d meshes, and %d pixels differ" % [count, different]
	expect(count > MIN_CULLED_MESHES and different <= MAX_TIED_PIXELS, claim)


func _check_impostors() -> void:
	var is_house := func(node: Node) -> bool: return node.get_meta("extras", {}).has("footprint")
	var houses := _town.find_children("*", "Node3D", true, false).filter(is_house)
	var switched := houses.filter(func(house: Node3D) -> bool: return not house.visibility_parent.is_empty())
	var built: int = read_json(BAKED + "hilltown/buildings-report.json")["buildings"]
	expect(switched.size() == built, "%d of %d houses give way to an impostor" % [switched.size(), built])


func _check_mips() -> void:
	var textures := {}
	for instance: MeshInstance3D in _town.get_node("Sectors").find_children("*", "MeshInstance3D", true, false):
		var material := instance.get_active_material(0) as BaseMaterial3D
		if material and material.albedo_texture:
			textures[material.albedo_texture] = true
	var plain := textures.keys().filter(func(texture: Texture2D) -> bool: return not texture.get_image().has_mipmaps())
	expect(textures.size() > 5 and plain.is_empty(), "%d of %d textures lack mips" % [plain.size(), textures.size()])


func _check_climbing() -> void:
	var sectors: BakehouseSectors = _town.get_node("Sectors")
	var vault: Dictionary = sectors.get_markup("vaults", _player.position, 0.0)[0]
	var ends: Array = vault["points"].slice(0, 2).map(func(at: Array) -> Vector3: return Vector3(at[0], at[1], at[2]))
	var outward: Vector3 = (ends[1] - ends[0]).cross(Vector3.UP).normalized()
	var edge: Vector3 = ends[0].lerp(ends[1], 0.5)
	_player.position = edge + outward * 0.6 + Vector3.DOWN * vault["height_m"]
	await picture()
	_town.take_handhold()
	while not _player.can_walk():
		await get_tree().process_frame
	expect(outward.dot(_player.position - edge) < 0.0, "the player vaults `%s`" % vault["node"])


static func _nearest_walkway(walkways: Array, corner: Vector2) -> Vector3:
	var nearest := Vector3.INF
	for walkway: Dictionary in walkways.filter(func(it: Dictionary) -> bool: return it["kind"] == "sidewalk"):
		for at: Array in walkway["points"]:
			var place := Vector2(at[0], at[2])
			if (
				place.sign() == corner.sign()
				and place.distance_to(corner) < Vector2(nearest.x, nearest.z).distance_to(corner)
			):
				nearest = Vector3(at[0], at[1], at[2])
	return nearest
