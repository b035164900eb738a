/** The top of the page: the verdict, the totals and the hottest keys. */

/** @import {HotSpot, Snapshot, Summary} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, keyed, scaled } from "./dom.js";
import { headCount } from "./members.js";
import { blame, clipped, clock, code, count, duration, number, percent } from "./words.js";

const HOT_ROWS = 5;

/** @param {Summary} summary */
export function isEmpty({ totals, findings }) {
  return totals.guarded === 0 && findings.length === 0;
}

/**
 * @param {Snapshot} snapshot
 * @returns {Child[]}
 */
export function verdict(snapshot) {
  const { summary } = snapshot;
  if (isEmpty(summary)) {
    return [welcome(snapshot)];
  }
  const { guarded, conflicts, abandonedLoops, lingering, healed } = summary.totals;
  const headline =
    conflicts === 0
      ? [`No conflict in ${count(guarded, "guarded transaction")}`]
      : [el("em", percent(conflicts, guarded)), " of guarded transactions got nil"];
  return [
    el("div.lead", el("h2", ...headline), el("p", ...explanation(snapshot))),
    el(
      "dl.totals",
      total("Guarded", guarded),
      total("Got nil", conflicts),
      total("Gave up", abandonedLoops),
      total("Lingered", lingering),
      healed > 0 && total("Healed", healed),
    ),
  ];
}

/**
 * @param {Snapshot} snapshot
 * @returns {Child[]}
 */
function explanation({ summary, status, fleet, ofFleet }) {
  const [hottest] = summary.hotPatterns;
  const span = duration(Date.parse(summary.time) - Date.parse(summary.since));
  const period =
    fleet && ofFleet
      ? `Across ${headCount(fleet)} in the last ${span}`
      : `In the ${span} since ${fleet ? status.instance : "nilwatch"} started`;
  const culprit = hottest?.culprits[0];
  return hottest && culprit
    ? [`${period}, most often on `, code(hottest.name), ", after ", ...blame(culprit), "."]
    : [`${period}.`];
}

/**
 * @param {string} label
 * @param {number} value
 */
function total(label, value) {
  return el("div", el("dt", label), el("dd", number(value)));
}

/** @param {Snapshot} snapshot */
function welcome({ status, fleet, ofFleet, summary: { totals } }) {
  if (fleet && (ofFleet || fleet.members.length > 1)) {
    const who = ofFleet ? `the fleet's ${headCount(fleet)}` : status.instance;
    return el(
      "div.welcome",
      el("h2", "Waiting for a WATCH"),
      el("p", `No guarded transaction has gone through ${who} yet.`),
      !ofFleet && el("p", "Choose ", el("b", "All instances"), " to see the rest of the fleet."),
    );
  }
  const connected = totals.openConnections + totals.closedConnections > 0;
  return el(
    "div.welcome",
    el("h2", connected ? "Connected, and waiting for a WATCH" : "Waiting for your application"),
    el(
      "p",
      "Point it at ",
      code(status.listen),
      " in place of ",
      code(status.upstream),
      " and run code that uses WATCH. Each nil EXEC shows up here with its key and its writer, and each mistake with its fix.",
    ),
    el("p", "To see a conflict now, connect redis-cli to ", code(status.listen), " and paste:"),
    el("pre", "WATCH nilwatch:try\nSET nilwatch:try 1 EX 60\nMULTI\nGET nilwatch:try\nEXEC"),
  );
}

/** @param {HotSpot[]} spots most conflicts first */
export function hottest(spots) {
  const most = spots[0]?.conflicts;
  if (most === undefined) {
    return el("p.empty", "No key has caused a conflict.");
  }
  const rows = spots.slice(0, HOT_ROWS).map((spot) => {
    const [culprit, ...others] = spot.culprits;
    const more = others.length > 0 && `, and ${count(others.length, "other")}`;
    return keyed(
      spot.name,
      el(
        "li",
        clipped(spot.name),
        el("span.figure", number(spot.conflicts)),
        el("span.note.clip", ...(culprit ? blame(culprit) : []), more),
        el("span.note.figure", clock(spot.lastSeen)),
        scaled(spot.conflicts / most, el("span.meter")),
      ),
    );
  });
  return el("ol.hot", ...rows);
}
