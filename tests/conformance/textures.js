// three.js must sample every level of the Basis, ASTC and ETC2 chains that textures.py baked as their reports say.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { call } from "./browser.js";
import { hold } from "./hold.js";

/**
 * @param {import("playwright-core").Page} page
 * @param {string} textures The folder that the page sees as /textures.
 * @param {string} pictures
 */
export async function checkTextures(page, textures, pictures) {
  /** @type {{file: string, format: string, reference: string, errors: number[]}[]} */
  const list = JSON.parse(await readFile(join(textures, "list.json"), "utf8"));
  hold("textures to sample", list.length, ">=", 1);
  for (const { file, format, reference, errors } of list) {
    /** @type {number[]} */
    const found = await call(page, "textures.js", "levelErrors", `/textures/${file}`, `/textures/${reference}`);
    hold(`${file}: levels that three.js lacks`, errors.length - found.length, "<=", 0);
    // Basis is transcoded to a GPU's format, which loses a little more.
    const allowed = { uastc: 1, etc1s: 2 }[format] ?? 0.6;
    const gap = Math.max(...found.map((error, level) => Math.abs(error - errors[level])));
    hold(`${file}: three.js's error against the report's, worst level`, gap, "<=", allowed);
  }
  const shown = list.filter(({ file }) => file.endsWith("-uastc-zstd.ktx2")).map(({ file }) => `/textures/${file}`);
  await call(page, "textures.js", "show", shown);
  await page.screenshot({ path: join(pictures, "uastc-levels.png") });
}
