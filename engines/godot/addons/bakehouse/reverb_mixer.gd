extends RefCounted
## Finds the zone that a point is in, and how much of each zone is heard there, as [code]bake-reverb sample[/code] does.

## The side of the squares in which shapes and openings are looked up.
const BIN_M := 32.0
## The border between two shapes may lie this far from the opening that it stands for.
const OPENING_SLACK_M := 0.6
## Stands for all zones but the rooms.
const OUTDOORS := -1

var _zones: Array
var _fade_m: float
## Each has its [code]zone[/code], and the [code]planes[/code] round it.
var _prisms: Array[Dictionary] = []
var _prism_bins := {}
var _opening_bins := {}


func _init(document: Dictionary) -> void:
	_zones = document["zones"]
	_fade_m = document["fade_m"]
	for zone in _zones.size():
		for shape: Dictionary in _zones[zone]["shapes"]:
			_add_prism(zone, shape)
	for opening: Dictionary in document["openings"]:
		if _place(opening["zones"][0]) != OUTDOORS:
			var reach_m: float = opening["size_m"].max() + OPENING_SLACK_M + _fade_m
			_file(_opening_bins, AABB(to_vector(opening["at"]), Vector3.ZERO).grow(reach_m), opening)


static func to_vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


## The index of the first zone that holds a point, or else of the nearest.
func zone_at(point: Vector3) -> int:
	for prism: Dictionary in _prism_bins.get(_bin(point), []):
		if _distance(prism, point) == 0.0:
			return prism["zone"]
	return _nearest(point, func(_zone: int) -> bool: return true)


## Weights by the indices of zones. They sum to one.
func mix_at(point: Vector3) -> Dictionary[int, float]:
	var own := _place(zone_at(point))
	var places: Dictionary[int, float] = {own: 1.0}
	for opening: Dictionary in _opening_bins.get(_bin(point), []):
		var sides: Array = opening["zones"].map(_place)
		var weight := 1.0 - maxf(_opening_distance(opening, point) - OPENING_SLACK_M, 0.0) / _fade_m
		if own in sides and weight > 0.0:
			var other: int = sides[1 - sides.find(own)]
			places[other] = maxf(weight, places.get(other, 0.0))
	var total: float = places.values().reduce(func(sum: float, weight: float) -> float: return sum + weight)
	var mix: Dictionary[int, float] = {}
	for place in places:
		var parts := _outdoor_mix(point) if place == OUTDOORS else {place: 1.0}
		for zone: int in parts:
			mix[zone] = parts[zone] * places[place] / total
	return mix


## Each zone covers those after it, wholly inside its shapes and less and less around them.
func _outdoor_mix(point: Vector3) -> Dictionary:
	var distances := {}
	for prism: Dictionary in _prism_bins.get(_bin(point), []):
		if _place(prism["zone"]) == OUTDOORS:
			distances[prism["zone"]] = minf(_distance(prism, point), distances.get(prism["zone"], _fade_m))
	var mix := {}
	var remaining := 1.0
	for zone: int in distances:
		var weight: float = remaining * (1.0 - distances[zone] / _fade_m)
		if weight > 0.0:
			mix[zone] = weight
			remaining -= weight
	if remaining > 0.0:
		var last := _nearest(point, func(zone: int) -> bool: return _zones[zone]["kind"] == "open")
		if last < 0:
			last = _nearest(point, func(zone: int) -> bool: return _place(zone) == OUTDOORS)
		mix[last] = mix.get(last, 0.0) + remaining
	return mix


func _nearest(point: Vector3, is_wanted: Callable) -> int:
	var nearest := -1
	var nearest_m := INF
	for prism in _prisms:
		if is_wanted.call(prism["zone"]) and _distance(prism, point) < nearest_m:
			nearest = prism["zone"]
			nearest_m = _distance(prism, point)
	return nearest


func _place(zone: int) -> int:
	return zone if _zones[zone]["kind"] == "room" else OUTDOORS


func _add_prism(zone: int, shape: Dictionary) -> void:
	var corners: Array = shape["outline"].map(func(corner: Array) -> Vector3: return Vector3(corner[0], 0.0, corner[1]))
	var planes: Array[Plane] = [Plane(Vector3.UP, shape["top"]), Plane(Vector3.DOWN, -shape["bottom"])]
	var bounds := AABB(corners[0], Vector3.ZERO)
	for index in corners.size():
		planes.append(Plane(Vector3.UP.cross(corners[index] - corners[index - 1]).normalized(), corners[index]))
		bounds = bounds.expand(corners[index])
	_prisms.append({"zone": zone, "planes": planes})
	# Beyond a sharp corner, the fade reaches farther than beyond a side.
	_file(_prism_bins, bounds.grow(3.0 * _fade_m), _prisms[-1])


static func _file(bins: Dictionary, bounds: AABB, entry: Dictionary) -> void:
	for z in range(_bin(bounds.position).y, _bin(bounds.end).y + 1):
		for x in range(_bin(bounds.position).x, _bin(bounds.end).x + 1):
			bins.get_or_add(Vector2i(x, z), []).append(entry)


static func _bin(point: Vector3) -> Vector2i:
	return Vector2i(floori(point.x / BIN_M), floori(point.z / BIN_M))


static func _distance(prism: Dictionary, point: Vector3) -> float:
	var distance_m := 0.0
	for plane: Plane in prism["planes"]:
		distance_m = maxf(distance_m, plane.distance_to(point))
	return distance_m


static func _opening_distance(opening: Dictionary, point: Vector3) -> float:
	var normal := to_vector(opening["normal"])
	var level := Vector3.UP.cross(normal).normalized() if absf(normal.y) < 1.0 else Vector3.RIGHT
	var offset := ((point - to_vector(opening["at"])) * Basis(level, normal.cross(level), normal)).abs()
	return (offset - Vector3(opening["size_m"][0], opening["size_m"][1], 0.0) / 2.0).maxf(0.0).length()
