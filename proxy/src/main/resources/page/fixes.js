/** Findings, advice on turns and leaks, and what healing or a rescue let through. Each row opens on the evidence. */

/** @import {Advised, Finding, Healed, HotSpot, Step, Summary, TurnAdvice} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./view.js" */
import { PATTERNS_SENT } from "./api.js";
import { copyable } from "./copy.js";
import { el, having, keyed, openable } from "./dom.js";
import { at, innermost, siteFact, siteLine } from "./sites.js";
import { age, ago, stamp } from "./time.js";
import { link, searchFor } from "./view.js";
import { blame, clientText, code, count, fact, isPattern, number, tag } from "./words.js";

/**
 * @typedef {{key: string, title: string, badge: HTMLElement, pattern: string, text: Child[],
 *   times: number, seen: {lastSeen: string | null, inRange: number}, steps: Step[],
 *   facts: HTMLElement[], site: string | null, unit?: string}} Item
 */

/** Hundreds of findings must not bury the sections below. */
const ROWS = 8;

/**
 * @param {Summary} summary
 * @param {View} view
 * @param {string} period
 */
export function fixes(summary, view, period) {
  const { advice, findings, turns, hotPatterns } = summary;
  /** @type {(label: string) => Item[]} */
  const found = (label) => findings.filter((one) => one.severity === label).map(findingItem);
  /** @param {TurnAdvice} one */
  const conflictsInRange = (one) => {
    const listed = hotPatterns.filter(({ name }) => name === one.keyPattern);
    const cutOff = listed.length === 0 && hotPatterns.length >= PATTERNS_SENT;
    return cutOff ? one.conflicts : listed.reduce((sum, { conflicts }) => sum + conflicts, 0);
  };
  const items = [
    ...found("mistake"),
    ...advice.map(adviceItem),
    ...turns.advice.flatMap((one) => turnItem(one, conflictsInRange(one))),
    ...hotPatterns.flatMap(fieldItem),
    ...found("possible"),
    ...found("hint"),
  ];
  const none = `No rule has found a mistake${view.since ? " since the fresh start" : ""}.`;
  return list("fixes", items, summary, view, period) ?? el("p.empty", none);
}

/**
 * @param {"healed" | "rescued"} name
 * @param {Summary} summary
 * @param {View} view
 * @param {string} period
 */
export function healedList(name, summary, view, period) {
  return list(name, summary[name].map(healedItem), summary, view, period);
}

/**
 * Counts may begin a little after a fresh start, which must not hide what came just after it.
 * @param {Item["seen"]} seen
 * @param {View} view
 */
export function isCurrent({ inRange, lastSeen }, { since }) {
  return inRange > 0 || (since !== undefined && lastSeen !== null && age(since, lastSeen) > 0);
}

/**
 * What has stopped goes below the rest, and after a fresh start it is left out.
 * @param {string} name
 * @param {Item[]} items
 * @param {Summary} summary
 * @param {View} view
 * @param {string} period
 */
function list(name, items, summary, view, period) {
  const current = items.filter(({ seen }) => isCurrent(seen, view));
  const stopped = view.since ? [] : items.filter(({ seen }) => !isCurrent(seen, view));
  if (current.length + stopped.length === 0) {
    return null;
  }
  const all = [...current, ...stopped];
  const unfolded = view.unfolded === name;
  /** @param {Item} item */
  const isShown = (item) => unfolded || all.indexOf(item) < ROWS || keyOf(item) === view.fix;
  const fold = unfolded
    ? link({ unfolded: "" }, "Show fewer")
    : link({ unfolded: name }, `Show all ${number(all.length)}`);
  return el(
    "div.rows.fixes",
    ...current.filter(isShown).map((item) => row(item, summary, view)),
    stopped.some(isShown) && keyed("stopped", el("p.divider", `Not seen ${period}`)),
    ...stopped
      .filter(isShown)
      .map((item) => having({ class: "stopped" }, row(item, summary, view))),
    all.length > ROWS && el("nav.pager", fold),
  );
}

/** @param {Item} item */
function keyOf({ key, site }) {
  return site === null ? key : `${key} ${innermost(site)}`;
}

/**
 * @param {Item} item
 * @param {Summary} summary
 * @param {View} view
 */
function row(item, summary, view) {
  const { title, badge, pattern, text, times, unit, seen, steps, facts, site } = item;
  const conflicts = link(searchFor({ pattern, counted: "true" }), "Conflicts on ", code(pattern));
  const shown = isCurrent(seen, view) ? Math.max(1, seen.inRange) : times;
  return openable(
    keyOf(item),
    view.fix,
    el(
      "summary",
      el("span.subject", el("span", el("b", title), " ", badge), code(pattern), siteLine(site)),
      el("span.fix", ...text),
      el(
        "span.seen",
        el("span", unit ? count(shown, unit) : `${number(shown)}×`),
        seen.lastSeen !== null &&
          el("span.note", `last seen ${ago(age(seen.lastSeen, summary.time))}`),
      ),
    ),
    el(
      "div.detail",
      steps.length > 0 &&
        el(
          "ol.sequence",
          ...steps.map((step) => el("li", code(step.command), siteLine(step.site))),
        ),
      el(
        "dl.facts",
        ...siteFact("Line", site),
        ...facts,
        ...(isPattern(pattern) ? fact("See", conflicts) : []),
      ),
    ),
  );
}

/**
 * @param {Finding} finding
 * @returns {Item}
 */
function findingItem(finding) {
  const label = finding.severity;
  const tone = /** @type {const} */ ({ mistake: "bad", possible: "warn", hint: "plain" })[label];
  const refused = finding.refused > 0 && `, ${number(finding.refused)} refused`;
  return {
    key: `${finding.rule} ${finding.keyPattern}`,
    title: finding.rule,
    badge: el("span", tag(label, tone), " ", finding.refused > 0 && tag("refused", "bad")),
    pattern: finding.keyPattern,
    text: [el("span.problem", finding.problem), " ", finding.fix],
    times: finding.count,
    seen: finding,
    site: finding.site,
    steps: finding.steps,
    facts: [
      ...raceFacts(finding),
      ...fact("Latest client", clientText(finding.client)),
      ...fact(
        "In all",
        `${count(finding.count, "time")} since ${stamp(finding.firstSeen)}`,
        refused,
      ),
      ...fact("Last seen", stamp(finding.lastSeen)),
      ...(finding.suggestion ? fact("Or", finding.suggestion) : []),
      ...(finding.innocentReading ? fact("May be fine", finding.innocentReading) : []),
    ],
  };
}

/** @param {Finding} finding */
function raceFacts({ race }) {
  /** @type {(name: string, step: Step) => HTMLElement[]} */
  const stepFact = (name, { command, site }) => fact(name, code(command), ...at(" at ", site));
  return race
    ? [
        ...stepFact("Stale read", race.read),
        ...stepFact("Rival's write", race.rival),
        ...stepFact("Overwritten by", race.write),
      ]
    : [];
}

/**
 * @param {HotSpot} pattern
 * @returns {Item[]}
 */
function fieldItem({ name, database, culprits }) {
  const top = culprits.find(({ fix }) => fix !== null);
  if (!top) {
    return [];
  }
  const item = {
    key: `fields ${database} ${name}`,
    title: "Split the hash",
    badge: tag("suggestion", "good"),
    pattern: name,
    text: [top.fix],
    times: top.conflicts,
    seen: { lastSeen: top.lastSeen, inRange: top.conflicts },
    site: null,
    steps: [],
    facts: fact("Counted", "Every conflict after ", ...blame(top), ", on whichever field."),
  };
  return [item];
}

/**
 * @param {TurnAdvice} advice
 * @param {number} inRange
 * @returns {Item[]}
 */
function turnItem({ keyPattern, conflicts, byLoops, flag, reason }, inRange) {
  if (flag === null) {
    return [];
  }
  const seen = `${count(conflicts, "conflict")}, ${number(byLoops)} of them after another loop's commit`;
  const item = {
    key: `turns ${keyPattern}`,
    title: "Take turns",
    badge: tag("suggestion", "good"),
    pattern: keyPattern,
    text: [reason, " Add ", flagToCopy(flag)],
    times: conflicts,
    seen: { lastSeen: null, inRange },
    site: null,
    steps: [],
    facts: [
      ...fact("Seen", seen),
      ...fact(
        "Cost",
        "On a contended key, a WATCH waits for the attempts ahead of it, up to ",
        code("--turn-wait"),
        ". It remains the only guard.",
      ),
    ],
  };
  return [item];
}

/**
 * @param {Advised} advised
 * @returns {Item}
 */
function adviceItem(advised) {
  const { keyPattern, client, lastCommands, fix } = advised.latest;
  return {
    key: `advice ${keyPattern}`,
    title: "Add an UNWATCH",
    badge: tag("possible leak", "warn"),
    pattern: keyPattern,
    text: [fix],
    times: advised.conflicts,
    seen: advised,
    site: client.site,
    steps: lastCommands.map((command) => ({ command, site: null })),
    facts: [
      ...fact("Watched by", clientText(client)),
      ...fact("In all", count(advised.conflicts, "aborted transaction")),
      ...fact("Last seen", stamp(advised.lastSeen)),
      ...fact(
        "Healing",
        "If the fix must wait, read in docs/leaks.md when ",
        code("--heal"),
        " or ",
        code("--heal-at-once"),
        " is safe.",
      ),
    ],
  };
}

/** @param {string} flag */
function flagToCopy(flag) {
  return copyable(el("code.flag", flag), "the flag");
}

/**
 * @param {Healed} healed
 * @returns {Item}
 */
function healedItem(healed) {
  const { keyPattern, transaction, count: times, knownChanged, keys, client, leakSite } = healed;
  return {
    key: `healed ${keyPattern} ${transaction}`,
    title: leakSite === null ? "Dropped watch" : "Rescue",
    badge: knownChanged > 0 ? tag("had changed", "warn") : tag("may have changed"),
    pattern: keyPattern,
    text: [
      ...at("A watch left behind at ", leakSite),
      leakSite === null ? "Healing dropped it for " : " was dropped for ",
      code(transaction),
    ],
    site: leakSite,
    times,
    unit: "transaction",
    seen: healed,
    steps: [],
    facts: [
      ...fact("Latest keys", el("span.keys", ...keys.map(code))),
      ...fact("Latest client", clientText(client)),
      ...fact("In all", count(times, "time")),
      ...fact("Last seen", stamp(healed.lastSeen)),
      ...(knownChanged > 0 ? fact("Changed", `at least ${count(knownChanged, "time")}`) : []),
    ],
  };
}
