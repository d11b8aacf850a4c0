// The panel that shows all of one asset, and the viewer of its preview.

import { byId, counted, element, fill } from "../../../../common/page/src/dom.js";
import { byteSize, formatNumber, labelOf, unitOf } from "./labels.js";

/**
 * @typedef {{status: string, message: string, actual: unknown, allowed: unknown}} Finding
 * @typedef {{embedded: string | null, original: string[]}} Preview
 * @typedef {object} Asset
 * @property {string} name
 * @property {string} rule
 * @property {"failed" | "not_started" | "baked" | "fetched" | "up_to_date"} outcome
 * @property {string | null} error
 * @property {number | null} seconds
 * @property {{path: string, bytes: number}[]} outputs
 * @property {string} log
 * @property {string[]} warnings
 * @property {Record<string, unknown>} figures
 * @property {Finding[]} budgets
 * @property {Preview | null} preview
 * @property {boolean} lacks_preview
 */

/** A longer list of outputs starts folded. */
const MAX_OPEN_OUTPUTS = 8;

/** @param {Finding} finding */
export function renderFinding({ status, message }) {
  return element("p", { className: `line ${status === "over" ? "bad" : status === "warning" ? "warning" : "fine"}` }, message);
}

/** @param {string} warning */
export function renderWarning(warning) {
  return element("p", { className: "line warning" }, warning);
}

/** @param {Asset | undefined} asset */
export function showDetails(asset) {
  if (!asset) return fill(byId("details"), element("p", { className: "aside" }, "No asset matches."));
  const outputs = asset.outputs.map(({ path, bytes }) => renderRow(path, byteSize(bytes)));
  const hasFigures = Object.keys(asset.figures).length > 0;
  return fill(
    byId("details"),
    element("h2", {}, asset.name),
    asset.error && element("pre", { className: "line bad" }, asset.error),
    ...asset.warnings.map(renderWarning),
    ...asset.budgets.map(renderFinding),
    asset.preview && renderPreview(asset.name, asset.preview),
    asset.lacks_preview && element("p", { className: "aside" }, "No preview: it was baked without --html."),
    hasFigures && element("h3", {}, "Figures"),
    hasFigures && renderFields(asset.figures),
    outputs.length > 0 && folded(counted(outputs.length, "file"), element("table", {}, ...outputs), outputs.length <= MAX_OPEN_OUTPUTS),
    asset.log !== "" && folded("Log", element("pre", {}, asset.log)),
  );
}

/**
 * @param {string} name
 * @param {Preview} preview
 */
function renderPreview(name, preview) {
  const picture = element("img", { alt: "Preview" });
  showPicture(picture, preview);
  const open = () => {
    const large = byId("large");
    large.className = "";
    large.onclick = () => large.classList.toggle("actual");
    showPicture(large, preview);
    fill(byId("viewer-title"), name);
    byId("viewer").showModal();
  };
  return element("button", { className: "preview", title: "Open large", onclick: open }, picture);
}

/**
 * The page's own copy shows at once, and the whole picture if it still lies where it was baked.
 * @param {HTMLImageElement} image
 * @param {Preview} preview
 */
function showPicture(image, { embedded, original }) {
  const source = original.map(encodeURIComponent).join("/");
  image.src = embedded ?? source;
  image.dataset.original = source;
  const whole = new Image();
  whole.onload = () => {
    if (image.dataset.original === source) image.src = source;
  };
  if (source) whole.src = source;
}

/**
 * @param {string} summary
 * @param {Node} content
 */
function folded(summary, content, open = false) {
  return element("details", { open }, element("summary", {}, summary), content);
}

/**
 * @param {string} label
 * @param {Node | string} value
 */
function renderRow(label, value) {
  return element("tr", {}, element("th", {}, label), element("td", {}, value));
}

/**
 * @param {Record<string, unknown>} fields
 * @param {string} [unit] That of the field which holds them.
 * @returns {HTMLElement}
 */
function renderFields(fields, unit) {
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  return element("table", {}, ...given.map(([name, value]) => renderRow(labelOf(name), renderFigure(value, unitOf(name) ?? unit))));
}

/**
 * @param {any} value
 * @param {string} [unit]
 * @returns {Node | string}
 */
function renderFigure(value, unit) {
  if (typeof value === "number") return formatNumber(value, unit);
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return renderList(value, unit);
  if (isRecord(value)) return folded(counted(Object.keys(value).length, "entry", "entries"), renderFields(value, unit));
  return value ?? "";
}

/** @param {unknown} value */
function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Records become a table with the first one's columns, and other values a line.
 * @param {any[]} items
 * @param {string} [unit]
 */
function renderList(items, unit) {
  if (items.length === 0) return "None";
  if (!isRecord(items[0])) return element("span", {}, ...items.flatMap((item) => ["; ", renderFigure(item, unit)]).slice(1));
  if (items.length === 1) return renderFields(items[0], unit);
  const columns = Object.keys(items[0]);
  const cells = (/** @type {any} */ item) =>
    isRecord(item)
      ? columns.map((column) => element("td", {}, renderFigure(item[column], unitOf(column))))
      : [element("td", { colSpan: columns.length }, item)];
  const heads = element("tr", {}, ...columns.map((column) => element("th", {}, labelOf(column))));
  const table = element("table", {}, heads, ...items.map((item) => element("tr", {}, ...cells(item))));
  return folded(counted(items.filter(isRecord).length, "row"), element("div", { className: "wide" }, table));
}
