// Plays what `bake-fluid --vertex-animation` bakes, lit by three.js's standard material.

import { Box3, Mesh, Sphere, Vector3 } from "three";

const DECLARATIONS = /* glsl */ `
  uniform sampler2D highBytes, lowBytes, normals;
  uniform vec3 corner, size;
  uniform int rowsAKey, key, nextKey;
  uniform float share;

  vec3 played(sampler2D bytes) {
    ivec2 texel = ivec2(uv1 * vec2(textureSize(bytes, 0)));
    vec3 from = texelFetch(bytes, texel + ivec2(0, key * rowsAKey), 0).rgb;
    return mix(from, texelFetch(bytes, texel + ivec2(0, nextKey * rowsAKey), 0).rgb, share);
  }`;

const NORMAL = /* glsl */ `
  vec3 objectNormal = normalize(played(normals) * 2.0 - 1.0);
  #ifdef USE_TANGENT
    vec3 objectTangent = normalize(tangent.xyz - objectNormal * dot(objectNormal, tangent.xyz));
  #endif`;

const POSITION = "vec3 transformed = corner + size * (played(highBytes) * 256.0 + played(lowBytes)) / 257.0;";

/**
 * Gives a function that shows the flood at a time, in seconds.
 * @param {import("three/addons/loaders/GLTFLoader.js").GLTF} gltf
 */
export async function useVertexAnimation(gltf) {
  const mesh = gltf.scene.getObjectByName("flood");
  if (!(mesh instanceof Mesh)) throw new Error("This file was not baked with --vertex-animation.");
  const baked = mesh.material.userData.vertex_animation;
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
  };
  mesh.material.defines = { ...mesh.material.defines, USE_UV1: "" };
  mesh.material.onBeforeCompile = (/** @type {import("three").WebGLProgramParametersWithUniforms} */ shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = shader.vertexShader
      .replace("#include <common>", `#include <common>\n${DECLARATIONS}`)
      .replace("#include <beginnormal_vertex>", NORMAL)
      .replace("#include <begin_vertex>", POSITION);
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
  };
}
