/** The open connections and their windows. */

/** @import {Connection, WatchWindow} from "./api.js" */
import { el, having, keyed } from "./dom.js";
import { clipped, duration, number, tag } from "./words.js";

const KEYS_SHOWN = 3;

/** @type {Record<string, [label: string, tone: "warn" | "bad", meaning: string]>} */
const RELEASED = {
  parked: ["released", "warn", "Taken off the connection. It still guards the next transaction."],
  doomed: ["key changed", "bad", "Released, and a key has changed: unless healed, EXEC gets nil."],
  lost: ["guard lost", "bad", "A fault left it unverifiable: unless healed, EXEC gets nil."],
};

/** @param {Connection[]} connections */
export function connectionTable(connections) {
  if (connections.length === 0) {
    return el("p.empty", "No client is connected.");
  }
  const titles = ["Client", "Address", "Server", "Watches"].map((title) => el("th", title));
  // Prompt watches come and go, so they do not move a row.
  const rows = [...connections].sort((a, b) => lingers(b) - lingers(a) || a.id - b.id).map(row);
  return el("table", el("thead", el("tr", ...titles)), el("tbody", ...rows));
}

/** @param {Connection} connection */
function lingers({ windows }) {
  return Number(windows.some((watch) => watch.lingered || watch.state !== "live"));
}

/** @param {Connection} connection */
function row({ id, client, server, database, inMulti, observed, windows }) {
  const idle = windows.length === 0 && !inMulti;
  return keyed(
    String(id),
    el(
      "tr",
      el(
        "td.clip",
        client.name ? el("b", el("bdi", client.name)) : el("span.note", "unnamed"),
        client.library !== null && el("span.note", " ", el("bdi", client.library)),
      ),
      el("td.note.clip", client.address),
      el("td.note.clip", `${server} · db ${database}`),
      el(
        "td",
        ...windows.map(windowLine),
        inMulti && tag("in MULTI"),
        idle && el("span.note", observed ? "none" : "not followed, only forwarded"),
      ),
    ),
  );
}

/** @param {WatchWindow} watch */
function windowLine({ state, keys, keyCount, ageMillis, lingered }) {
  const released = RELEASED[state];
  const live = lingered ? tag("lingering", "warn") : tag("watching", "good");
  const shown = keys.slice(0, KEYS_SHOWN);
  return el(
    "div.window",
    released ? having({ title: released[2] }, tag(released[0], released[1])) : live,
    ...shown.map(clipped),
    keyCount > shown.length && el("span.note", `+${number(keyCount - shown.length)}`),
    el("span.note.figure", `for ${duration(ageMillis)}`),
  );
}
