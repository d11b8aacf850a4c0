// The panel beside the map: what is selected, its flags, and a picture of each choice.

import { byId, counted, element, fill } from "../../../common/page/src/dom.js";
import { city, flags, flagsOn, isSameName } from "./city.js";
import { addProp, editedStyleOf, editsOfLot, removeProp, replaceProp, setOnLot, setStreetStyle } from "./edits.js";
import { fittingProps } from "./fitting.js";

/**
 * @typedef {import("./city.js").Selection} Selection
 * @typedef {import("../../../common/page/src/dom.js").Child} Child
 * @typedef {object} Actions
 * @property {(step: () => string | void) => void} edit Makes a change. If that gives a prop's id, the prop is selected.
 * @property {(flag: import("./city.js").Flag) => void} goTo
 */

const MAX_FLOORS = 200;
const MAX_LISTED_FLAGS = 200;
const GROUNDS = new Map([["park", "Park"], ["plaza", "Plaza"], ["water", "Water"], ["yard", "Open ground"]]);
let isWholeStreet = true;

/**
 * @param {{picture: string | null, label: string, note?: string, isChosen?: boolean, choose: () => void}} choice
 */
function renderChoice({ picture, label, note, isChosen = false, choose }) {
  const image = picture ? element("img", { src: picture, alt: "" }) : element("span", { className: "blank" });
  return element("button", { ariaPressed: String(isChosen), onclick: choose }, image, element("span", {}, label), note && element("small", {}, note));
}

/**
 * @param {string} title
 * @param {HTMLElement[]} choices
 */
function renderGroup(title, choices) {
  return choices.length > 0 && element("section", { ariaLabel: title }, element("h3", {}, title), element("div", { className: "choices" }, ...choices));
}

/** @param {(string | false | null | undefined)[]} facts */
function renderFacts(...facts) {
  return element("p", { className: "aside" }, facts.filter(Boolean).join(" · "));
}

/**
 * @param {string} title
 * @param {Selection} selection
 * @param {Actions} actions
 */
function renderProps(title, selection, { edit }) {
  const own = "prop" in selection ? selection.prop : undefined;
  const choices = fittingProps(selection).map(({ rule, model, at }) =>
    renderChoice({
      picture: model.picture,
      label: model.name.replace(/^.*[\\/]|\.\w+$/g, ""),
      note: `${rule.name}, on ${rule.on}`,
      isChosen: own?.rule === rule && isSameName(own.model ?? "", model.name),
      choose: () => edit(() => (own ? replaceProp(own, rule.name, model.name) : addProp(rule.name, model.name, at))),
    }),
  );
  return renderGroup(title, choices);
}

/**
 * @param {import("./city.js").Lot} lot
 * @param {Actions} actions
 * @returns {Child[]}
 */
function renderLot(lot, { edit }) {
  if (!lot.built) return [renderFacts("An artist's own model", lot.district)];
  const { style, roof, floors } = { ...lot.built, ...editsOfLot(lot) };
  const set = (/** @type {string} */ key, /** @type {string | number} */ value) => edit(() => setOnLot(lot, key, value));
  const styles = city.houses.filter((house) => house.roof === roof);
  const renderStyle = (/** @type {typeof styles[0]} */ { name, picture }) =>
    renderChoice({ picture, label: name, isChosen: isSameName(name, style), choose: () => set("style", name) });
  const isUsual = (/** @type {typeof styles[0]} */ house) => city.district_styles[lot.district].includes(house.name);
  const roofs = city.houses.filter((house) => isSameName(house.name, style));
  const floorsInput = element("input", { type: "number", min: 1, max: MAX_FLOORS, required: true, value: floors });
  floorsInput.onchange = () => floorsInput.reportValidity() && set("floors", floorsInput.valueAsNumber);
  return [
    renderFacts("Lot", lot.district),
    element("label", { className: "actions" }, "Floors", floorsInput),
    renderGroup(lot.district ? `Styles of ${lot.district}` : "Styles", styles.filter(isUsual).map(renderStyle)),
    renderGroup("Other styles", styles.filter((house) => !isUsual(house)).map(renderStyle)),
    renderGroup("Roofs", roofs.map(({ picture, roof: form }) => renderChoice({ picture, label: form, isChosen: form === roof, choose: () => set("roof", form) }))),
  ];
}

/**
 * @param {import("./city.js").Road} road
 * @param {Actions} actions
 * @returns {Child[]}
 */
function renderRoad(road, { edit }) {
  const names = [editedStyleOf(road), Object.hasOwn(city.road_styles, road.id) && city.road_styles[road.id], road.district, "default"];
  const current = names.map((name) => city.street_styles.find((style) => name && isSameName(style.name, name))).find(Boolean);
  const choose = (/** @type {string} */ style) => edit(() => setStreetStyle((isWholeStreet && road.streets[0]) || road.id, style));
  const styles = city.street_styles.map((style) =>
    renderChoice({ picture: style.picture, label: style.name, isChosen: style === current, choose: () => choose(style.name) }),
  );
  const whole = element("input", { type: "checkbox", checked: isWholeStreet, onchange: () => (isWholeStreet = whole.checked) });
  return [
    renderFacts(`Street: ${road.class.replace("_", " ")}, ${road.width} m wide`, road.district, road.id),
    renderGroup("Styles", styles),
    styles.length > 0 && element("label", {}, whole, " For the whole street, and not only up to the next junctions"),
  ];
}

/**
 * @param {Selection} selection
 * @param {Actions} actions
 * @returns {[string, ...Child[]]} A title, and the rest.
 */
function renderSelection(selection, actions) {
  if ("lot" in selection) return [selection.lot.id, ...renderLot(selection.lot, actions), renderProps("Add a prop to its roof", selection, actions)];
  if ("ground" in selection) return [GROUNDS.get(selection.ground) ?? "", renderProps("Add a prop here", selection, actions)];
  if ("road" in selection) {
    const { road } = selection;
    return [road.name ?? road.streets[0] ?? road.id, ...renderRoad(road, actions), renderProps("Add a prop on this side", selection, actions)];
  }
  const { prop } = selection;
  const label = prop.rule.is_encounter && !prop.isByHand ? "Remove its encounter" : "Remove";
  return [
    prop.id,
    renderFacts(`Prop of the rule ${prop.rule.name}`, prop.isByHand && "placed by hand"),
    element("p", { className: "actions" }, element("button", { onclick: () => actions.edit(() => removeProp(prop)) }, label)),
    renderProps("Props that fit its place", selection, actions),
  ];
}

/** @param {Actions} actions */
function renderOverview({ goTo }) {
  const renderFlag = (/** @type {import("./city.js").Flag} */ flag) =>
    element("button", { className: "line bad", onclick: () => goTo(flag) }, `${flag.id}: ${flag.message}`);
  return [
    element("h2", {}, "Click a lot, a street or a prop"),
    renderFacts("Drag to move the map, and scroll to zoom in until the props show. Green marks hand work, and red a flag."),
    renderFacts("Save your choices, and bake again to see them built."),
    element("h3", {}, counted(flags.length, "flag")),
    ...flags.slice(0, MAX_LISTED_FLAGS).map(renderFlag),
    flags.length > MAX_LISTED_FLAGS && renderFacts("The others are on the map."),
  ];
}

/**
 * @param {Selection | undefined} selection
 * @param {Actions} actions
 */
export function showPanel(selection, actions) {
  if (!selection) return fill(byId("panel"), ...renderOverview(actions));
  const [title, ...rest] = renderSelection(selection, actions);
  const flagged = flagsOn(selection).map(({ id, message }) => element("p", { className: "line bad" }, `${id}: ${message}`));
  return fill(byId("panel"), element("h2", {}, title), ...flagged, ...rest);
}
