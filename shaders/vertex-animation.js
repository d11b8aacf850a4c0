// Plays what `bake-fluid --vertex-animation` bakes, with or without `--remesh`, lit by three.js's standard material.

import { Box3, Mesh, Sphere, Vector2, Vector3 } from "three";

const SHARED = /* glsl */ `
  uniform sampler2D highBytes, lowBytes, normals;
  uniform vec3 corner, size;
  uniform int rowsAKey, key, nextKey;
  uniform float share;

  ivec2 texelIn(sampler2D keys, int index) {
    return ivec2(uv1 * vec2(textureSize(keys, 0))) + ivec2(0, index * rowsAKey);
  }

  vec3 positionAt(ivec2 texel) {
    return corner + size * (texelFetch(highBytes, texel, 0).rgb * 256.0 + texelFetch(lowBytes, texel, 0).rgb) / 257.0;
  }

  vec3 normalAt(ivec2 texel) {
    return texelFetch(normals, texel, 0).rgb * 2.0 - 1.0;
  }`;

// Each vertex has its own texel in every key, and is interpolated between two.
const SHEET = {
  declarations: SHARED,
  play: /* glsl */ `
    ivec2 earlier = texelIn(normals, key);
    ivec2 later = texelIn(normals, nextKey);
    vec3 playedPosition = mix(positionAt(earlier), positionAt(later), share);
    vec3 playedNormal = mix(normalAt(earlier), normalAt(later), share);`,
  uv: "uv",
};

// Each corner looks up a vertex of this key's mesh, which glides by its offset until the next key.
const REMESHED = {
  declarations: /* glsl */ `${SHARED}
    uniform sampler2D lookup, offsets, turns;
    uniform vec2 uvCorner, uvSpan;
    uniform int firstVertex;
    uniform float offsetRange;`,
  play: /* glsl */ `
    ivec3 digits = ivec3(round(texelFetch(lookup, texelIn(lookup, key), 0).rgb * 255.0));
    int vertex = firstVertex + (digits.r << 16 | digits.g << 8 | digits.b);
    int width = textureSize(normals, 0).x;
    ivec2 texel = ivec2(vertex % width, vertex / width);
    vec3 offset = (texelFetch(offsets, texel, 0).rgb * 255.0 - 128.0) / 127.0 * offsetRange;
    vec3 playedPosition = positionAt(texel) + offset * share;
    vec3 playedNormal = normalAt(texel) + (texelFetch(turns, texel, 0).rgb * 255.0 - 128.0) / 63.5 * share;`,
  uv: "(playedPosition.xz - uvCorner) / uvSpan",
};

const NORMAL = /* glsl */ `
  vec3 objectNormal = normalize(playedNormal);
  #ifdef USE_TANGENT
    vec3 objectTangent = normalize(tangent.xyz - objectNormal * dot(objectNormal, tangent.xyz));
  #endif`;

/**
 * Gives a function that shows the flood at a time, in seconds.
 * @param {import("three/addons/loaders/GLTFLoader.js").GLTF} gltf
 */
export async function useVertexAnimation(gltf) {
  const mesh = gltf.scene.getObjectByName("flood");
  if (!(mesh instanceof Mesh)) throw new Error("This file was not baked with --vertex-animation.");
  const remeshed = mesh.material.userData.remesh_animation;
  const baked = remeshed ?? mesh.material.userData.vertex_animation;
  const texture = async (/** @type {number} */ index) => ({ value: await gltf.parser.getDependency("texture", index) });
  const uniforms = {
    highBytes: await texture(baked.high_bytes),
    lowBytes: await texture(baked.low_bytes),
    normals: await texture(baked.normals),
    corner: { value: new Vector3(...baked.corner) },
    size: { value: new Vector3(...baked.size) },
    rowsAKey: { value: baked.rows_a_key },
    key: { value: 0 },
    nextKey: { value: 0 },
    share: { value: 0 },
    firstVertex: { value: 0 },
    ...(remeshed && {
      lookup: await texture(baked.lookup),
      offsets: await texture(baked.offsets),
      turns: await texture(baked.turns),
      uvCorner: { value: new Vector2(...baked.uv_corner) },
      uvSpan: { value: new Vector2(...mesh.material.userData.uv_size_m) },
      offsetRange: { value: baked.offset_range },
    }),
  };

  const { declarations, play, uv } = remeshed ? REMESHED : SHEET;
  mesh.material.defines = { ...mesh.material.defines, USE_UV1: "" };
  mesh.material.customProgramCacheKey = () => declarations;
  mesh.material.onBeforeCompile = (/** @type {import("three").WebGLProgramParametersWithUniforms} */ shader) => {
    Object.assign(shader.uniforms, uniforms);
    // Inside main, the local `uv` takes the attribute's place for every map.
    shader.vertexShader = shader.vertexShader
      .replace("#include <common>", `#include <common>\n${declarations}`)
      .replace("#include <uv_vertex>", `${play}\nvec2 playedUv = ${uv};\nvec2 uv = playedUv;\n#include <uv_vertex>`)
      .replace("#include <beginnormal_vertex>", NORMAL)
      .replace("#include <begin_vertex>", "vec3 transformed = playedPosition;");
  };
  const [min, max] = mesh.userData.clip_bounds;
  mesh.geometry.boundingSphere = new Box3(new Vector3(...min), new Vector3(...max)).getBoundingSphere(new Sphere());

  /** @type {number[]} */
  const times = baked.key_seconds;
  return (/** @type {number} */ seconds) => {
    const key = Math.max(0, times.findLastIndex((time) => time <= seconds));
    const next = Math.min(key + 1, times.length - 1);
    uniforms.key.value = key;
    uniforms.nextKey.value = next;
    uniforms.share.value = next === key ? 0 : Math.max(0, (seconds - times[key]) / (times[next] - times[key]));
    uniforms.firstVertex.value = baked.first_vertices?.[key] ?? 0;
  };
}
