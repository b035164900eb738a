/** The top of the page: the verdict and the totals, or a welcome. */

/** @import {Snapshot, Summary} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { copyable } from "./copy.js";
import { el, keyed } from "./dom.js";
import { inDatabase } from "./hottest.js";
import { headCount } from "./members.js";
import { period } from "./range.js";
import { at } from "./sites.js";
import { verdict } from "./verdict.js";
import { link } from "./view.js";
import { blame, code, count, number, percent } from "./words.js";

const WATCHES_NOT_ROWS = "Leaked watches dropped; the rows below count transactions";

/**
 * Correct code, so that it leaves no finding; expiry needs no second connection. It is for a
 * shell, because the prompt of redis-cli drops all but the first line of a paste.
 * @param {string} listen host:port, or the path of a socket
 */
function sample(listen) {
  const [, host, port] = listen.match(/^\[?([^/\]]+)\]?:(\d+)$/) ?? [];
  const target = port ? `-h ${host} -p ${port}` : `-s '${listen.replaceAll("'", "'\\''")}'`;
  return `redis-cli ${target} --no-raw <<END
SET nilwatch:try 1 PX 400
WATCH nilwatch:try
GET nilwatch:try
BLPOP {nilwatch:try}:pause 0.5
MULTI
SET nilwatch:try 2 EX 60
EXEC
END
`;
}

/** @param {Summary} summary */
export function isEmpty({ totals, findings, openWatches }) {
  return totals.guarded + totals.refused + findings.length + openWatches.length === 0;
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @returns {Child[]}
 */
export function overview(snapshot, view) {
  const { summary } = snapshot;
  if (isEmpty(summary)) {
    return [keyed("welcome", welcome(snapshot))];
  }
  const { guarded, conflicts, abandonedLoops, lingering, healed, rescued } = summary.range.totals;
  return [
    verdict(snapshot),
    el("p.lead", el("b", headline(summary)), ". ", ...explanation(snapshot, view)),
    el(
      "dl.totals",
      total("Guarded", guarded, "Transactions that ran under a WATCH"),
      total("Got nil", conflicts, "Aborted, as a watched key was touched"),
      total("Gave up", abandonedLoops, "Got nil and no retry; without traces, a lower bound"),
      total("Lingered", lingering, "Watches newly left open and unused"),
      summary.totals.healed > 0 && total("Healed", healed, WATCHES_NOT_ROWS),
      summary.totals.rescued > 0 && total("Rescued", rescued, WATCHES_NOT_ROWS),
    ),
  ];
}

/** @param {Summary} summary */
function headline({ range }) {
  const { guarded, conflicts } = range.totals;
  if (conflicts > 0) {
    return `${percent(conflicts, guarded)} of guarded transactions got nil`;
  }
  return guarded === 0
    ? "No guarded transaction"
    : `No conflict in ${count(guarded, "guarded transaction")}`;
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @returns {Child[]}
 */
function explanation(snapshot, view) {
  const { summary, fleet, ofFleet } = snapshot;
  const when = period(snapshot, view);
  const opening = fleet && ofFleet ? `Across ${headCount(fleet)} ${when}` : `I${when.slice(1)}`;
  const [hottest] = summary.hotPatterns;
  const culprit = hottest?.culprits[0];
  if (hottest && culprit) {
    const where = [code(hottest.name), hottest.database ? inDatabase(hottest.database) : null];
    return [
      `${opening}, most often on `,
      ...where,
      ", after ",
      ...blame(culprit),
      ...at(" at ", culprit.site),
      ".",
    ];
  }
  const earlier = summary.totals.conflicts - summary.range.totals.conflicts;
  const all = link({ range: "all", since: "" }, `Show ${count(earlier, "earlier conflict")}`);
  return [`${opening}. `, earlier > 0 && all];
}

/**
 * @param {string} label
 * @param {number} value
 * @param {string} meaning
 */
function total(label, value, meaning) {
  return el("div", el("dt", label), el("dd.value", number(value)), el("dd.note", meaning));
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
    el("p", "To see a conflict now, paste this into a shell. The key expires while it is watched."),
    copyable(el("pre", sample(status.listen)), "the commands"),
  );
}
