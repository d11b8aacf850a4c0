// Draws what `bake-impostor --octahedral` bakes, with its own depth, so that it meets the ground and takes shadows.
shader_type spatial;
render_mode cull_disabled;

uniform sampler2D color_map : source_color, filter_linear_mipmap, repeat_disable;
uniform sampler2D normal_map : hint_normal, filter_linear_mipmap, repeat_disable;
uniform sampler2D orm_map : hint_default_white, filter_linear_mipmap, repeat_disable;
uniform sampler2D emissive_map : source_color, hint_default_white, filter_linear_mipmap, repeat_disable;
uniform sampler2D depth_map : filter_linear_mipmap, repeat_disable;
uniform bool is_unlit;
uniform float roughness : hint_range(0.0, 1.0) = 1.0;
uniform float metallic : hint_range(0.0, 1.0);
uniform vec3 emission : source_color;
uniform float emission_energy = 1.0;

group_uniforms baked;
// Two texels for each picture: its rectangle on the page, and on its card.
uniform sampler2D pictures : filter_nearest;
uniform int frames = 2;
uniform bool is_hemisphere;
uniform vec3 center;
uniform vec3 half_size;
uniform float radius;

// In the mesh's space, from its centre.
varying vec3 ray_origin;
varying vec3 ray_direction;
varying flat vec3 outward;
varying flat mat3 to_view;

// What the pictures show along a ray, each weighted by its share and its opacity.
struct Seen {
	vec4 color;
	vec3 normal;
	// How far along the ray.
	float travel;
	// On the page, in the picture that counts most.
	vec2 uv;
};

// Right, up and toward the viewer.
mat3 frame_of(vec3 toward) {
	vec3 right = normalize(abs(toward.y) > 0.9999 ? vec3(1, 0, 0) - toward * toward.x : cross(vec3(0, 1, 0), toward));
	return mat3(right, cross(toward, right), toward);
}

// The card turns to the viewer, just in front of the source's box.
void vertex() {
	mat4 to_local = inverse(MODELVIEW_MATRIX);
	bool is_orthographic = PROJECTION_MATRIX[2][3] == 0.0;
	vec3 eye = to_local[3].xyz - center;
	outward = normalize(is_orthographic ? to_local[2].xyz : eye);
	mat3 card = frame_of(outward);
	vec3 reach = vec3(dot(abs(card[0]), half_size), dot(abs(card[1]), half_size), dot(abs(card[2]), half_size));
	ray_origin = card * (vec3(UV, 1.0) * min(reach, vec3(radius)));
	ray_direction = is_orthographic ? -outward : ray_origin - eye;
	to_view = mat3(MODELVIEW_MATRIX);
	VERTEX = center + ray_origin;
}

vec2 folded(vec2 level) {
	return (1.0 - abs(level.yx)) * (step(0.0, level) * 2.0 - 1.0);
}

vec3 direction_of(ivec2 picture) {
	vec2 square = vec2(picture) / float(frames - 1) * 2.0 - 1.0;
	vec2 level = is_hemisphere ? vec2(square.x - square.y, square.x + square.y) * 0.5 : square;
	float height = 1.0 - abs(level.x) - abs(level.y);
	level = height < 0.0 && !is_hemisphere ? folded(level) : level;
	return normalize(vec3(level.x, height, level.y));
}

vec2 place_of(vec3 toward) {
	float height = is_hemisphere ? max(toward.y, 1e-4) : toward.y;
	vec2 level = toward.xz / (abs(toward.x) + abs(height) + abs(toward.z));
	vec2 square = is_hemisphere ? vec2(level.x + level.y, level.y - level.x) : (height < 0.0 ? folded(level) : level);
	return (square * 0.5 + 0.5) * float(frames - 1);
}

// Adds what one picture shows along a ray.
void look(ivec2 picture, float share, vec3 from, vec3 along, inout Seen seen) {
	vec4 uvs = texelFetch(pictures, ivec2(picture.x * 2, picture.y), 0);
	vec4 card = texelFetch(pictures, ivec2(picture.x * 2 + 1, picture.y), 0);
	mat3 frame = frame_of(direction_of(picture));
	vec3 origin = from * frame;
	vec3 direction = along * frame;
	vec2 slope = direction.xy / direction.z;
	vec2 start = (origin.xy - slope * origin.z - card.xy) / (card.zw - card.xy);
	vec2 drift = slope / (card.zw - card.xy);
	// The level comes from the flat card, since depth jumps from leaf to leaf.
	vec2 dx = dFdx(start) * (uvs.zw - uvs.xy);
	vec2 dy = dFdy(start) * (uvs.zw - uvs.xy);
	vec2 at = start;
	float depth = 0.0;
	for (int turn = 0; turn < 2; turn++) {
		depth = (textureGrad(depth_map, mix(uvs.xy, uvs.zw, clamp(at, 0.0, 1.0)), dx, dy).r * 2.0 - 1.0) * radius;
		at = start + drift * depth;
	}

	vec2 uv = mix(uvs.xy, uvs.zw, at);
	vec4 texel = textureGrad(color_map, uv, dx, dy);
	float weight = at == clamp(at, 0.0, 1.0) ? share * texel.a : 0.0;
	// Two-channel formats have no Z.
	vec2 tilt = textureGrad(normal_map, uv, dx, dy).xy * 2.0 - 1.0;
	seen.uv = weight > seen.color.a ? uv : seen.uv;
	seen.color += vec4(texel.rgb, 1.0) * weight;
	seen.normal += frame * vec3(tilt, sqrt(max(1.0 - dot(tilt, tilt), 0.0))) * weight;
	seen.travel += (depth - origin.z) / direction.z * weight;
}

void fragment() {
	vec2 place = place_of(outward);
	ivec2 cell = clamp(ivec2(place), ivec2(0), ivec2(frames - 2));
	vec2 within = place - vec2(cell);
	ivec2 side = within.x > within.y ? ivec2(1, 0) : ivec2(0, 1);
	Seen seen = Seen(vec4(0.0), vec3(0.0), 0.0, vec2(0.0));
	look(cell, 1.0 - max(within.x, within.y), ray_origin, ray_direction, seen);
	look(cell + side, abs(within.x - within.y), ray_origin, ray_direction, seen);
	look(cell + ivec2(1), min(within.x, within.y), ray_origin, ray_direction, seen);
	float coverage = max(seen.color.a, 1e-4);
	vec3 color = seen.color.rgb / coverage;
	ALPHA = seen.color.a;
	ALPHA_SCISSOR_THRESHOLD = 0.5;

	LIGHT_VERTEX = VERTEX + to_view * ray_direction * seen.travel / coverage;
	vec4 projected = PROJECTION_MATRIX * vec4(LIGHT_VERTEX, 1.0);
	DEPTH = (projected.z / projected.w - CLIP_SPACE_FAR) / (1.0 - CLIP_SPACE_FAR);

	// The other maps are read from one picture only.
	vec3 orm = textureLod(orm_map, seen.uv, 0.0).rgb;
	NORMAL = normalize(to_view * (seen.normal + outward * 1e-4));
	ALBEDO = is_unlit ? vec3(0.0) : color;
	SPECULAR = is_unlit ? 0.0 : 0.5;
	EMISSION = is_unlit ? color : textureLod(emissive_map, seen.uv, 0.0).rgb * emission * emission_energy;
	AO = orm.r;
	ROUGHNESS = roughness * orm.g;
	METALLIC = metallic * orm.b;
}
