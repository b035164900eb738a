/** Numbers, times and causes as the page spells them. */

/** @import {Client, Culprit} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, having } from "./dom.js";

/** @type {Record<string, string>} */
const CAUSES = {
  own_write: "a write on the same connection",
  local_write: "a write through this proxy",
  external_write: "a write from outside this proxy",
  expired: "the key's expiry",
  removed: "the key's removal",
  flushed: "a flush of the database",
  guard_lost: "a guard lost to a fault",
  unknown: "an unknown cause",
};

const SHORT = new Intl.NumberFormat("en", { notation: "compact" });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** @param {number} value */
export function number(value) {
  return (value < 10 ? ROUGH : WHOLE).format(value);
}

/** @param {number} value */
export function short(value) {
  return SHORT.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${number(whole ? (100 * part) / whole : 0)}%`;
}

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) {
    return `${number(millis)} ms`;
  }
  if (millis < 120_000) {
    return `${number(millis / 1000)} s`;
  }
  return millis < 7_200_000 ? `${number(millis / 60_000)} min` : `${number(millis / 3_600_000)} h`;
}

/** @param {string} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString("en-GB");
}

/** @param {string} text a key, a pattern or a command */
export function code(text) {
  return el("code", text === "" ? '""' : text);
}

/** @param {string} text a key that may be cut to fit its line */
export function clipped(text) {
  return having({ title: text, class: "clip" }, code(text));
}

/** @param {Client} client */
export function clientText({ name, library, address, instance }) {
  return [name, library, address, instance].filter(Boolean).join(" · ");
}

/**
 * @param {Culprit} culprit
 * @returns {Child[]}
 */
export function blame({ cause, writer, command, peersHeard }) {
  if (cause === "external_write" && peersHeard !== null) {
    return [peersHeard === "all" ? "a write from outside the fleet" : "an unnamed write"];
  }
  if (writer === null || command === null) {
    return [CAUSES[cause] ?? cause];
  }
  const who = el("b", el("bdi", writer));
  return [code(command), " by ", who, cause === "own_write" && " itself"];
}

/**
 * @param {string} text
 * @param {"plain" | "warn" | "bad" | "good"} tone
 */
export function tag(text, tone = "plain") {
  return el(`span.tag.${tone}`, text);
}
