/** The search for conflicts: its form, what else narrows it, and its pages. */

/** @import {Conflict, Snapshot} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { byId, el, having, keyed } from "./dom.js";
import { stamp } from "./time.js";
import { amend, currentView, go, isSearching, link, searchFor, unlinked } from "./view.js";
import { count } from "./words.js";

const FIELDS = /** @type {const} */ ([
  "key",
  "pattern",
  "client",
  "writer",
  "site",
  "trace",
  "cause",
]);
const MAY_BE_SECRET = /** @type {const} */ (["key", "pattern"]);

/** @param {string} name */
function field(name) {
  return /** @type {HTMLInputElement} */ (byId(`search-${name}`));
}

/** Only for a step to another search: a refresh must not touch what is being typed. */
export function fillSearch() {
  const view = currentView();
  for (const name of FIELDS) {
    field(name).value = view[name] ?? "";
  }
}

/** It searches for what the form shows, and for nothing that a link had added. */
export function submitSearch() {
  const view = currentView();
  /** @type {View} */
  const entered = Object.fromEntries(FIELDS.map((name) => [name, field(name).value.trim()]));
  const typed = MAY_BE_SECRET.filter(
    (name) => entered[name] && (entered[name] !== view[name] || name in unlinked()),
  );
  go(searchFor(entered), Object.fromEntries(typed.map((name) => [name, entered[name]])));
}

/**
 * Moves typed text into the address, once a conflict proves it fit to show or gives its redacted name.
 * @param {Conflict[]} found
 */
export function linkWhatWasFound(found) {
  const typed = unlinked();
  if (found.length === 0 || Object.keys(typed).length === 0) {
    return;
  }
  const redacted = typed.key && redactedName(typed.key, found);
  if (redacted && field("key").value.trim() === typed.key) {
    field("key").value = redacted;
  }
  amend(redacted ? { ...typed, key: redacted } : typed);
}

/**
 * @param {string} glob
 * @param {Conflict[]} found
 */
function redactedName(glob, found) {
  const literals = glob.replaceAll("\\", "").split(/[*?]/);
  const keys = found.map(({ key }) => key ?? "");
  const byRealName = keys.every(
    (key) => key.includes("[redacted:") && !literals.every((text) => key.includes(text)),
  );
  return byRealName ? keys[0] : undefined;
}

/**
 * The filters that have no field, each with a way to drop it.
 * @param {View} view
 * @returns {Child[]}
 */
export function narrowing(view) {
  /** @type {(name: keyof View, text: string, also?: View) => Child} */
  const chip = (name, text, also = {}) => {
    const changes = { [name]: "", ...also, before: "", conflict: "" };
    const attributes = { class: "chip", "aria-label": `Drop the filter ${text}` };
    return name in view && keyed(name, having(attributes, link(changes, el("bdi", text), " ×")));
  };
  const start = isTime(view.from) ? ` from ${stamp(view.from)}` : "";
  const end = isTime(view.until) ? ` up to ${stamp(view.until)}` : "";
  return [
    chip("service", `service ${view.service}`),
    chip("writerService", `writer's service ${view.writerService}`),
    chip("database", `database ${view.database}`),
    chip("reply", `reply ${view.reply}`),
    chip("until", `counted${start}${end}`, { from: "" }),
    chip("counted", "exact names"),
    isSearching(view) && link(searchFor({}), "Clear"),
  ];
}

/**
 * @param {string | undefined} text
 * @returns {text is string}
 */
function isTime(text) {
  return !Number.isNaN(Date.parse(text ?? ""));
}

/**
 * Since when a search finds every conflict.
 * @param {Snapshot} snapshot
 */
export function completeness({ summary: { records }, ofFleet }) {
  const started = ofFleet ? "when the newest sidecar started" : "when nilwatch started";
  const why = records.dropped ? "some earlier records were dropped" : started;
  return `History is complete since ${stamp(records.completeSince)}${records.dropped ? ";" : ","} ${why}.`;
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 */
export function nothingFound(snapshot, view) {
  const period = view.since ? " since the fresh start" : "";
  if (view.before) {
    return "No older conflict is kept.";
  }
  if (!isSearching(view)) {
    return `No EXEC has returned nil${period}.`;
  }
  const how = view.counted ? "" : " A search matches whole names, or a glob such as *cart*.";
  const secret = " What you typed may be a secret, so it stays out of the link until it is found.";
  const typed = Object.keys(unlinked()).length > 0 ? secret : "";
  return `No conflict matches${period}. ${completeness(snapshot)}${how}${typed}`;
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @returns {Child[]}
 */
export function pager({ conflicts, hasOlder }, view) {
  const last = conflicts.at(-1);
  const whole = !view.before && !hasOlder;
  if (whole) {
    return [last !== undefined && el("span.note", `${count(conflicts.length, "conflict")} kept`)];
  }
  const older = last && hasOlder && { before: `${last.time},${last.id}`, conflict: "" };
  return [
    "before" in view && keyed("newest", link({ before: "", conflict: "" }, "← Newest")),
    older ? keyed("older", link(older, "Older →")) : el("span.note", "No older one is kept"),
  ];
}
