extends Marker3D
## A place on the tour.

## What the camera looks at from here.
@export var target := Vector3.ZERO
## The vertical field of view.
@export_range(1.0, 120.0) var fov_degrees := 60.0
@export_multiline var caption := ""


func get_view() -> Transform3D:
	return global_transform.looking_at(target)
