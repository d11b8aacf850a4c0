// The baked city, and what lies at a point of it.

import { readData } from "../../../common/page/src/dom.js";
import { areaOf, contains, distance, nearestOnLine } from "./geometry.js";

/**
 * @typedef {import("./geometry.js").Point} Point
 * @typedef {{name: string, picture: string | null}} Picture
 * @typedef {{style: string, roof: string, floors: number}} Built
 * @typedef {{id: string, rings: Point[][], raised_at: number | null, district: string, built: Built | null}} Lot
 * @typedef {{kind: string, name: string, rings: Point[][]}} Area
 * @typedef {{id: string, at: Point, message: string}} Flag
 * @typedef {object} Road Pairs are left, then right.
 * @property {string} id
 * @property {string[]} streets
 * @property {string | null} name
 * @property {string | null} district
 * @property {boolean} inner
 * @property {Point[]} line
 * @property {number[]} heights
 * @property {string} class
 * @property {number} width
 * @property {number} level
 * @property {number[]} sidewalks
 * @property {boolean[]} parking
 * @typedef {object} PropRule
 * @property {string} name
 * @property {string} on
 * @property {string} mount
 * @property {boolean} is_encounter
 * @property {string[]} districts
 * @property {string[]} streets
 * @property {string[]} classes
 * @property {number[]} levels
 * @property {[Picture, number][]} models Each with the depth of its room.
 * @typedef {{id: string, rule: PropRule, model: string | undefined, at: Point, height?: number, isByHand: boolean}} Prop
 * @typedef {{at: Point} & ({lot: Lot} | {road: Road} | {prop: Prop} | {ground: string})} Selection
 */

/**
 * @type {{
 *   credit: string | null, boundary: Point[][], roads: Road[], areas: Area[], lots: Lot[],
 *   holes: Point[][][], paths: [Point[], number][], turning_circles: [Point, number][],
 *   houses: (Picture & {roof: string})[], district_styles: Record<string, string[]>, lot_edits: {id: string | null}[],
 *   street_styles: Picture[], road_styles: Record<string, string>,
 *   prop_rules: PropRule[], props: [string, number, number | null, number[], boolean][],
 *   problems: Flag[], edits: import("./edits.js").EditsFile,
 * }}
 */
export const city = readData();

/** @type {Prop[]} */
export const bakedProps = city.props.map(([id, number, model, [x, height, z], isByHand]) => {
  const rule = city.prop_rules[number];
  return { id, rule, model: rule.models[model ?? -1]?.[0].name, at: [x, z], height, isByHand };
});

/** @type {Flag[]} Their places are given as east and north. */
export const flags = city.problems.map((flag) => ({ ...flag, at: [flag.at[0], -flag.at[1]] }));

/**
 * As the bakers compare names.
 * @param {string} one
 * @param {string} other
 */
export function isSameName(one, other) {
  return one.normalize().toLowerCase() === other.normalize().toLowerCase();
}

/**
 * The smallest area of some kinds round a point.
 * @param {Point} at
 * @param {string[]} kinds
 */
export function areaAt(at, kinds) {
  const around = city.areas.filter((area) => kinds.includes(area.kind) && contains(area.rings, at));
  return around.sort((one, other) => areaOf(one.rings) - areaOf(other.rings)).at(0);
}

/**
 * Of stacked ones, the highest.
 * @param {Point} at
 */
export function lotAt(at) {
  const around = city.lots.filter((lot) => contains(lot.rings, at));
  return around.sort((one, other) => (other.raised_at ?? -Infinity) - (one.raised_at ?? -Infinity) || 0).at(0);
}

/**
 * Of several, the highest, and then the nearest.
 * @param {Point} at
 */
export function roadAt(at) {
  const measured = city.roads.filter((road) => !road.inner).map((road) => ({ road, away: nearestOnLine(road.line, at).away }));
  const around = measured.filter(({ road, away }) => away <= road.width / 2 + Math.max(...road.sidewalks));
  return around.sort((one, other) => other.road.level - one.road.level || one.away - other.away).at(0)?.road;
}

/**
 * @param {Point} at
 * @param {Prop[]} props Those that may be chosen.
 * @param {number} reach How near to one a click must be, in metres.
 * @returns {Selection | undefined}
 */
export function selectionAt(at, props, reach) {
  const near = props.filter((prop) => distance(prop.at, at) <= reach);
  const prop = near.sort((one, other) => distance(one.at, at) - distance(other.at, at)).at(0);
  if (prop) return { at: prop.at, prop };
  const lot = lotAt(at);
  if (lot) return { at, lot };
  const road = roadAt(at);
  if (road) return { at, road };
  return contains(city.boundary, at) ? { at, ground: ["water", "plaza", "park"].find((kind) => areaAt(at, [kind])) ?? "yard" } : undefined;
}

/**
 * Those that name it, or that stand on it.
 * @param {Selection} selection
 */
export function flagsOn(selection) {
  const samePlace = 0.5;
  return flags.filter(({ id, at }) => {
    if (distance(at, selection.at) < samePlace) return true;
    if ("prop" in selection) return id === selection.prop.id;
    if ("lot" in selection) return id === selection.lot.id || contains(selection.lot.rings, at);
    if (!("road" in selection)) return false;
    const { road } = selection;
    return id === road.id || road.streets.includes(id) || nearestOnLine(road.line, at).away <= road.width / 2 + Math.max(...road.sidewalks);
  });
}
