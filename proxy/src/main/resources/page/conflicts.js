/** A page of nil EXECs. Each row opens on its timeline and facts. */

/** @import {Conflict, Snapshot, Status} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { el, having, keyed, openable } from "./dom.js";
import { inDatabase } from "./hottest.js";
import { searchGap } from "./members.js";
import { nothingFound } from "./search.js";
import { at, siteFact, siteLine, throughLeak } from "./sites.js";
import { clock, day, stamp, zone } from "./time.js";
import { culprit, fieldLine, timeline, track } from "./timeline.js";
import { link, searchFor } from "./view.js";
import { clientText, code, fact, number, tag } from "./words.js";

/** @type {Record<string, string>} */
const UNHEARD = {
  some: "A sidecar did not answer, or could not tell of the whole window.",
  sampled: "Not asked: past its budget, the fleet is asked about a sample of conflicts.",
  none: "Not asked: the sidecar was cut off from the fleet.",
};

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @returns {Child[]}
 */
export function conflictList(snapshot, view) {
  const { conflicts, refusal, searched, summary } = snapshot;
  if (refusal !== null) {
    return [el("p.empty.refusal", `This search cannot run: ${refusal}.`)];
  }
  // Its row may have been closed since the question was asked.
  const linked = snapshot.linked?.id === view.conflict ? snapshot.linked : null;
  const gap = searched && searchGap(searched);
  const fate = gap ? "was not found" : "is no longer kept";
  const gone =
    lacksLinked(snapshot, view) && el("p.empty", `The conflict that this link opens ${fate}.`);
  if (conflicts.length === 0 && !linked) {
    return [gap, gone, el("p.empty", nothingFound(snapshot, view))];
  }
  const titles = [`Time, ${zone(summary.time)}`, "Key", "Aborted", "By", "WATCH, write, nil"];
  /** @type {(conflict: Conflict) => HTMLElement} */
  const rowOf = (conflict) =>
    openable(conflict.id, view.conflict, heading(conflict, snapshot), detail(conflict, snapshot));
  const rows = el(
    "div.rows.conflicts",
    having({ "aria-hidden": "true" }, el("div.titles", ...titles.map((text) => el("span", text)))),
    linked && keyed("linked", el("p.divider", "The conflict that this link opens")),
    linked && rowOf(linked),
    linked && conflicts.length > 0 && keyed("others", el("p.divider", "Others")),
    ...conflicts.map(rowOf),
  );
  return [gap, gone, rows];
}

/**
 * Whether the view opens a conflict that the answer does not have.
 * @param {Snapshot} snapshot
 * @param {View} view
 */
export function lacksLinked({ conflicts, linked }, view) {
  return "conflict" in view && ![linked, ...conflicts].some((one) => one?.id === view.conflict);
}

/**
 * @param {Conflict} conflict
 * @param {Snapshot} snapshot
 */
function heading(conflict, { fleet }) {
  const { time, key, client, attempt, writer, database } = conflict;
  const refused = conflict.reply === "refused";
  return el(
    "summary",
    el("span.note.time", `${day(time)} ${clock(time)}`),
    el(
      "span.key",
      key !== null && code(key),
      key === null && (refused ? tag("refused", "bad") : el("span.note", "unknown key")),
      database !== 0 && inDatabase(database),
      " ",
      conflict.certainty === "probable" && tag("probable"),
      conflict.lingered && tag("lingered", "warn"),
      siteLine(conflict.leakSite, "left behind at "),
    ),
    el(
      "span.loser",
      el("bdi", client.name ?? client.address),
      attempt > 1 && el("span.note", " ", el("span.whole", `try ${number(attempt)}`)),
      fleet && place(conflict.instance),
      fieldLine("read ", conflict.fieldsRead),
      siteLine(client.site),
    ),
    el(
      "span.winner",
      ...(refused ? ["nilwatch, after a lost connection"] : culprit(conflict)),
      fleet && writer && place(writer.instance),
      fieldLine("wrote ", writer?.fields ?? null),
      siteLine(writer?.site ?? null),
    ),
    track(conflict),
  );
}

/**
 * @param {Conflict} conflict
 * @param {Snapshot} snapshot
 */
function detail(conflict, snapshot) {
  const { time, key, client, traceId, watched, watchedCount, server, database } = conflict;
  const unlisted = watchedCount - watched.length;
  const ofKey = searchFor({ key: key ?? "", database: String(database), counted: "true" });
  const same = key ? link(ofKey, "Its conflicts") : null;
  return el(
    "div.detail",
    el("div", sentence(conflict), timeline(conflict)),
    el(
      "dl.facts",
      ...fact("Time", stamp(time)),
      ...fact("Key", ...(key === null ? [] : [code(key), ", "]), `${conflict.certainty}. `, same),
      ...fact(
        "Watched",
        el("span.keys", ...watched.map(code), unlisted > 0 && `and ${number(unlisted)} more`),
      ),
      ...fact("Server", `${server}, database ${database}`),
      ...fact("Client", clientText({ ...client, instance: null })),
      ...siteFact(conflict.leakSite === null ? "Line" : "Victim's line", client.site),
      ...siteFact("Leak's line", conflict.leakSite),
      ...(snapshot.fleet ? fact("Instance", `${conflict.instance}, of ${conflict.service}`) : []),
      ...writerFacts(conflict, snapshot),
      ...(conflict.advice ? fact("Advice", conflict.advice.fix) : []),
      ...(conflict.fix ? fact("Fix", conflict.fix) : []),
      ...fact("Trace", ...trace(traceId, snapshot)),
    ),
  );
}

/** @param {Conflict} conflict */
function sentence({ client, writer, leakSite }) {
  const lost = at(" lost to ", writer?.site ?? null);
  return (
    client.site !== null &&
    lost.length > 0 &&
    el("p.lines", ...at("", client.site), ...lost, ...throughLeak(leakSite))
  );
}

/** @param {string} instance */
function place(instance) {
  return el("span.note.place", " on ", el("bdi", instance));
}

/**
 * @param {Conflict} conflict
 * @param {Snapshot} snapshot
 */
function writerFacts({ cause, writer, peersHeard }, { status }) {
  const facts = [];
  if (writer) {
    const instance = status.fleet ? `${writer.instance}, of ${writer.service}` : null;
    facts.push(
      ...fact("Writer", clientText({ ...writer, library: null, instance })),
      ...siteFact("Writer's line", writer.site),
    );
  }
  if (writer?.traceId) {
    facts.push(...fact("Writer's trace", ...traceLink(writer.traceId, status)));
  }
  if (cause === "external_write" && !status.fleet) {
    const how = "To name a writer behind another sidecar, give both the same ";
    facts.push(...fact("Writer", how, code("--fleet-secret"), "."));
  }
  if (peersHeard !== null && peersHeard !== "all") {
    const doubt = writer
      ? " Another sidecar may have written too."
      : " The writer may be behind a sidecar.";
    facts.push(...fact("Fleet", UNHEARD[peersHeard] ?? peersHeard, doubt));
  }
  return facts;
}

/**
 * @param {string} id
 * @param {Snapshot} snapshot
 * @returns {Child[]}
 */
function trace(id, { status, summary }) {
  if (summary.totals.spansExported === 0) {
    return [code(id), el("span.note", " No collector has taken a trace yet.")];
  }
  return traceLink(id, status);
}

/**
 * @param {string} id
 * @param {Status} status
 * @returns {Child[]}
 */
function traceLink(id, status) {
  const href = `${status.traceUi}/trace/${encodeURIComponent(id)}`;
  const open = having({ href, target: "_blank", rel: "noreferrer" }, el("a", "Open in Jaeger"));
  return [code(id), " ", status.traceUi !== null && open];
}
