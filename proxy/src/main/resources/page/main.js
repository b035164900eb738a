/** Asks the proxy every two seconds, and draws what it says. */

/** @import {Snapshot} from "./api.js" */
import { load } from "./api.js";
import { chart } from "./chart.js";
import { conflictList } from "./conflicts.js";
import { connectionTable } from "./connections.js";
import { contention } from "./contention.js";
import { byId, el, show } from "./dom.js";
import { fixes, healedList } from "./fixes.js";
import { gaps, headCount, memberList } from "./members.js";
import { hottest, isEmpty, verdict } from "./overview.js";
import { queueTable, turnTotals } from "./turns.js";
import { clock, code, count, duration, number } from "./words.js";

const REFRESH_MILLIS = 2000;

/** @type {Snapshot | null} */
let latest = null;
let answering = true;
let paused = false;
/** @type {string | null} */
let chosenPair = null;

/** A sidecar of a fleet shows all of it, unless the address says otherwise. */
function wantsFleet() {
  return new URLSearchParams(location.search).get("scope") !== "instance";
}

async function refresh() {
  if (!paused && !(document.hidden && latest)) {
    const wanted = wantsFleet();
    const snapshot = await load(wanted).catch(() => null);
    if (!paused && wanted === wantsFleet()) {
      answering = snapshot !== null;
      latest = snapshot ?? latest;
      draw();
    }
  }
}

async function keepRefreshing() {
  try {
    await refresh();
  } finally {
    setTimeout(keepRefreshing, REFRESH_MILLIS);
  }
}

function draw() {
  const state = (paused && "Paused") || (answering ? "Live" : "Not answering");
  document.body.dataset.state = state;
  show("state", state);
  show("pause", paused ? "Resume" : "Pause");
  show("alert", alarm());
  /** @type {HTMLInputElement} */ (byId(wantsFleet() ? "of-fleet" : "of-instance")).checked = true;
  if (latest) {
    drawSections(latest);
  }
}

function alarm() {
  if (!answering) {
    const age = latest && ` What you see is from ${clock(latest.summary.time)}.`;
    return el("p.alert", el("b", "nilwatch is not answering."), age, " This page keeps trying.");
  }
  if (latest && !latest.status.redisAnswers) {
    const what = el("b", "Redis is not answering");
    return el("p.alert", what, " at ", code(latest.status.upstream), ".");
  }
  return null;
}

/** @param {Snapshot} snapshot */
function drawSections(snapshot) {
  const { status, summary, connections, fleet, ofFleet } = snapshot;
  const { openConnections, eventsDropped } = summary.totals;
  byId("main").hidden = false;
  for (const id of ["activity", "fixes-card", "conflicts-card"]) {
    byId(id).hidden = isEmpty(summary);
  }
  show("route", code(status.listen), " → ", code(status.upstream));
  show("version", `nilwatch ${status.version}`);
  const gap = `Telemetry fell behind, so the lists below miss ${count(eventsDropped, "event")}.`;
  show(
    "verdict",
    ...verdict(snapshot),
    eventsDropped > 0 && el("p.note.gap", gap),
    ...(fleet ? gaps(fleet, ofFleet) : []),
  );
  drawFleet(snapshot);
  show("chart", chart(summary));
  show(
    "hot",
    hottest(byId("by-pattern").matches(":checked") ? summary.hotPatterns : summary.hotKeys),
  );
  byId("turns-card").hidden = !summary.turns.enabled;
  show("turn-totals", turnTotals(summary.turns));
  show("turns", ...queueTable(summary.turns, ofFleet));
  show("fixes", fixes(summary));
  byId("healed-card").hidden = summary.healed.length === 0;
  show("healed", healedList(summary.healed));
  drawConflicts(snapshot);
  const cut = openConnections > connections.length && `; the first ${connections.length} are shown`;
  byId("connections-card").hidden = ofFleet;
  show("connection-count", `${number(openConnections)} open`, cut);
  show("connections", connectionTable(connections));
}

/** @param {Snapshot} snapshot */
function drawFleet({ fleet, ofFleet, summary }) {
  byId("scope").hidden = fleet === null;
  byId("members-card").hidden = fleet === null;
  byId("contention-card").hidden = fleet === null || isEmpty(summary);
  byId("as-json").setAttribute("href", ofFleet ? "api/summary?scope=fleet" : "api/summary");
  if (fleet) {
    show("contention", contention(summary.contention, chosenPair));
    show("member-count", `${headCount(fleet)}, asked ${duration(fleet.ageMillis)} ago`);
    show("members", memberList(fleet));
  }
}

/**
 * In a storm, newer conflicts would push out the row that is being read.
 * @param {Snapshot} snapshot
 */
function drawConflicts(snapshot) {
  const reading = byId("conflicts").querySelector("[open], :focus-visible") !== null;
  show("held", reading && "Held still while a row is open or has the focus");
  if (!reading) {
    show("conflicts", conflictList(snapshot));
  }
}

byId("pause").addEventListener("click", () => {
  paused = !paused;
  draw();
});
byId("grouping").addEventListener("change", draw);
byId("contention").addEventListener("click", ({ target }) => {
  const pair = target instanceof Element && target.closest("button")?.dataset.pair;
  if (pair) {
    chosenPair = pair === chosenPair ? null : pair;
    draw();
  }
});
byId("scope").addEventListener("change", () => {
  const scope = byId("of-fleet").matches(":checked") ? "fleet" : "instance";
  history.replaceState(null, "", `?scope=${scope}`);
  // Neither a pause nor an open row may keep the other scope's figures on the page.
  paused = false;
  show("conflicts");
  refresh();
});
keepRefreshing();
