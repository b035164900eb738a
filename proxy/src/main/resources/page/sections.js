/** Draws an answer of the proxy into the page's sections. */

/** @import {Snapshot} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { CONNECTIONS_SENT } from "./api.js";
import { chart } from "./chart.js";
import { conflictList } from "./conflicts.js";
import { connectionTable } from "./connections.js";
import { contention } from "./contention.js";
import { byId, el, isSelected, show } from "./dom.js";
import { fixes, healedList, isCurrent } from "./fixes.js";
import { hottest } from "./hottest.js";
import { gaps, headCount, memberList } from "./members.js";
import { isEmpty, overview } from "./overview.js";
import { isPointedAt } from "./pointer.js";
import { lateMember, period } from "./range.js";
import { completeness, narrowing, pager } from "./search.js";
import { agentHint } from "./sites.js";
import { explained } from "./terms.js";
import { ago, stamp } from "./time.js";
import { queueTable, turnTotals } from "./turns.js";
import { isSearching } from "./view.js";
import { code, count, number } from "./words.js";

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {boolean} unasked whether this is a refresh, which leaves alone a list that is being read
 */
export function drawSections(snapshot, view, unasked) {
  const { status, summary, connections, fleet, ofFleet } = snapshot;
  const { openConnections, eventsDropped } = summary.totals;
  /** @type {(isInUse: typeof isPointedAt) => typeof showText} */
  const holding =
    (isInUse) =>
    (id, ...children) => {
      const held = unasked && isInUse(byId(id));
      byId(id).closest(".card")?.classList.toggle("held", held);
      if (!held) {
        showText(id, ...children);
      }
    };
  const showList = holding(isBeingRead);
  // These keep all their rows, so an open one can stay up to date.
  const showFixes = holding(isPointedAt);
  byId("main").hidden = false;
  for (const id of ["period", "activity", "fixes-card"]) {
    byId(id).hidden = isEmpty(summary);
  }
  byId("conflicts-card").hidden = isEmpty(summary) && !isSearching(view);
  show("route", code(status.listen), " → ", code(status.upstream));
  show("version", `nilwatch ${status.version}`);
  show("counted", `Counted from ${stamp(summary.range.since)}`);
  byId("as-json").setAttribute("href", snapshot.summaryPath);
  const gap = `Telemetry fell behind, so the lists below miss ${count(eventsDropped, "event")}.`;
  showText(
    "verdict",
    ...overview(snapshot, view),
    eventsDropped > 0 && el("p.note.gap", gap),
    ...(fleet ? gaps(fleet, ofFleet) : []),
    !isEmpty(summary) && lateMember(snapshot),
    agentHint(snapshot),
  );

  byId("scope").hidden = fleet === null;
  byId("members-card").hidden = fleet === null;
  byId("contention-card").hidden = fleet === null || isEmpty(summary);
  if (fleet) {
    showList("contention", contention(summary, view.pair ?? null));
    show("member-count", `${headCount(fleet)}, asked ${ago(fleet.ageMillis)}`);
    show("members", memberList(fleet));
  }

  show("chart", chart(summary));
  showList("hot", ...hottest(snapshot, view));
  byId("turns-card").hidden = !summary.turns.enabled;
  show("turn-totals", turnTotals(summary.turns));
  showList("turns", ...queueTable(summary.turns, ofFleet ? fleet : null));
  const when = period(snapshot, view);
  showFixes("fixes", fixes(summary, view, when));
  for (const id of /** @type {const} */ (["rescued", "healed"])) {
    byId(`${id}-card`).hidden = !summary[id].some((one) => !view.since || isCurrent(one, view));
    showFixes(id, healedList(id, summary, view, when));
  }

  show("searched", view.since ? "Since the fresh start. " : "", completeness(snapshot));
  show("narrowing", ...narrowing(view));
  showList("conflicts", ...conflictList(snapshot, view), el("nav.pager", ...pager(snapshot, view)));

  // The total was taken at another moment than the list, so it only tells what a full list omits.
  const open = connections.length < CONNECTIONS_SENT ? connections.length : openConnections;
  byId("connections-card").hidden = ofFleet;
  show(
    "connection-count",
    `${number(Math.max(open, connections.length))} open`,
    open > connections.length && `; the ${connections.length} with the oldest watches are shown`,
  );
  showList("connections", connectionTable(connections));
}

/**
 * Only the sections that the reader can rearrange with no new answer.
 * @param {Snapshot} snapshot
 * @param {View} view
 */
export function drawChoices(snapshot, view) {
  showText("contention", contention(snapshot.summary, view.pair ?? null));
  showText("hot", ...hottest(snapshot, view));
}

/**
 * @param {string} id
 * @param {...Child} children
 */
function showText(id, ...children) {
  show(id, ...explained(el("div", ...children)).childNodes);
}

/**
 * Newer rows would push out the one that is open, selected, pointed at or under the keyboard's focus.
 * @param {HTMLElement} list
 */
function isBeingRead(list) {
  return (
    list.querySelector("[open], :focus-visible") !== null || isSelected(list) || isPointedAt(list)
  );
}
