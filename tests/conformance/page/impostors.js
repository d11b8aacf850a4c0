// Draws impostors and their sources with three.js's own materials, and compares the pictures.

import * as THREE from "three";

import { useOctahedralShader } from "../../../shaders/octahedral.js";
import { loader, renderer } from "./stage.js";

const SIDE = 128;

/** @param {string} url */
async function load(url) {
  const gltf = await loader.loadAsync(url);
  await useOctahedralShader(gltf);
  return gltf.scene;
}

/**
 * @param {number} turn Radians.
 * @param {number} height Likewise.
 */
const toward = (turn, height) => new THREE.Vector3().setFromSphericalCoords(1, Math.PI / 2 - height, turn);

/**
 * @param {THREE.Object3D} model
 * @param {THREE.Vector3} sunward
 */
function lit(model, sunward) {
  const sun = new THREE.DirectionalLight(0xfff4e0, 2.6);
  sun.position.copy(sunward);
  return new THREE.Scene().add(model, sun, new THREE.HemisphereLight(0xdde8ff, 0x706050, 1));
}

/**
 * @param {THREE.Object3D} model
 * @param {THREE.Vector3} outward
 * @param {number} aspect
 */
function cameraOn(model, outward, aspect) {
  const { center, radius } = new THREE.Box3().setFromObject(model).getBoundingSphere(new THREE.Sphere());
  const camera = new THREE.PerspectiveCamera(14, aspect, radius, radius * 12);
  camera.position.copy(center).addScaledVector(outward, radius * 8);
  camera.lookAt(center);
  return camera;
}

/**
 * From four sides, under a sun that moves round each: the silhouettes' IoU, and the mean error where both are seen,
 * in 8-bit steps.
 * @param {string} sourceUrl
 * @param {string} impostorUrl
 * @param {string} name The node to compare.
 * @param {number[]} normalScale Multiplies the red and green of the impostor's normal map.
 */
export async function compare(sourceUrl, impostorUrl, name, normalScale) {
  const models = (await Promise.all([load(sourceUrl), load(impostorUrl)])).map((it) => it.getObjectByName(name) ?? it);
  models[1].traverse((it) => it instanceof THREE.Mesh && it.material.normalScale.fromArray(normalScale));
  const target = new THREE.WebGLRenderTarget(SIDE, SIDE, { samples: 4, colorSpace: THREE.SRGBColorSpace });
  let [both, either, error] = [0, 0, 0];
  renderer.setRenderTarget(target);
  renderer.setClearAlpha(0);
  for (let shot = 0; shot < 12; shot++) {
    const turn = 0.4 + (shot % 4) * 1.7;
    const camera = cameraOn(models[0], toward(turn, 0.15 + (shot % 4) * 0.12), 1);
    const sunward = toward(turn + [-1.3, 0.1, 1.3][shot % 3], [0.3, 1.25, 0.1][shot % 3]);
    const [a, b] = models.map((model) => {
      const pixels = new Uint8Array(SIDE * SIDE * 4);
      renderer.render(lit(model, sunward), camera);
      renderer.readRenderTargetPixels(target, 0, 0, SIDE, SIDE, pixels);
      return pixels;
    });
    for (let at = 0; at < a.length; at += 4) {
      both += Math.min(a[at + 3], b[at + 3]) / 255;
      either += Math.max(a[at + 3], b[at + 3]) / 255;
      if (a[at + 3] + b[at + 3] < 510) continue;
      error += [0, 1, 2].reduce((sum, channel) => sum + Math.abs(a[at + channel] - b[at + channel]) / 3, 0);
    }
  }
  renderer.setRenderTarget(null);
  renderer.setClearAlpha(1);
  return { iou: both / either, error: error / both };
}

/**
 * Draws the source on the left and the impostor on the right.
 * @param {string} sourceUrl
 * @param {string} impostorUrl
 */
export async function show(sourceUrl, impostorUrl) {
  const models = await Promise.all([load(sourceUrl), load(impostorUrl)]);
  const camera = cameraOn(models[0], toward(0.6, 0.35), innerWidth / 2 / innerHeight);
  renderer.setScissorTest(true);
  models.forEach((model, side) => {
    const half = new THREE.Vector4((side * innerWidth) / 2, 0, innerWidth / 2, innerHeight);
    const scene = lit(model, toward(-0.2, 0.7));
    scene.background = new THREE.Color(0xc9d6e2);
    renderer.setViewport(half);
    renderer.setScissor(half);
    renderer.render(scene, camera);
  });
  renderer.setScissorTest(false);
  renderer.setViewport(0, 0, innerWidth, innerHeight);
}
