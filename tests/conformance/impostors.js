// Lit by a moving sun, impostors must look like their sources: proxies with the stock material, trees with our shader.

import { join } from "node:path";

import { call } from "./browser.js";
import { hold } from "./hold.js";

/**
 * @param {import("playwright-core").Page} page
 * @param {string} pictures
 */
export async function checkImpostors(page, pictures) {
  /** @param {string} name */
  const files = (name) => [`/sources/district/${name}.glb`, `/baked/district/${name}.glb`];
  for (const house of ["house_1", "house_2", "house_4"]) {
    /** @param {number[]} normalScale */
    const compare = (...normalScale) => call(page, "impostors.js", "compare", ...files("district"), house, normalScale);
    const { iou, error } = await compare(1, 1);
    hold(`${house}: silhouette IoU`, iou, ">=", 0.96);
    hold(`${house}: mean lit error, 8-bit steps`, error, "<=", 20);
    hold(`${house}: error with red turned round, over that`, (await compare(-1, 1)).error / error, ">=", 1.03);
    hold(`${house}: error with green turned round, over that`, (await compare(1, -1)).error / error, ">=", 1.03);
  }
  const { iou, error } = await call(page, "impostors.js", "compare", ...files("tree"), "tree", [1, 1]);
  hold("octahedral tree: silhouette IoU", iou, ">=", 0.8);
  hold("octahedral tree: mean lit error, 8-bit steps", error, "<=", 16);

  for (const name of ["district", "tree"]) {
    await call(page, "impostors.js", "show", ...files(name));
    await page.screenshot({ path: join(pictures, `${name}.png`) });
  }
}
