class_name BakehouseSpray
extends GPUParticles3D
## Particles that are drawn with what [code]bake-froth[/code] makes, and lit by [code]bake-ramps[/code]. Save one as a
## scene, and give that to a flood's [member BakehouseFlood.spray].

const SHADER := preload("shaders/spray.gdshader")
const SHADER_PROPERTIES := [
	"flipbook",
	"distortion",
	"sparkles",
	"noise",
	"ramps",
	"exposure",
	"opacity",
	"glints",
	"distortion_reach",
	"lifetime"
]

@export var flipbook: Texture2D
## The flipbook's columns and rows.
@export var cells := Vector2i(2, 2)
@export var distortion: Texture2D
## With the mips of [code]bake-mips --filter max[/code].
@export var sparkles: Texture2D
@export var noise: Texture2D
## From [code]bake-sprite --all-frames[/code]. Without one, particles are squares.
@export var cutout: PackedScene
## Without ramps, the light is white.
@export var ramps: Texture2D
## From [code]bake-ramps --table-output[/code]. The ramps lie in the space of this node's parent, such as its flood.
@export var ramps_table: JSON
## The brightness of white froth where the ramps are white.
@export var exposure := 1.0
## Light that the ramps do not hold.
@export_color_no_alpha var ambient := Color.BLACK
@export_range(0.0, 1.0) var opacity := 0.7
## The brightness of a glint, over that of white froth.
@export var glints := 4.0
## How far UVs are pushed, over a cell's side. The cutout needs as much margin.
@export_range(0.0, 0.2) var distortion_reach := 0.04

var _material := ShaderMaterial.new()


func _ready() -> void:
	_material.shader = SHADER
	for property: String in SHADER_PROPERTIES:
		_material.set_shader_parameter(property, get(property))
	var linear := ambient.srgb_to_linear()
	_material.set_shader_parameter("ambient", Vector3(linear.r, linear.g, linear.b))
	_material.set_shader_parameter("cells", Vector2(cells))
	material_override = _material
	draw_pass_1 = _load_polygon()
	if not process_material:
		process_material = _make_motion()
	set_notify_transform(true)
	_place_ramps()


func _notification(what: int) -> void:
	if what == NOTIFICATION_TRANSFORM_CHANGED:
		_place_ramps()


func _load_polygon() -> Mesh:
	if not cutout:
		return QuadMesh.new()
	var scene := cutout.instantiate()
	var polygon: MeshInstance3D = scene.find_child("all_frames")
	var mesh := polygon.mesh if polygon else null
	scene.free()
	if not mesh:
		push_error("%s has no polygon for all frames; bake it with --all-frames" % cutout.resource_path)
	return mesh


func _place_ramps() -> void:
	if not ramps_table:
		return
	var parent := get_parent_node_3d()
	var from_world := Projection(parent.global_transform.affine_inverse() if parent else Transform3D())
	for axis: String in ["u", "v"]:
		var written: Array = ramps_table.data[axis]
		_material.set_shader_parameter(
			"ramps_" + axis, Vector4(written[0], written[1], written[2], written[3]) * from_world
		)


## The shader takes each particle's variation from its animation offset.
static func _make_motion() -> ParticleProcessMaterial:
	var motion := ParticleProcessMaterial.new()
	motion.direction = Vector3.UP
	motion.spread = 35.0
	motion.initial_velocity = Vector2(1.1, 3.3)
	motion.angle = Vector2(-180.0, 180.0)
	motion.angular_velocity = Vector2(-85.0, 85.0)
	motion.scale = Vector2(0.35, 1.05)
	motion.anim_offset = Vector2(0.0, 1.0)
	motion.lifetime_randomness = 0.4
	motion.emission_shape = ParticleProcessMaterial.EMISSION_SHAPE_SPHERE
	motion.emission_sphere_radius = 0.2
	return motion
