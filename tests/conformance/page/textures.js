// Loads KTX2 files with three.js's own loader, and reads their levels back from the GPU.

import * as THREE from "three";

import { ktx2, renderer } from "./stage.js";

/**
 * Fills the viewport with one level. The GPU undoes sRGB only if the file is tagged so, and this always redoes it.
 * @param {THREE.Texture} texture
 * @param {number} level
 * @param {boolean} forEyes Upright and blended, rather than as stored.
 */
function draw(texture, level, forEyes) {
  const material = new THREE.ShaderMaterial({
    uniforms: { map: { value: texture }, level: { value: level }, upright: { value: forEyes } },
    transparent: forEyes,
    blending: forEyes ? THREE.NormalBlending : THREE.NoBlending,
    vertexShader: "out vec2 place; void main() { place = uv; gl_Position = vec4(position, 1.0); }",
    fragmentShader: `
      uniform sampler2D map;
      uniform int level;
      uniform bool upright;
      in vec2 place;
      void main() {
        vec2 at = vec2(place.x, upright ? 1.0 - place.y : place.y) * vec2(textureSize(map, level));
        gl_FragColor = sRGBTransferOETF(texelFetch(map, ivec2(at), level));
      }`,
  });
  renderer.render(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material), new THREE.Camera());
}

/**
 * Each level's root mean squared error, in 8-bit steps. Colour that is clear in both is left out.
 * @param {string} url
 * @param {string} reference The uncompressed levels' address, up to their numbers.
 */
export async function levelErrors(url, reference) {
  const texture = await ktx2.loadAsync(url);
  const errors = [];
  for (const [level, { width, height }] of texture.mipmaps.entries()) {
    const meant = new Uint8Array(await (await fetch(`${reference}_${level}.rgba`)).arrayBuffer());
    const [target, found] = [new THREE.WebGLRenderTarget(width, height), new Uint8Array(width * height * 4)];
    renderer.setRenderTarget(target);
    draw(texture, level, false);
    renderer.readRenderTargetPixels(target, 0, 0, width, height, found);
    renderer.setRenderTarget(null);
    target.dispose();
    const square = (/** @type {number} */ at) => (meant[at | 3] || found[at | 3] ? (meant[at] - found[at]) ** 2 : 0);
    errors.push(Math.sqrt(meant.reduce((sum, _, at) => sum + square(at), 0) / meant.length));
  }
  return errors;
}

/**
 * Draws each texture's first levels in a row, all at one size.
 * @param {string[]} urls
 */
export async function show(urls) {
  const textures = await Promise.all(urls.map((url) => ktx2.loadAsync(url)));
  const side = Math.floor(Math.min(innerWidth / 6, innerHeight / urls.length));
  renderer.setClearColor(0x203040);
  renderer.clear();
  renderer.autoClear = false;
  for (const [row, texture] of textures.entries()) {
    for (const level of texture.mipmaps.slice(0, 6).keys()) {
      renderer.setViewport(level * side, innerHeight - (row + 1) * side, side, side);
      draw(texture, level, true);
    }
  }
  renderer.autoClear = true;
  renderer.setViewport(0, 0, innerWidth, innerHeight);
}
