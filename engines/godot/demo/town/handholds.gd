extends MeshInstance3D
## Draws the ledges and vaults round the player, and finds the nearest one to take.

const COLOURS := {"ledges": Color("ffd23f"), "vaults": Color("3fe0ff")}
const SHOWN_WITHIN_M := 30.0
const REACH_M := 3.5
## The lines are found again when the player has gone so far.
const REFRESH_M := 8.0
const LIFT_M := 0.04
## How far behind an edge the player lands, beyond a vault's depth.
const LANDING_M := 0.7

## Each straight piece, with its `ends`, `list` and `depth_m`.
var _pieces: Array[Dictionary] = []
var _centre := Vector3.INF


func _ready() -> void:
	mesh = ImmediateMesh.new()
	material_override = StandardMaterial3D.new()
	material_override.vertex_color_use_as_albedo = true
	material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED


func follow(point: Vector3, sectors: BakehouseSectors) -> void:
	if point.distance_to(_centre) < REFRESH_M:
		return
	_centre = point
	_pieces.clear()
	for list: String in COLOURS:
		for entry: Dictionary in sectors.get_markup(list, point, SHOWN_WITHIN_M):
			var points: Array = entry["points"].map(func(at: Array) -> Vector3: return Vector3(at[0], at[1], at[2]))
			for end in range(1, points.size()):
				var piece := {
					"ends": points.slice(end - 1, end + 1), "list": list, "depth_m": entry.get("depth_m", 0.0)
				}
				if _nearest_on(piece, point).distance_to(point) < SHOWN_WITHIN_M:
					_pieces.append(piece)
	_draw_pieces()


## The `edge` and the `landing` of the nearest one within reach, or nothing.
func find_nearest(point: Vector3) -> Dictionary:
	var found := {}
	var least_m := REACH_M
	for piece in _pieces:
		var edge := _nearest_on(piece, point)
		# The drop, or a vault's start, is on the right.
		var inward: Vector3 = Vector3.UP.cross(piece["ends"][1] - piece["ends"][0]).normalized()
		if edge.distance_to(point) < least_m and edge.y > point.y and inward.dot(edge - point) > 0.0:
			least_m = edge.distance_to(point)
			found = {"list": piece["list"], "edge": edge, "landing": edge + inward * (piece["depth_m"] + LANDING_M)}
	return found


func _draw_pieces() -> void:
	mesh.clear_surfaces()
	if _pieces.is_empty():
		return
	mesh.surface_begin(Mesh.PRIMITIVE_LINES)
	for piece in _pieces:
		mesh.surface_set_color(COLOURS[piece["list"]])
		for end: Vector3 in piece["ends"]:
			mesh.surface_add_vertex(end + Vector3.UP * LIFT_M)
	mesh.surface_end()


static func _nearest_on(piece: Dictionary, point: Vector3) -> Vector3:
	return Geometry3D.get_closest_point_to_segment(point, piece["ends"][0], piece["ends"][1])
