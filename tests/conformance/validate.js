// Runs the Khronos validator.

import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";

import { validateBytes } from "gltf-validator";

import { hold } from "./hold.js";

const WARNING = 1;

/** @param {string} folder Every GLB in it, at any depth, must have no errors and no warnings. */
export async function validateAll(folder) {
  const names = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith(".glb")).sort();
  hold("GLB files to validate", names.length, ">=", 1);
  for (const path of names.map((name) => join(folder, name))) {
    const { issues } = await validateBytes(await readFile(path), {
      maxIssues: 0,
      externalResourceFunction: (uri) => readFile(join(dirname(path), decodeURIComponent(uri))),
    });
    hold(`${path}: validator errors`, issues.numErrors, "<=", 0);
    // The validator does not know KHR_texture_basisu, and warns twice of each such image. three.js draws them.
    const basis = issues.messages.filter((issue) => issue.message.includes("'image/ktx2'")).map((it) => it.pointer);
    const isOfBasis = (/** @type {string} */ pointer) => basis.includes(pointer) || basis.includes(`${pointer}/mimeType`);
    const faults = issues.messages.filter((issue) => issue.severity <= WARNING && !isOfBasis(issue.pointer ?? ""));
    hold(`${path}: validator warnings`, faults.length, "<=", 0);
    for (const issue of faults.slice(0, 10)) {
      console.log(`     ${issue.pointer}: ${issue.code}: ${issue.message}`);
    }
  }
}
