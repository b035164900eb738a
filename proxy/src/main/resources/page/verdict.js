/** Whether anything needs doing, as the proxy has judged it, and where to read more. */

/** @import {Concern, Snapshot} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, having, keyed } from "./dom.js";
import { link, searchFor } from "./view.js";

/** @type {Record<string, string>} */
const CARDS = { rescued: "rescued-card", advice: "fixes-card" };

/** @param {Snapshot} snapshot */
export function verdict(snapshot) {
  const { level, headline, concerns } = snapshot.summary.verdict;
  const items = concerns.map((concern) =>
    keyed(
      concern.kind,
      el(
        `li.${concern.level}`,
        el("h3", concern.title),
        el("p", el("span.note", concern.what), " ", concern.todo, " ", more(concern, snapshot)),
      ),
    ),
  );
  return keyed(
    "verdict",
    el(`div.verdict.${level}`, el("h2", headline), items.length > 0 && el("ol", ...items)),
  );
}

/**
 * @param {Concern} concern
 * @param {Snapshot} snapshot
 * @returns {Child}
 */
function more({ kind, finding, traceId }, { ofFleet }) {
  if (finding !== null) {
    return link({ fix: finding }, "Show");
  }
  if (traceId !== null) {
    return link(searchFor({ trace: traceId }), "Show one");
  }
  if (kind === "refused") {
    return link(searchFor({ reply: "refused" }), "Show");
  }
  // Only a sidecar's own page lists its connections.
  const card = kind === "open" && !ofFleet ? "connections-card" : CARDS[kind];
  return card !== undefined && having({ href: `#${card}` }, el("a", "Show"));
}
