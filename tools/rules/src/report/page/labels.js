// Plain words and units for the fields of bakers' reports, from the way in which those are named.

/** Fields whose own words would say little. */
const LABELS = new Map([
  ["stage_seconds", "Time of each stage"],
  ["silhouette_iou", "Silhouette match (1 is exact)"],
  ["color_psnr_db", "Colour match (PSNR)"],
  ["psnr_db", "Match to the source (PSNR)"],
  ["gpu_bytes", "GPU memory"],
  ["bytes", "Size"],
  ["at", "Place"],
  ["sheets", "One-way portals"],
  ["loose_objects", "Objects culled by the frustum only"],
  ["cells_behind", "Cells behind single-sided surfaces"],
  ["wrong_share", "Ground that sounds wrong"],
  ["misplaced_share", "Floor in the wrong zone"],
  ["filler_share", "Wall that is filler"],
  ["extras", "Extra probes"],
  ["lods", "Levels of detail"],
]);
const WORDS = new Map([
  ["p95", "95th percentile"],
  ["p99", "99th percentile"],
  ["max", "greatest"],
  ["min", "least"],
  ["rt60", "decay time"],
  ["rms", "RMS"],
  ["psnr", "PSNR"],
  ["iou", "overlap"],
  ["gpu", "GPU"],
  ["uv", "UV"],
  ["fps", "frames a second"],
  ["color", "colour"],
]);
/** By the last word of a name. */
const UNITS = new Map([
  ["m", "m"],
  ["m2", "m²"],
  ["m3", "m³"],
  ["km", "km"],
  ["s", "s"],
  ["seconds", "s"],
  ["microseconds", "µs"],
  ["db", "dB"],
  ["px", "pixels"],
  ["degrees", "°"],
  ["share", "%"],
  ["bytes", "bytes"],
]);
const SIGNIFICANT_DIGITS = 4;

/** @param {string} name */
export function unitOf(name) {
  return UNITS.get(name.split("_").at(-1) ?? "") ?? (name.startsWith("bytes_") ? "bytes" : undefined);
}

/**
 * A name with capitals, spaces or hyphens is a user's, such as a style's, and stays as it is.
 * @param {string} name
 */
export function labelOf(name) {
  if (!/^[a-z][a-z0-9_]*$/.test(name)) return name;
  const words = name.split("_");
  if (words.length > 1 && UNITS.has(words[words.length - 1])) words.pop();
  const label = LABELS.get(name) ?? words.map((word) => WORDS.get(word) ?? word).join(" ");
  return label[0].toUpperCase() + label.slice(1);
}

/** @param {number} bytes */
export function byteSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

/**
 * @param {number} value
 * @param {string} [unit]
 */
export function formatNumber(value, unit) {
  if (unit === "bytes") return byteSize(value);
  const shown = unit === "%" ? 100 * value : value;
  const digits = Number.isInteger(shown) || Math.abs(shown) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: SIGNIFICANT_DIGITS };
  const text = shown.toLocaleString("en", digits);
  return unit ? `${text}${"%°".includes(unit) ? "" : " "}${unit}` : text;
}
