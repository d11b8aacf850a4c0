class_name BakehouseFoot
extends Node3D
## Tells which surface lies under it, from the meshes of [code]bake-audio[/code]. It looks straight down, however it is
## turned, so it can follow a bone.

## Physics layer 32, which the imported meshes have to themselves.
const LAYER_MASK := 1 << 31
## The group of their bodies.
const GROUP := &"bakehouse_surfaces"

## How far above and below itself it looks, in metres. Keep it over the bake's tolerance.
@export_range(0.01, 10.0, 0.01, "or_greater", "suffix:m") var reach_m := 0.5


## The surface's name. Where there is no mesh, as after [code]--omit-default[/code], it is the default surface.
func get_surface() -> String:
	var extras := _find_extras()
	if extras:
		return extras["surface"]
	var body := get_tree().get_first_node_in_group(GROUP)
	return body.get_meta("extras").get("default_surface", "") if body else ""


## The surface's own keys in the surfaces file. They are empty where there is no mesh.
func get_fields() -> Dictionary:
	return _find_extras().get("fields", {})


func _find_extras() -> Dictionary:
	var reach := Vector3.UP * reach_m
	var ray := PhysicsRayQueryParameters3D.create(global_position + reach, global_position - reach, LAYER_MASK)
	var body := get_world_3d().direct_space_state.intersect_ray(ray).get("collider") as Node
	return body.get_meta("extras") if body and body.is_in_group(GROUP) else {}
