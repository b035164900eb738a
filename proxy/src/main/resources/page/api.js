/** The proxy's API, as docs/telemetry.md describes it. */

/**
 * @typedef {{name: string | null, library: string | null, address: string}} Client
 * @typedef {{keyPattern: string, client: Client, lastCommands: string[], fix: string,
 *   flag: string | null, reason: string, cost: string | null,
 *   wouldLetThrough: {transaction: string, count: number}[]}} Advice
 * @typedef {{keyPattern: string, transaction: string, count: number, knownChanged: number,
 *   keys: string[], client: Client, lastSeen: string}} Healed
 * @typedef {{name: string | null, address: string, command: string, certainty: string,
 *   afterMillis: number}} Writer
 * @typedef {{time: string, key: string | null, certainty: string, cause: string,
 *   writer: Writer | null, watched: string[], watchedCount: number, lingered: boolean,
 *   attempt: number, windowMillis: number, reply: string, server: string, database: number, client: Client,
 *   advice: Advice | null, traceId: string}} Conflict
 * @typedef {{rule: string, problem: string, keyPattern: string, count: number, refused: number,
 *   possible: boolean, innocentReading: string | null, example: string[], fix: string, client: Client,
 *   firstSeen: string, lastSeen: string}} Finding
 * @typedef {{cause: string, writer: string | null, command: string | null}} Culprit
 * @typedef {{name: string, conflicts: number, culprits: Culprit[], lastSeen: string}} HotSpot
 * @typedef {{latest: Advice, conflicts: number, lastSeen: string}} Advised
 * @typedef {{start: string, guarded: number, conflicts: number}} Interval
 * @typedef {{guarded: number, conflicts: number, abandonedLoops: number, lingering: number,
 *   released: number, healed: number, openConnections: number, closedConnections: number,
 *   spansExported: number, eventsDropped: number}} Totals
 * @typedef {{since: string, time: string, totals: Totals, intervalSeconds: number,
 *   history: Interval[], hotKeys: HotSpot[], hotPatterns: HotSpot[], advice: Advised[],
 *   healed: Healed[], findings: Finding[]}} Summary
 * @typedef {{version: string, listen: string, upstream: string, traceUi: string | null,
 *   redisAnswers: boolean}} Status
 * @typedef {{state: string, keys: string[], keyCount: number, ageMillis: number,
 *   lingered: boolean}} WatchWindow
 * @typedef {{id: number, client: Client, server: string, database: number, inMulti: boolean,
 *   observed: boolean, windows: WatchWindow[]}} Connection
 * @typedef {{status: Status, summary: Summary, conflicts: Conflict[],
 *   connections: Connection[]}} Snapshot
 */

const PATIENCE_MILLIS = 5000;
const CONFLICTS = 12;
const CONNECTIONS = 25;

/** @returns {Promise<Snapshot>} */
export async function load() {
  const [status, summary, conflicts, connections] = await Promise.all([
    get("status"),
    get("summary"),
    get(`conflicts?limit=${CONFLICTS}`),
    get(`connections?limit=${CONNECTIONS}`),
  ]);
  return { status, summary, conflicts, connections };
}

/** @param {string} path */
async function get(path) {
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
  if (!response.ok) {
    throw new Error(`api/${path} answered ${response.status}`);
  }
  return response.json();
}
