// Plays a flood in its shot with the reference shader, in one of several looks, and compares its pictures.

import * as THREE from "three";

import { useWater } from "../../../shaders/water.js";
import { loader, readPixels, renderer } from "./stage.js";

/** @typedef {{water: string, shot: string, look: "plain" | "checker" | "blended" | "clear" | "dry"}} Take */

/** A pixel has changed if a channel has by more than this. */
const VISIBLE_CHANGE = 24;
/** The checker's squares along the longer side of the water. */
const SQUARES = 24;

/** @param {number[]} uvSize */
function checker(uvSize) {
  const [dark, light] = [[90, 90, 90, 255], [255, 255, 255, 255]];
  const texture = new THREE.DataTexture(new Uint8Array([...dark, ...light, ...light, ...dark]), 2, 2);
  texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  texture.repeat.fromArray(uvSize).multiplyScalar(SQUARES / 2 / Math.max(...uvSize));
  texture.needsUpdate = true;
  return texture;
}

/**
 * Gives a function that draws a moment and returns its pixels.
 * @param {Take} take
 */
async function stage({ water, shot, look }) {
  const [flood, set] = await Promise.all([loader.loadAsync(water), loader.loadAsync(shot)]);
  const plaster = new THREE.MeshStandardMaterial({ color: 0xa39a8c, side: THREE.DoubleSide });
  set.scene.traverse((node) => node instanceof THREE.Mesh && (node.material = plaster));
  flood.scene.traverse((node) => {
    if (!(node instanceof THREE.Mesh)) return;
    node.material.color.set(0x2a7fb8);
    if (look === "checker") node.material.map ??= checker(node.material.userData.uv_size_m);
    if (look === "blended") Object.assign(node.material, { transparent: true, opacity: 0.6 });
  });
  flood.scene.visible = look !== "dry";
  const scene = new THREE.Scene().add(flood.scene, set.scene, new THREE.HemisphereLight(0xdde8ff, 0x403830, 1.6));
  scene.background = new THREE.Color(0x1b2430);
  for (const [x, y, z] of [[0.5, 1, 0.7], [-0.4, 0.8, -1]]) {
    const sun = new THREE.DirectionalLight(0xfff2dd, 1.5);
    sun.position.set(x, y, z);
    scene.add(sun);
  }

  const play = await useWater(flood, { opacity: look === "clear" ? 0.6 : 1 });
  const mixer = new THREE.AnimationMixer(set.scene);
  set.animations.forEach((clip) => mixer.clipAction(clip).play());
  const camera = /** @type {THREE.PerspectiveCamera} */ (set.cameras[0]);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  return (/** @type {number} */ seconds, cameraSeconds = seconds) => {
    play(seconds);
    mixer.setTime(cameraSeconds);
    renderer.render(scene, camera);
    return readPixels();
  };
}

/**
 * @param {Uint8Array} one
 * @param {Uint8Array} other
 */
function countChanges(one, other) {
  let count = 0;
  for (let red = 0; red < one.length; red += 4) {
    count += Number([red, red + 1, red + 2].some((at) => Math.abs(one[at] - other[at]) > VISIBLE_CHANGE));
  }
  return count;
}

/**
 * For each frame but the first, as shares of the water's pixels: what changes in the instant that its mesh takes over,
 * and what changes in the half frame before. The camera holds still for each.
 * @param {Take} take
 * @param {number[]} times
 */
export async function measurePops(take, times) {
  const [draw, drawDry] = [await stage(take), await stage({ ...take, look: "dry" })];
  return times.slice(1).map((seconds, index) => {
    const interval = seconds - times[index];
    const [halfway, before, after] = [0.515, 0.015, 0].map((early) => draw(seconds - interval * early, seconds));
    const wet = Math.max(countChanges(after, drawDry(seconds)), 1);
    return { pop: countChanges(before, after) / wet, motion: countChanges(halfway, before) / wet };
  });
}

/**
 * The pixels in which two takes differ, as a share of the first one's water.
 * @param {Take} one
 * @param {Take} other
 * @param {number} seconds
 */
export async function difference(one, other, seconds) {
  const [first, dry, second] = await Promise.all([one, { ...one, look: /** @type {const} */ ("dry") }, other].map(stage));
  const picture = first(seconds);
  const wet = countChanges(picture, dry(seconds));
  return countChanges(picture, second(seconds)) / wet;
}

/**
 * A PNG data URL for each moment.
 * @param {Take} take
 * @param {number[]} times
 */
export async function film(take, times) {
  const draw = await stage(take);
  return times.map((seconds) => draw(seconds) && renderer.domElement.toDataURL());
}
