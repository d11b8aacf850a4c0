// Joins the map, the panel and the edits.

import { byId, fill } from "../../../common/page/src/dom.js";
import { city, selectionAt } from "./city.js";
import { canUndo, change, currentProps, editedLotIds, undo } from "./edits.js";
import { innerPoint } from "./geometry.js";
import { centreOn, showOnMap, startMap } from "./map.js";
import { showPanel } from "./panel.js";
import { hasUnsavedEdits, say, startSaving } from "./saving.js";

/** @typedef {import("./city.js").Selection} Selection */

/** A flag this near to a prop, in metres, is that prop's. */
const FLAG_REACH = 0.1;

let standingProps = currentProps();
/** @type {Selection | undefined} */
let selected;

/** @param {Selection | undefined} selection */
function select(selection) {
  selected = selection;
  showOnMap({ props: standingProps, editedLots: editedLotIds(), selection });
  showPanel(selection, { edit, goTo });
}

/**
 * @param {string | undefined} id
 * @returns {Selection | undefined}
 */
function propWithId(id) {
  const prop = standingProps.find((other) => other.id === id);
  return prop && { at: prop.at, prop };
}

/** @param {string} [propId] Of a prop to select. */
function showChange(propId) {
  standingProps = currentProps();
  const id = propId ?? (selected && "prop" in selected ? selected.prop.id : undefined);
  select(id === undefined ? selected : propWithId(id));
  byId("undo").disabled = !canUndo();
  say(hasUnsavedEdits() ? "Not saved yet" : "");
}

/** @param {() => string | void} step */
function edit(step) {
  /** @type {string | undefined} */
  let propId;
  change(() => (propId = step() ?? undefined));
  showChange(propId);
}

/** @param {import("./city.js").Flag} flag */
function goTo({ id, at }) {
  centreOn(at);
  select(propWithId(id) ?? selectionAt(at, standingProps, FLAG_REACH) ?? { at, ground: "yard" });
}

/**
 * What has just this id or name, or else one that holds it.
 * @param {string} text
 * @returns {Selection | undefined}
 */
function search(text) {
  const wanted = text.trim().toLowerCase();
  for (const matches of [(/** @type {string} */ name) => name.toLowerCase() === wanted, (/** @type {string} */ name) => name.toLowerCase().includes(wanted)]) {
    const road = city.roads.find((other) => !other.inner && [other.id, other.name ?? "", ...other.streets].some(matches));
    if (road) {
      const middle = road.line.slice(Math.floor(road.line.length / 2) - 1);
      return { at: [(middle[0][0] + middle[1][0]) / 2, (middle[0][1] + middle[1][1]) / 2], road };
    }
    const lot = city.lots.find((other) => matches(other.id));
    if (lot) return { at: innerPoint(lot.rings), lot };
    const prop = standingProps.find((other) => matches(other.id));
    if (prop) return { at: prop.at, prop };
  }
  return undefined;
}

byId("search").onchange = () => {
  const text = byId("search").value;
  const found = text.trim() ? search(text) : undefined;
  if (found) centreOn(found.at);
  else if (text.trim()) say(`Nothing is called ${text}`, "bad");
  select(found);
};
byId("undo").onclick = () => {
  undo();
  showChange();
};
addEventListener("keydown", (event) => event.key === "Escape" && select(undefined));
fill(byId("credit"), city.credit);
startSaving();
startMap((at, props, reach) => select(selectionAt(at, props, reach)));
select(undefined);
