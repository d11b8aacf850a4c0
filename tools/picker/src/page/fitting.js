// Which props fit a place, and just where each would stand.

import { areaAt, city, isSameName, roadAt } from "./city.js";
import { nearestOnLine } from "./geometry.js";

/**
 * @typedef {import("./city.js").Point} Point
 * @typedef {import("./city.js").PropRule} PropRule
 * @typedef {import("./city.js").Road} Road
 * @typedef {{rule: PropRule, model: import("./city.js").Picture, at: number[]}} Offer
 */

/** As bake-props keeps them, in metres. */
const WALKWAY_WIDTH = 1.2;
const PARKING_WIDTH = 2.2;
const EDGE_GAP = 0.25;
const ON_SIDEWALKS = ["curb", "frontage", "sidewalk"];
const ON_STREETS = [...ON_SIDEWALKS, "road", "parking"];

/**
 * @param {PropRule} rule
 * @param {string} district
 * @param {Road} [road]
 */
function admits(rule, district, road) {
  const allows = (/** @type {string[]} */ names, /** @type {string[]} */ own) =>
    names.length === 0 || names.some((name) => own.some((other) => isSameName(name, other)));
  if (rule.is_encounter || !allows(rule.districts, [district])) return false;
  if (!road) return true;
  const hasLevel = rule.levels.length > 0 ? rule.levels.includes(road.level) : road.level >= 0;
  return hasLevel && allows(rule.streets, [...road.streets, road.name ?? ""]) && allows(rule.classes, [road.class]);
}

/**
 * On the side of the road that a point is on; undefined if that side has no room for it.
 * @param {Road} road
 * @param {Point} point
 * @param {string} on
 * @param {number} depth
 */
function placeOnRoad(road, point, on, depth) {
  const { at, away, left, along } = nearestOnLine(road.line, point);
  const side = (point[0] - at[0]) * left[0] + (point[1] - at[1]) * left[1] >= 0 ? 0 : 1;
  const nearCurb = road.width / 2 + EDGE_GAP + depth / 2;
  const nearWall = road.width / 2 + road.sidewalks[side] - EDGE_GAP - depth / 2;
  const hasRoom = road.sidewalks[side] >= depth + WALKWAY_WIDTH;
  const offset = new Map([
    ["curb", hasRoom && nearCurb],
    ["frontage", hasRoom && nearWall],
    ["sidewalk", hasRoom && (away - nearCurb < nearWall - away ? nearCurb : nearWall)],
    ["road", Math.min(away, road.width / 2 - depth / 2)],
    ["parking", road.parking[side] && (road.width - PARKING_WIDTH) / 2],
  ]).get(on);
  if (typeof offset !== "number") return undefined;
  const [x, z] = at.map((value, axis) => value + left[axis] * offset * (side === 0 ? 1 : -1));
  // Only on a bridge or in a tunnel does the height choose anything.
  return road.level === 0 ? [x, z] : [x, road.heights[Math.round(along)], z];
}

/**
 * @param {(rule: PropRule) => boolean} isWanted
 * @param {(rule: PropRule, depth: number) => number[] | undefined} place
 * @returns {Offer[]}
 */
function offers(isWanted, place) {
  const all = city.prop_rules.filter(isWanted).flatMap((rule) => rule.models.map(([model, depth]) => ({ rule, model, at: place(rule, depth) })));
  return /** @type {Offer[]} */ (all.filter((offer) => offer.at));
}

/**
 * @param {import("./city.js").Selection} selection
 * @returns {Offer[]}
 */
export function fittingProps(selection) {
  const { at } = selection;
  const district = areaAt(at, ["district"])?.name ?? "";
  if ("lot" in selection) return offers((rule) => rule.on === "roof" && admits(rule, selection.lot.district), () => at);
  if ("ground" in selection) return offers((rule) => rule.on === selection.ground && admits(rule, district), () => at);

  const own = "prop" in selection ? selection.prop.rule : undefined;
  const road = "road" in selection ? selection.road : ON_STREETS.includes(own?.on ?? "") ? roadAt(at) : undefined;
  const mounts = !own ? ON_STREETS : road && ON_SIDEWALKS.includes(own.mount) ? ON_SIDEWALKS : [own.mount];
  const isWanted = (/** @type {PropRule} */ rule) =>
    mounts.includes(rule.mount) && (admits(rule, road?.district ?? district, road) || (rule === own && !rule.is_encounter));
  return offers(isWanted, (rule, depth) => (road && rule !== own ? placeOnRoad(road, at, rule.on, depth) : at));
}
