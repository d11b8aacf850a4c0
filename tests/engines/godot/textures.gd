extends "check.gd"
## Every format that `--engine godot` writes is drawn in its colours, with its alpha and its own mips.

## Shows colour on the left, and alpha on the right.
const SHADER := """
shader_type spatial;
render_mode unshaded;
uniform sampler2D map : %s filter_nearest_mipmap;
uniform float level;
uniform bool is_float;

void fragment() {
	vec4 texel = textureLod(map, vec2(fract(UV.x * 2.0), UV.y), level);
	vec3 encoded = UV.x < 0.5 ? 1.055 * pow(texel.rgb, vec3(1.0 / 2.4)) - 0.055 : texel.aaa;
	float alpha = texel.a < 0.04045 ? texel.a / 12.92 : pow((texel.a + 0.055) / 1.055, 2.4);
	vec3 linear = UV.x < 0.5 ? texel.rgb : vec3(alpha);
	ALBEDO = !OUTPUT_IS_SRGB ? linear : (UV.x < 0.5 && !is_float ? texel.rgb : encoded);
}
"""
## Of 255. ETC1S has five bits a channel.
const MAX_FLAT_ERROR := 6.0
const MAX_MEAN_ERROR := 3.0

var _material := ShaderMaterial.new()
var _quad := QuadMesh.new()
var _colour_shader := Shader.new()
var _float_shader := Shader.new()


func run() -> void:
	_colour_shader.code = SHADER % "source_color,"
	_float_shader.code = SHADER % ""
	var board := MeshInstance3D.new()
	board.mesh = _quad
	board.material_override = _material
	board.position.z = -1.0
	add_child(board)
	camera.set_orthogonal(1.0, 0.1, 2.0)

	var colours: Array = read_json("res://cases/expected.json")["level_colours"]
	for path in files_below("res://cases/textures", ["dds", "ktx2"]):
		await _check_levels(path, colours)
	for path in files_below(BAKED, ["dds", "ktx2"]):
		await _check_sample(path, "res://cases/%s_0.png" % path.get_file().get_basename())
	for name: String in ["corridor", "dusk"]:
		await _check_sample(BAKED + "light/%s.png" % name, BAKED + "light/%s.png" % name)


func _draw_level(path: String, level: int, file_name := "") -> Image:
	var texture: Texture2D = load(path)
	size = Vector2i(2 * texture.get_width(), texture.get_height())
	_quad.size = Vector2(size.aspect(), 1.0)
	_material.shader = _float_shader if "-hdr-" in path else _colour_shader
	_material.set_shader_parameter("is_float", "-hdr-" in path)
	_material.set_shader_parameter("map", texture)
	_material.set_shader_parameter("level", level)
	return await picture(file_name)


func _check_levels(path: String, colours: Array) -> void:
	var error := 0.0
	for level in colours.size():
		var drawn := await _draw_level(path, level)
		var colour := drawn.get_pixelv(size / 4)
		var found := [colour.r8, colour.g8, colour.b8, drawn.get_pixelv(size * 3 / 4).r8]
		for channel in 4:
			var expected: float = 255.0 if channel == 3 and "opaque" in path else colours[level][channel]
			error = maxf(error, absf(found[channel] - expected))
	expect(error <= MAX_FLAT_ERROR, "%s has its levels, within %d of 255" % [path.get_file(), error])


func _check_sample(path: String, decoded_path: String) -> void:
	var decoded := Image.new()
	decoded.load_png_from_buffer(FileAccess.get_file_as_bytes(decoded_path))
	var drawn := await _draw_level(path, 0, path.get_file())
	var total := 0.0
	var shown := 0.0
	for y in decoded.get_height():
		for x in decoded.get_width():
			var expected := decoded.get_pixel(x, y)
			var difference := drawn.get_pixel(x, y) - expected
			var colour_error := maxf(absf(difference.r), maxf(absf(difference.g), absf(difference.b))) * expected.a
			total += maxf(colour_error, absf(drawn.get_pixel(x + decoded.get_width(), y).r - expected.a))
			shown += float(expected.a > 0.0)
	var error := 255.0 * total / shown
	expect(
		error <= MAX_MEAN_ERROR, "%s is drawn within %.1f of 255 of its texels, on average" % [path.get_file(), error]
	)
