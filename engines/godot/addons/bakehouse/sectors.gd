class_name BakehouseSectors
extends Node3D
## Loads a level that was baked in sectors, with its impostors, audio collision, light probes, reverb and markup.
##
## Each path starts in the index's folder, and has [code]{name}[/code] for the sector's. An empty one loads nothing.

const FORMAT_VERSION := 1

## What [code]bake-sectors[/code] wrote.
@export var index: JSON
@export var impostors_path := "impostors/{name}.glb"
@export var audio_path := "audio/{name}.glb"
@export var probes_path := "probes/{name}.probes"
@export var reverb_path := "reverb/{name}.json"
@export var markup_path := "markup/{name}.json"
## It is given the sectors' models, and their impostors among its others.
@export var culler: BakehouseTomeCuller
## It hears the reverb of the sector that it is in.
@export var listener: Node3D
## Each is lit by the probes of the sector that it is in. More may be added at any time.
@export var lit: Array[Node3D] = []

## By their places along X and Z.
var _sectors: Dictionary[Vector2i, Sector] = {}
## The probes that light each node.
var _lighting: Dictionary[int, BakehouseProbes] = {}
var _heard: BakehouseReverb
## For each image that the sectors link to, the same with mips.
var _mipped: Dictionary[Texture2D, Texture2D] = {}


class Sector:
	var probes: BakehouseProbes
	var reverb: BakehouseReverb
	var markup := {}


func _ready() -> void:
	if not index or index.data is not Dictionary or index.data.get("sectors_version") != FORMAT_VERSION:
		push_error("%s needs an index of sectors of format version %d" % [name, FORMAT_VERSION])
		return
	for entry: Dictionary in index.data["sectors"]:
		_sectors[Vector2i(entry["place"][0], entry["place"][1])] = _load_sector(entry)


func _process(_delta: float) -> void:
	for node: Node3D in lit.filter(is_instance_valid):
		var probes := _sector_at(node.global_position).probes
		if probes and _lighting.get(node.get_instance_id()) != probes:
			_lighting[node.get_instance_id()] = probes
			probes.light(node)
	var reverb := get_reverb(listener.global_position) if listener else null
	if reverb != _heard:
		if _heard:
			_heard.listener = null
		_heard = reverb
		if reverb:
			reverb.listener = listener


## The probes of the sector that a point of the world is in, or null.
func get_probes(point: Vector3) -> BakehouseProbes:
	return _sector_at(point).probes


## Likewise its reverb.
func get_reverb(point: Vector3) -> BakehouseReverb:
	return _sector_at(point).reverb


## The entries of one list of markup, such as [code]"ledges"[/code], in the sectors within some metres of a point.
func get_markup(list: String, point: Vector3, within_m: float) -> Array:
	var first := _place_at(to_local(point) - Vector3.ONE * within_m)
	var last := _place_at(to_local(point) + Vector3.ONE * within_m)
	var entries := []
	for place in _sectors:
		if place == place.clamp(first, last):
			entries.append_array(_sectors[place].markup.get(list, []))
	return entries


func _place_at(local: Vector3) -> Vector2i:
	return Vector2i((Vector2(local.x, local.z) / index.data["size_m"]).floor()) if _sectors else Vector2i.ZERO


func _sector_at(point: Vector3) -> Sector:
	var place := _place_at(to_local(point))
	return _sectors[place] if place in _sectors else Sector.new()


func _load_sector(entry: Dictionary) -> Sector:
	var holder := Node3D.new()
	holder.name = entry["name"]
	add_child(holder)
	var models: Array[Node3D] = []
	for model: String in entry["models"]:
		models.append(_add_scene(holder, model, _load(entry["models"][model], entry)))
	_give_mips(holder)
	_add_scene(holder, "audio", _load(audio_path, entry))
	var impostors: BakehouseImpostors = _add_scene(holder, "impostors", _load(impostors_path, entry))
	if impostors:
		impostors.sources = models
	if culler:
		culler.models.append_array(models)
		culler.others.append_array([impostors] if impostors else [])

	var sector := Sector.new()
	var probes: BakehouseProbeFile = _load(probes_path, entry)
	if probes:
		sector.probes = BakehouseProbes.new()
		sector.probes.probes = probes
		# Hundreds of them would be too slow, and a tome culls nothing near one.
		sector.probes.adds_reflection_probes = false
		holder.add_child(sector.probes)
	var reverb: JSON = _load(reverb_path, entry)
	if reverb and reverb.data["zones"]:
		sector.reverb = BakehouseReverb.new()
		sector.reverb.reverb = reverb
		holder.add_child(sector.reverb)
	var markup: JSON = _load(markup_path, entry)
	sector.markup = markup.data if markup else {}
	return sector


## Godot imports a linked image without mips until its editor has shown it in 3D, which these may never be.
func _give_mips(holder: Node3D) -> void:
	var materials := {}
	for instance: MeshInstance3D in holder.find_children("*", "MeshInstance3D", true, false):
		for surface in instance.get_surface_override_material_count():
			materials[instance.get_active_material(surface)] = true
	for material: BaseMaterial3D in materials.keys().filter(func(it: Variant) -> bool: return it is BaseMaterial3D):
		for slot in BaseMaterial3D.TEXTURE_MAX:
			var texture := material.get_texture(slot)
			if texture is CompressedTexture2D:
				if texture not in _mipped:
					_mipped[texture] = _with_mips(texture, slot == BaseMaterial3D.TEXTURE_NORMAL)
				material.set_texture(slot, _mipped[texture])


static func _with_mips(texture: Texture2D, is_normal_map: bool) -> Texture2D:
	var image := texture.get_image()
	if not image or image.has_mipmaps() or image.is_compressed():
		return texture
	image.generate_mipmaps(is_normal_map)
	return ImageTexture.create_from_image(image)


## A sector may lack any of its files, as one without houses has no impostors.
func _load(path: String, entry: Dictionary) -> Resource:
	var file := index.resource_path.get_base_dir().path_join(path.format({"name": entry["name"]}))
	return load(file) if path and ResourceLoader.exists(file) else null


static func _add_scene(holder: Node3D, node_name: String, scene: PackedScene) -> Node3D:
	if not scene:
		return null
	var instance: Node3D = scene.instantiate()
	instance.name = node_name
	holder.add_child(instance)
	return instance
