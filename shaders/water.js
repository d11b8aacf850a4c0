// Draws what `bake-fluid` bakes with three.js's standard material: its clip, its foam, and transparency.

import { AnimationMixer, Box3, LoopOnce, Mesh, SkinnedMesh, Sphere, Vector2, Vector3 } from "three";

import { useVertexAnimation } from "./vertex-animation.js";

/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTF} GLTF */
/** @typedef {import("three").WebGLProgramParametersWithUniforms} Shader */

/** Foam drifts for this long before its pattern is renewed, in seconds. Longer stretches it more. */
const FLOW_PERIOD = 0.6;
/** Without a foam texture, water is white from this speed, in metres a second. */
const FOAMING_SPEED = 4;

const VERTEX_DECLARATIONS = /* glsl */ `
  uniform sampler2D foamMap;
  uniform float foamRow;
  out vec2 vWaterUv;
  out float vFoam;`;

const VERTEX = /* glsl */ `
  vWaterUv = uv;
  #ifdef WATER_FOAM_MAP
    vFoam = textureLod(foamMap, vec2(uv1.x, foamRow), 0.0).r;
  #endif`;

// Two copies of the pattern drift in turn, as in Vlachos, "Water Flow in Portal 2" (2010).
const FRAGMENT_DECLARATIONS = /* glsl */ `
  uniform sampler2D flowMap;
  uniform vec2 flowTiles, uvSize;
  uniform float flowTile, uvRange, speedRange, waterSeconds, foamSize;
  in vec2 vWaterUv;
  in float vFoam;

  vec3 flowIn(float tile) {
    vec2 halfTexel = 0.5 * flowTiles / vec2(textureSize(flowMap, 0));
    vec2 place = vec2(mod(tile, flowTiles.x), floor(tile / flowTiles.x)) + clamp(vWaterUv, halfTexel, 1.0 - halfTexel);
    vec3 texel = textureLod(flowMap, place / flowTiles, 0.0).rgb;
    return vec3((texel.rg * 255.0 - 128.0) / 127.0 * uvRange, texel.b * speedRange);
  }

  float valueNoise(vec2 place) {
    vec2 share = smoothstep(0.0, 1.0, fract(place));
    vec2 cell = mod(floor(place), 256.0);
    float near = mix(rand(cell), rand(mod(cell + vec2(1, 0), 256.0)), share.x);
    return mix(near, mix(rand(mod(cell + vec2(0, 1), 256.0)), rand(mod(cell + 1.0, 256.0)), share.x), share.y);
  }

  float driftedPattern(vec2 velocity, float phase) {
    vec2 place = (vWaterUv - velocity * (phase - 0.5) * ${FLOW_PERIOD}) * uvSize / foamSize;
    return 0.6 * valueNoise(place) + 0.4 * valueNoise(place * 2.7);
  }`;

const FRAGMENT = /* glsl */ `
  vec3 flow = vec3(0.0);
  #ifdef WATER_FLOW_MAP
    flow = mix(flowIn(floor(flowTile)), flowIn(ceil(flowTile)), fract(flowTile));
  #endif
  #ifdef WATER_FOAM_MAP
    float amount = vFoam;
  #else
    float amount = min(flow.z / ${FOAMING_SPEED}.0, 1.0);
  #endif
  float phase = fract(waterSeconds / ${FLOW_PERIOD});
  float pattern = mix(driftedPattern(flow.xy, phase), driftedPattern(flow.xy, fract(phase + 0.5)), abs(2.0 * phase - 1.0));
  float foam = smoothstep(0.0, 0.35, amount * 0.9 - pattern * 0.8) * smoothstep(0.0, 0.1, amount);
  diffuseColor = mix(diffuseColor, vec4(0.9, 0.95, 1.0, 1.0), foam);
  roughnessFactor = mix(roughnessFactor, 0.8, foam);`;

/**
 * The fractional index of a time in a rising list.
 * @param {number[]} times
 * @param {number} seconds
 */
function indexAt(times, seconds) {
  const before = Math.max(0, times.findLastIndex((time) => time <= seconds));
  if (before === times.length - 1) return before;
  return before + Math.max(0, (seconds - times[before]) / (times[before + 1] - times[before]));
}

/**
 * Adds foam to a material that names a foam texture or a flow map, and gives a function that sets its time.
 * @param {GLTF} gltf
 * @param {import("three").MeshStandardMaterial} material
 * @param {number} foamSize
 */
async function addFoam(gltf, material, foamSize) {
  const { foam, flow_map: flow, uv_size_m: uvSize } = material.userData;
  const texture = async (/** @type {{texture: number}} */ named) => ({
    value: named ? await gltf.parser.getDependency("texture", named.texture) : null,
  });
  const uniforms = {
    foamMap: await texture(foam),
    foamRow: { value: 0 },
    foamSize: { value: foamSize },
    flowMap: await texture(flow),
    flowTile: { value: 0 },
    flowTiles: { value: new Vector2(...(flow?.tiles ?? [])) },
    uvRange: { value: flow?.uv_range ?? 0 },
    speedRange: { value: flow?.speed_range ?? 0 },
    uvSize: { value: new Vector2(...uvSize) },
    waterSeconds: { value: 0 },
  };
  material.defines = {
    ...material.defines,
    ...(foam && { WATER_FOAM_MAP: "", USE_UV1: "" }),
    ...(flow && { WATER_FLOW_MAP: "" }),
  };
  const earlierChanges = material.onBeforeCompile;
  const earlierKey = material.customProgramCacheKey();
  material.customProgramCacheKey = () => `${earlierKey} foam`;
  material.onBeforeCompile = (shader, renderer) => {
    earlierChanges(shader, renderer);
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = shader.vertexShader
      .replace("#include <common>", `#include <common>\n${VERTEX_DECLARATIONS}`)
      .replace("#include <uv_vertex>", `#include <uv_vertex>\n${VERTEX}`);
    shader.fragmentShader = shader.fragmentShader
      .replace("#include <common>", `#include <common>\n${FRAGMENT_DECLARATIONS}`)
      .replace("#include <roughnessmap_fragment>", `#include <roughnessmap_fragment>\n${FRAGMENT}`);
  };
  return (/** @type {number} */ seconds) => {
    uniforms.waterSeconds.value = seconds;
    if (foam) uniforms.foamRow.value = (indexAt(foam.row_seconds, seconds) + 0.5) / foam.row_seconds.length;
    if (flow) uniforms.flowTile.value = indexAt(flow.tile_seconds, seconds);
  };
}

/**
 * Draws a mesh twice: first only its depth, before any water is blended. Then only the nearest surface shows, and not
 * the sheet inside a splash, whichever order the meshes are drawn in.
 * @param {Mesh} mesh
 * @param {import("three").Material} depthOnly
 */
function addDepthPass(mesh, depthOnly) {
  const copy = mesh.clone(false);
  copy.material = depthOnly;
  copy.morphTargetInfluences = mesh.morphTargetInfluences;
  copy.position.setScalar(0);
  copy.scale.setScalar(1);
  copy.renderOrder = -1;
  mesh.add(copy);
}

/**
 * Gives a function that shows a flood at a time, in seconds, however it was baked.
 * @param {GLTF} gltf
 * @param {{opacity?: number, foamSize?: number}} options `foamSize` is that of its pattern, in metres.
 */
export async function useWater(gltf, { opacity = 1, foamSize = 0.08 } = {}) {
  const mixer = new AnimationMixer(gltf.scene);
  const actions = gltf.animations.map((clip) => mixer.clipAction(clip).setLoop(LoopOnce, 1));
  actions.forEach((action) => (action.clampWhenFinished = true));
  /** @type {((seconds: number) => unknown)[]} */
  const players = gltf.scene.getObjectByName("flood") instanceof Mesh ? [await useVertexAnimation(gltf)] : [];

  /** @type {Mesh<import("three").BufferGeometry, import("three").MeshStandardMaterial>[]} */
  const meshes = [];
  gltf.scene.traverse((node) => node instanceof Mesh && meshes.push(node));
  for (const mesh of meshes) {
    if (!(mesh instanceof SkinnedMesh)) continue;
    const [min, max] = mesh.userData.clip_bounds;
    mesh.boundingSphere = new Box3(new Vector3(...min), new Vector3(...max)).getBoundingSphere(new Sphere());
  }
  for (const material of new Set(meshes.map((mesh) => mesh.material))) {
    if (material.userData.foam || material.userData.flow_map) players.push(await addFoam(gltf, material, foamSize));
    if (opacity === 1) continue;
    Object.assign(material, { opacity, transparent: true, forceSinglePass: true });
    const { defines, onBeforeCompile, customProgramCacheKey } = material;
    const depthOnly = Object.assign(material.clone(), { defines, onBeforeCompile, customProgramCacheKey });
    depthOnly.colorWrite = false;
    meshes.filter((mesh) => mesh.material === material).forEach((mesh) => addDepthPass(mesh, depthOnly));
  }

  const frameMeshes = gltf.scene.children.filter((node) => node.userData.frame_meshes).flatMap((node) => node.children);
  return (/** @type {number} */ seconds) => {
    actions.forEach((action) => action.reset().play());
    mixer.setTime(seconds);
    players.forEach((play) => play(seconds));
    // A mesh that is scaled to nothing would still cost a draw call.
    frameMeshes.forEach((node) => (node.visible = node.scale.x > 0));
  };
}
