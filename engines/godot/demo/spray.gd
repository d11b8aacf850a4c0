extends GPUParticles3D
## Draws its particles on the polygon that [code]bake-sprite[/code] cut for their texture.

const CUTOUT := preload("res://samples/baked/sprites/froth.glb")


func _ready() -> void:
	var cutout := CUTOUT.instantiate()
	draw_pass_1 = cutout.get_child(0).mesh
	cutout.free()
