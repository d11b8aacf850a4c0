// Usage: node run.js BAKED PICTURES. Checks the baked samples, and leaves screenshots in PICTURES.

import { mkdir } from "node:fs/promises";

import { withPage } from "./browser.js";
import { checkFlood } from "./flood.js";
import { validateAll } from "./validate.js";

const [baked, pictures] = process.argv.slice(2);
await mkdir(pictures, { recursive: true });
await validateAll(baked);
await withPage(baked, async (page) => {
  await checkFlood(page, baked, pictures);
});
