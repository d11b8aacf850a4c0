// Points, lines and rings on the map.

/**
 * @typedef {[number, number]} Point The world's X and Z.
 * @typedef {{min: Point, max: Point}} Box
 */

/**
 * @param {Point} one
 * @param {Point} other
 */
export function distance(one, other) {
  return Math.hypot(one[0] - other[0], one[1] - other[1]);
}

/**
 * @param {Point[]} points
 * @returns {Box}
 */
export function boxAround(points) {
  const ends = (/** @type {(...values: number[]) => number} */ pick) =>
    /** @type {Point} */ ([0, 1].map((axis) => points.reduce((best, point) => pick(best, point[axis]), pick())));
  return { min: ends(Math.min), max: ends(Math.max) };
}

/**
 * Where a line of constant Z crosses some rings, from west to east.
 * @param {Point[][]} rings
 * @param {number} z
 */
function crossings(rings, z) {
  const found = [];
  for (const ring of rings) {
    for (const [index, [x0, z0]] of ring.entries()) {
      const [x1, z1] = ring[(index + 1) % ring.length];
      if (z0 > z !== z1 > z) found.push(x0 + ((x1 - x0) * (z - z0)) / (z1 - z0));
    }
  }
  return found.sort((one, other) => one - other);
}

/**
 * @param {Point[][]} rings
 * @param {Point} point
 */
export function contains(rings, [x, z]) {
  return crossings(rings, z).filter((other) => other < x).length % 2 === 1;
}

/**
 * The middle of the widest stretch across a shape's middle, which lies inside it whatever its form.
 * @param {Point[][]} rings
 * @returns {Point}
 */
export function innerPoint(rings) {
  const { min, max } = boxAround(rings[0]);
  const z = (min[1] + max[1]) / 2;
  const across = crossings(rings, z);
  let widest = 0;
  for (let start = 2; start < across.length; start += 2) {
    if (across[start + 1] - across[start] > across[widest + 1] - across[widest]) widest = start;
  }
  return [(across[widest] + across[widest + 1]) / 2, z];
}

/** @param {Point[][]} rings */
export function areaOf(rings) {
  const twice = (/** @type {Point[]} */ ring) =>
    ring.reduce((sum, [x, z], index) => sum + x * ring[(index + 1) % ring.length][1] - z * ring[(index + 1) % ring.length][0], 0);
  return Math.abs(rings.reduce((sum, ring) => sum + twice(ring), 0)) / 2;
}

/**
 * The point of a line that is nearest to another, with the line's left there and how far along its points it is.
 * @param {Point[]} line
 * @param {Point} point
 */
export function nearestOnLine(line, point) {
  let nearest = { at: line[0], away: Infinity, left: /** @type {Point} */ ([0, 0]), along: 0 };
  for (let index = 0; index + 1 < line.length; index++) {
    const [x, z] = line[index];
    const length = distance(line[index], line[index + 1]) || 1;
    const [dx, dz] = [(line[index + 1][0] - x) / length, (line[index + 1][1] - z) / length];
    const metres = Math.min(Math.max((point[0] - x) * dx + (point[1] - z) * dz, 0), length);
    const at = /** @type {Point} */ ([x + dx * metres, z + dz * metres]);
    const away = distance(at, point);
    if (away < nearest.away) nearest = { at, away, left: [dz, -dx], along: index + metres / length };
  }
  return nearest;
}
