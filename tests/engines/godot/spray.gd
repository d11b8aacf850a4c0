extends "check.gd"
## Sparkles keep their count as a particle shrinks, and spray takes the light of ramps that move with its parent.

const SPARKLE_SHADER := """
shader_type spatial;
render_mode unshaded;
#include "res://addons/bakehouse/shaders/sparkle.gdshaderinc"
uniform sampler2D sparkles : filter_linear_mipmap, repeat_disable;

void fragment() {
	ALBEDO = vec3(step(0.5, spray_sparkle(sparkles, UV)));
}
"""
const SIZES_PIXELS := [170, 91, 64, 45, 32, 24]
## Along the sample's ramps, as Z in their own space: a dark end, and the place under a lamp.
const DARK_Z := -0.2
const LIT_Z := -7.2


func run() -> void:
	await _check_sparkles()
	var dark := await _draw_spray(DARK_Z)
	var lit := await _draw_spray(LIT_Z)
	expect(dark > 0.0 and lit > 1.5 * dark, "spray is as bright as its ramps: %.2f and %.2f" % [dark, lit])


func _check_sparkles() -> void:
	var material := ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = SPARKLE_SHADER
	material.set_shader_parameter("sparkles", load(BAKED + "spray/sparkles.dds"))
	var card := MeshInstance3D.new()
	card.mesh = QuadMesh.new()
	card.material_override = material
	card.position.z = -1.0
	add_child(card)
	camera.set_orthogonal(size.y, 0.1, 2.0)

	var counts := []
	for pixels: float in SIZES_PIXELS:
		card.scale = Vector3(pixels, pixels, 1.0)
		counts.append(_count_dots(await picture()))
	var expected: int = read_json(BAKED + "spray/spray-report.json")["sparkles"]
	expect(counts.min() == expected and counts.max() == expected, "sparkles keep their count: %s" % [counts])
	card.free()


static func _count_dots(image: Image) -> int:
	var lit := {}
	for y in image.get_height():
		for x in image.get_width():
			if image.get_pixel(x, y).r > 0.5:
				lit[Vector2i(x, y)] = true
	var count := 0
	while lit:
		count += 1
		var group := [lit.keys()[0]]
		for pixel: Vector2i in group:
			for step in 9:
				if lit.erase(pixel + Vector2i(step % 3 - 1, floori(step / 3.0) - 1)):
					group.append(pixel + Vector2i(step % 3 - 1, floori(step / 3.0) - 1))
	return count


## The mean brightness of what is drawn, in a set that is moved and turned.
func _draw_spray(z: float) -> float:
	var scenery := Node3D.new()
	scenery.transform = Transform3D(Basis(Vector3.UP, 2.0), Vector3(100, 0, 60))
	add_child(scenery)
	var spray: BakehouseSpray = load("res://demo/spray.tscn").instantiate()
	spray.ambient = Color.BLACK
	spray.preprocess = 0.5
	spray.position.z = z
	scenery.add_child(spray)
	camera.set_perspective(50.0, 0.1, 10.0)
	camera.look_at_from_position(spray.global_position + Vector3(0, 0, 2), spray.global_position)
	await picture()
	await picture()
	var image := await picture("spray-%d" % -z)
	var sum := Color(0, 0, 0, 0)
	for y in image.get_height():
		for x in image.get_width():
			sum += image.get_pixel(x, y)
	scenery.free()
	return sum.r / sum.a
