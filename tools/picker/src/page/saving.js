// Writes the edits out, and never over hand work that the page has not seen.

import { byId, element, fill } from "../../../common/page/src/dom.js";
import { city } from "./city.js";
import { editsText } from "./edits.js";

const fileName = city.edits.name || "edits.toml";
/** What the file holds, as far as the page knows. */
let onDisk = city.edits.text;
let lastSaved = editsText();
/** @type {FileSystemFileHandle | undefined} */
let fileHandle;

/**
 * @param {string} text
 * @param {string} className
 */
export function say(text, className = "") {
  fill(byId("status"), text).className = className;
}

export function hasUnsavedEdits() {
  return editsText() !== lastSaved;
}

function download() {
  lastSaved = editsText();
  const href = URL.createObjectURL(new Blob([lastSaved], { type: "application/toml" }));
  element("a", { href, download: fileName }).click();
  say(`Downloaded. Put it in place of ${fileName}, and bake again.`, "fine");
}

/** @param {File} file */
async function readText(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8").decode(bytes);
}

/** The file is opened and not saved as, since that dialog empties it at once. */
async function saveToFile() {
  const handle = fileHandle ?? (await /** @type {any} */ (window).showOpenFilePicker())[0];
  if ((await readText(await handle.getFile())) !== onDisk) {
    fileHandle = undefined;
    return say(`Not saved: ${handle.name} is not what this page was baked from. Download your edits, or bake again.`, "bad");
  }
  const text = editsText();
  const stream = await handle.createWritable();
  await stream.write(text);
  await stream.close();
  fileHandle = handle;
  onDisk = lastSaved = text;
  return say(`Saved to ${handle.name}. Bake again to see it built.`, "fine");
}

export function startSaving() {
  byId("download").onclick = download;
  fill(byId("save"), `Save to ${fileName}`).hidden = !city.edits.name || !("showOpenFilePicker" in window);
  byId("save").onclick = () => saveToFile().catch((error) => error.name === "AbortError" || say(`Not saved: ${error.message}`, "bad"));
  addEventListener("beforeunload", (event) => hasUnsavedEdits() && event.preventDefault());
}
