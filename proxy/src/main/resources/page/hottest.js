/** The keys, patterns, writers or lines behind the most conflicts. Each row leads to its conflicts. */

/** @import {Culprit, HotSpot, Summary} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { PATTERNS_SENT } from "./api.js";
import { el, keyed, scaled } from "./dom.js";
import { at, placeOf, throughLeak } from "./sites.js";
import { age, ago } from "./time.js";
import { link, searchFor } from "./view.js";
import { blame, code, count, number } from "./words.js";

const ROWS = 5;

/**
 * @typedef {{name: Child[], detail: Child[], conflicts: number, lastSeen: string,
 *   filters: View}} Row
 */

/**
 * @param {Summary} summary
 * @param {View} view
 */
export function hottest({ hotKeys, hotPatterns, hotSites, range, time }, view) {
  const ofWriters = view.hottest === "writers";
  const ofSpots =
    view.hottest === "patterns" ? spots(hotPatterns, "pattern") : spots(hotKeys, "key");
  const ofLines = view.hottest === "sites";
  const rows = (ofLines ? lines(hotSites) : ofWriters ? writers(hotPatterns) : ofSpots).slice(
    0,
    ROWS,
  );
  const most = rows[0]?.conflicts;
  if (most === undefined) {
    const none = ofLines ? "No agent named a line that lost" : "No key caused a conflict";
    return el("p.empty", `${none} in this time range.`);
  }
  const lacksWriters = hotPatterns.length >= PATTERNS_SENT || hotPatterns.some(lacksCulprits);
  const atLeast = !range.exact || (ofWriters && lacksWriters);
  const items = rows.map(({ name, detail, conflicts, lastSeen, filters }) => {
    const row = link(
      searchFor(filters),
      el("span.name", ...name),
      el("span.figure", atLeast && "≥ ", number(conflicts)),
      el("span.note", ...detail),
      el("span.note.figure", ago(age(lastSeen, time))),
      scaled(conflicts / most, el("span.meter")),
    );
    return keyed(JSON.stringify(filters), el("li", row));
  });
  return el("ol.hot", ...items);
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
 * @param {HotSpot[]} patterns
 * @returns {Row[]}
 */
function writers(patterns) {
  const writes = patterns
    .flatMap((spot) => spot.culprits.map((culprit) => ({ ...culprit, spot })))
    .sort((a, b) => b.conflicts - a.conflicts);
  return [...Map.groupBy(writes, rowOf).values()]
    .flatMap((all) => {
      const [top] = all;
      const times = all.map((write) => Date.parse(write.lastSeen));
      if (!top) {
        return [];
      }
      const command = top.command === null ? [] : [code(top.command), " "];
      return {
        name: top.writer === null ? blame(top) : [el("b", el("bdi", top.writer))],
        detail: [...command, "on ", code(top.spot.name), andOthers(all.length)],
        conflicts: all.reduce((sum, write) => sum + write.conflicts, 0),
        lastSeen: new Date(Math.max(...times)).toISOString(),
        filters: top.writer === null ? { cause: top.cause } : { writer: top.writer },
      };
    })
    .sort((a, b) => b.conflicts - a.conflicts);
}

/**
 * By its title, since one cause can have two: a write that a sidecar may have made is no outsider's.
 * @param {Culprit} culprit
 */
function rowOf(culprit) {
  return culprit.writer ?? blame(culprit).join("");
}

/** @param {number} all */
function andOthers(all) {
  return all > 1 && `, and ${count(all - 1, "other")}`;
}

/** @param {number} database */
export function inDatabase(database) {
  return el("span.note", " ", el("span.whole", `db ${database}`));
}
