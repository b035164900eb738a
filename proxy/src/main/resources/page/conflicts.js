/** The latest nil EXECs, each with its timeline from WATCH to the nil. */

/** @import {Conflict, Snapshot, Status} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, having, keyed, scaled } from "./dom.js";
import { fact } from "./fixes.js";
import { blame, clientText, clipped, clock, code, duration, number, tag } from "./words.js";

/** @type {Record<string, string>} */
const UNHEARD = {
  some: "A sidecar did not answer, or could not tell of the whole window.",
  sampled: "Not asked: past its budget, the fleet is asked about a sample of conflicts.",
  none: "Not asked: the sidecar was cut off from the fleet.",
};

/** @param {Snapshot} snapshot */
export function conflictList(snapshot) {
  if (snapshot.conflicts.length === 0) {
    return el("p.empty", "No EXEC has returned nil.");
  }
  const titles = ["Time", "Key", "Aborted", "By", "WATCH, write, nil"];
  return el(
    "div.rows.conflicts",
    having({ "aria-hidden": "true" }, el("div.titles", ...titles.map((text) => el("span", text)))),
    ...snapshot.conflicts.map((conflict) => row(conflict, snapshot)),
  );
}

/**
 * @param {Conflict} conflict
 * @param {Snapshot} snapshot
 */
function row(conflict, snapshot) {
  const { time, key, client, attempt, traceId, watched, watchedCount, writer } = conflict;
  const inFleet = snapshot.fleet !== null;
  const unlisted = watchedCount - watched.length;
  return keyed(
    conflict.id,
    el(
      "details",
      el(
        "summary",
        el("span.note.time", clock(time)),
        el(
          "span.key",
          key === null ? el("span.note", "unknown key") : clipped(key),
          conflict.certainty === "probable" && tag("probable"),
          conflict.lingered && tag("lingered", "warn"),
        ),
        el(
          "span.clip.loser",
          el("bdi", client.name ?? client.address),
          attempt > 1 && el("span.note", ` try ${number(attempt)}`),
          inFleet && place(conflict.instance),
        ),
        el("span.clip.winner", ...culprit(conflict), inFleet && writer && place(writer.instance)),
        el("span.span", track(conflict), el("span.note.figure", duration(conflict.windowMillis))),
      ),
      el(
        "div.detail",
        timeline(conflict),
        el(
          "dl.facts",
          ...fact("Key", ...(key === null ? [] : [code(key), ", "]), conflict.certainty),
          ...fact(
            "Watched",
            ...watched.flatMap((name) => [code(name), " "]),
            unlisted > 0 && `and ${number(unlisted)} more`,
          ),
          ...fact(
            "Client",
            `${clientText({ ...client, instance: null })} · ${conflict.server}, database ${conflict.database}`,
          ),
          ...(inFleet ? fact("Instance", `${conflict.instance}, of ${conflict.service}`) : []),
          ...writerFacts(conflict, snapshot),
          ...(conflict.advice ? fact("Advice", conflict.advice.fix) : []),
          ...fact("Trace", ...trace(traceId, snapshot)),
        ),
      ),
    ),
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
  if (cause === "peer_write" && writer) {
    const client = clientText({ ...writer, library: null });
    facts.push(...fact("Writer", `${client}, of ${writer.service}`));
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

/** @param {Conflict} conflict */
function culprit({ cause, writer, peersHeard }) {
  const command = writer?.command ?? null;
  return blame({ cause, writer: writer && (writer.name ?? writer.address), command, peersHeard });
}

/**
 * The line is dashed when the moment of the change is not known.
 * @param {Conflict} conflict
 */
function track({ writer, windowMillis }) {
  return writer
    ? el("span.track", scaled(writer.afterMillis / windowMillis, el("span.write")))
    : el("span.track.untimed");
}

/** @param {Conflict} conflict */
function timeline(conflict) {
  const { writer, windowMillis, attempt } = conflict;
  if (conflict.reply === "refused") {
    const why =
      " was refused: an earlier connection was lost inside a window, which may have guarded it";
    return el("ol.timeline", moment("end", "", code("EXEC"), why));
  }
  const doubt = writer !== null && writer.certainty !== "confirmed" && ` (${writer.certainty})`;
  return el(
    "ol.timeline",
    moment("start", "0 ms", code("WATCH"), `, try ${number(attempt)}`),
    writer
      ? moment("change", offset(writer.afterMillis), ...culprit(conflict), doubt)
      : moment("change", "", ...culprit(conflict)),
    moment("end", offset(windowMillis), code("EXEC"), " returned nil"),
  );
}

/**
 * A leaked watch is older than the attempt that it aborts, and so can be the write.
 * @param {number} millis
 */
function offset(millis) {
  return (millis < 0 ? "−" : "+") + duration(Math.abs(millis));
}

/**
 * @param {"start" | "change" | "end"} kind
 * @param {string} when
 * @param {...Child} what
 */
function moment(kind, when, ...what) {
  return el(`li.${kind}`, el("span.note.figure", when), el("span", ...what));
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
  const link = having({ href, target: "_blank", rel: "noreferrer" }, el("a", "Open in Jaeger"));
  return [code(id), " ", status.traceUi !== null && link];
}
