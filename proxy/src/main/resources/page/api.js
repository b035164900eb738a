/** The proxy's API, as docs/telemetry.md describes it. */

/**
 * @typedef {{name: string | null, library: string | null, address: string,
 *   instance: string | null}} Client
 * @typedef {{keyPattern: string, client: Client, lastCommands: string[], fix: string,
 *   flag: string | null, reason: string, cost: string | null,
 *   wouldLetThrough: {transaction: string, count: number}[]}} Advice
 * @typedef {{keyPattern: string, transaction: string, count: number, knownChanged: number,
 *   keys: string[], client: Client, lastSeen: string}} Healed
 * @typedef {{name: string | null, address: string, command: string, certainty: string,
 *   afterMillis: number, instance: string, service: string, traceId: string | null}} Writer
 * @typedef {{id: string, instance: string, service: string, peersHeard: string | null,
 *   time: string, key: string | null, certainty: string, cause: string,
 *   writer: Writer | null, watched: string[], watchedCount: number, lingered: boolean,
 *   attempt: number, windowMillis: number, reply: string, server: string, database: number, client: Client,
 *   advice: Advice | null, traceId: string}} Conflict
 * @typedef {{rule: string, problem: string, keyPattern: string, count: number, refused: number,
 *   possible: boolean, innocentReading: string | null, example: string[], fix: string, client: Client,
 *   suggestion: string | null, firstSeen: string, lastSeen: string}} Finding
 * @typedef {{cause: string, writer: string | null, command: string | null,
 *   peersHeard: string | null}} Culprit
 * @typedef {{loserService: string, writerService: string, keyPattern: string,
 *   conflicts: number}} Contention
 * @typedef {{name: string, conflicts: number, culprits: Culprit[], lastSeen: string}} HotSpot
 * @typedef {{latest: Advice, conflicts: number, lastSeen: string}} Advised
 * @typedef {{start: string, guarded: number, conflicts: number}} Interval
 * @typedef {{guarded: number, conflicts: number, abandonedLoops: number, lingering: number,
 *   released: number, healed: number, openConnections: number, closedConnections: number,
 *   spansExported: number, eventsDropped: number}} Totals
 * @typedef {{since: string, time: string, totals: Totals, intervalSeconds: number,
 *   history: Interval[], hotKeys: HotSpot[], hotPatterns: HotSpot[], advice: Advised[],
 *   contention: Contention[], healed: Healed[], findings: Finding[], turns: Turns}} Summary
 * @typedef {{key: string, database: number, held: boolean, holder: Client | null, waiting: number,
 *   waitingHere: number, longestWaitMillis: number, holdLimitMillis: number,
 *   pausedForMillis: number}} Queue
 * @typedef {{keyPattern: string, conflicts: number, byLoops: number, flag: string | null,
 *   reason: string | null}} TurnAdvice
 * @typedef {{enabled: boolean, queues: Queue[], advice: TurnAdvice[], totals: {waits: number,
 *   waitedMillis: number, timeouts: number, lost: number, cutOff: number}}} Turns
 * @typedef {{version: string, listen: string, upstream: string, traceUi: string | null,
 *   redisAnswers: boolean, instance: string, fleet: boolean}} Status
 * @typedef {{instance: string, service: string, version: string, status: string,
 *   silentMillis: number}} Member
 * @typedef {{members: Member[], missing: number, trimmed: boolean, problem: string | null,
 *   ageMillis: number}} Fleet
 * @typedef {{state: string, keys: string[], keyCount: number, ageMillis: number,
 *   lingered: boolean}} WatchWindow
 * @typedef {{id: number, client: Client, server: string, database: number, inMulti: boolean,
 *   observed: boolean, windows: WatchWindow[]}} Connection
 * @typedef {{status: Status, summary: Summary, conflicts: Conflict[],
 *   connections: Connection[], fleet: Fleet | null, ofFleet: boolean}} Snapshot
 */

const PATIENCE_MILLIS = 5000;
const CONFLICTS = 12;
const CONNECTIONS = 25;

/**
 * @param {boolean} wantsFleet ignored by a proxy that is in none
 * @returns {Promise<Snapshot>}
 */
export async function load(wantsFleet) {
  const status = await get("status");
  if (wantsFleet && status.fleet) {
    const [{ fleet, summary }, { conflicts }] = await Promise.all([
      get("summary?scope=fleet"),
      get(`conflicts?scope=fleet&limit=${CONFLICTS}`),
    ]);
    return { status, ofFleet: true, fleet, summary, conflicts, connections: [] };
  }
  const [fleet, summary, conflicts, connections] = await Promise.all([
    status.fleet ? get("fleet") : null,
    get("summary"),
    get(`conflicts?limit=${CONFLICTS}`),
    get(`connections?limit=${CONNECTIONS}`),
  ]);
  return { status, ofFleet: false, fleet, summary, conflicts, connections };
}

/** @param {string} path */
async function get(path) {
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
  if (!response.ok) {
    throw new Error(`api/${path} answered ${response.status}`);
  }
  return response.json();
}
