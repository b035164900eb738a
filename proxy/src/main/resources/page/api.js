/** The proxy's API, as docs/telemetry.md describes it. */

/** @import {View} from "./view.js" */
import { DEFAULT_RANGE, FILTERS, queryOf } from "./view.js";

/**
 * @typedef {{name: string | null, library: string | null, address: string,
 *   instance: string | null, agent: boolean, site: string | null}} Client
 * @typedef {{command: string, site: string | null}} Step
 * @typedef {{keyPattern: string, client: Client, lastCommands: string[], fix: string}} Advice
 * @typedef {{keyPattern: string, transaction: string, count: number, knownChanged: number,
 *   keys: string[], client: Client, lastSeen: string, inRange: number,
 *   leakSite: string | null}} Healed
 * @typedef {{name: string | null, address: string, command: string, certainty: string,
 *   afterMillis: number, instance: string, service: string, traceId: string | null,
 *   site: string | null, fields: string[] | null}} Writer
 * @typedef {{id: string, instance: string, service: string, peersHeard: string | null,
 *   time: string, key: string | null, certainty: string, cause: string,
 *   writer: Writer | null, watched: string[], watchedCount: number, lingered: boolean,
 *   attempt: number, windowMillis: number, reply: string, server: string, database: number, client: Client,
 *   keyWatchedMillis: number | null, keyPattern: string | null, advice: Advice | null, traceId: string,
 *   leakSite: string | null, fieldsRead: string[] | null, fix: string | null}} Conflict
 * @typedef {{rule: string, problem: string, keyPattern: string, count: number, refused: number,
 *   possible: boolean, innocentReading: string | null, steps: Step[], fix: string, client: Client,
 *   severity: "mistake" | "possible" | "hint", site: string | null,
 *   race: {read: Step, rival: Step, write: Step} | null,
 *   suggestion: string | null, firstSeen: string, lastSeen: string, inRange: number}} Finding
 * @typedef {{cause: string, writer: string | null, command: string | null,
 *   peersHeard: string | null}} Change
 * @typedef {Change & {conflicts: number, lastSeen: string, site: string | null,
 *   leakSite: string | null, fix: string | null}} Culprit
 * @typedef {{loserService: string, writerService: string, keyPattern: string,
 *   conflicts: number}} Contention
 * @typedef {{name: string, database: number, conflicts: number, culprits: Culprit[],
 *   lastSeen: string}} HotSpot
 * @typedef {{latest: Advice, conflicts: number, lastSeen: string, inRange: number}} Advised
 * @typedef {{start: string, guarded: number, conflicts: number}} Interval
 * @typedef {{guarded: number, conflicts: number, abandonedLoops: number, lingering: number,
 *   released: number, healed: number, openConnections: number, closedConnections: number,
 *   spansExported: number, eventsDropped: number, rescued: number, refused: number}} Totals
 * @typedef {{since: string, completeSince: string, totals: Totals, exact: boolean}} Range
 * @typedef {{since: string, time: string, totals: Totals, range: Range, intervalSeconds: number,
 *   history: Interval[], hotKeys: HotSpot[], hotPatterns: HotSpot[], advice: Advised[],
 *   contention: Contention[], healed: Healed[], findings: Finding[], turns: Turns,
 *   hotSites: HotSpot[], rescued: Healed[], hotWriters: HotWriter[], openWatches: unknown[],
 *   records: {completeSince: string, dropped: boolean}, verdict: Verdict}} Summary
 * @typedef {{name: string | null, service: string, cause: string | null, conflicts: number,
 *   keyPattern: string, command: string | null, others: boolean, lastSeen: string}} HotWriter
 * @typedef {{kind: string, level: string, title: string, what: string, todo: string,
 *   finding: string | null, traceId: string | null}} Concern
 * @typedef {{level: string, headline: string, concerns: Concern[]}} Verdict
 * @typedef {{key: string, database: number, held: boolean, holder: Client | null, waiting: number,
 *   waitingHere: number, longestWaitMillis: number, holdLimitMillis: number,
 *   pausedForMillis: number}} Queue
 * @typedef {{keyPattern: string, conflicts: number, byLoops: number, flag: string | null,
 *   reason: string | null}} TurnAdvice
 * @typedef {{enabled: boolean, queues: Queue[], advice: TurnAdvice[], totals: {waits: number,
 *   waitedMillis: number, timeouts: number, lost: number, cutOff: number}}} Turns
 * @typedef {{version: string, listen: string, upstream: string, traceUi: string | null,
 *   redisAnswers: boolean, instance: string, fleet: boolean, process: string,
 *   fleetAheadMillis: number}} Status
 * @typedef {{instance: string, service: string, version: string, status: string,
 *   silentMillis: number}} Member
 * @typedef {{members: Member[], missing: number, trimmed: boolean, problem: string | null,
 *   ageMillis: number, gone: {instance: string, service: string}[], goneCount: number,
 *   withoutTurns: {key: string, database: number, instances: string[]}[]}} Fleet
 * @typedef {{state: string, keys: string[], keyCount: number, ageMillis: number,
 *   lingered: boolean, healable: boolean, site: string | null}} WatchWindow
 * @typedef {{id: number, client: Client, server: string, database: number, inMulti: boolean,
 *   observed: boolean, windows: WatchWindow[]}} Connection
 * @typedef {{conflicts: Conflict[], hasOlder: boolean, linked: Conflict | null,
 *   refusal: string | null, searched: Fleet | null}} Found
 * @typedef {Found & {status: Status, summary: Summary, summaryPath: string,
 *   connections: Connection[], fleet: Fleet | null, ofFleet: boolean}} Snapshot
 */

const PATIENCE_MILLIS = 5000;
const CONFLICTS = 15;

/** A list with fewer connections than this has all of them. */
export const CONNECTIONS_SENT = 25;

/** A summary with fewer hot patterns than this has all of them. */
export const PATTERNS_SENT = 10;

/** The proxy does not accept a parameter, and says why. */
export class Refusal extends Error {}

/**
 * A sidecar of a fleet shows all of it, unless the view says otherwise.
 * @param {View} view
 * @returns {Promise<Snapshot>}
 */
export async function load(view) {
  const status = await get("api/status");
  const ofFleet = status.fleet && view.scope !== "instance";
  const scope = ofFleet ? "fleet" : "";
  const range = view.since ? "" : (view.range ?? DEFAULT_RANGE);
  const since = view.since && (ofFleet ? view.since : later(view.since, -status.fleetAheadMillis));
  const summaryPath = `api/summary?${queryOf({ scope, range, since })}`;
  const [answer, found, members, connections] = await Promise.all([
    get(summaryPath),
    search(since ? { ...view, since } : view, scope),
    status.fleet && !ofFleet ? get("api/fleet") : null,
    ofFleet ? [] : get(`api/connections?limit=${CONNECTIONS_SENT}`),
  ]);
  const { fleet, summary } = ofFleet ? answer : { fleet: members, summary: answer };
  return { ...found, status, ofFleet, fleet, summary, summaryPath, connections };
}

/**
 * The time range does not narrow a search, or a link would find less with each minute.
 * @param {View} view
 * @param {string} scope
 * @returns {Promise<Found>}
 */
async function search(view, scope) {
  /**
   * @param {Record<string, string | undefined>} query
   * @returns {Promise<{conflicts: Conflict[], fleet: Fleet | null}>}
   */
  const find = async (query) => {
    const answer = await get(`api/conflicts?${queryOf({ scope, ...query })}`);
    return scope ? answer : { conflicts: answer, fleet: null };
  };
  const filters = Object.fromEntries(FILTERS.map((name) => [name, view[name]]));
  const { counted, until, before, conflict: id } = view;
  const since = view.from ?? view.since;
  try {
    const found = await find({
      ...filters,
      counted,
      since,
      until,
      before,
      limit: String(CONFLICTS + 1),
    });
    const conflicts = found.conflicts.slice(0, CONFLICTS);
    const hasOlder = found.conflicts.length > CONFLICTS || found.fleet?.trimmed === true;
    const elsewhere = id && !conflicts.some((conflict) => conflict.id === id);
    const [linked = null] = elsewhere ? (await find({ id, limit: "1" })).conflicts : [];
    return { conflicts, hasOlder, linked, refusal: null, searched: found.fleet };
  } catch (error) {
    if (error instanceof Refusal) {
      return {
        conflicts: [],
        hasOlder: false,
        linked: null,
        refusal: error.message,
        searched: null,
      };
    }
    throw error;
  }
}

/**
 * On the fleet's clock, so that a link means the same on any member.
 * @returns {Promise<string>}
 */
export async function proxyTime() {
  const [summary, status] = await Promise.all([get("api/summary"), get("api/status")]);
  return later(summary.time, status.fleetAheadMillis);
}

/**
 * @param {string} time left as it is if it is none, for the proxy to refuse
 * @param {number} millis
 */
function later(time, millis) {
  return (millis !== 0 && new Date(Date.parse(time) + millis).toJSON()) || time;
}

/** @param {string} path */
async function get(path) {
  // No cache may keep the address of a search for a secret key.
  const signal = AbortSignal.timeout(PATIENCE_MILLIS);
  const response = await fetch(path, { signal, cache: "no-store" });
  if (response.status === 400) {
    throw new Refusal((await response.text()).trim());
  }
  if (!response.ok) {
    throw new Error(`the proxy answered ${response.status}`);
  }
  return response.json();
}
