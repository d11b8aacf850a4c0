@tool
class_name BakehouseGltfExtension
extends GLTFDocumentExtension
## Completes the import of a baked glTF, which it knows by its generator, and notes the index of each node of any other.
##
## The editor has it while the add-on is enabled. To load baked files in a running game, call
## [code]GLTFDocument.register_gltf_document_extension(BakehouseGltfExtension.new(), true)[/code].

const Collision := preload("collision.gd")
const Impostors := preload("impostors.gd")
const Islands := preload("islands.gd")
const Keys := preload("keys.gd")
const Level := preload("level.gd")
const Navigation := preload("navigation.gd")
const Sectors := preload("sectors.gd")
const Water := preload("water.gd")

## On the root of a baked scene: the command that made it.
const GENERATOR_META := &"_bakehouse_generator"


func _import_preflight(state: GLTFState, _extensions: PackedStringArray) -> Error:
	# Godot offers FBX files to its glTF extensions too.
	if not state.json.has("asset"):
		return ERR_SKIP
	match _generator(state):
		"bake-fluid":
			Water.prepare(state)
		"bake-impostor":
			Impostors.prepare(state)
		"bake-audio":
			Collision.prepare(state)
		"bake-sectors":
			Sectors.prepare(state)
	return OK


func _generate_scene_node(state: GLTFState, gltf_node: GLTFNode, _parent: Node) -> Node3D:
	if _generator(state) == "bake-audio" and gltf_node.mesh >= 0:
		return Collision.make_body(state.meshes[gltf_node.mesh].mesh)
	if _generator(state) == "bake-nav" and gltf_node.mesh >= 0:
		return Navigation.make_agent(state, gltf_node.mesh)
	return null


func _import_post(state: GLTFState, root: Node) -> Error:
	var generator := _generator(state)
	match generator:
		"bake-fluid":
			Keys.restore(state, root)
			Water.complete(state, root)
		"bake-debris":
			Keys.restore(state, root)
		"bake-impostor":
			Impostors.complete(state, root)
		"bake-island":
			Islands.complete(state, root)
			Level.note_nodes(state, root)
			# Without levels of detail of its own, it gets Godot's.
			if state.meshes.size() == 1:
				return OK
		"bake-sectors":
			Level.note_nodes(state, root)
			if not Sectors.is_ground(state):
				return OK
		"bake-audio", "bake-ground", "bake-nav", "bake-sprite":
			pass
		_:
			Level.note_nodes(state, root)
			return OK
	root.set_meta(GENERATOR_META, generator)
	for mesh in state.meshes:
		_keep_full_precision(mesh.mesh)
	return OK


static func _generator(state: GLTFState) -> String:
	return str(state.json["asset"].get("generator", ""))


## Godot would round positions and UVs to 16 bits, and the import setting against that cannot be set from here.
static func _keep_full_precision(mesh: ImporterMesh) -> void:
	var surfaces := range(mesh.get_surface_count())
	var is_rounded := func(surface: int) -> bool:
		return mesh.get_surface_format(surface) & Mesh.ARRAY_FLAG_COMPRESS_ATTRIBUTES != 0
	if not surfaces.any(is_rounded) or mesh.get_blend_shape_count() > 0:
		return
	var original: ImporterMesh = mesh.duplicate()
	mesh.clear()
	for surface: int in surfaces:
		mesh.add_surface(
			original.get_surface_primitive_type(surface),
			original.get_surface_arrays(surface),
			[],
			{},
			original.get_surface_material(surface),
			original.get_surface_name(surface),
			original.get_surface_format(surface) & ~Mesh.ARRAY_FLAG_COMPRESS_ATTRIBUTES
		)
