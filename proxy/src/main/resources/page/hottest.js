/** The keys, patterns, writers or lines behind the most conflicts. Each row leads to its conflicts. */

/** @import {HotSpot, HotWriter, Snapshot} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { el, keyed, scaled } from "./dom.js";
import { at, placeOf, throughLeak } from "./sites.js";
import { age, ago } from "./time.js";
import { link, searchForCount } from "./view.js";
import { blame, code, count, isPattern, number } from "./words.js";

const ROWS = 5;

/**
 * @typedef {{name: Child[], detail: Child[], conflicts: number, lastSeen: string,
 *   filters: View}} Row
 */

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @returns {Child[]}
 */
export function hottest({ summary, fleet, ofFleet }, view) {
  const { hotKeys, hotPatterns, hotSites, hotWriters, range, time } = summary;
  const groupings = new Map([
    ["patterns", spots(hotPatterns, "pattern")],
    ["sites", lines(hotSites)],
    ["writers", hotWriters.map((one) => writer(one, fleet !== null, ofFleet))],
  ]);
  const rows = (groupings.get(view.hottest ?? "") ?? spots(hotKeys, "key")).slice(0, ROWS);
  const most = rows[0]?.conflicts;
  if (most === undefined) {
    const none =
      view.hottest === "sites" ? "No agent named a line that lost" : "No key caused a conflict";
    return [el("p.empty", `${none} in this time range.`)];
  }
  const items = rows.map(({ name, detail, conflicts, lastSeen, filters }) => {
    const row = link(
      searchForCount(filters, summary),
      el("span.name", ...name),
      el("span.figure", !range.exact && "≥ ", number(conflicts)),
      el("span.note", ...detail),
      el("span.note.figure", ago(age(lastSeen, time))),
      scaled(conflicts / most, el("span.meter")),
    );
    return keyed(JSON.stringify(filters), el("li", row));
  });
  // A row is a link, which cannot hold the button that explains the word.
  const redacted = items.some((item) => item.textContent?.includes("[redacted:"));
  return [el("ol.hot", ...items), redacted && el("p.empty", "Secret parts of keys are redacted.")];
}

/**
 * @param {HotSpot[]} all most conflicts first
 * @param {"key" | "pattern"} filter
 * @returns {Row[]}
 */
function spots(all, filter) {
  const manyDatabases = all.slice(0, ROWS).some(({ database }) => database);
  return all.map((spot) => {
    const { name, database, conflicts, culprits, lastSeen } = spot;

    return {
      name: [code(name), manyDatabases && inDatabase(database)],
      detail: culprits[0]
        ? [...blame(culprits[0]), ...at(" at ", culprits[0].site), otherCulprits(spot)]
        : [],
      conflicts,
      lastSeen,
      filters: { [filter]: name, database: String(database) },
    };
  });
}

/**
 * @param {HotSpot[]} all most conflicts first
 * @returns {Row[]}
 */
function lines(all) {
  return all.map((spot) => {
    const {
      name,
      conflicts,
      culprits: [top],
      lastSeen,
    } = spot;
    const winner = top && (top.site === null ? blame(top) : at("", top.site));
    return {
      name: [code(placeOf(name))],
      detail:
        top && winner
          ? ["lost to ", ...winner, ...throughLeak(top.leakSite), otherCulprits(spot)]
          : [],
      conflicts,
      lastSeen,
      filters: { site: name },
    };
  });
}

/** @param {HotSpot} spot */
function otherCulprits(spot) {
  return lacksCulprits(spot) ? ", and others" : andOthers(spot.culprits.length);
}

/**
 * Only the most frequent ones are sent.
 * @param {HotSpot} spot
 */
function lacksCulprits({ conflicts, culprits }) {
  return culprits.reduce((sum, culprit) => sum + culprit.conflicts, 0) < conflicts;
}

/**
 * @param {HotWriter} hot
 * @param {boolean} inFleet
 * @param {boolean} ofFleet where a writer is a whole service
 * @returns {Row}
 */
function writer(hot, inFleet, ofFleet) {
  const { name, service, cause, command, keyPattern, conflicts, lastSeen } = hot;
  const heard = service === "(outside)" ? "all" : "some";
  const unnamed = { cause: cause ?? "", writer: null, command, peersHeard: inFleet ? heard : null };
  const named = ofFleet ? {} : { writer: name ?? "" };
  return {
    name: name === null ? blame(unnamed) : [el("b", el("bdi", name))],
    detail: [
      ...(command === null ? [] : [code(command), " "]),
      ...(isPattern(keyPattern) ? ["on ", code(keyPattern)] : ["on a key that is not known"]),
      hot.others && ", and others",
    ],
    conflicts,
    lastSeen,
    filters: { ...(name === null ? { cause: unnamed.cause } : named), writerService: service },
  };
}

/** @param {number} all */
function andOthers(all) {
  return all > 1 && `, and ${count(all - 1, "other")}`;
}

/** @param {number} database */
export function inDatabase(database) {
  return el("span.note", " ", el("span.whole", `db ${database}`));
}
