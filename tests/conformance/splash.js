// A splash must play in three.js at twice its frame rate with no pop, whatever its look and however it was baked.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { call } from "./browser.js";
import { hold } from "./hold.js";

const SHOT = "/sources/splash/shot.glb";

/**
 * @param {string} name
 * @param {string} look
 */
const take = (name, look) => ({ water: `/baked/splash/${name}.glb`, shot: SHOT, look });

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * @param {import("playwright-core").Page} page
 * @param {string} baked
 * @param {string} pictures
 */
export async function checkSplash(page, baked, pictures) {
  const report = JSON.parse(await readFile(join(baked, "splash/splash.json"), "utf8"));
  /** @type {number[]} */
  const times = report.frames.map((/** @type {{seconds: number}} */ frame) => frame.seconds);

  // A mesh that did not glide would change only as the next took over.
  for (const [name, look] of [["splash", "checker"], ["splash", "clear"], ["remeshed", "plain"]]) {
    /** @type {{pop: number, motion: number}[]} */
    const changes = await call(page, "splash.js", "measurePops", take(name, look), times.slice(4, 13));
    const ratio = sum(changes.map(({ pop }) => pop)) / sum(changes.map(({ motion }) => motion));
    hold(`${name}, ${look}: change as a mesh takes over, over that in half a frame`, ratio, "<=", 1);
    await page.screenshot({ path: join(pictures, `${name}-${look}.png`) });
  }

  const between = (times[9] + times[10]) / 2;
  const difference = await call(page, "splash.js", "difference", take("remeshed", "plain"), take("textures", "plain"), between);
  hold("remeshed textures between frames: share of the water that differs from the meshes", difference, "<=", 0.01);

  const moments = Array.from({ length: 2 * times.length - 1 }, (_, step) => times[0] + step / 60);
  /** @type {string[]} */
  const frames = await call(page, "splash.js", "film", take("splash", "plain"), moments);
  await mkdir(join(pictures, "splash"), { recursive: true });
  for (const [number, url] of frames.entries()) {
    await writeFile(join(pictures, "splash", `${100 + number}.png`), Buffer.from(url.split(",")[1], "base64"));
  }
}
