/** Numbers, names and causes as the page spells them. */

/** @import {Change, Client} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el } from "./dom.js";

/** @type {Record<string, string>} */
const CAUSES = {
  own_write: "a write on the same connection",
  local_write: "a write through this proxy",
  external_write: "a write from outside this proxy",
  expired: "the key's expiry",
  removed: "the key's removal",
  flushed: "a flush of the database",
  guard_lost: "a guard lost to a fault",
  provoked: "a nil that --provoke gave",
  unknown: "an unknown cause",
};

const SHORT_KEY = 24;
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
 * Only all reads as 100%.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 99 && part < whole) {
    return share > 99.9 ? ">99.9%" : `${share.toFixed(1)}%`;
  }
  return `${number(share)}%`;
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

/**
 * It wraps, after a separator if it can, and is never cut: any part may be the one that differs.
 * @param {string} text a key, a pattern or a command
 */
export function code(text) {
  const parts = text === "" ? ['""'] : text.length > SHORT_KEY ? text.split(/(?<=[:/|#])/) : [text];
  return el("code", ...parts.flatMap((part, i) => (i > 0 ? [el("wbr"), part] : [part])));
}

/** @param {string} text a key pattern, or what stands in for one */
export function isPattern(text) {
  return !["(no key)", "(other)", "(unknown)"].includes(text);
}

/** @param {Omit<Client, "agent" | "site">} client */
export function clientText({ name, library, address, instance }) {
  return [name, library, address, instance].filter(Boolean).join(" · ");
}

/**
 * @param {Change} change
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

/**
 * @param {string} name
 * @param {...Child} value
 */
export function fact(name, ...value) {
  return [el("dt", name), el("dd", ...value)];
}
