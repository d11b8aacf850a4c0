// Opens the page that `bake --html` writes, for a project with an asset whose name is markup and one that fails.

import { spawnSync } from "node:child_process";
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { hold } from "./hold.js";

const NAME = "<img src=x onerror=document.title='ran'> & \"co\"";

/**
 * @param {import("playwright-core").Page} page
 * @param {string} programs
 * @param {string} pictures
 */
export async function checkReport(page, programs, pictures) {
  const project = join(pictures, "project");
  const bake = (/** @type {string[]} */ ...options) => spawnSync(join(programs, "bake"), ["-C", project, ...options]);
  await rm(project, { recursive: true, force: true });
  bake("--init");
  await mkdir(join(project, "assets-src/grounds/park"));
  await cp("assets-src/park", join(project, "assets-src/grounds/park"), { recursive: true });
  await cp("assets-src/particles/froth.png", join(project, `assets-src/particles/${NAME}.png`));
  await writeFile(join(project, "assets-src/textures/zinc.png"), "not an image");
  await writeFile(join(project, "bake-rules/budgets.toml"), "[[budget]]\nfiles = 'baked/grounds/*'\nmax-triangles = 99");
  bake("-k", "--html", "report.html");

  await page.goto("about:blank");
  await page.setViewportSize({ width: 1280, height: 900 });
  await page.setContent(await readFile(join(project, "report.html"), "utf8"), { waitUntil: "load" });
  const states = await page.locator(".asset > summary > b").allTextContents();
  const names = await page.locator(".name").allTextContents();
  const drawn = await page.locator("img").evaluateAll((images) => images.map((image) => image.clientWidth > 200));
  hold("report: failed, over budget, baked, in that order", Number(`${states}` === "failed,over budget,baked"), ">=", 1);
  hold("report: a name that stays text", names.filter((name) => name.includes(NAME)).length, ">=", 1);
  hold("report: previews that are drawn", drawn.filter(Boolean).length, ">=", 2);
  hold("report: images of any kind", drawn.length, "<=", 2);
  await page.screenshot({ path: join(pictures, "report.png"), fullPage: true });
}
