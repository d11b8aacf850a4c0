// The reference shader must light a moving object as `bake-probes sample` says, in the inn, about it and far off.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { call } from "./browser.js";
import { hold } from "./hold.js";

const INN = fileURLToPath(new URL("../../assets-src/inn/inn.glb", import.meta.url));
const POINTS = 240;
/** Light that is darker counts as this. */
const DARK = 1e-3;

/**
 * @param {import("playwright-core").Page} page
 * @param {{programs: string, baked: string, textures: string, pictures: string}} folders
 */
export async function checkProbes(page, { programs, baked, textures, pictures }) {
  const points = Array.from({ length: POINTS }, (_, index) => {
    const wave = (/** @type {number} */ rate) => Math.sin(rate * (index + 1));
    const reach = [8, 8, 30, 90][index % 4];
    return { at: [reach * wave(1.3), 0.3 + (reach / 3) * Math.abs(wave(2.9)), reach * wave(0.7) - 4], normal: [wave(3.7), wave(5.1), wave(4.3)] };
  });
  const file = join(pictures, "points.json");
  writeFileSync(file, JSON.stringify(points));
  const program = join(programs, "bake-probes");
  const lines = execFileSync(program, ["sample", join(baked, "inn/inn.probes"), "--points", file], { encoding: "utf8" });
  /** @type {number[]} */
  const expected = lines.trim().split("\n").flatMap((line) => JSON.parse(line).irradiance);
  const found = (await call(page, "probes.js", "measure", points)).flat();
  const errors = expected.map((value, at) => Math.abs(found[at] - value) / Math.max(value, DARK));
  hold("probes: the shader's worst difference from `sample`", Math.max(...errors), "<=", 0.01);

  const stem = join(textures, "coarse");
  execFileSync(program, [INN, "--spacing", "4", "--max-paths", "64", "-q", "-o", `${stem}.probes`, "--textures-output", `${stem}.json`]);
  hold("probes: 3D textures that three.js loads whole", await call(page, "probes.js", "countSameTextures", "/textures/coarse"), ">=", 4);

  await call(page, "probes.js", "show");
  await page.screenshot({ path: join(pictures, "probes.png") });
}
