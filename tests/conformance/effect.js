// Shared joints and vertex textures must show the same water as a joint a vertex. It also films the flood with its debris and spray.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { call } from "./browser.js";
import { hold } from "./hold.js";

const FLOOD = "/baked/flood/flood.glb";

/**
 * @param {import("playwright-core").Page} page
 * @param {string} pictures
 */
export async function checkEffect(page, pictures) {
  for (const [name, seconds] of /** @type {const} */ ([["dense", 0.61], ["textures", 0.61], ["textures", 1.15]])) {
    const overlap = await call(page, "effect.js", "overlap", FLOOD, `/baked/flood/variants/${name}.glb`, seconds);
    hold(`flood ${name} at ${seconds} s: overlap with the plain one`, overlap, ">=", 0.95);
    await page.screenshot({ path: join(pictures, `flood-${name}.png`) });
  }

  const times = Array.from({ length: 29 }, (_, frame) => (frame + 7) / 30);
  /** @type {string[]} */
  const frames = await call(page, "effect.js", "film", [FLOOD, "/baked/flood/debris/debris.glb"], times);
  await mkdir(join(pictures, "film"), { recursive: true });
  for (const [number, url] of frames.entries()) {
    await writeFile(join(pictures, "film", `${100 + number}.png`), Buffer.from(url.split(",")[1], "base64"));
  }
}
