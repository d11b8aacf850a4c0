class_name BakehouseProbes
extends Node3D
## Lights moving things with the probes of [code]bake-probes[/code]. Put it where the level is.

const LIT_SHADER := preload("shaders/probe_lit.gdshader")
const FORMAT_VERSION := 1
const RECORDS_PER_SLICE := 2048
## On a material: the probes that it was last bound to.
const BOUND_META := &"_bakehouse_probes"

@export var probes: BakehouseProbeFile
## The meshes at or below these are given to [method light] at the start.
@export var lit: Array[Node] = []
## Multiplies the probes' light. Godot's glTF importer makes lights pi times as bright as the bake takes them to be.
@export var energy := 1.0:
	set(value):
		energy = value
		_update_materials()
## Whether to put a [ReflectionProbe] at each of the baked places.
@export var adds_reflection_probes := true

var _header := {}
var _uniforms := {}
var _materials: Array[WeakRef] = []


func _ready() -> void:
	if not probes or not _read(probes.file):
		push_error("%s needs a whole .probes file of format version %d" % [name, FORMAT_VERSION])
		return
	set_notify_transform(true)
	for node in lit:
		light(node)
	if adds_reflection_probes:
		for place: Dictionary in _header["reflection_probes"]:
			_add_reflection_probe(place)


func _notification(what: int) -> void:
	if what == NOTIFICATION_TRANSFORM_CHANGED:
		_update_materials()


## Gives each mesh at or below a node a material like its own, but lit by the probes. See-through ones keep theirs.
## One that other probes have lit changes over to these.
func light(node: Node) -> void:
	for child in node.get_children():
		light(child)
	if node is not MeshInstance3D or not node.mesh:
		return
	for surface: int in node.mesh.get_surface_count():
		var source: Material = node.get_active_material(surface)
		if source is ShaderMaterial and source.shader == LIT_SHADER:
			bind(source)
		elif (
			source == null or (source is BaseMaterial3D and source.transparency == BaseMaterial3D.TRANSPARENCY_DISABLED)
		):
			node.set_surface_override_material(surface, _convert(source if source else StandardMaterial3D.new()))


## Keeps the probes' uniforms set on a material whose shader includes [code]shaders/probes.gdshaderinc[/code].
func bind(material: ShaderMaterial) -> void:
	for uniform: String in _uniforms:
		material.set_shader_parameter(uniform, _uniforms[uniform])
	material.set_meta(BOUND_META, get_instance_id())
	if not _materials.any(func(weak: WeakRef) -> bool: return weak.get_ref() == material):
		_materials.append(weakref(material))
	_place(material)


func _convert(source: BaseMaterial3D) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = LIT_SHADER
	material.set_shader_parameter("albedo", source.albedo_color)
	for property: String in ["albedo_texture", "roughness", "metallic"]:
		material.set_shader_parameter(property, source.get(property))
	if source.emission_enabled:
		material.set_shader_parameter("emission", source.emission)
		material.set_shader_parameter("emission_energy", source.emission_energy_multiplier)
	bind(material)
	return material


func _update_materials() -> void:
	_materials = _materials.filter(func(weak: WeakRef) -> bool: return weak.get_ref() != null)
	for weak in _materials:
		if weak.get_ref().get_meta(BOUND_META) == get_instance_id():
			_place(weak.get_ref())


func _place(material: ShaderMaterial) -> void:
	if _header:
		var grid := Transform3D(Basis.from_scale(Vector3.ONE * _header["spacing_m"]), _to_vector(_header["origin"]))
		material.set_shader_parameter("probe_to_grid", (global_transform * grid).affine_inverse())
		material.set_shader_parameter("probe_energy", energy)


func _read(file: PackedByteArray) -> bool:
	if (
		file.size() < 16
		or file.slice(0, 8).get_string_from_ascii() != "BKPROBES"
		or file.decode_u32(8) != FORMAT_VERSION
	):
		return false
	var bytes := file.slice(16).decompress(file.decode_u32(12), FileAccess.COMPRESSION_DEFLATE)
	if bytes.is_empty():
		return false
	var body := StreamPeerBuffer.new()
	body.data_array = bytes
	_header = JSON.parse_string(body.get_utf8_string())

	var levels := PackedVector4Array()
	var rows := 0
	for pages: Array in _header["pages"]:
		levels.append(Vector4(pages[0], pages[1], pages[2], rows))
		rows += int(pages[1])
	_uniforms = {
		"probe_pages": _take_texture(body, Vector3i(int(levels[0].x), rows, int(levels[0].z))),
		"probe_bricks": _take_records(body, 64, _header["bricks"]),
		"probe_probes": _take_records(body, 9, _header["probes"]),
		"probe_depths": _take_records(body, 44, _header["depth_maps"]),
		"probe_spacing": _header["spacing_m"],
		"probe_levels": levels,
		"probe_sky_means": _to_vector(_header["sky"][0]),
		"probe_sky_firsts": _to_columns(_header["sky"].slice(1, 5)),
		"probe_sky_seconds": _to_columns(_header["sky"].slice(5, 9)),
	}
	return true


func _add_reflection_probe(place: Dictionary) -> void:
	var probe := ReflectionProbe.new()
	probe.position = _to_vector(place["centre"])
	probe.rotation_degrees.y = place["turn_degrees"]
	probe.size = _to_vector(place["size_m"])
	probe.origin_offset = probe.transform.affine_inverse() * _to_vector(place["at"])
	probe.box_projection = true
	probe.interior = place["interior"]
	probe.ambient_mode = ReflectionProbe.AMBIENT_DISABLED
	add_child(probe)


static func _take_records(body: StreamPeerBuffer, texels: int, count: int) -> ImageTexture3D:
	var slices := ceili(maxi(count, 1) / float(RECORDS_PER_SLICE))
	return _take_texture(body, Vector3i(texels, clampi(count, 1, RECORDS_PER_SLICE), slices))


static func _take_texture(body: StreamPeerBuffer, size: Vector3i) -> ImageTexture3D:
	var slices: Array[Image] = []
	for _slice in size.z:
		var bytes: PackedByteArray = body.get_data(4 * size.x * size.y)[1]
		slices.append(Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGBA8, bytes))
	var texture := ImageTexture3D.new()
	texture.create(Image.FORMAT_RGBA8, size.x, size.y, size.z, false, slices)
	return texture


static func _to_vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


## Four colours as a matrix with a column for each channel.
static func _to_columns(colours: Array) -> Projection:
	var columns := Projection.ZERO
	for channel in 3:
		columns[channel] = Vector4(colours[0][channel], colours[1][channel], colours[2][channel], colours[3][channel])
	return columns
