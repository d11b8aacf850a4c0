// A new project of `bake --init`, whose pages are opened as users open them.

import { spawnSync } from "node:child_process";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** A name that would run, were it ever taken for markup. */
export const MARKUP = "<img src=x onerror=document.title='ran'> & \"co\"";

/**
 * @param {string} programs
 * @param {string} folder
 * @param {string[]} start What follows `--init`.
 */
export async function newProject(programs, folder, ...start) {
  const bake = (/** @type {string[]} */ ...options) => spawnSync(join(programs, "bake"), ["-C", folder, ...options], { encoding: "utf8" });
  await rm(folder, { recursive: true, force: true });
  bake("--init", ...start);
  return { bake, path: (/** @type {string} */ file) => resolve(folder, file) };
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} path
 */
export async function openFile(page, path) {
  await page.setViewportSize({ width: 1400, height: 860 });
  await page.goto(pathToFileURL(path).href);
}
