// Chooses by picture on the sample town's page, saves, and bakes the town again with what was saved.

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { hold, holdEqual } from "./hold.js";
import { MARKUP, newProject, openFile } from "./project.js";

/** @typedef {import("playwright-core").Page} Page */

const EDITS = "assets-src/town/edits.toml";
const PLAN = "assets-src/town/plan.geojson";
const PAGE = "baked/town/picker.html";
const MORE_EDITS = "\n# Lost when its street moved.\n[[lot]]\nat = [900, 900]  # far off\nfloors = 2\n";

/**
 * Brings something to the map's middle, and selects it by a click.
 * @param {Page} page
 * @param {string} name
 */
async function clickOn(page, name) {
  await page.locator("#search").fill(name);
  await page.keyboard.press("Enter");
  await page.locator("h1").click();
  await page.keyboard.press("Escape");
  await page.locator("#map").click();
  return page.locator("#panel h2").textContent();
}

/**
 * Gives the label of the first choice of a group that is not the present one, and chooses it.
 * @param {Page} page
 * @param {RegExp} group
 */
async function chooseAnother(page, group) {
  const choice = page.getByRole("region", { name: group }).getByRole("button", { pressed: false }).first();
  const label = await choice.locator("span").last().textContent();
  await choice.click();
  return label;
}

/** @param {Page} page */
async function chosen(page) {
  return page.locator("#panel [aria-pressed=true] span").allTextContents();
}

/**
 * Saves to a file that holds this text, in place of the browser's dialog. Gives what it then holds.
 * @param {Page} page
 * @param {string} text
 */
async function saveOver(page, text) {
  await page.evaluate((held) => {
    const store = /** @type {any} */ (globalThis);
    const stream = { write: (/** @type {string} */ written) => (store.held = written), close: () => undefined };
    store.held = held;
    store.showOpenFilePicker = () => [{ name: "edits.toml", getFile: () => new Blob([store.held]), createWritable: () => stream }];
  }, text);
  const before = await page.locator("#status").textContent();
  await page.locator("#save").click();
  await page.locator("#status").filter({ hasNotText: before ?? "" }).waitFor();
  return page.evaluate(() => /** @type {any} */ (globalThis).held);
}

/**
 * @param {Page} page
 * @param {string} programs
 * @param {string} pictures
 */
export async function checkPicker(page, programs, pictures) {
  const { bake, path } = await newProject(programs, join(pictures, "town"), "town");
  const readJson = async (/** @type {string} */ file) => JSON.parse(await readFile(path(file), "utf8"));
  const plan = await readJson(PLAN);
  const street = plan.features.find((/** @type {any} */ feature) => feature.properties.id === "high-street");
  street.properties.name = MARKUP;
  await writeFile(path(PLAN), JSON.stringify(plan));
  const edits = ((await readFile(path(EDITS), "utf8")) + MORE_EDITS).replaceAll("\n", "\r\n");
  await writeFile(path(EDITS), edits);
  bake("town-picker");
  const readChoices = async (/** @type {string} */ name) => (await readJson(`baked/town/choices/${name}.json`)).choices;
  const { lots } = await readChoices("buildings");
  const { props } = await readChoices("props");
  const lot = lots.find((/** @type {any} */ other) => other.built?.roof === "pitched" && other.built.floors < 5).id;
  const [bench] = props.find((/** @type {string[]} */ [id]) => id.includes("bench"));

  await openFile(page, path(PAGE));
  const flags = await page.locator("#panel .bad").allTextContents();
  hold("picker: the lost edit's flag is listed", flags.length, ">=", 1);
  await page.screenshot({ path: join(pictures, "picker-town.png") });

  holdEqual("picker: a click selects a lot", await clickOn(page, lot), lot);
  const widths = await page.locator("#panel img").evaluateAll((images) => images.map((image) => /** @type {any} */ (image).naturalWidth));
  hold("picker: its pictures", widths.filter((width) => width >= 128).length, ">=", 5);
  const style = await chooseAnother(page, /tyles/);
  await page.getByLabel("Floors").fill("5");
  await page.keyboard.press("Enter");
  await chooseAnother(page, /Roofs/);
  await page.locator("#undo").click();
  await page.screenshot({ path: join(pictures, "picker-lot.png") });

  holdEqual("picker: a click selects a street, whose name stays text", [await clickOn(page, MARKUP), await page.title()], [MARKUP, "City picker"]);
  const paving = await chooseAnother(page, /^Styles/);
  await page.screenshot({ path: join(pictures, "picker-street.png") });
  await chooseAnother(page, /Add a prop/);
  const added = await page.locator("#panel h2").textContent();

  holdEqual("picker: a click selects a prop", await clickOn(page, bench), bench);
  await chooseAnother(page, /Props that fit/);
  const replacement = await page.locator("#panel h2").textContent();

  holdEqual("picker: a file that has changed since is not saved over", await saveOver(page, "# newer"), "# newer");
  const saved = await saveOver(page, edits);
  holdEqual("picker: the earlier edits keep every letter", saved.slice(0, edits.length), edits);
  const [download] = await Promise.all([page.waitForEvent("download"), page.locator("#download").click()]);
  await download.saveAs(path(EDITS));
  holdEqual("picker: a download is the same", await readFile(path(EDITS), "utf8"), saved);

  holdEqual("picker: the town bakes with them", bake("town-picker").status, 0);
  const { built } = (await readChoices("buildings")).lots.find((/** @type {any} */ other) => other.id === lot);
  holdEqual("picker: the lot is built as chosen", built, { style, roof: "pitched", floors: 5 });
  const ids = (await readChoices("props")).props.map((/** @type {string[]} */ [id]) => id);
  holdEqual("picker: one prop is added and one replaced", [added, replacement, bench].map((id) => ids.includes(id)), [true, true, false]);
  await openFile(page, path(PAGE));
  holdEqual("picker: no choice is flagged", await page.locator("#panel .bad").allTextContents(), flags);
  await clickOn(page, MARKUP);
  holdEqual("picker: the street is paved as chosen", await chosen(page), [paving]);
}
