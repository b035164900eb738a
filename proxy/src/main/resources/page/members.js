/** The sidecars of the fleet, and whom an answer leaves out. */

/** @import {Fleet, Member} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el, keyed } from "./dom.js";
import { code, count, duration, number, tag } from "./words.js";

const NAMED = 3;
const LISTED = 6;

/** @type {Record<string, string>} */
const ABSENT = {
  missing: "missing",
  incompatible: "another protocol",
  unreadable: "unreadable answer",
};

/** @param {Member} member */
function isAbsent({ status }) {
  return !["self", "present"].includes(status);
}

/** @param {Fleet} fleet */
function answered({ members }) {
  return members.filter((member) => !isAbsent(member)).length;
}

/** @param {Fleet} fleet */
export function headCount(fleet) {
  const all = count(answered(fleet) + fleet.missing, "sidecar");
  return fleet.missing > 0 ? `${number(answered(fleet))} of ${all}` : all;
}

/**
 * @param {Fleet} fleet
 * @param {boolean} inFigures whether the page's figures are the fleet's
 * @returns {Child[]}
 */
export function gaps(fleet, inFigures) {
  return [
    unasked(fleet),
    inFigures && leftOut(fleet, "These figures leave out"),
    inFigures && stopped(fleet, "These figures leave out"),
    alone(fleet),
    fleet.trimmed &&
      el(
        "p.note.gap",
        "Some sidecars sent only their most frequent entries. The totals are whole.",
      ),
  ];
}

/**
 * A search is a question of its own, which can fail while the summary is whole.
 * @param {Fleet} fleet
 */
export function searchGap(fleet) {
  return (
    unasked(fleet) ||
    leftOut(fleet, "This list leaves out") ||
    stopped(fleet, "This list leaves out")
  );
}

/** @param {Fleet} fleet */
function alone({ members, missing, problem }) {
  const why = [
    " If others are running, their ",
    code("--fleet-secret"),
    " or their Redis may differ.",
  ];
  return (
    members.length === 1 &&
    missing === 0 &&
    problem === null &&
    el("p.note.gap", "This sidecar is alone.", ...why)
  );
}

/** @param {Fleet} fleet */
function unasked(fleet) {
  const { problem, ageMillis } = fleet;
  const shown =
    answered(fleet) > 1 ? ` Its answer is ${duration(ageMillis)} old.` : " Only this one is shown.";
  return (
    problem !== null &&
    el("p.gap.caution", el("b", "The fleet cannot be asked"), `: ${problem}.`, shown)
  );
}

/**
 * @param {Fleet} fleet
 * @param {string} opening
 */
function leftOut({ members, missing }, opening) {
  const who = named(members.filter(isAbsent), missing);
  return (
    missing > 0 && el("p.gap.caution", el("b", `${opening} ${count(missing, "sidecar")}`), who, ".")
  );
}

/**
 * Every rollout stops some, so this is no cause for alarm.
 * @param {Fleet} fleet
 * @param {string} opening
 */
function stopped({ gone, goneCount }, opening) {
  const what = `${opening} what was seen by ${count(goneCount, "sidecar")} that stopped`;
  return goneCount > 0 && el("p.note.gap", what, named(gone, goneCount), ".");
}

/**
 * @param {{instance: string, service: string}[]} known
 * @param {number} all
 */
function named(known, all) {
  const names = known
    .slice(0, NAMED)
    .map(({ instance, service }) =>
      service === instance ? instance : `${instance} of ${service}`,
    );
  const more = all > names.length ? ` and ${number(all - names.length)} more` : "";
  return names.length > 0 && `: ${names.join(", ")}${more}`;
}

/** @param {Fleet} fleet */
export function memberList({ members, missing }) {
  const own = members.find((member) => member.status === "self");
  const services = [...Map.groupBy(members, (member) => member.service)].map(([name, all]) => {
    const sorted = all.toSorted((a, b) => rank(a) - rank(b));
    const shown = sorted.filter((member, i) => i < LISTED || member.status !== "present");
    const rest = sorted.length - shown.length;
    return keyed(
      name,
      el(
        "li",
        el("b", name),
        ...shown.map((member) => line(member, own)),
        rest > 0 && el("span.note", `and ${number(rest)} more`),
      ),
    );
  });
  const unnamed = missing - members.filter(isAbsent).length;
  return el(
    "ol.members",
    ...services,
    unnamed > 0 && el("li.note", `${count(unnamed, "sidecar")} of unknown name did not answer.`),
  );
}

/** @param {Member} member */
function rank(member) {
  return Number(member.status === "present");
}

/**
 * @param {Member} member
 * @param {Member | undefined} own
 */
function line(member, own) {
  const { instance, version, status, silentMillis } = member;
  const absent = isAbsent(member);
  return el(
    absent ? "div.member.absent" : "div.member",
    el("span", instance),
    status === "self" && tag("this one"),
    absent && tag(ABSENT[status] ?? status, "bad"),
    status === "missing" && el("span.note", `heard ${duration(silentMillis)} ago`),
    version !== own?.version && el("span.note", version),
  );
}
