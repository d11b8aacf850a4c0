// A flood with foam, a flow map or vertex animation textures. BakehouseFlood sets the uniforms of `clock`.
shader_type spatial;
render_mode cull_disabled;

// The values of `source`.
const int MESH = 0;
const int SHEET_TEXTURES = 1;
// Foam drifts for this long before its pattern is renewed, in seconds. Longer stretches it more.
const float FLOW_PERIOD = 0.6;
// Without a foam texture, water is white from this speed, in metres a second.
const float FOAMING_SPEED = 4.0;

uniform vec3 color : source_color;
uniform float roughness : hint_range(0.0, 1.0);
uniform vec3 foam_color : source_color = vec3(0.95, 0.98, 1.0);
uniform float foam_roughness : hint_range(0.0, 1.0) = 0.8;
uniform float foam_size_m = 0.08;

group_uniforms baked;
uniform vec2 uv_size_m;
uniform bool has_foam_map;
uniform sampler2D foam_map : filter_linear, repeat_disable;
uniform sampler2D flow_map : filter_linear, repeat_disable;
uniform vec2 flow_tiles = vec2(1.0);
uniform float uv_range;
uniform float speed_range;
uniform int source;
uniform sampler2D high_bytes : filter_nearest;
uniform sampler2D low_bytes : filter_nearest;
uniform sampler2D normals : filter_nearest;
uniform sampler2D lookup : filter_nearest;
uniform sampler2D offsets : filter_nearest;
uniform sampler2D turns : filter_nearest;
uniform vec3 corner;
uniform vec3 size;
uniform vec2 uv_corner;
uniform float offset_range;
uniform int rows_a_key;

group_uniforms clock;
uniform float seconds;
uniform float foam_row;
uniform float flow_tile;
uniform int key;
uniform int next_key;
uniform float share;
uniform int first_vertex;

varying float vertex_foam;

vec3 position_at(ivec2 texel) {
	return corner + size * (texelFetch(high_bytes, texel, 0).rgb * 256.0 + texelFetch(low_bytes, texel, 0).rgb) / 257.0;
}

vec3 normal_at(ivec2 texel) {
	return texelFetch(normals, texel, 0).rgb * 2.0 - 1.0;
}

void vertex() {
	vertex_foam = has_foam_map ? textureLod(foam_map, vec2(UV2.x, foam_row), 0.0).r : 0.0;
	if (source == SHEET_TEXTURES) {
		ivec2 first = ivec2(UV2 * vec2(textureSize(normals, 0)));
		ivec2 earlier = first + ivec2(0, key * rows_a_key);
		ivec2 later = first + ivec2(0, next_key * rows_a_key);
		VERTEX = mix(position_at(earlier), position_at(later), share);
		NORMAL = normalize(mix(normal_at(earlier), normal_at(later), share));
	} else if (source != MESH) {
		ivec2 entry = ivec2(UV2 * vec2(textureSize(lookup, 0))) + ivec2(0, key * rows_a_key);
		ivec3 digits = ivec3(round(texelFetch(lookup, entry, 0).rgb * 255.0));
		int index = first_vertex + (digits.r << 16 | digits.g << 8 | digits.b);
		int width = textureSize(normals, 0).x;
		ivec2 texel = ivec2(index % width, index / width);
		VERTEX = position_at(texel) + (texelFetch(offsets, texel, 0).rgb * 255.0 - 128.0) / 127.0 * offset_range * share;
		NORMAL = normalize(normal_at(texel) + (texelFetch(turns, texel, 0).rgb * 255.0 - 128.0) / 63.5 * share);
		UV = (VERTEX.xz - uv_corner) / uv_size_m;
	}
}

// The velocity in UVs a second, and the speed in metres a second.
vec3 flow_in(float tile, vec2 uv) {
	vec2 half_texel = 0.5 * flow_tiles / vec2(textureSize(flow_map, 0));
	vec2 place = vec2(mod(tile, flow_tiles.x), floor(tile / flow_tiles.x)) + clamp(uv, half_texel, 1.0 - half_texel);
	vec3 texel = textureLod(flow_map, place / flow_tiles, 0.0).rgb;
	return vec3((texel.rg * 255.0 - 128.0) / 127.0 * uv_range, texel.b * speed_range);
}

// A multiplicative hash (Knuth), from 0 to 1.
float random(ivec2 cell) {
	uint bits = (uint(cell.x) * 2654435761u + uint(cell.y)) * 2654435761u;
	return float(((bits ^ bits >> 15u) * 2654435761u) >> 16u) / 65535.0;
}

float value_noise(vec2 place) {
	vec2 within = smoothstep(0.0, 1.0, fract(place));
	ivec2 cell = ivec2(floor(place));
	float near = mix(random(cell), random(cell + ivec2(1, 0)), within.x);
	return mix(near, mix(random(cell + ivec2(0, 1)), random(cell + ivec2(1, 1)), within.x), within.y);
}

float drifted_pattern(vec2 uv, vec2 velocity, float phase) {
	vec2 place = (uv - velocity * (phase - 0.5) * FLOW_PERIOD) * uv_size_m / foam_size_m;
	return 0.6 * value_noise(place) + 0.4 * value_noise(place * 2.7);
}

// Two copies of the pattern drift in turn, as in Vlachos, "Water Flow in Portal 2" (2010).
void fragment() {
	vec3 flow = mix(flow_in(floor(flow_tile), UV), flow_in(ceil(flow_tile), UV), fract(flow_tile));
	float amount = has_foam_map ? vertex_foam : min(flow.z / FOAMING_SPEED, 1.0);
	float phase = fract(seconds / FLOW_PERIOD);
	float first = drifted_pattern(UV, flow.xy, phase);
	float pattern = mix(first, drifted_pattern(UV, flow.xy, fract(phase + 0.5)), abs(2.0 * phase - 1.0));
	float foam = smoothstep(0.0, 0.35, amount * 0.9 - pattern * 0.8) * smoothstep(0.0, 0.1, amount);
	ALBEDO = mix(color, foam_color, foam);
	ROUGHNESS = mix(roughness, foam_roughness, foam);
}
