// The edits file as it is being changed. An entry that no choice touches keeps every letter.

import { bakedProps, city, isSameName } from "./city.js";
import { contains, innerPoint } from "./geometry.js";

/**
 * @typedef {import("./city.js").Lot} Lot
 * @typedef {import("./city.js").Prop} Prop
 * @typedef {string | number | boolean | number[]} Value
 * @typedef {{key: string, value: any, before: string, written: string, after: string}} Line
 * @typedef {{kind: string, comments: string, header: string, lines: Line[], lot?: string | null}} Entry With the id of its lot.
 * @typedef {{name: string, text: string, entries: Entry[], tail: string}} EditsFile
 */

/** @type {Entry[]} */
let entries = structuredClone(city.edits.entries);
/** @type {Entry[][]} What they were before each change. */
const earlier = [];

// An edit that was nudged lies outside its lot.
const lotEntries = entries.filter((entry) => entry.kind === "lot");
if (lotEntries.length === city.lot_edits.length) {
  lotEntries.forEach((entry, index) => (entry.lot = city.lot_edits[index].id));
}

export function editsText() {
  const textOf = (/** @type {Entry} */ { comments, header, lines }) =>
    comments + header + lines.map(({ before, written, after }) => before + written + after).join("");
  const text = entries.map(textOf).join("") + city.edits.tail;
  return city.edits.text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/**
 * Makes one step that can be undone.
 * @param {() => void} step
 */
export function change(step) {
  earlier.push(structuredClone(entries));
  step();
}

export function canUndo() {
  return earlier.length > 0;
}

export function undo() {
  entries = earlier.pop() ?? entries;
}

/**
 * JSON's strings are TOML's too, but for the delete character.
 * @param {Value} value
 * @returns {string}
 */
function toToml(value) {
  if (Array.isArray(value)) return `[${value.map(toToml).join(", ")}]`;
  return JSON.stringify(typeof value === "number" ? Number(value.toFixed(3)) : value).replaceAll("\x7f", "\\u007f");
}

/**
 * @param {Entry} entry
 * @param {string} key
 */
function valueOf(entry, key) {
  return entry.lines.find((line) => line.key === key)?.value;
}

/**
 * @param {Entry} entry
 * @param {Record<string, Value>} values
 */
function setValues(entry, values) {
  for (const [key, value] of Object.entries(values)) {
    const line = entry.lines.find((other) => other.key === key);
    if (line) Object.assign(line, { value, written: toToml(value) });
    else entry.lines.push({ key, value, before: `${key} = `, written: toToml(value), after: "\n" });
  }
  return entry;
}

/**
 * @param {string} kind
 * @param {Record<string, Value>} values
 */
function addEntry(kind, values) {
  const entry = setValues({ kind, comments: entries.length > 0 ? "\n" : "", header: `[[${kind}]]\n`, lines: [] }, values);
  entries.push(entry);
  return entry;
}

/**
 * Comments above it stay, since they may be the whole file's.
 * @param {Entry} entry
 */
function dropEntry(entry) {
  Object.assign(entry, { kind: "", comments: entry.comments.trim() ? entry.comments : "", header: "", lines: [] });
}

/**
 * @param {string} kind
 * @param {string} id
 */
function entryWithId(kind, id) {
  return entries.findLast((entry) => entry.kind === kind && valueOf(entry, "id") === id);
}

/** @param {Lot} lot */
function entriesOfLot(lot) {
  const isOwn = (/** @type {Entry} */ entry) => {
    const at = valueOf(entry, "at") ?? [];
    const isStacked = at.length === 3 || lot.raised_at !== null;
    return entry.lot === lot.id || (!(entry.lot && isStacked) && contains(lot.rings, [at[0], at.at(-1)]));
  };
  return entries.filter((entry) => entry.kind === "lot" && isOwn(entry));
}

/**
 * What the edits say of a lot, the later over the earlier.
 * @param {Lot} lot
 * @returns {Record<string, any>}
 */
export function editsOfLot(lot) {
  return Object.fromEntries(entriesOfLot(lot).flatMap((entry) => entry.lines.map(({ key, value }) => [key, value])));
}

/** The ids of the lots that some edit is for. */
export function editedLotIds() {
  return new Set(entries.filter((entry) => entry.kind === "lot").map((entry) => entry.lot));
}

/**
 * A value that an edit already gives is changed there, since a later edit that undid it would be flagged.
 * @param {Lot} lot
 * @param {string} key
 * @param {Value} value
 */
export function setOnLot(lot, key, value) {
  const own = entriesOfLot(lot).filter((entry) => valueOf(entry, "split") === undefined);
  const isPlain = (/** @type {Entry} */ entry) => ["alley", "merge", "remove"].every((action) => !valueOf(entry, action));
  const entry = own.findLast((other) => valueOf(other, key) !== undefined) ?? own.findLast(isPlain);
  const [x, z] = innerPoint(lot.rings);
  setValues(entry ?? addEntry("lot", { at: lot.raised_at === null ? [x, z] : [x, lot.raised_at, z] }), { [key]: value }).lot = lot.id;
}

/**
 * @param {string} id A street's, or a road's.
 * @param {string} style
 */
export function setStreetStyle(id, style) {
  // Of two entries for one road the later wins, so one for a whole street replaces those for its roads.
  const covered = city.roads.filter((road) => road.id === id || road.streets.includes(id)).map((road) => road.id);
  for (const other of [id, ...covered]) {
    const entry = entryWithId("street", other);
    if (entry) dropEntry(entry);
  }
  addEntry("street", { id, style });
}

/**
 * @param {import("./city.js").Road} road
 * @returns {string | undefined}
 */
export function editedStyleOf(road) {
  const entry = entries.findLast((other) => other.kind === "street" && [road.id, ...road.streets].includes(valueOf(other, "id")));
  return entry && valueOf(entry, "style");
}

/** The props as they will be: the baked ones that no edit removes, and those of the edits. */
export function currentProps() {
  const removed = new Set(entries.filter((entry) => entry.kind === "remove").map((entry) => valueOf(entry, "id")));
  const generated = bakedProps.filter((prop) => !prop.isByHand && !removed.has(prop.id));
  const baked = new Map(bakedProps.filter((prop) => prop.isByHand).map((prop) => [prop.id, prop]));
  for (const entry of entries.filter((other) => other.kind === "prop")) {
    const [id, name, model, at] = ["id", "rule", "model", "at"].map((key) => valueOf(entry, key));
    const rule = city.prop_rules.find((other) => isSameName(other.name, String(name)));
    if (!rule || !Array.isArray(at)) continue;
    const place = baked.get(id)?.at ?? /** @type {[number, number]} */ ([at[0], at.at(-1)]);
    generated.push({ id, rule, model: model ?? rule.models[0][0].name, at: place, height: baked.get(id)?.height, isByHand: true });
  }
  return generated;
}

/**
 * Gives the new prop's id.
 * @param {string} rule
 * @param {string} model
 * @param {number[]} at
 */
export function addProp(rule, model, at) {
  let number = 1;
  while (entryWithId("prop", `${rule}-${number}`)) number++;
  addEntry("prop", { id: `${rule}-${number}`, rule, model, at });
  return `${rule}-${number}`;
}

/** @param {Prop} prop */
export function removeProp(prop) {
  const entry = prop.isByHand && entryWithId("prop", prop.id);
  if (entry) dropEntry(entry);
  else addEntry("remove", { id: prop.id });
}

/**
 * Gives the id of the prop that then stands there.
 * @param {Prop} prop
 * @param {string} rule
 * @param {string} model
 */
export function replaceProp(prop, rule, model) {
  const entry = prop.isByHand && entryWithId("prop", prop.id);
  if (entry) {
    setValues(entry, { rule, model });
    return prop.id;
  }
  removeProp(prop);
  return addProp(rule, model, [prop.at[0], prop.height ?? 0, prop.at[1]]);
}
