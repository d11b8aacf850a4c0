extends SubViewport
## What the checks share. Each draws in a world of its own, and a failure is an error in Godot's log.

const BAKED := "res://samples/baked/"
const SOURCES := "res://samples/sources/"

var screenshots: String
var camera := Camera3D.new()


func _init() -> void:
	size = Vector2i(320, 180)
	own_world_3d = true
	transparent_bg = true
	render_target_update_mode = UPDATE_ALWAYS
	add_child(camera)


func expect(holds: bool, claim: String) -> void:
	if holds:
		print("ok: ", claim)
	else:
		push_error("failed: " + claim)


## Adds an instance of a scene, with these properties.
func add(path: String, properties := {}) -> Node3D:
	var instance: Node3D = load(path).instantiate()
	for property: String in properties:
		instance.set(property, properties[property])
	add_child(instance)
	return instance


func add_sun(has_shadows: bool) -> void:
	var sun := DirectionalLight3D.new()
	sun.rotation = Vector3(-0.8, 0.5, 0.0)
	sun.shadow_enabled = has_shadows
	add_child(sun)


## The next frame, which is also saved if it has a name.
func picture(file_name := "") -> Image:
	await get_tree().process_frame
	await RenderingServer.frame_post_draw
	var image := get_texture().get_image()
	image.convert(Image.FORMAT_RGBA8)
	if file_name:
		image.save_png(screenshots.path_join(file_name + ".png"))
	return image


## Of two pictures: their silhouettes' intersection over union, and how far their mean colours differ there, of 255.
static func compare(one: Image, other: Image) -> Dictionary:
	var both := 0
	var either := 0
	var sums := [Color(0, 0, 0), Color(0, 0, 0)]
	for y in one.get_height():
		for x in one.get_width():
			var first := one.get_pixel(x, y)
			var second := other.get_pixel(x, y)
			either += int(first.a > 0.5 or second.a > 0.5)
			if first.a > 0.5 and second.a > 0.5:
				both += 1
				sums[0] += first.srgb_to_linear()
				sums[1] += second.srgb_to_linear()
	var difference: Color = (sums[0] / both).linear_to_srgb() - (sums[1] / both).linear_to_srgb()
	var steps := maxf(absf(difference.r), maxf(absf(difference.g), absf(difference.b))) * 255.0
	return {"iou": float(both) / maxi(either, 1), "steps": steps}


static func count_different(one: Image, other: Image) -> int:
	var first := one.get_data().to_int32_array()
	var second := other.get_data().to_int32_array()
	return range(first.size()).filter(func(pixel: int) -> bool: return first[pixel] != second[pixel]).size()


static func read_json(path: String) -> Dictionary:
	return JSON.parse_string(FileAccess.get_file_as_string(path))


static func files_below(folder: String, extensions: Array[String]) -> PackedStringArray:
	var found := PackedStringArray()
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() in extensions:
			found.append(folder.path_join(file))
	for inner in DirAccess.get_directories_at(folder):
		found.append_array(files_below(folder.path_join(inner), extensions))
	return found
