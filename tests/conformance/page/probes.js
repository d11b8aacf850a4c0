// Draws objects in the inn, lit by its probes.

import * as THREE from "three";

import { parseProbes, useProbes } from "../../../shaders/probes.js";
import { ktx2, loader, renderer } from "./stage.js";

const probes = await parseProbes(await (await fetch("/baked/inn/inn.probes")).arrayBuffer());

/**
 * The irradiance that a small white card gets at each place that it is moved to.
 * @param {{at: number[], normal: number[]}[]} points
 */
export function measure(points) {
  const material = new THREE.MeshLambertMaterial();
  useProbes(material, probes);
  const card = new THREE.Mesh(new THREE.PlaneGeometry(1, 1), material);
  const camera = new THREE.OrthographicCamera(-0.01, 0.01, 0.01, -0.01, 0.5, 2);
  card.add(camera.translateZ(1));
  const target = new THREE.WebGLRenderTarget(1, 1, { type: THREE.FloatType });
  renderer.setRenderTarget(target);
  const found = points.map(({ at, normal }) => {
    card.position.fromArray(at);
    card.quaternion.setFromUnitVectors(new THREE.Vector3(0, 0, 1), new THREE.Vector3(...normal).normalize());
    renderer.render(card, camera);
    const pixel = new Float32Array(4);
    renderer.readRenderTargetPixels(target, 0, 0, 1, 1, pixel);
    return [...pixel.slice(0, 3)].map((radiance) => radiance * Math.PI);
  });
  renderer.setRenderTarget(null);
  return found;
}

/**
 * How many of the KTX2 files that `--textures-output` wrote are, to three.js's loader, the textures of the file.
 * @param {string} stem
 */
export async function countSameTextures(stem) {
  const own = await parseProbes(await (await fetch(`${stem}.probes`)).arrayBuffer());
  let count = 0;
  for (const name of ["pages", "bricks", "probes", "depths"]) {
    const loaded = /** @type {any} */ (await ktx2.loadAsync(`${stem}_${name}.ktx2`));
    const [one, other] = [loaded.image, own.uniforms[`probe_${name}`].value.image];
    const isSameSize = ["width", "height", "depth"].every((side) => one[side] === other[side]);
    count += Number(isSameSize && other.data.every((/** @type {number} */ byte, /** @type {number} */ at) => byte === one.data[at]));
  }
  return count;
}

/** A ball on its way from the fire to the dark store. The level is lit by the probes too, having no lightmap. */
export async function show() {
  const { scene } = await loader.loadAsync("/sources/inn/inn.glb");
  const inn = scene.getObjectByName("inn") ?? scene;
  for (let x = -6; x < 9; x += 1.5) {
    inn.add(new THREE.Mesh(new THREE.SphereGeometry(0.4), new THREE.MeshStandardMaterial()).translateX(x).translateY(1.3).translateZ(x > 4 ? -7 : -4));
  }
  scene.traverse((node) => {
    node.visible = !(node instanceof THREE.Light) && node.name !== "door";
    if (node instanceof THREE.Mesh) useProbes(node.material, probes);
  });
  const camera = new THREE.PerspectiveCamera(65, innerWidth / innerHeight);
  inn.add(camera.translateX(5.5).translateY(2.2).translateZ(-8.2).rotateY(1.95).rotateX(-0.12));
  Object.assign(renderer, { toneMapping: THREE.AgXToneMapping, toneMappingExposure: 12 });
  renderer.render(scene, camera);
  Object.assign(renderer, { toneMapping: THREE.NoToneMapping, toneMappingExposure: 1 });
}
