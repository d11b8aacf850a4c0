// Opens the page that `bake --html` writes: for a few assets in trouble, and for 5,000.

import { cp, mkdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { hold, holdEqual } from "./hold.js";
import { MARKUP, newProject, openFile } from "./project.js";

/** @typedef {import("playwright-core").Page} Page */

const MANY = 5000;

/**
 * @param {Page} page
 * @param {string} kind
 */
function column(page, kind) {
  return page.locator(`#rows .${kind}`).allTextContents();
}

/**
 * @param {Page} page
 * @param {string} programs
 * @param {string} pictures
 */
async function checkTroubles(page, programs, pictures) {
  const { bake, path } = await newProject(programs, join(pictures, "project"));
  await cp("assets-src/park", path("assets-src/grounds/park"), { recursive: true });
  await cp("assets-src/particles/froth.png", path(`assets-src/particles/${MARKUP}.png`));
  await writeFile(path("assets-src/textures/zinc.png"), "not an image");
  await writeFile(path("bake-rules/budgets.toml"), "[[budget]]\nfiles = 'baked/grounds/*'\nmax-triangles = 99");
  bake("-k", "--html", "report.html");

  await openFile(page, path("report.html"));
  holdEqual("report: the worst come first", await column(page, "state"), ["Failed", "Over budget", "Baked"]);
  holdEqual("report: the first one's error shows", await page.locator("#details .bad").getByText("zinc.png").count(), 1);
  await page.getByRole("button", { name: "Over budget: 1" }).click();
  holdEqual("report: a filter by state", await column(page, "state"), ["Over budget"]);
  const labels = await page.locator("#details th").allTextContents();
  holdEqual("report: plain labels", [labels.includes("Ground that sounds wrong"), labels.filter((label) => label.includes("_"))], [true, []]);
  await page.getByRole("button", { name: "Over budget: 1" }).click();
  await page.screenshot({ path: join(pictures, "report.png") });

  await page.locator("#details .preview").click();
  hold("report: pixels across an opened preview", await page.locator("#large").evaluate((image) => image.clientWidth), ">=", 900);
  await page.keyboard.press("Escape");
  await page.locator("#search").fill("ONERROR co");
  const names = await column(page, "name");
  holdEqual("report: a search finds a name, which stays text", [names.length, names[0].includes(MARKUP), await page.title()], [1, true, "Bake report"]);
}

/**
 * @param {Page} page
 * @param {string} programs
 * @param {string} pictures
 */
async function checkMany(page, programs, pictures) {
  const { bake, path } = await newProject(programs, join(pictures, "large-project"));
  await mkdir(path("icons"));
  for (let number = 0; number < MANY; number++) await cp("assets-src/particles/froth.png", path(`icons/icon-${number}.png`));
  const rule = "[[rule]]\nname = 'icons'\neach = 'icons/*.png'\noutput = 'baked/{stem}.png'\nrun = ['cp', '{input}', '{output}']";
  await writeFile(path("icons.toml"), rule);
  holdEqual("report: 5,000 assets bake", bake("-q", "-f", "icons.toml", "--html", "report.html").stderr, "");
  hold("report: MiB of their page", (await stat(path("report.html"))).size / 2 ** 20, "<=", 25);

  await openFile(page, path("report.html"));
  hold("report: its elements", await page.locator("*").count(), "<=", 2000);
  hold("report: its height in pixels", await page.locator("html").evaluate((root) => root.scrollHeight), "<=", 860);
  await page.getByRole("button", { name: "Asset" }).click();
  await page.getByRole("button", { name: "Asset" }).click();
  await page.locator("#next").click();
  const shown = [(await column(page, "name"))[0], await page.locator("#range").textContent()];
  holdEqual("report: the second page, sorted backwards by number", shown, ["baked/icon-4899.png", "101 to 200 of 5,000 assets"]);
  await page.locator("#search").fill("icon-4321.");
  holdEqual("report: one of them is found, with its picture", [await column(page, "name"), await page.locator("#rows img").count()], [["baked/icon-4321.png"], 1]);
}

/**
 * @param {Page} page
 * @param {string} programs
 * @param {string} pictures
 */
export async function checkReport(page, programs, pictures) {
  await checkTroubles(page, programs, pictures);
  await checkMany(page, programs, pictures);
}
