// Plays a flood with three.js's own loader, mixer and skinning shader.

import * as THREE from "three";

import { loader, readPixels, renderer } from "./stage.js";

/**
 * @param {import("three/addons/loaders/GLTFLoader.js").GLTF} gltf
 * @param {number} seconds
 */
function pose(gltf, seconds) {
  const mixer = new THREE.AnimationMixer(gltf.scene);
  for (const clip of gltf.animations) {
    const action = mixer.clipAction(clip).setLoop(THREE.LoopOnce, 1);
    action.clampWhenFinished = true;
    action.play();
  }
  mixer.setTime(seconds);
  gltf.scene.updateMatrixWorld(true);
}

/**
 * Reads back what the GPU makes of each vertex, by drawing it as a small triangle over a pixel of its own.
 * @param {THREE.SkinnedMesh} mesh
 * @param {"transformed" | "objectNormal"} result
 */
function skinned(mesh, result) {
  const count = mesh.geometry.attributes.position.count;
  const geometry = mesh.geometry.clone();
  geometry.setIndex(Array.from({ length: count * 3 }, (_, corner) => Math.floor(corner / 3)));
  const material = new THREE.ShaderMaterial({
    side: THREE.DoubleSide,
    vertexShader: `
      #include <common>
      #include <skinning_pars_vertex>
      flat out vec3 value;
      void main() {
        #include <beginnormal_vertex>
        #include <skinbase_vertex>
        #include <skinnormal_vertex>
        #include <begin_vertex>
        #include <skinning_vertex>
        value = ${result};
        int corner = gl_VertexID % 3;
        float x = float(gl_VertexID / 3) + 0.5 * float(corner);
        gl_Position = vec4(x / ${count}.0 * 2.0 - 1.0, corner == 1 ? 1.0 : -1.0, 0.0, 1.0);
      }`,
    fragmentShader: "flat in vec3 value; void main() { gl_FragColor = vec4(value, 1.0); }",
  });
  const probe = new THREE.SkinnedMesh(geometry.toNonIndexed(), material);
  probe.bind(mesh.skeleton, mesh.bindMatrix);
  probe.frustumCulled = false;
  const target = new THREE.WebGLRenderTarget(count, 1, { type: THREE.FloatType });
  const pixels = new Float32Array(count * 4);
  renderer.setRenderTarget(target);
  renderer.render(probe, new THREE.Camera());
  renderer.readRenderTargetPixels(target, 0, 0, count, 1, pixels);
  renderer.setRenderTarget(null);
  target.dispose();
  return Array.from({ length: count }, (_, vertex) => Array.from(pixels.subarray(vertex * 4, vertex * 4 + 3)));
}

/**
 * The positions and normals of all patches' vertices at each time.
 * @param {string} url
 * @param {number[]} times
 */
export async function play(url, times) {
  const gltf = await loader.loadAsync(url);
  const patches = gltf.scene.children.filter((child) => child instanceof THREE.SkinnedMesh);
  return times.map((seconds) => {
    pose(gltf, seconds);
    return {
      positions: patches.flatMap((patch) => skinned(patch, "transformed")),
      normals: patches.flatMap((patch) => skinned(patch, "objectNormal")),
    };
  });
}

/**
 * Draws the flood in its shot with the stock material, and returns the share of the picture that it changes.
 * @param {string} url
 * @param {string} shotUrl
 * @param {number} seconds
 */
export async function show(url, shotUrl, seconds) {
  const [flood, shot] = await Promise.all([loader.loadAsync(url), loader.loadAsync(shotUrl)]);
  [flood, shot].forEach((gltf) => pose(gltf, seconds));
  for (const patch of flood.scene.children) {
    if (!(patch instanceof THREE.SkinnedMesh)) continue;
    const [min, max] = patch.userData.clip_bounds;
    const bounds = new THREE.Box3(new THREE.Vector3(...min), new THREE.Vector3(...max));
    patch.boundingSphere = bounds.getBoundingSphere(new THREE.Sphere());
  }
  const plaster = new THREE.MeshStandardMaterial({ color: 0x9a9184, side: THREE.DoubleSide });
  shot.scene.traverse((node) => node instanceof THREE.Mesh && (node.material = plaster));
  const sun = new THREE.DirectionalLight(0xffffff, 2.5);
  sun.position.set(0.3, 1, 0.6);
  const scene = new THREE.Scene().add(shot.scene, sun, new THREE.HemisphereLight(0xdde8ff, 0x403830, 2));
  const draw = () => {
    renderer.render(scene, shot.cameras[0]);
    return new Uint32Array(readPixels().buffer);
  };
  const dry = draw();
  scene.add(flood.scene);
  return draw().filter((pixel, index) => pixel !== dry[index]).length / dry.length;
}
