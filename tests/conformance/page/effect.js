// Draws the whole flood effect in its shot, from the baked files.

import * as THREE from "three";

import { useSpray } from "../../../shaders/spray.js";
import { useVertexAnimation } from "../../../shaders/vertex-animation.js";
import { loadSprayFiles, loader, readPixels, renderer } from "./stage.js";

/** About what the suns below give the set. */
const DAYLIGHT = [0.52, 0.63, 0.72];

/**
 * Gives a function that draws a moment and returns its pixels.
 * @param {string[]} urls
 * @param {import("../../../shaders/spray.js").SprayFiles} [spray] For the first file's emitters.
 * @param {number[]} ambient The light on the spray that its ramps do not hold.
 */
export async function stage(urls, spray, ambient = [0, 0, 0]) {
  const [shot, ...files] = await Promise.all(["/sources/flood/shot.glb", ...urls].map((url) => loader.loadAsync(url)));
  const plaster = new THREE.MeshStandardMaterial({ color: 0xa39a8c, side: THREE.DoubleSide });
  shot.scene.traverse((node) => node instanceof THREE.Mesh && (node.material = plaster));
  const scene = new THREE.Scene().add(new THREE.HemisphereLight(0xdde8ff, 0x403830, 1.8));
  scene.background = new THREE.Color(0x1b2430);
  for (const [x, y, z] of [[0.4, 1, 0.8], [-0.5, 0.7, -1]]) {
    const sun = new THREE.DirectionalLight(0xfff2dd, 1.7);
    sun.position.set(x, y, z);
    scene.add(sun);
  }
  /** @type {((seconds: number) => unknown)[]} */
  const players = [];
  for (const gltf of [shot, ...files]) {
    scene.add(gltf.scene);
    const mixer = new THREE.AnimationMixer(gltf.scene);
    gltf.animations.forEach((clip) => mixer.clipAction(clip).play());
    gltf.scene.traverse((node) => (node.frustumCulled = !(node instanceof THREE.SkinnedMesh)));
    players.push(gltf.scene.getObjectByName("flood") ? await useVertexAnimation(gltf) : (time) => mixer.setTime(time));
  }
  if (spray) players.push(useSpray(files[0], spray, { ambient }));
  return (/** @type {number} */ seconds) => {
    players.forEach((play) => play(seconds));
    renderer.render(scene, shot.cameras[0]);
    return readPixels();
  };
}

/**
 * The overlap of the water that two floods show at a moment.
 * @param {string} one
 * @param {string} other
 * @param {number} seconds
 */
export async function overlap(one, other, seconds) {
  const [dry, a, b] = [(await stage([]))(seconds), (await stage([one]))(seconds), (await stage([other]))(seconds)];
  let [both, either] = [0, 0];
  for (let red = 0; red < dry.length; red += 4) {
    const [inA, inB] = [a[red] !== dry[red], b[red] !== dry[red]];
    [both, either] = [both + Number(inA && inB), either + Number(inA || inB)];
  }
  return both / either;
}

/**
 * A PNG data URL for each moment.
 * @param {string[]} urls
 * @param {number[]} times
 */
export async function film(urls, times) {
  const draw = await stage(urls, await loadSprayFiles(), DAYLIGHT);
  return times.map((seconds) => draw(seconds) && renderer.domElement.toDataURL());
}
