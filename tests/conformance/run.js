// Usage: node run.js PROGRAMS BAKED TEXTURES PICTURES.
// Checks the baked samples and what textures.py left in TEXTURES, and leaves screenshots in PICTURES.

import { mkdir } from "node:fs/promises";

import { withPage } from "./browser.js";
import { checkEffect } from "./effect.js";
import { checkFlood } from "./flood.js";
import { checkImpostors } from "./impostors.js";
import { checkPicker } from "./picker.js";
import { checkProbes } from "./probes.js";
import { checkReport } from "./report.js";
import { checkSplash } from "./splash.js";
import { checkSpray } from "./spray.js";
import { checkTextures } from "./textures.js";
import { validateAll } from "./validate.js";

const [programs, baked, textures, pictures] = process.argv.slice(2);
await mkdir(pictures, { recursive: true });
await validateAll(baked);
await withPage({ baked, textures }, async (page) => {
  await checkFlood(page, baked, pictures);
  await checkEffect(page, pictures);
  await checkSpray(page, baked, pictures);
  await checkSplash(page, baked, pictures);
  await checkImpostors(page, pictures);
  await checkTextures(page, textures, pictures);
  await checkProbes(page, { programs, baked, textures, pictures });
  await checkReport(page, programs, pictures);
  await checkPicker(page, programs, pictures);
});
