@tool
extends RefCounted
## Tells the files of [code]bake-sectors[/code] apart.


## A sector with its margin is only for the bakers, and would double the time of an import. It becomes an empty scene.
static func prepare(state: GLTFState) -> void:
	var first: Dictionary = state.json["nodes"][0]
	if first.get("extras", {}).has("bakehouse_sector"):
		for list: String in ["meshes", "materials", "textures", "images"]:
			state.json.erase(list)
		state.json["nodes"] = [first]
		state.json["scenes"] = [{"nodes": [0]}]


## Whether it holds tiles of [code]bake-ground[/code], between which rounding or levels of detail would open cracks.
static func is_ground(state: GLTFState) -> bool:
	var is_paving := func(material: Dictionary) -> bool: return material.get("extras", {}).has_all(["kind", "surface"])
	return state.json.get("materials", []).any(is_paving)
