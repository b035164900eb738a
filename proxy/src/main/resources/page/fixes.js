/** Findings, advice on turns and healing, and what healing let through. Each row opens on the evidence. */

/** @import {Advice, Advised, Finding, Healed, Summary, TurnAdvice} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, keyed } from "./dom.js";
import { clientText, clipped, clock, code, count, number, tag } from "./words.js";

/** These tell of wasted work, not of a mistake. */
const HINTS = ["false-conflict", "atomic-alternative"];

/** @param {Summary} summary */
export function fixes({ findings, advice, turns }) {
  const suggested = turns.advice.filter(({ flag }) => flag !== null);
  if (findings.length + advice.length + suggested.length === 0) {
    return el("p.empty", "No rule has found a mistake.");
  }
  const mistakes = findings.filter((item) => standing(item) === "mistake");
  const possible = findings.filter((item) => standing(item) === "possible");
  const hints = findings.filter((item) => standing(item) === "hint");
  return el(
    "div.rows.fixes",
    ...mistakes.map(findingRow),
    ...suggested.map(turnRow),
    ...advice.map(adviceRow),
    ...possible.map(findingRow),
    ...hints.map(findingRow),
  );
}

/** @param {Finding} finding */
function standing({ rule, possible }) {
  if (HINTS.includes(rule)) {
    return "hint";
  }
  return possible ? "possible" : "mistake";
}

/** @param {Finding} finding */
function findingRow(finding) {
  const label = standing(finding);
  const tone = /** @type {const} */ ({ mistake: "bad", possible: "warn", hint: "plain" })[label];
  const period = `${clock(finding.firstSeen)} to ${clock(finding.lastSeen)}`;
  const refused = finding.refused > 0 && `, ${number(finding.refused)} refused`;
  return keyed(
    `${finding.rule} ${finding.keyPattern}`,
    el(
      "details",
      heading(
        finding.rule,
        tag(label, tone),
        finding.keyPattern,
        finding.count,
        el("span.problem", finding.problem),
        " ",
        finding.fix,
      ),
      el(
        "div.detail",
        el("ol.sequence", ...finding.example.map((step) => el("li", code(step)))),
        el(
          "dl.facts",
          ...fact("Latest client", clientText(finding.client)),
          ...fact("Seen", `${count(finding.count, "time")}, ${period}`, refused),
          ...(finding.suggestion ? fact("Or", finding.suggestion) : []),
          ...(finding.innocentReading ? fact("May be fine", finding.innocentReading) : []),
        ),
      ),
    ),
  );
}

/** @param {TurnAdvice} advice */
function turnRow({ keyPattern, conflicts, byLoops, flag, reason }) {
  const seen = `${count(conflicts, "conflict")}, ${number(byLoops)} of them after another loop's commit`;
  return keyed(
    `turns ${keyPattern}`,
    el(
      "details",
      heading(
        "Take turns",
        tag("suggestion", "good"),
        keyPattern,
        conflicts,
        reason,
        " Add ",
        el("code.flag", flag),
      ),
      el(
        "div.detail",
        el(
          "dl.facts",
          ...fact("Seen", seen),
          ...fact(
            "Cost",
            "On a contended key, a WATCH waits for the attempts ahead of it, up to ",
            code("--turn-wait"),
            ". It remains the only guard.",
          ),
        ),
      ),
    ),
  );
}

/** @param {Advised} advised */
function adviceRow({ latest, conflicts, lastSeen }) {
  const { keyPattern, client, lastCommands, fix, reason } = latest;
  return keyed(
    `advice ${keyPattern}`,
    el(
      "details",
      heading("Heal advice", tag("possible leak", "warn"), keyPattern, conflicts, fix),
      el(
        "div.detail",
        lastCommands.length > 0 &&
          el("ol.sequence", ...lastCommands.map((step) => el("li", code(step)))),
        el(
          "dl.facts",
          ...fact("Watched by", clientText(client)),
          ...fact("Seen", `${count(conflicts, "aborted transaction")}, last at ${clock(lastSeen)}`),
          ...fact("Healing", reason),
          ...offer(latest),
        ),
      ),
    ),
  );
}

/**
 * The flag never shows without its cost and the transactions that it covers.
 * @param {Advice} advice
 */
function offer({ flag, cost, wouldLetThrough }) {
  if (flag === null) {
    return [];
  }
  const aborted = wouldLetThrough.map((one) =>
    el("div", `${number(one.count)}× `, code(one.transaction)),
  );
  return [
    ...fact("Cost if wrong", cost),
    ...fact("Would let through", ...aborted),
    ...fact("Flag", "If none of these needs the watch: ", el("code.flag", flag)),
  ];
}

/** @param {Healed[]} healed */
export function healedList(healed) {
  return el("div.rows.fixes", ...healed.map(healedRow));
}

/** @param {Healed} healed */
function healedRow(healed) {
  const { keyPattern, transaction, count: times, knownChanged, keys, client, lastSeen } = healed;
  const badge = knownChanged > 0 ? tag("had changed", "warn") : tag("may have changed");
  return keyed(
    `${keyPattern} ${transaction}`,
    el(
      "details",
      heading("Dropped watch", badge, keyPattern, times, code(transaction)),
      el(
        "div.detail",
        el(
          "dl.facts",
          ...fact("Latest keys", code(keys.join(" "))),
          ...fact("Latest client", clientText(client)),
          ...fact("Seen", `${count(times, "time")}, last at ${clock(lastSeen)}`),
          ...(knownChanged > 0 ? fact("Changed", `at least ${count(knownChanged, "time")}`) : []),
        ),
      ),
    ),
  );
}

/**
 * @param {string} title
 * @param {HTMLElement} badge
 * @param {string} pattern
 * @param {number} times
 * @param {...Child} fix
 */
function heading(title, badge, pattern, times, ...fix) {
  return el(
    "summary",
    el("span.subject", el("span", el("b", title), " ", badge), clipped(pattern)),
    el("span.fix", ...fix),
    el("span.figure", `${number(times)}×`),
  );
}

/**
 * @param {string} name
 * @param {...Child} value
 */
export function fact(name, ...value) {
  return [el("dt", name), el("dd", ...value)];
}
