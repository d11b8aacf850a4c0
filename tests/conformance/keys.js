// Reads an uncompressed flood's keys as the bake means them: each vertex is where its joint is, and turns with it.

import { readFile } from "node:fs/promises";

import { Quaternion, Vector3 } from "three";

/** @type {Record<number, Int16ArrayConstructor | Uint16ArrayConstructor | Float32ArrayConstructor>} */
const ARRAYS = { 5122: Int16Array, 5123: Uint16Array, 5126: Float32Array };
/** @type {Record<string, number>} */
const WIDTHS = { SCALAR: 1, VEC3: 3, VEC4: 4 };
/** Keys that are nearer than this to half a turn apart have two shortest paths, and rounding decides between them. */
const HALF_TURN_COSINE = 0.01;

/** @param {string} path */
export async function readFlood(path) {
  const file = new Uint8Array(await readFile(path));
  const jsonLength = new DataView(file.buffer).getUint32(12, true);
  const json = JSON.parse(new TextDecoder().decode(file.subarray(20, 20 + jsonLength)));

  /** @param {number} index */
  const accessor = (index) => {
    const { bufferView, byteOffset, componentType, count, type } = json.accessors[index];
    const [start, width] = [28 + jsonLength + json.bufferViews[bufferView].byteOffset + byteOffset, WIDTHS[type]];
    const numbers = new ARRAYS[componentType](file.buffer, start, count * width);
    return Array.from({ length: count }, (_, at) => Array.from(numbers.subarray(at * width, (at + 1) * width)));
  };

  const [{ channels, samplers }] = json.animations;
  const tracks = new Map();
  for (const { sampler, target } of channels) tracks.set(`${target.node} ${target.path}`, samplers[sampler]);

  /**
   * The keys either side of a time, and how far between them it lies.
   * @param {string} track
   * @param {number} seconds
   */
  const around = (track, seconds) => {
    const [times, values] = [accessor(tracks.get(track).input).flat(), accessor(tracks.get(track).output)];
    const before = Math.min(Math.max(times.findLastIndex((time) => time <= seconds), 0), times.length - 2);
    const share = Math.min(Math.max((seconds - times[before]) / (times[before + 1] - times[before]), 0), 1);
    return { from: values[before], to: values[before + 1], share };
  };

  /** @param {number} seconds */
  const at = (seconds) => {
    /** @type {{positions: number[][], normals: number[][], isHalfTurn: boolean[]}} */
    const pose = { positions: [], normals: [], isHalfTurn: [] };
    for (const [patch, { joints }] of json.skins.entries()) {
      const origin = new Vector3(...json.nodes[joints[0]].translation);
      for (const [vertex, normal] of accessor(json.meshes[patch].primitives[0].attributes.NORMAL).entries()) {
        const [move, turn] = ["translation", "rotation"].map((path) => around(`${joints[vertex + 1]} ${path}`, seconds));
        const [from, to] = [turn.from, turn.to].map((key) => new Quaternion(...key).normalize());
        pose.positions.push(new Vector3(...move.from).lerp(new Vector3(...move.to), move.share).add(origin).toArray());
        pose.isHalfTurn.push(Math.abs(from.dot(to)) < HALF_TURN_COSINE);
        pose.normals.push(new Vector3(...normal).applyQuaternion(from.slerp(to, turn.share)).toArray());
      }
    }
    return pose;
  };

  /** @type {number[][]} */
  const triangles = [];
  let first = 0;
  for (const [patch, { joints }] of json.skins.entries()) {
    const corners = accessor(json.meshes[patch].primitives[0].indices).map(([corner]) => first + corner);
    for (let at = 0; at < corners.length; at += 3) triangles.push(corners.slice(at, at + 3));
    first += joints.length - 1;
  }
  return { at, triangles };
}
