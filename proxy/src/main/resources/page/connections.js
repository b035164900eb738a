/** The open connections and their windows. */

/** @import {Connection, WatchWindow} from "./api.js" */
import { el, keyed } from "./dom.js";
import { siteLine } from "./sites.js";
import { code, duration, number, tag } from "./words.js";

const KEYS_SHOWN = 3;
const OLD_MILLIS = 1000;
const HEALABLE = "Healing drops it for a transaction that names none of its keys.";

/** @type {Record<string, [label: string, tone: "warn" | "bad", meaning: string]>} */
const RELEASED = {
  parked: ["released", "warn", "Taken off the connection, but it still guards the next EXEC."],
  doomed: ["key changed", "bad", "The next EXEC gets nil."],
  lost: ["guard lost", "bad", "A fault left it in doubt, so the next EXEC gets nil."],
};

/** @param {Connection[]} connections */
export function connectionTable(connections) {
  if (connections.length === 0) {
    return el("p.empty", "No client is connected.");
  }
  const titles = ["Client", "Server", "Watches"].map((title) => el("th", title));
  // Prompt watches come and go, so they do not move a row.
  const rows = [
    ...connections.filter(mayLeak),
    ...connections.filter((one) => !mayLeak(one)).sort((a, b) => a.id - b.id),
  ].map(row);
  return el("table", el("thead", el("tr", ...titles)), el("tbody", ...rows));
}

/** @param {Connection} connection */
function mayLeak({ windows }) {
  return windows.some((one) => one.lingered || one.state !== "live" || one.ageMillis > OLD_MILLIS);
}

/** @param {Connection} connection */
function row({ id, client, server, database, inMulti, observed, windows }) {
  const idle = windows.length === 0 && !inMulti;
  return keyed(
    String(id),
    el(
      "tr",
      el(
        "td",
        client.name ? el("b", el("bdi", client.name)) : "unnamed",
        el("span.note", " ", el("span.whole", client.address)),
        client.library !== null && el("span.note", " · ", el("bdi", client.library)),
        client.agent && " ",
        client.agent && tag("agent", "good"),
      ),
      el("td.note", `${server} · db ${database}`),
      el(
        "td",
        ...windows.map(windowLines),
        inMulti && tag("in MULTI"),
        idle && el("span.note", observed ? "no watch" : "not followed, only forwarded"),
      ),
    ),
  );
}

/** @param {WatchWindow} watch */
function windowLines({ state, keys, keyCount, ageMillis, lingered, healable, site }) {
  const released = RELEASED[state];
  const live = lingered ? tag("lingering", "warn") : tag("watching", "good");
  const shown = keys.slice(0, KEYS_SHOWN);
  return el(
    "div.window",
    released ? tag(released[0], healable ? "plain" : released[1]) : live,
    el(
      "span.keys",
      ...shown.map(code),
      keyCount > shown.length && el("span.note", `and ${number(keyCount - shown.length)} more`),
      siteLine(site, "at "),
    ),
    el("span.note.figure", `for ${duration(ageMillis)}`),
    released !== undefined && el("span.note.meaning", healable ? HEALABLE : released[2]),
  );
}
