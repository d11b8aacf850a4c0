// The table of assets, with its search, filters, sorting and pages.

import { byId, counted, element, fill, readData } from "../../../../common/page/src/dom.js";
import { renderFinding, renderWarning, showDetails } from "./details.js";
import { byteSize } from "./labels.js";

/**
 * @typedef {import("./details.js").Asset} Asset
 * @typedef {ReturnType<typeof toEntry>} Entry
 * @typedef {{head: string, kind: string, key?: (entry: Entry) => string | number, cell: (entry: Entry) => Node | string}} Column
 */

const ROWS_PER_PAGE = 100;
/** The worst first, each with its colour's class. */
const STATES = new Map([
  ["Failed", "bad"],
  ["Over budget", "bad"],
  ["Warnings", "warning"],
  ["Not started", "idle"],
  ["Baked", "fine"],
  ["From the cache", "fine"],
  ["Up to date", "fine"],
]);
const OUTCOMES = { failed: "Failed", not_started: "Not started", baked: "Baked", fetched: "From the cache", up_to_date: "Up to date" };
const COLLATOR = new Intl.Collator("en", { numeric: true });

/** @type {Column[]} */
const COLUMNS = [
  { head: "", kind: "picture", cell: ({ asset }) => (asset.preview?.embedded ? element("img", { src: asset.preview.embedded, alt: "" }) : "") },
  { head: "State", kind: "state", key: ({ state }) => [...STATES.keys()].indexOf(state), cell: ({ state }) => state },
  { head: "Asset", kind: "name", key: ({ asset }) => asset.name, cell: ({ asset }) => asset.name },
  { head: "Rule", kind: "rule", key: ({ asset }) => asset.rule, cell: ({ asset }) => asset.rule },
  { head: "Size", kind: "number", key: ({ bytes }) => bytes, cell: ({ asset, bytes }) => (asset.seconds === null ? "" : byteSize(bytes)) },
  { head: "Time", kind: "number", key: ({ asset }) => asset.seconds ?? -1, cell: ({ asset }) => (asset.seconds === null ? "" : `${asset.seconds.toFixed(2)} s`) },
  { head: "Of its budget", kind: "number", key: ({ used }) => used, cell: ({ used }) => (used < 0 ? "" : `${Math.round(100 * used)}%`) },
];

/** @type {{summary: string, warnings: string[], budgets: import("./details.js").Finding[], assets: Asset[]}} */
const report = readData();
const entries = report.assets.map(toEntry);
const view = {
  /** @type {Set<string>} With none, all are shown. */
  states: new Set(),
  column: COLUMNS[1],
  isDescending: false,
  page: 0,
  /** @type {Entry | undefined} */
  selected: undefined,
};

/** @param {Asset} asset */
function toEntry(asset) {
  const has = (/** @type {string} */ status) => asset.budgets.some((finding) => finding.status === status);
  const trouble = has("over") ? "Over budget" : has("warning") || asset.warnings.length > 0 ? "Warnings" : undefined;
  const shares = asset.budgets.map(({ actual, allowed }) => (typeof allowed === "number" && allowed > 0 ? Number(actual) / allowed : -1));
  const troubles = asset.budgets.filter(({ status }) => status !== "within").map(({ message }) => message);
  return {
    asset,
    state: (asset.outcome !== "failed" && trouble) || OUTCOMES[asset.outcome],
    bytes: asset.outputs.reduce((sum, output) => sum + output.bytes, 0),
    // The share of its tightest limit, or -1.
    used: Math.max(-1, ...shares),
    text: [asset.name, asset.rule, asset.error ?? "", ...asset.warnings, ...troubles].join("\n").toLowerCase(),
  };
}

function findMatches() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const rule = byId("rule").value;
  const matches = entries.filter(
    ({ asset, state, text }) =>
      (rule === "" || asset.rule === rule) &&
      (view.states.size === 0 || view.states.has(state)) &&
      words.every((/** @type {string} */ word) => text.includes(word)),
  );
  const key = view.column.key ?? (() => 0);
  return matches.sort((one, other) => {
    const [first, second] = (view.isDescending ? [other, one] : [one, other]).map(key);
    return typeof first === "number" ? first - Number(second) : COLLATOR.compare(first, String(second));
  });
}

/** @param {Entry | undefined} entry */
function select(entry) {
  view.selected = entry;
  showDetails(entry?.asset);
  byId("details").scrollTop = 0;
}

/** @param {Entry} entry */
function renderEntry(entry) {
  const row = element("tr", { className: STATES.get(entry.state), tabIndex: 0, ariaSelected: String(entry === view.selected) });
  row.onfocus = () => {
    for (const other of byId("rows").children) other.ariaSelected = String(other === row);
    select(entry);
  };
  row.onkeydown = (event) => {
    const next = event.key === "ArrowDown" ? row.nextElementSibling : event.key === "ArrowUp" ? row.previousElementSibling : null;
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  };
  return fill(row, ...COLUMNS.map(({ kind, cell }) => element("td", { className: kind }, cell(entry))));
}

function showPage(page = 0) {
  const matches = findMatches();
  const first = page * ROWS_PER_PAGE;
  const shown = matches.slice(first, first + ROWS_PER_PAGE);
  view.page = page;
  if (!view.selected || !shown.includes(view.selected)) select(shown[0]);
  fill(byId("rows"), ...shown.map(renderEntry));
  COLUMNS.forEach((column, index) => {
    byId("heads").children[index].ariaSort = column !== view.column ? null : view.isDescending ? "descending" : "ascending";
  });
  const range = matches.length > ROWS_PER_PAGE ? `${first + 1} to ${first + shown.length} of ` : "";
  fill(byId("range"), range + counted(matches.length, "asset"));
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + ROWS_PER_PAGE >= matches.length;
  byId("assets").parentElement.scrollTop = 0;
}

/** @param {Column} column */
function renderHead(column) {
  const sort = () => {
    view.isDescending = view.column === column ? !view.isDescending : column.kind === "number";
    view.column = column;
    showPage();
  };
  return element("th", { className: column.kind }, column.key && element("button", { onclick: sort }, column.head));
}

/** @param {[string, string]} state */
function renderFilter([state, className]) {
  const count = entries.filter((entry) => entry.state === state).length;
  const button = element("button", { className, ariaPressed: "false" }, `${state}: ${count.toLocaleString("en")}`);
  button.onclick = () => {
    if (!view.states.delete(state)) view.states.add(state);
    button.ariaPressed = String(view.states.has(state));
    showPage();
  };
  return count > 0 && button;
}

const rules = [...new Set(report.assets.map((asset) => asset.rule))].sort(COLLATOR.compare);
fill(byId("summary"), report.summary);
fill(byId("notes"), ...report.warnings.map(renderWarning), ...report.budgets.map(renderFinding));
fill(byId("rule"), element("option", { value: "" }, "All rules"), ...rules.map((rule) => element("option", { value: rule }, rule)));
fill(byId("states"), ...[...STATES].map(renderFilter));
fill(byId("heads"), ...COLUMNS.map(renderHead));
byId("search").oninput = byId("rule").onchange = () => showPage();
byId("previous").onclick = () => showPage(view.page - 1);
byId("next").onclick = () => showPage(view.page + 1);
showPage();
