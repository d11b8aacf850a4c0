// Draws spray from a flood's emitters with what `bake-froth` makes, lit by `bake-ramps`. docs/bake-froth.md explains the steps.

import {
  AnimationMixer, ClampToEdgeWrapping, InstancedBufferAttribute, InstancedBufferGeometry, LinearFilter, LinearMipmapLinearFilter,
  LoopOnce, MathUtils, Mesh, Quaternion, RepeatWrapping, ShaderMaterial, SRGBColorSpace, Vector2, Vector3, Vector4,
} from "three";

/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTF} GLTF */
/** @typedef {import("three").Texture} Texture */
/**
 * @typedef {object} SprayFiles
 * @property {Texture} flipbook
 * @property {Texture} distortion
 * @property {Texture} sparkles With the mips of `--filter max`.
 * @property {Texture} noise
 * @property {GLTF} cutout From `bake-sprite --all-frames`.
 * @property {Texture} ramps Loaded with `flipY` off.
 * @property {{u: number[], v: number[]}} rampsTable From `bake-ramps --table-output`.
 */

const GRAVITY_M_S2 = 9.8;
/** An emitter's speed is measured over this long. */
const SPEED_STEP_SECONDS = 1 / 30;
/** A particle takes this share of its emitter's velocity, up to this speed, since an emitter also glides between crests. */
const INHERITED_VELOCITY = 0.6;
const MAX_INHERITED_SPEED_M_S = 4;

/** Declares `float spray_sparkle(sampler2D sparkles, vec2 uv)`, for a shader of your own. */
export const SPARKLE_GLSL = /* glsl */ `
  // In a smaller level, the default number of sparkles would touch.
  const float MIN_SPARKLE_TEXELS = 16.0;

  // One level whose texels are wider than a pixel's diagonal, so that no dot falls between pixels or is blended away.
  float spray_sparkle(sampler2D sparkles, vec2 uv) {
    float side = float(textureSize(sparkles, 0).x);
    float wanted = log2(max(length(dFdx(uv)), length(dFdy(uv))) * side) + 0.5;
    float last = max(floor(log2(side / MIN_SPARKLE_TEXELS)), 0.0);
    float dot_cover = textureLod(sparkles, uv, clamp(ceil(wanted), 0.0, last)).r;
    return smoothstep(0.2, 0.55, dot_cover) * (1.0 - smoothstep(last, last + 1.5, wanted));
  }`;

const VERTEX = /* glsl */ `
  // Where and when it is born, its velocity and size, and four random numbers.
  in vec4 birth, launch, chance;
  uniform float seconds, lifetime, exposure;
  uniform vec2 cells;
  uniform vec3 ambient;
  uniform vec4 rampsU, rampsV;
  uniform sampler2D ramps;
  out vec2 vUv;
  flat out vec2 vCell, vOffset;
  flat out vec3 vLight;
  flat out float vAge, vSeconds;

  void main() {
    float age = seconds - birth.w;
    vAge = age / (lifetime * mix(0.6, 1.0, chance.w));
    vec4 centre = vec4(birth.xyz + launch.xyz * age - vec3(0.0, ${GRAVITY_M_S2 / 2} * age * age, 0.0), 1.0);
    vLight = textureLod(ramps, vec2(dot(rampsU, centre), dot(rampsV, centre)), 0.0).rgb * exposure + ambient;

    float frame = floor(chance.x * cells.x * cells.y);
    vCell = vec2(mod(frame, cells.x), floor(frame / cells.x));
    vOffset = chance.yz;
    vSeconds = age;
    vUv = uv;

    float size = vAge < 0.0 || vAge > 1.0 ? 0.0 : launch.w * mix(0.45, 1.0, sqrt(vAge)) * length(modelMatrix[0].xyz);
    float turn = 6.2832 * chance.y + (chance.z - 0.5) * 3.0 * age;
    vec2 corner = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * position.xy * size;
    gl_Position = projectionMatrix * (modelViewMatrix * centre + vec4(corner, 0.0, 0.0));
  }`;

const FRAGMENT = /* glsl */ `
  uniform sampler2D flipbook, distortion, sparkles, noise;
  uniform float distortionReach, opacity, glints;
  uniform vec2 cells;
  in vec2 vUv;
  flat in vec2 vCell, vOffset;
  flat in vec3 vLight;
  flat in float vAge, vSeconds;
  ${SPARKLE_GLSL}

  // In tiles a second.
  const vec2 DISTORTION_SCROLL = vec2(0.5, 0.8);
  const vec2 NOISE_SCROLL = vec2(-1.3, 0.9);

  void main() {
    vec2 push = (texture(distortion, vUv * 0.7 + vOffset + DISTORTION_SCROLL * vSeconds).rg * 255.0 - 128.0) / 127.0;
    vec4 froth = texture(flipbook, (vCell + clamp(vUv + push * distortionReach, 0.0, 1.0)) / cells);

    // Old froth breaks up from its thin parts, rather than fading like a card.
    float fade = smoothstep(0.0, 0.1, vAge) * (1.0 - smoothstep(0.75, 1.0, vAge));
    float alpha = max(froth.a - 0.75 * vAge * vAge, 0.0) * fade * opacity;

    float is_lit = smoothstep(0.6, 0.8, texture(noise, vUv + vOffset.yx + NOISE_SCROLL * vSeconds).r);
    float glint = spray_sparkle(sparkles, vUv + vOffset) * is_lit * smoothstep(0.02, 0.15, froth.a) * fade;
    gl_FragColor = vec4(vLight * mix(froth.rgb, vec3(glints), glint), max(alpha, glint));
    #include <tonemapping_fragment>
    #include <colorspace_fragment>
  }`;

/**
 * Plays the flood's clip once, and notes the particles that its emitters throw. So any moment can be shown, in any order.
 * @param {GLTF} flood
 * @param {{rate: number, speed: number, size: number}} options
 */
function emit(flood, { rate, speed, size }) {
  const emitters = flood.scene.getObjectByName("emitters")?.clone();
  if (!emitters) throw new Error("The flood has no emitters; bake it with --emitters.");
  const clip = flood.animations[0].clone();
  clip.tracks = clip.tracks.filter((track) => emitters.getObjectByName(track.name.split(".")[0]));
  const mixer = new AnimationMixer(emitters);
  const action = mixer.clipAction(clip).setLoop(LoopOnce, 1);
  action.clampWhenFinished = true;
  const placesAt = (/** @type {number} */ seconds) => {
    action.reset().play();
    mixer.setTime(Math.max(seconds, 0));
    return emitters.children.map((emitter) => emitter.getWorldPosition(new Vector3()));
  };

  const random = () => MathUtils.seededRandom();
  const scatter = () => new Vector3(random(), random(), random()).multiplyScalar(2).subScalar(1);
  MathUtils.seededRandom(1);
  /** @type {Record<string, number[]>} */
  const particles = { birth: [], launch: [], chance: [] };
  for (let seconds = Math.min(...clip.tracks.map((track) => track.times[0])); seconds < clip.duration; seconds += 1 / rate) {
    const before = placesAt(seconds - SPEED_STEP_SECONDS);
    for (const [index, place] of placesAt(seconds).entries()) {
      const emitter = emitters.children[index];
      if (random() > emitter.scale.y) continue;
      const inherited = place.clone().sub(before[index]).divideScalar(SPEED_STEP_SECONDS).clampLength(0, MAX_INHERITED_SPEED_M_S);
      const along = new Vector3(0, 1, 0).applyQuaternion(emitter.getWorldQuaternion(new Quaternion()));
      const velocity = along.addScaledVector(scatter(), 0.5).multiplyScalar(speed * (0.5 + random()));
      particles.birth.push(...place.addScaledVector(scatter(), size / 4), seconds);
      particles.launch.push(...velocity.addScaledVector(inherited, INHERITED_VELOCITY), size * (0.5 + random()));
      particles.chance.push(random(), random(), random(), random());
    }
  }
  return particles;
}

/**
 * Adds spray to a flood that has emitters, and gives a function that shows it at a time, in seconds.
 * @param {GLTF} flood
 * @param {SprayFiles} files
 * @param {object} options
 * @param {number[]} [options.cells] The flipbook's columns and rows.
 * @param {number} [options.rate] Particles a second, from an emitter at full strength.
 * @param {number} [options.lifetime] In seconds.
 * @param {number} [options.speed] In metres a second.
 * @param {number} [options.size] In metres.
 * @param {number} [options.exposure] The brightness of white froth where the ramps are white.
 * @param {number[]} [options.ambient] Linear light that the ramps do not hold.
 * @param {number} [options.opacity]
 * @param {number} [options.glints] The brightness of a glint, over that of white froth.
 * @param {number} [options.distortionReach] How far UVs are pushed, over a cell's side. The cutout needs as much margin.
 */
export function useSpray(flood, files, options = {}) {
  const { rate = 160, lifetime = 0.5, speed = 2.2, size = 0.7 } = options;
  const { cells = [2, 2], exposure = 1, ambient = [0, 0, 0], opacity = 0.7, glints = 4, distortionReach = 0.04 } = options;
  const { flipbook, distortion, sparkles, noise, ramps } = files;
  for (const texture of [flipbook, distortion, sparkles, noise, ramps]) {
    const isTiled = texture !== flipbook && texture !== ramps;
    texture.wrapS = texture.wrapT = isTiled ? RepeatWrapping : ClampToEdgeWrapping;
    Object.assign(texture, { magFilter: LinearFilter, minFilter: LinearMipmapLinearFilter, needsUpdate: true });
  }
  ramps.colorSpace = SRGBColorSpace;

  const cutout = /** @type {Mesh} */ (files.cutout.scene.getObjectByName("all_frames"));
  if (!cutout) throw new Error("The cutout has no polygon for all frames; bake it with --all-frames.");
  const geometry = new InstancedBufferGeometry().setIndex(cutout.geometry.index);
  for (const name of ["position", "uv"]) geometry.setAttribute(name, cutout.geometry.getAttribute(name));
  for (const [name, values] of Object.entries(emit(flood, { rate, speed, size }))) {
    geometry.setAttribute(name, new InstancedBufferAttribute(new Float32Array(values), 4));
    geometry.instanceCount = values.length / 4;
  }

  const values = {
    flipbook, distortion, sparkles, noise, ramps, lifetime, exposure, opacity, glints, distortionReach,
    seconds: 0,
    ambient: new Vector3(...ambient),
    cells: new Vector2(...cells),
    rampsU: new Vector4(...files.rampsTable.u),
    rampsV: new Vector4(...files.rampsTable.v),
  };
  const uniforms = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
  const material = new ShaderMaterial({ uniforms, vertexShader: VERTEX, fragmentShader: FRAGMENT, transparent: true, depthWrite: false });
  flood.scene.add(Object.assign(new Mesh(geometry, material), { name: "spray", frustumCulled: false, renderOrder: 1 }));
  return (/** @type {number} */ seconds) => {
    uniforms.seconds.value = seconds;
  };
}
