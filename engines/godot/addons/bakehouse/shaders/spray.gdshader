// Draws particles with what `bake-froth` makes, lit by `bake-ramps`. It follows shaders/spray.js.
shader_type spatial;
render_mode unshaded, cull_disabled, shadows_disabled;

#include "sparkle.gdshaderinc"

uniform sampler2D flipbook : source_color, filter_linear_mipmap, repeat_disable;
uniform sampler2D distortion : filter_linear_mipmap, repeat_enable;
uniform sampler2D sparkles : filter_linear_mipmap, repeat_enable;
uniform sampler2D noise : filter_linear_mipmap, repeat_enable;
uniform sampler2D ramps : source_color, hint_default_white, filter_linear, repeat_disable;
// From the world to the ramps' U and V.
uniform vec4 ramps_u;
uniform vec4 ramps_v;
uniform vec2 cells;
uniform vec3 ambient;
uniform float exposure;
uniform float opacity;
uniform float glints;
uniform float distortion_reach;
uniform float lifetime;

// In tiles a second.
const vec2 DISTORTION_SCROLL = vec2(0.5, 0.8);
const vec2 NOISE_SCROLL = vec2(-1.3, 0.9);

varying flat vec2 cell;
varying flat vec2 offset;
varying flat vec3 ramp_light;
varying flat float age;
varying flat float seconds;

void vertex() {
	seconds = INSTANCE_CUSTOM.y * lifetime;
	age = clamp(INSTANCE_CUSTOM.y / INSTANCE_CUSTOM.w, 0.0, 1.0);
	vec4 centre = MODEL_MATRIX[3];
	ramp_light = textureLod(ramps, vec2(dot(ramps_u, centre), dot(ramps_v, centre)), 0.0).rgb;

	float frame = floor(fract(INSTANCE_CUSTOM.z) * cells.x * cells.y);
	cell = vec2(mod(frame, cells.x), floor(frame / cells.x));
	offset = fract(INSTANCE_CUSTOM.z * vec2(37.0, 59.0));

	float turn = INSTANCE_CUSTOM.x;
	float size = length(MODEL_MATRIX[0].xyz) * mix(0.45, 1.0, sqrt(age));
	vec2 corner = mat2(vec2(cos(turn), sin(turn)), vec2(-sin(turn), cos(turn))) * VERTEX.xy * size;
	MODELVIEW_MATRIX = mat4(1.0);
	VERTEX = (VIEW_MATRIX * centre).xyz + vec3(corner, 0.0);
}

void fragment() {
	vec2 push = (texture(distortion, UV * 0.7 + offset + DISTORTION_SCROLL * seconds).rg * 255.0 - 128.0) / 127.0;
	vec4 froth = texture(flipbook, (cell + clamp(UV + push * distortion_reach, 0.0, 1.0)) / cells);

	// Old froth breaks up from its thin parts, rather than fading like a card.
	float fade = smoothstep(0.0, 0.1, age) * (1.0 - smoothstep(0.75, 1.0, age));
	float alpha = max(froth.a - 0.75 * age * age, 0.0) * fade * opacity;

	float is_lit = smoothstep(0.6, 0.8, texture(noise, UV + offset.yx + NOISE_SCROLL * seconds).r);
	float glint = spray_sparkle(sparkles, UV + offset) * is_lit * smoothstep(0.02, 0.15, froth.a) * fade;

	// The Compatibility renderer gives and takes encoded colours.
	vec3 gamma = vec3(OUTPUT_IS_SRGB ? 2.2 : 1.0);
	vec3 light = pow(ramp_light, gamma) * exposure + ambient;
	ALBEDO = pow(light * mix(pow(froth.rgb, gamma), vec3(glints), glint), 1.0 / gamma);
	ALPHA = max(alpha, glint);
}
