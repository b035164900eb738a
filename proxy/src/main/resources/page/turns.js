/** The queues of the keys that take turns. */

/** @import {Fleet, Queue, Turns} from "./api.js" */
import { el, keyed } from "./dom.js";
import { inDatabase } from "./hottest.js";
import { clientText, code, count, duration, number, tag } from "./words.js";

const QUEUES_SHOWN = 8;
const NAMED = 3;

/** @param {Turns} turns */
export function turnTotals({ totals: { waits, waitedMillis, timeouts, lost } }) {
  const mean = waits > 0 ? `, ${duration(waitedMillis / waits)} on average` : "";
  return `In all: ${count(waits, "wait")}${mean} · ${number(timeouts)} timed out · ${number(lost)} kept too long`;
}

/**
 * @param {Turns} turns
 * @param {Fleet | null} fleet null if the turns are those of one sidecar
 */
export function queueTable({ queues, totals }, fleet) {
  const ofFleet = fleet !== null;
  const who = ofFleet ? count(totals.cutOff, "sidecar") : "This sidecar";
  const cutOff =
    totals.cutOff > 0 &&
    el("p.empty", tag("cut off", "warn"), ` ${who} cannot pass turns to the fleet.`);
  if (queues.length === 0) {
    return [cutOff, el("p.empty", "No key is contended now, so nobody waits.")];
  }
  const titles = ["Key", "Waiting", "Longest wait", "Has the turn"].map((title) => el("th", title));
  const rows = queues.slice(0, QUEUES_SHOWN).map((queue) => row(queue, ofFleet));
  const racing = (fleet?.withoutTurns ?? []).slice(0, QUEUES_SHOWN).map(withoutFlag);
  return [cutOff, el("table", el("thead", el("tr", ...titles)), el("tbody", ...rows)), ...racing];
}

/** @param {Fleet["withoutTurns"][number]} racing */
function withoutFlag({ key, instances }) {
  const more = instances.length > NAMED && ` and ${number(instances.length - NAMED)} more`;
  const who = el("b", instances.slice(0, NAMED).join(", "), more);
  return el(
    "p.empty",
    "Turns cannot help ",
    code(key),
    " while ",
    code("--take-turns"),
    " is not given for it on ",
    who,
    ".",
  );
}

/**
 * @param {Queue} queue
 * @param {boolean} ofFleet
 */
function row(queue, ofFleet) {
  const { key, database, waiting, waitingHere, longestWaitMillis } = queue;
  const here =
    !ofFleet && waitingHere < waiting && el("span.note", ` (${number(waitingHere)} here)`);
  return keyed(
    `${database} ${key}`,
    el(
      "tr",
      el("td", code(key), database !== 0 && inDatabase(database)),
      el("td", number(waiting), here),
      el("td", waiting > 0 ? duration(longestWaitMillis) : el("span.note", "none")),
      el("td", ...whoHasIt(queue)),
    ),
  );
}

/** @param {Queue} queue */
function whoHasIt({ held, holder, holdLimitMillis, pausedForMillis }) {
  if (pausedForMillis > 0) {
    return [
      tag("paused: not helping", "warn"),
      el("span.note", ` ${duration(pausedForMillis)} left`),
    ];
  }
  if (holder === null) {
    return [el("span.note", held ? "a client of another sidecar" : "nobody")];
  }
  return [
    el("bdi", clientText(holder)),
    el("span.note", ` for ${duration(holdLimitMillis)} at most`),
  ];
}
