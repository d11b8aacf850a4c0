extends RefCounted
## A mesh that a [BakehouseTomeCuller] may keep from being drawn. Its node may be freed at any time.

var node: MeshInstance3D
var is_culled := false


func _init(mesh_node: MeshInstance3D) -> void:
	node = mesh_node


## A mesh is culled by having it cast only its shadow, which Godot cannot do on both sides.
func may_be_culled() -> bool:
	var is_double_sided := node.cast_shadow == GeometryInstance3D.SHADOW_CASTING_SETTING_DOUBLE_SIDED
	return not is_double_sided and not node.ignore_occlusion_culling


## Only the renderer is told, so the node keeps its properties. A mesh with a shadow goes on casting it.
func set_culled(value: bool) -> void:
	if value == is_culled:
		return
	is_culled = value
	if not is_instance_valid(node):
		return
	var has_shadow := node.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	var shadow: int = RenderingServer.SHADOW_CASTING_SETTING_SHADOWS_ONLY if value and has_shadow else node.cast_shadow
	RenderingServer.instance_geometry_set_cast_shadows_setting(node.get_instance(), shadow)
	RenderingServer.instance_set_layer_mask(node.get_instance(), 0 if value and not has_shadow else node.layers)
