// In a smaller level, the default number of sparkles would touch.
const float MIN_SPARKLE_TEXELS = 16.0;

// One level whose texels are wider than a pixel's diagonal, so that no dot falls between pixels or is blended away.
// The texture needs the mips of `bake-mips --filter max`.
float spray_sparkle(sampler2D dots, vec2 uv) {
	float side = float(textureSize(dots, 0).x);
	float wanted = log2(max(length(dFdx(uv)), length(dFdy(uv))) * side) + 0.5;
	float last = max(floor(log2(side / MIN_SPARKLE_TEXELS)), 0.0);
	float dot_cover = textureLod(dots, uv, clamp(ceil(wanted), 0.0, last)).r;
	return smoothstep(0.2, 0.55, dot_cover) * (1.0 - smoothstep(last, last + 1.5, wanted));
}
