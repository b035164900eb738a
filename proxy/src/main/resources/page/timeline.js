/** A conflict from the WATCH of its key to the nil: as a line in its row, and step by step. */

/** @import {Conflict} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, scaled } from "./dom.js";
import { at } from "./sites.js";
import { blame, code, duration, number } from "./words.js";

/** @param {Conflict} conflict */
export function culprit({ cause, writer, peersHeard }) {
  const command = writer?.command ?? null;
  return blame({ cause, writer: writer && (writer.name ?? writer.address), command, peersHeard });
}

/**
 * @param {string} verb
 * @param {string[] | null} fields
 */
export function fieldLine(verb, fields) {
  return (
    fields && el("span.fields", verb, ...fields.flatMap((field, i) => [i > 0 && ", ", code(field)]))
  );
}

/**
 * Times count from the attempt's WATCH. A leaked watch is older, and so can be the write.
 * @param {Conflict} conflict
 */
function start({ keyWatchedMillis, writer }) {
  return Math.min(0, keyWatchedMillis ?? 0, writer?.afterMillis ?? 0);
}

/**
 * The line is dashed when the moment of the change is not known.
 * @param {Conflict} conflict
 */
export function track(conflict) {
  const { writer, windowMillis } = conflict;
  const zero = start(conflict);
  const length = windowMillis - zero;
  return el(
    "span.span",
    writer
      ? el("span.track", scaled((writer.afterMillis - zero) / length, el("span.write")))
      : el("span.track.untimed"),
    el("span.note.figure", duration(length)),
  );
}

/** @param {Conflict} conflict */
export function timeline(conflict) {
  const { key, writer, windowMillis, keyWatchedMillis, attempt } = conflict;
  if (conflict.reply === "refused") {
    const why =
      " was refused: an earlier connection was lost inside a window, which may have guarded it";
    return el("ol.timeline", moment("end", null, code("EXEC"), why));
  }
  const zero = start(conflict);
  const leftOpen = key !== null && (keyWatchedMillis ?? 0) < 0;
  const doubt = writer !== null && writer.certainty !== "confirmed" && ` (${writer.certainty})`;
  const command = code(key !== null && keyWatchedMillis === 0 ? `WATCH ${key}` : "WATCH");
  const which = leftOpen ? " of this attempt" : "";
  // A leak's victim need not have watched anything.
  const opening = conflict.leakSite === null ? [command, which] : ["The victim's attempt"];
  const watch = moment("start", -zero, ...opening, `, try ${number(attempt)}`);
  const change = moment("change", writer && writer.afterMillis - zero, ...culprit(conflict), doubt);
  return el(
    "ol.timeline",
    leftOpen &&
      moment("start", 0, code(`WATCH ${key}`), ", left open", ...at(" at ", conflict.leakSite)),
    ...(writer && writer.afterMillis < 0 ? [change, watch] : [watch, change]),
    moment("end", windowMillis - zero, code("EXEC"), " returned nil"),
  );
}

/**
 * @param {"start" | "change" | "end"} kind
 * @param {number | null} millis null if not known
 * @param {...Child} what
 */
function moment(kind, millis, ...what) {
  const when = millis !== null && (millis > 0 ? `+${duration(millis)}` : "0 ms");
  return el(`li.${kind}`, el("span.note.figure", when), el("span", ...what));
}
