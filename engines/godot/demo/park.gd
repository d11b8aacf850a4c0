extends Node3D
## Draws the park's audio collision, in the colours of its surface table.

const TABLE := preload("res://samples/baked/park/surfaces.json")


func _ready() -> void:
	for body: StaticBody3D in $Audio.get_children():
		var is_its_row := func(row: Dictionary) -> bool: return row["name"] == body.get_meta("extras")["surface"]
		var material := StandardMaterial3D.new()
		material.albedo_color = Color(TABLE.data["surfaces"].filter(is_its_row).front()["color"])
		var tool := SurfaceTool.new()
		tool.begin(Mesh.PRIMITIVE_TRIANGLES)
		tool.set_material(material)
		for corner: Vector3 in body.get_child(0).shape.get_faces():
			tool.add_vertex(corner)
		tool.generate_normals()
		var drawn := MeshInstance3D.new()
		drawn.mesh = tool.commit()
		body.add_child(drawn)
