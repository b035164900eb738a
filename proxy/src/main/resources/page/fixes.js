/** Findings and heal advice: each row says what to change, and opens on the evidence. */

/** @import {Advised, Finding, Summary} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, keyed } from "./dom.js";
import { clientText, clipped, clock, code, count, number, tag } from "./words.js";

/** These tell of wasted work, not of a mistake. */
const HINTS = ["false-conflict", "atomic-alternative"];

const DECLARATION =
  "It declares that such keys are watched once per attempt, and only by a transaction that goes on to name them. Where that is not so, it drops a guard that was meant.";

/** @param {Summary} summary */
export function fixes({ findings, advice }) {
  if (findings.length + advice.length === 0) {
    return el("p.empty", "No rule has found a mistake.");
  }
  const mistakes = findings.filter((item) => standing(item) === "mistake");
  const possible = findings.filter((item) => standing(item) === "possible");
  const hints = findings.filter((item) => standing(item) === "hint");
  return el(
    "div.rows.fixes",
    ...mistakes.map(findingRow),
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
          ...(finding.innocentReading ? fact("May be fine", finding.innocentReading) : []),
        ),
      ),
    ),
  );
}

/** @param {Advised} advised */
function adviceRow({ latest: { keyPattern, flag, text }, conflicts, lastSeen }) {
  const fix =
    flag && text.endsWith(flag) ? [text.slice(0, -flag.length), el("code.flag", flag)] : [text];
  return keyed(
    `advice ${keyPattern}`,
    el(
      "details",
      heading("Heal advice", tag("possible leak", "warn"), keyPattern, conflicts, ...fix),
      el(
        "div.detail",
        el(
          "dl.facts",
          ...(flag ? fact("The flag", DECLARATION) : []),
          ...fact("Seen", `${count(conflicts, "aborted transaction")}, last at ${clock(lastSeen)}`),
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
