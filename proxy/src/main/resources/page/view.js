/** What the reader has chosen to see. It lives in the address, so that links and Back work. */

/** @import {Summary} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, having } from "./dom.js";

/** Named as /api/conflicts names them. */
export const FILTERS = /** @type {const} */ ([
  "key",
  "pattern",
  "client",
  "writer",
  "site",
  "trace",
  "cause",
  "service",
  "writerService",
  "reply",
  "database",
]);

/** How a link from a count lists just what was counted: names as the summary has them, and its time. */
const OF_COUNT = /** @type {const} */ (["counted", "from", "until"]);
const NAMES = /** @type {const} */ ([
  "scope",
  "range",
  "since",
  "hottest",
  "pair",
  "fix",
  "unfolded",
  ...FILTERS,
  ...OF_COUNT,
  "before",
  "conflict",
]);

/** @typedef {{[name in typeof NAMES[number]]?: string}} View */

export const DEFAULT_RANGE = "5m";

/** @returns {View} */
export function currentView() {
  const query = new URLSearchParams(location.search);
  const given = NAMES.filter((name) => query.get(name)).map((name) => [name, query.get(name)]);
  return { ...Object.fromEntries(given), ...unlinked() };
}

/**
 * Typed text that may be a secret stays in the history entry, and out of the address.
 * @returns {View}
 */
export function unlinked() {
  return history.state ?? {};
}

/**
 * A step that Back undoes.
 * @param {View} changes an undefined or empty value removes its name
 * @param {View} typed those of the changes to keep out of the address
 */
export function go(changes, typed = {}) {
  const kept = { ...stillUnlinked(changes), ...typed };
  history.pushState(kept, "", address(changes, kept));
}

/** @param {View} changes as for {@link go}, but within the same step */
export function amend(changes) {
  const kept = stillUnlinked(changes);
  history.replaceState(kept, "", address(changes, kept));
}

/**
 * The changes that replace the search with another.
 * @param {View} filters
 * @returns {View}
 */
export function searchFor(filters) {
  const cleared = [...FILTERS, ...OF_COUNT, "before", "conflict"].map((name) => [name, ""]);
  return { ...Object.fromEntries(cleared), ...filters };
}

/**
 * The search for the conflicts behind one of the summary's counts.
 * @param {View} names
 * @param {Summary} summary
 */
export function searchForCount(names, { since, range, time }) {
  const from = range.since === since ? "" : range.since;
  return searchFor({ ...names, counted: "true", from, until: time });
}

/** @param {View} view */
export function isSearching(view) {
  return FILTERS.some((name) => view[name]);
}

/**
 * A real link, which the page follows without loading again.
 * @param {View} changes
 * @param {...Child} text
 */
export function link(changes, ...text) {
  const href = address(changes, stillUnlinked(changes));
  return having({ href, "data-changes": JSON.stringify(changes) }, el("a", ...text));
}

/** @param {Record<string, string | undefined>} values */
export function queryOf(values) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (value) {
      query.set(name, value);
    }
  }
  // A query may hold these as they are, and keys and times are full of them.
  return String(query).replaceAll("%3A", ":").replaceAll("%2C", ",");
}

/** @param {View} changes */
function stillUnlinked(changes) {
  return Object.fromEntries(Object.entries(unlinked()).filter(([name]) => !(name in changes)));
}

/**
 * @param {View} changes
 * @param {View} without
 */
function address(changes, without) {
  const view = { ...currentView(), ...changes };
  const linked = NAMES.filter((name) => !(name in without)).map((name) => [name, view[name]]);
  const query = queryOf(Object.fromEntries(linked));
  return query ? `?${query}` : location.pathname;
}
