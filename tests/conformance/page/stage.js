// The renderer and the loader that every check shares.

import { TextureLoader, WebGLRenderer } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

export const renderer = new WebGLRenderer({ antialias: true, preserveDrawingBuffer: true });
renderer.setSize(innerWidth, innerHeight);
document.body.append(renderer.domElement);

export const ktx2 = new KTX2Loader().setTranscoderPath("/three/examples/jsm/libs/basis/").detectSupport(renderer);
export const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setKTX2Loader(ktx2);

/** The canvas as RGBA, from its bottom row. */
export function readPixels() {
  const gl = renderer.getContext();
  const pixels = new Uint8Array(innerWidth * innerHeight * 4);
  gl.readPixels(0, 0, innerWidth, innerHeight, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return pixels;
}

/** The sample's spray, in the light of one set of ramps. */
export async function loadSprayFiles(light = "corridor") {
  const names = ["spray", "distortion", "sparkles", "noise"];
  const [flipbook, distortion, sparkles, noise] = await Promise.all(names.map((name) => ktx2.loadAsync(`/baked/spray/${name}.ktx2`)));
  const ramps = Object.assign(await new TextureLoader().loadAsync(`/baked/light/${light}.png`), { flipY: false });
  const rampsTable = await (await fetch(`/baked/light/${light}.json`)).json();
  return { flipbook, distortion, sparkles, noise, ramps, rampsTable, cutout: await loader.loadAsync("/baked/spray/spray.glb") };
}
