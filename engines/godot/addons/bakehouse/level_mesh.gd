extends "culled_mesh.gd"
## One mesh of a level, which the tome knows in one place.

## A mesh counts as unmoved while no part of it has gone farther, beyond rounding. A tome closes seams of this width.
const MAX_SHIFT_M := 0.001
## The share of its distance from the origin by which single precision may misplace a node.
const ROUNDING := 1e-6

## Where the file puts it, in the level.
var rest: Transform3D


func _init(mesh_node: MeshInstance3D, rest_transform: Transform3D) -> void:
	super(mesh_node)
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
