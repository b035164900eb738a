/** Which service aborts which: a grid of all pairs, and an arrow for each key pattern. */

/** @import {Contention, Summary} from "./api.js" */
import { el, having, keyed, scaled } from "./dom.js";
import { link, searchForCount } from "./view.js";
import { code, count, number, short } from "./words.js";

const SERVICES = 13;
const ARROWS = 8;
const OTHER = "(other)";

/** @type {Map<string, string>} */
const NO_SERVICE = new Map([
  ["(outside)", "outside the fleet"],
  ["(expiry)", "key expiry"],
  ["(unknown)", "not known"],
  [OTHER, "others"],
]);

/**
 * @param {Summary} summary
 * @param {string | null} chosen the pair whose arrows alone are shown
 */
export function contention(summary, chosen) {
  const all = summary.contention;
  if (all.length === 0) {
    return el("p.empty", "No service was aborted in this time range.");
  }
  const writers = axis(all, (one) => one.writerService);
  const losers = axis(all, (one) => one.loserService);
  const pairs = Map.groupBy(all, (one) =>
    pairOf(onAxis(writers, one.writerService), onAxis(losers, one.loserService)),
  );
  const ofChosen = pairs.get(chosen ?? "");
  const list = () => arrows(ofChosen ?? all, Math.max(ARROWS, writers.length - 3), summary);
  const back = el("p.note", "One pair is shown; choose its cell again for all.");
  return el(
    `div.contention${losers.length > 6 ? ".many" : ""}${ofChosen ? ".chosen" : ""}`,
    grid(writers, losers, pairs, chosen, list),
    el("div.beside", ...list(), ofChosen !== undefined && back),
  );
}

/**
 * @param {Contention[]} some most conflicts first
 * @param {number} rows
 * @param {Summary} summary
 */
function arrows(some, rows, summary) {
  const rest = some.slice(rows);
  const most = some[0]?.conflicts ?? 1;
  return [
    having(
      { "aria-hidden": "true" },
      el("div.heads", el("span", "Writer"), el("span", "Key pattern"), el("span", "Aborted")),
    ),
    el("ol.arrows", ...some.slice(0, rows).map((one) => arrow(one, most, summary))),
    el("p.note", rest.length > 0 && `And ${count(total(rest), "more conflict")}.`),
  ];
}

/**
 * The busiest services, by name so that they keep their places; then what is no service.
 * @param {Contention[]} all
 * @param {(one: Contention) => string} side
 */
function axis(all, side) {
  const busiest = [...Map.groupBy(all, side)]
    .sort(([, a], [, b]) => total(b) - total(a))
    .map(([name]) => name);
  const services = busiest.filter((name) => !NO_SERVICE.has(name));
  const cut = services.length > SERVICES;
  const rest = [...NO_SERVICE.keys()].filter(
    (name) => busiest.includes(name) || (cut && name === OTHER),
  );
  return [...services.slice(0, cut ? SERVICES - 1 : SERVICES).sort(), ...rest];
}

/**
 * @param {string[]} names
 * @param {string} name
 */
function onAxis(names, name) {
  return names.includes(name) ? name : OTHER;
}

/**
 * @param {string} writer
 * @param {string} loser
 */
function pairOf(writer, loser) {
  return JSON.stringify([writer, loser]);
}

/** @param {Contention[]} some */
function total(some) {
  return some.reduce((sum, one) => sum + one.conflicts, 0);
}

/**
 * Where names do not fit over the columns, each has a number, which its row has too.
 * @param {string[]} writers
 * @param {string[]} losers
 * @param {Map<string, Contention[]>} pairs
 * @param {string | null} chosen
 * @param {() => HTMLElement[]} answer the chosen pair's arrows, which a narrow screen has under its row
 */
function grid(writers, losers, pairs, chosen, answer) {
  const most = Math.max(...[...pairs.values()].map(total));
  /** @type {(writer: string, loser: string) => HTMLElement} */
  const cell = (writer, loser) => {
    const pair = pairOf(writer, loser);
    const conflicts = total(pairs.get(pair) ?? []);
    const text = `${label(writer)} aborted ${label(loser)} ${count(conflicts, "time")}`;
    const button = having(
      {
        type: "button",
        title: text,
        "aria-label": text,
        "aria-pressed": String(pair === chosen),
        "data-pair": pair,
      },
      scaled(Math.sqrt(conflicts / most), el("button", el("span", short(conflicts)))),
    );
    return keyed(loser, el("td", conflicts > 0 && button));
  };
  /** @param {string} name */
  const numbered = (name) => [
    el("span.index", losers.includes(name) && number(losers.indexOf(name) + 1)),
    service(name),
  ];
  /** @type {(scope: string, name: string) => HTMLElement} */
  const head = (scope, name) =>
    having({ scope, "aria-label": label(name) }, el("th", el("div", ...numbered(name))));
  /** @param {string} writer */
  const rowsOf = (writer) => [
    keyed(writer, el("tr", head("row", writer), ...losers.map((loser) => cell(writer, loser)))),
    losers.some((loser) => pairOf(writer, loser) === chosen) &&
      pairs.has(chosen ?? "") &&
      el("tr.answer", el("td", ...answer())),
  ];
  const rowless = losers.filter((name) => !writers.includes(name));
  const table = el(
    "table.grid",
    el(
      "thead",
      el(
        "tr",
        el("td.corner", el("div", "Aborted →"), el("div", "Writer ↓")),
        ...losers.map((loser) => head("col", loser)),
      ),
    ),
    el("tbody", ...writers.flatMap(rowsOf)),
  );
  const legend = rowless.map((name) => el("li", ...numbered(name)));
  return el("div", table, el("ol.rowless", ...legend));
}

/**
 * It reads as a sentence too.
 * @param {Contention} one
 * @param {number} most
 * @param {Summary} summary
 */
function arrow({ writerService, loserService, keyPattern, conflicts }, most, summary) {
  const times = `${number(conflicts)}×`;
  const names = { pattern: keyPattern, service: loserService, writerService };
  // No search finds the conflicts whose names were forgotten.
  const named = keyPattern !== OTHER && writerService !== OTHER;
  return keyed(
    JSON.stringify([writerService, loserService, keyPattern]),
    el(
      "li",
      service(writerService),
      el("span.spoken", ", on "),
      el("span.link", code(keyPattern), scaled(conflicts / most, el("span.arrow"))),
      el("span.spoken", ", aborted "),
      service(loserService),
      el("span.figure", " ", named ? link(searchForCount(names, summary), times) : times),
    ),
  );
}

/** @param {string} name */
function service(name) {
  return el(NO_SERVICE.has(name) ? "i.service" : "b.service", label(name));
}

/** @param {string} name */
function label(name) {
  return NO_SERVICE.get(name) ?? name;
}
