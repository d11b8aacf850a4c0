// Spray comes from the flood's emitters in the set's light, and its sparkles keep their count as a particle shrinks.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { call } from "./browser.js";
import { hold } from "./hold.js";

const FLOOD = "/baked/flood/flood.glb";
const SIZES_PIXELS = [360, 200, 128, 91, 64, 45, 32, 24];

/**
 * @param {import("playwright-core").Page} page
 * @param {string} baked
 * @param {string} pictures
 */
export async function checkSpray(page, baked, pictures) {
  const { sparkles } = JSON.parse(readFileSync(join(baked, "spray/spray-report.json"), "utf8"));
  /** @type {number[]} */
  const counts = await call(page, "spray.js", "countSparkles", SIZES_PIXELS, false);
  hold(`spray: the fewest of ${sparkles} sparkles, from 360 to 24 pixels`, Math.min(...counts), ">=", sparkles);
  hold("spray: the most", Math.max(...counts), "<=", sparkles);
  hold("spray: the most at 32 pixels, with averaged mips", Math.max(...(await call(page, "spray.js", "countSparkles", [32], true))), "<=", 0);

  hold("spray: its share of the shot before the flood", (await call(page, "spray.js", "measureSpray", FLOOD, 0, "corridor")).share, "<=", 0);
  const atDusk = await call(page, "spray.js", "measureSpray", FLOOD, 0.9, "dusk");
  const byLamps = await call(page, "spray.js", "measureSpray", FLOOD, 0.9, "corridor");
  await page.screenshot({ path: join(pictures, "spray.png") });
  hold("spray: its share of the shot", byLamps.share, ">=", 0.01);
  hold("spray: how much other ramps change its red over its blue", Math.abs(atDusk.warmth / byLamps.warmth - 1), ">=", 0.05);
}
