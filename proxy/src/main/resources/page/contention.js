/** Which service aborts which: a grid of all pairs, and an arrow for each key pattern. */

/** @import {Contention} from "./api.js" */
import { el, having, keyed, scaled } from "./dom.js";
import { link, searchFor } from "./view.js";
import { code, count, isPattern, number, short } from "./words.js";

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

/** @type {Map<string, string>} */
const CAUSE_OF = new Map([
  ["(outside)", "external_write"],
  ["(expiry)", "expired"],
]);

/**
 * @param {Contention[]} all most conflicts first
 * @param {string | null} chosen the pair whose arrows alone are shown
 */
export function contention(all, chosen) {
  if (all.length === 0) {
    return el("p.empty", "No service was aborted in this time range.");
  }
  const writers = axis(all, (one) => one.writerService);
  const losers = axis(all, (one) => one.loserService);
  const pairs = Map.groupBy(all, (one) =>
    pairOf(onAxis(writers, one.writerService), onAxis(losers, one.loserService)),
  );
  const ofChosen = pairs.get(chosen ?? "");
  const shown = ofChosen ?? all;
  const rows = Math.max(ARROWS, writers.length - 3);
  const rest = shown.slice(rows);
  return el(
    losers.length > 6 ? "div.contention.many" : "div.contention",
    grid(writers, losers, pairs, chosen),
    el(
      "div",
      having(
        { "aria-hidden": "true" },
        el("div.heads", el("span", "Writer"), el("span", "Key pattern"), el("span", "Aborted")),
      ),
      el("ol.arrows", ...shown.slice(0, rows).map((one) => arrow(one, shown[0]?.conflicts ?? 1))),
      el(
        "p.note",
        rest.length > 0 && `And ${count(total(rest), "more conflict")}. `,
        ofChosen !== undefined && "One pair is shown; choose its cell again for all.",
      ),
    ),
  );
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
 * @param {string[]} writers
 * @param {string[]} losers
 * @param {Map<string, Contention[]>} pairs
 * @param {string | null} chosen
 */
function grid(writers, losers, pairs, chosen) {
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
  /** @type {(scope: string, name: string) => HTMLElement} */
  const head = (scope, name) => having({ scope }, el("th", service(name)));
  return el(
    "table.grid",
    el(
      "thead",
      el(
        "tr",
        el("td.corner", el("div", "Aborted →"), el("div", "Writer ↓")),
        ...losers.map((loser) => head("col", loser)),
      ),
    ),
    el(
      "tbody",
      ...writers.map((writer) =>
        keyed(writer, el("tr", head("row", writer), ...losers.map((loser) => cell(writer, loser)))),
      ),
    ),
  );
}

/**
 * It reads as a sentence too.
 * @param {Contention} one
 * @param {number} most
 */
function arrow({ writerService, loserService, keyPattern, conflicts }, most) {
  const times = `${number(conflicts)}×`;
  const writer = NO_SERVICE.has(writerService) ? "" : writerService;
  const cause = CAUSE_OF.get(writerService) ?? "";
  const search = searchFor({ pattern: keyPattern, service: loserService, writer, cause });
  return keyed(
    JSON.stringify([writerService, loserService, keyPattern]),
    el(
      "li",
      service(writerService),
      el("span.spoken", ", on "),
      el("span.link", code(keyPattern), scaled(conflicts / most, el("span.arrow"))),
      el("span.spoken", ", aborted "),
      service(loserService),
      el("span.figure", " ", isPattern(keyPattern) ? link(search, times) : times),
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
