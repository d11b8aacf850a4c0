// Draws the city from above, and pans and zooms it.

import { byId } from "../../../common/page/src/dom.js";
import { city, flags } from "./city.js";
import { boxAround } from "./geometry.js";

/**
 * @typedef {import("./geometry.js").Point} Point
 * @typedef {{props: import("./city.js").Prop[], editedLots: Set<unknown>, selection?: import("./city.js").Selection}} Shown
 */

const COLOURS = new Map([
  ["land", "#e9e4d8"], ["park", "#b9d9a0"], ["plaza", "#eadcb4"], ["water", "#a5c8e8"], ["sidewalk", "#c9c6c0"], ["road", "#7d8087"],
  ["wall", "#4a443f"], ["own model", "#e83ea8"], ["edited", "#12a150"], ["flag", "#e02b24"], ["selected", "#1465e0"],
]);
/** Props are drawn and can be clicked from so many pixels a metre. */
const MIN_PROP_SCALE = 1.4;
const SCALES = { min: 0.01, max: 60, found: 6 };
const PROP_PIXELS = 2.5;
const CLICK_PIXELS = 5;
const FLAG_PIXELS = 10;
const ZOOM_PER_WHEEL_PIXEL = 0.0015;
const GOLDEN_ANGLE_DEGREES = 137.5;

/** @type {HTMLCanvasElement} */
const canvas = byId("map");
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const extent = boxAround(city.boundary.flat());
/** Paths are measured from here, since a canvas has only single precision. */
const origin = extent.min;
const camera = { centre: /** @type {Point} */ ([0, 0]), scale: 1 };
const styleNames = [...new Set(city.houses.map((house) => house.name))];
const lotPaths = city.lots.map((lot) => ({ lot, box: boxAround(lot.rings[0]), path: toPath(lot.rings, true) }));
const roadPaths = city.roads.map((road) => ({ road, path: toPath([road.line], false) })).sort((one, other) => one.road.level - other.road.level);
/** @type {Shown} */
let shown = { props: [], editedLots: new Set() };
let isDrawDue = false;

/**
 * @param {Point[][]} lines
 * @param {boolean} isClosed
 */
function toPath(lines, isClosed) {
  const path = new Path2D();
  for (const line of lines) {
    line.forEach(([x, z], index) => path[index === 0 ? "moveTo" : "lineTo"](x - origin[0], z - origin[1]));
    if (isClosed) path.closePath();
  }
  return path;
}

/**
 * @param {number} number
 * @param {number} lightness
 */
function categoryColour(number, lightness) {
  return `hsl(${20 + number * GOLDEN_ANGLE_DEGREES} 42% ${lightness}%)`;
}

/**
 * @param {Path2D} path
 * @param {string} colour A name of COLOURS, or a colour.
 * @param {number} [width] In metres; without one it is filled.
 */
function paint(path, colour, width) {
  context.fillStyle = context.strokeStyle = COLOURS.get(colour) ?? colour;
  context.lineWidth = width ?? 1;
  if (width) context.stroke(path);
  else context.fill(path, "evenodd");
}

/**
 * @param {Point} at
 * @param {number} pixels
 */
function circle([x, z], pixels) {
  const path = new Path2D();
  path.arc(x - origin[0], z - origin[1], pixels / camera.scale, 0, 2 * Math.PI);
  return path;
}

/**
 * @param {{offsetX: number, offsetY: number}} pixel
 * @returns {Point}
 */
function toWorld({ offsetX, offsetY }) {
  const { centre, scale } = camera;
  return [centre[0] + (offsetX - canvas.clientWidth / 2) / scale, centre[1] + (offsetY - canvas.clientHeight / 2) / scale];
}

function drawGround() {
  const land = toPath(city.boundary, true);
  context.save();
  context.clip(land, "evenodd");
  paint(land, "land");
  for (const kind of ["park", "plaza", "water"]) {
    for (const area of city.areas.filter((other) => other.kind === kind)) paint(toPath(area.rings, true), kind);
  }
  for (const [line, width] of city.paths) paint(toPath([line], false), "plaza", width);
  for (const level of new Set(roadPaths.map(({ road }) => road.level))) {
    const own = roadPaths.filter(({ road }) => road.level === level);
    context.globalAlpha = level < 0 ? 0.35 : 1;
    context.lineCap = level === 0 ? "round" : "butt";
    for (const { road, path } of own) paint(path, "sidewalk", road.width + road.sidewalks[0] + road.sidewalks[1]);
    for (const { road, path } of own) paint(path, "road", road.width);
  }
  context.globalAlpha = 1;
  for (const [at, radius] of city.turning_circles) paint(circle(at, radius * camera.scale), "road");
  for (const rings of city.holes) paint(toPath(rings, true), "wall");
  context.restore();
}

/** @param {(low: Point, high: Point) => boolean} isInView */
function drawBuilt(isInView) {
  const pixel = 1 / camera.scale;
  const lots = lotPaths.filter(({ box }) => isInView(box.min, box.max));
  for (const { lot, path } of lots) {
    paint(path, lot.built ? categoryColour(styleNames.indexOf(lot.built.style), 68) : "own model");
    if (camera.scale >= MIN_PROP_SCALE / 2) paint(path, "wall", pixel / 2);
  }
  for (const { path } of lots.filter(({ lot }) => shown.editedLots.has(lot.id))) paint(path, "edited", 2.5 * pixel);
  for (const prop of clickableProps().filter(({ at }) => isInView(at, at))) {
    const pixels = Math.min(PROP_PIXELS, camera.scale * 0.6);
    paint(circle(prop.at, pixels), categoryColour(city.prop_rules.indexOf(prop.rule), 30));
    if (prop.isByHand) paint(circle(prop.at, CLICK_PIXELS), "edited", 2 * pixel);
  }
}

function drawMarks() {
  const pixel = 1 / camera.scale;
  for (const { at } of flags) paint(circle(at, FLAG_PIXELS), "flag", 2.5 * pixel);
  const { selection } = shown;
  if (!selection) return;
  if ("lot" in selection) paint(toPath(selection.lot.rings, true), "selected", 3 * pixel);
  if ("road" in selection) {
    const { streets, line, width } = selection.road;
    const wholeStreet = city.roads.filter((road) => road.streets.includes(streets[0])).map((road) => road.line);
    for (const lines of [wholeStreet, [line]]) paint(toPath(lines, false), `${COLOURS.get("selected")}50`, width);
  }
  paint(circle(selection.at, "prop" in selection ? 1.6 * CLICK_PIXELS : PROP_PIXELS), "selected", 3 * pixel);
}

function draw() {
  isDrawDue = false;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const low = toWorld({ offsetX: 0, offsetY: 0 });
  const high = toWorld({ offsetX: canvas.clientWidth, offsetY: canvas.clientHeight });
  context.scale(camera.scale * devicePixelRatio, camera.scale * devicePixelRatio);
  context.translate(origin[0] - low[0], origin[1] - low[1]);
  context.lineJoin = "round";
  drawGround();
  drawBuilt((min, max) => max[0] >= low[0] && max[1] >= low[1] && min[0] <= high[0] && min[1] <= high[1]);
  drawMarks();
}

function requestDraw() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function clickableProps() {
  return camera.scale >= MIN_PROP_SCALE ? shown.props : shown.props.filter((prop) => prop.isByHand);
}

/** @param {Shown} state */
export function showOnMap(state) {
  shown = state;
  requestDraw();
}

/** @param {Point} at */
export function centreOn(at) {
  Object.assign(camera, { centre: [...at], scale: Math.max(camera.scale, SCALES.found) });
  requestDraw();
}

/** @param {(at: Point, props: import("./city.js").Prop[], reach: number) => void} onClick */
export function startMap(onClick) {
  const size = [0, 1].map((axis) => extent.max[axis] - extent.min[axis]);
  camera.centre = [extent.min[0] + size[0] / 2, extent.min[1] + size[1] / 2];
  camera.scale = 0.96 * Math.min(canvas.clientWidth / size[0], canvas.clientHeight / size[1]);
  /** @param {Point} held A point of the world, which is to stay under the pointer. */
  const keepUnder = (held, /** @type {MouseEvent} */ event) => {
    toWorld(event).forEach((now, axis) => (camera.centre[axis] += held[axis] - now));
    requestDraw();
  };
  canvas.onpointerdown = (press) => {
    const held = toWorld(press);
    let isDrag = false;
    canvas.setPointerCapture(press.pointerId);
    canvas.onpointermove = (event) => {
      isDrag ||= Math.hypot(event.offsetX - press.offsetX, event.offsetY - press.offsetY) > CLICK_PIXELS;
      if (isDrag) keepUnder(held, event);
    };
    canvas.onpointerup = () => {
      canvas.onpointermove = null;
      if (!isDrag) onClick(held, clickableProps(), Math.min(CLICK_PIXELS, 1.5 * camera.scale) / camera.scale);
    };
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    const held = toWorld(event);
    camera.scale = Math.min(Math.max(camera.scale * Math.exp(-event.deltaY * ZOOM_PER_WHEEL_PIXEL), SCALES.min), SCALES.max);
    keepUnder(held, event);
  };
  new ResizeObserver(requestDraw).observe(canvas);
}
