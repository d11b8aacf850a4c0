extends RefCounted
## One mesh of a level, as a [BakehouseTomeCuller] sees it. Its node may be freed at any time.

## A mesh counts as unmoved while no part of it has gone farther, beyond rounding. A tome closes seams of this width.
const MAX_SHIFT_M := 0.001
## The share of its distance from the origin by which single precision may misplace a node.
const ROUNDING := 1e-6

var node: MeshInstance3D
## Where the file puts it, in the level.
var rest: Transform3D
var is_culled := false


func _init(mesh_node: MeshInstance3D, rest_transform: Transform3D) -> void:
	node = mesh_node
	rest = rest_transform


## Whether it is where the tome has it. [param to_level] takes the world to the level's space.
func is_at_rest(to_level: Transform3D) -> bool:
	if not is_instance_valid(node) or not node.is_inside_tree():
		return false
	var now := to_level * node.global_transform
	var box := node.get_aabb()
	var allowed_m := MAX_SHIFT_M + ROUNDING * node.global_position.length()
	for corner: Vector3 in [box.position, box.end, box.get_endpoint(1), box.get_endpoint(2)]:
		if (now * corner).distance_to(rest * corner) > allowed_m:
			return false
	return true


## Whether it hides what is behind it, as the closed door of a gate.
func is_shut(to_level: Transform3D) -> bool:
	if not is_at_rest(to_level) or not node.is_visible_in_tree() or node.transparency > 0.0:
		return false
	var material := node.material_override as BaseMaterial3D
	return not material or material.transparency == BaseMaterial3D.TRANSPARENCY_DISABLED


## Only the renderer is told, so the node keeps its properties. A mesh with a shadow goes on casting it.
func set_culled(value: bool) -> void:
	is_culled = value
	if not is_instance_valid(node):
		return
	var has_shadow := node.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	var shadow: int = RenderingServer.SHADOW_CASTING_SETTING_SHADOWS_ONLY if value and has_shadow else node.cast_shadow
	RenderingServer.instance_geometry_set_cast_shadows_setting(node.get_instance(), shadow)
	RenderingServer.instance_set_layer_mask(node.get_instance(), 0 if value and not has_shadow else node.layers)
