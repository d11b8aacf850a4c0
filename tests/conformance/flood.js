// three.js must play the flood as it was baked, compressed or not, on frames and between them.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { Box3, MathUtils, Triangle, Vector3 } from "three";

import { call } from "./browser.js";
import { hold } from "./hold.js";
import { readFlood } from "./keys.js";

/** @typedef {{positions: number[][], normals: number[][]}} Pose */

/** @param {number[]} numbers */
const vector = (numbers) => new Vector3(...numbers);

/**
 * The median angle, in degrees, between the skinned normals and the faces that they belong to.
 * @param {Pose} pose
 * @param {number[][]} triangles
 */
function normalsAgainstFaces({ positions, normals }, triangles) {
  const angles = triangles.flatMap((corners) => {
    const face = new Triangle(...corners.map((corner) => vector(positions[corner])));
    const smooth = corners.reduce((sum, corner) => sum.add(vector(normals[corner])), new Vector3());
    return face.getArea() > 1e-6 ? [face.getNormal(new Vector3()).angleTo(smooth)] : [];
  });
  return MathUtils.radToDeg(angles.sort((a, b) => a - b)[angles.length >> 1]);
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} baked
 * @param {string} pictures
 */
export async function checkFlood(page, baked, pictures) {
  const report = JSON.parse(await readFile(join(baked, "flood/flood.json"), "utf8"));
  const flood = await readFlood(join(baked, "flood/flood.glb"));
  const [first, last] = [report.frames[0].seconds, report.frames.at(-1).seconds];
  const times = [0, 0.21, 0.5, 0.77, 1].map((share) => first + (last - first) * share);
  const meant = times.map(flood.at);
  const bounds = new Box3(...report.clip_bounds.map(vector));

  for (const name of ["flood", "flood-compressed"]) {
    const url = `/baked/flood/${name}.glb`;
    /** @type {Pose[]} */
    const played = await call(page, "flood.js", "play", url, times);
    /**
     * @param {keyof Pose} part
     * @param {(played: Vector3, meant: Vector3, isHalfTurn: boolean) => number} gap
     */
    const worst = (part, gap) =>
      Math.max(
        ...meant.flatMap((pose, at) =>
          pose[part].map((it, v) => gap(vector(played[at][part][v]), vector(it), pose.isHalfTurn[v])),
        ),
      );
    hold(`${name}: worst position, m`, worst("positions", (a, b) => a.distanceTo(b)), "<=", 1e-4);
    const turned = worst("normals", (a, b, isHalfTurn) => (isHalfTurn ? 0 : a.angleTo(b)));
    hold(`${name}: worst normal, degrees`, MathUtils.radToDeg(turned), "<=", 1);
    hold(`${name}: beyond the clip's bounds, m`, worst("positions", (a) => bounds.distanceToPoint(a)), "<=", 1e-4);
    const againstFaces = Math.max(...played.map((pose) => normalsAgainstFaces(pose, flood.triangles)));
    hold(`${name}: median normal against its face, degrees`, againstFaces, "<=", 8);

    const covered = await call(page, "flood.js", "show", url, "/sources/flood/shot.glb", times[3]);
    hold(`${name}: share of the picture that shows water`, covered, ">=", 0.05);
    await page.screenshot({ path: join(pictures, `${name}.png`) });
  }
}
