// Measures what the reference shader of spray draws.

import * as THREE from "three";

import { SPARKLE_GLSL } from "../../../shaders/spray.js";
import { stage } from "./effect.js";
import { loadSprayFiles, readPixels, renderer } from "./stage.js";

/**
 * The groups of touching pixels that are at least half white.
 * @param {Uint8Array} pixels
 */
function countDots(pixels) {
  const lit = new Set(Array.from({ length: pixels.length / 4 }, (_, pixel) => pixel).filter((pixel) => pixels[pixel * 4] > 127));
  let count = 0;
  for (const first of lit) {
    count += 1;
    const group = [first];
    for (const pixel of group) {
      const around = [-innerWidth, 0, innerWidth].flatMap((row) => [pixel + row - 1, pixel + row, pixel + row + 1]);
      group.push(...around.filter((other) => lit.delete(other)));
    }
  }
  return count;
}

/**
 * The sparkles on a particle of each size, in pixels, at each of several turns. It shows one tile.
 * @param {number[]} sizes
 * @param {boolean} isPlain Whether to sample as any texture is, in mips that are averages.
 */
export async function countSparkles(sizes, isPlain) {
  const sparkles = isPlain ? await new THREE.TextureLoader().loadAsync("/baked/spray/sparkles.png") : (await loadSprayFiles()).sparkles;
  Object.assign(sparkles, { magFilter: THREE.LinearFilter, minFilter: THREE.LinearMipmapLinearFilter });
  const material = new THREE.ShaderMaterial({
    uniforms: { sparkles: { value: sparkles } },
    vertexShader: "out vec2 vUv; void main() { vUv = uv; gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0); }",
    fragmentShader: `uniform sampler2D sparkles; in vec2 vUv; ${SPARKLE_GLSL}
      void main() { gl_FragColor = vec4(vec3(${isPlain ? "texture(sparkles, vUv).r" : "spray_sparkle(sparkles, vUv)"}), 1.0); }`,
  });
  const card = new THREE.Mesh(new THREE.PlaneGeometry(), material);
  const camera = new THREE.OrthographicCamera(-innerWidth / 2, innerWidth / 2, innerHeight / 2, -innerHeight / 2, -1, 1);
  return sizes.flatMap((size) => [0, 0.4, 0.8].map((turn) => {
    card.scale.set(size, size, 1);
    card.rotation.z = turn;
    renderer.render(card, camera);
    return countDots(readPixels());
  }));
}

/**
 * The share of the shot that spray changes at a moment, and that spray's red over its blue.
 * @param {string} flood
 * @param {number} seconds
 * @param {string} light
 */
export async function measureSpray(flood, seconds, light) {
  const dry = (await stage([flood]))(seconds);
  const wet = (await stage([flood], await loadSprayFiles(light)))(seconds);
  const reds = Array.from({ length: dry.length / 4 }, (_, pixel) => pixel * 4).filter((red) => Math.abs(wet[red] - dry[red]) > 24);
  const sum = (/** @type {number} */ channel) => reds.reduce((total, red) => total + wet[red + channel], 0);
  return { share: (reds.length * 4) / dry.length, warmth: sum(0) / sum(2) };
}
