// Reads the current span from OpenTelemetry's global API, which every copy of that API shares.
"use strict";

/** @import { Realm } from "./index" */
/** @typedef {{ traceId: string, spanId: string, traceFlags: number }} Ids */
/**
 * @typedef {object} Span
 * @property {() => Ids} spanContext
 * @property {number} [kind] only a span that is recorded has this, and a parent
 * @property {Ids} [parentSpanContext]
 * @property {string} [parentSpanId] in place of the above, in version 1 of the SDK
 */
/** @typedef {{ getValue(key: symbol): Span | undefined }} Context */
/** @typedef {{ active(): Context, with<R>(context: Context, work: () => R): R }} Manager */

const { guarded } = require("./faults");

const API = Symbol.for("opentelemetry.js.api.1");
const SPAN = Symbol.for("OpenTelemetry Context Key SPAN");
const CLIENT = 2;

/** @type {Context | undefined} */
let held;

/**
 * @param {Realm} realm
 * @returns {Manager | undefined}
 */
function managerOf(realm) {
  return /** @type {{ [API]?: { context?: Manager } }} */ (realm)[API]?.context;
}

const activeContext = guarded((/** @type {Realm} */ realm) => held ?? managerOf(realm)?.active());

/**
 * A tracer may make a span for the command itself current. Outside a request, that span has a new
 * trace for each command, and the proxy would take one caller for several. So a client span never
 * counts: its parent does, if it has one.
 * @param {Realm} realm
 */
function currentTrace(realm) {
  const span = (held ?? managerOf(realm)?.active())?.getValue(SPAN);
  if (!span) {
    return undefined;
  }
  const { traceId, spanId, traceFlags } = span.spanContext();
  const id = span.kind === CLIENT ? (span.parentSpanContext?.spanId ?? span.parentSpanId) : spanId;
  return id && /[^0]/.test(traceId) ? `00-${traceId}-${id}-0${traceFlags & 1}` : undefined;
}

/**
 * Enters a client, and ignores any span that begins inside it. One that is not sampled could not
 * be told from a request's.
 * @template T
 * @template {unknown[]} A
 * @template R
 * @param {Realm} realm
 * @param {(this: T, ...args: A) => R} entry
 * @param {T} self
 * @param {A} args
 */
function holdingTrace(realm, entry, self, args) {
  const outer = held;
  held = activeContext(realm);
  try {
    return entry.apply(self, args);
  } finally {
    held = outer;
  }
}

/**
 * Gives a way to run later work in the current trace.
 * @param {Realm} realm
 * @returns {<R>(work: () => R) => R}
 */
function rememberTrace(realm) {
  const manager = managerOf(realm);
  const context = activeContext(realm);
  return (work) => (manager && context ? manager.with(context, work) : work());
}

module.exports = { currentTrace, holdingTrace, rememberTrace };
