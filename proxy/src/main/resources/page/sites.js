/** Lines of the application's code. A site has up to three frames, one a line, innermost first. */

/** @import {Snapshot} from "./api.js" */
/** @import {Child} from "./dom.js" */
import { el } from "./dom.js";
import { link, searchFor } from "./view.js";
import { code, fact } from "./words.js";

/** @param {string} site */
export function innermost(site) {
  return site.split("\n")[0] ?? "";
}

/**
 * As in Cart.java:42.
 * @param {string} site
 */
export function placeOf(site) {
  return site.match(/^.+?:\d+(?= |$)/m)?.[0] ?? site;
}

/**
 * @param {string} words
 * @param {string | null} site
 * @returns {Child[]} nothing without a site
 */
export function at(words, site) {
  return site ? [words, code(placeOf(site))] : [];
}

/**
 * A line of its own under a name.
 * @param {string | null} site
 * @param {string} words
 */
export function siteLine(site, words = "") {
  return site !== null && el("span.site", ...at(words, site));
}

/** @param {string | null} leakSite */
export function throughLeak(leakSite) {
  return at(" through a watch left behind at ", leakSite);
}

/**
 * Every frame, each leading to its conflicts.
 * @param {string} name
 * @param {string | null} site
 */
export function siteFact(name, site) {
  const frames = (site?.split("\n") ?? []).map((frame, i) =>
    el("div", i > 0 && el("span.note", "from "), link(searchFor({ site: frame }), code(frame))),
  );
  return site === null ? [] : fact(name, ...frames);
}

/**
 * Said once for the page, if a conflict or a finding on it lacks a line. A writer
 * with a trace and no line most likely has an agent, which was past its budget.
 * @param {Snapshot} snapshot
 */
export function agentHint({ conflicts, summary }) {
  const lacking =
    [...conflicts, ...summary.findings].some(({ client }) => !client.agent) ||
    conflicts.some(
      ({ writer }) => writer !== null && writer.site === null && writer.traceId === null,
    );
  return (
    lacking &&
    el(
      "p.note.gap.agent-hint",
      "Some lines of code are missing. An agent in each application names the line that lost and the line that wrote, and puts both in the request's trace. See ",
      code("docs/agents.md"),
      ".",
    )
  );
}
