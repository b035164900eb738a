// ioredis passes every command to a client's sendCommand, perhaps several times, and that asks the
// command for its bytes if it can write them.
"use strict";

const { followCallers, handOn } = require("../callers");
const { Connection } = require("../connection");
const { deferred } = require("../deferred");
const { guarded } = require("../faults");
const { hook, install } = require("../hook");
const { Probe, emitFiltered } = require("../probe");
const { senderOf } = require("../sender");
const { holdingTrace } = require("../traces");
const { isBoundary } = require("../verbs");

const NOTE = Symbol("nilwatch note");

/** @import { Realm } from "../index" */
/** @import { Note } from "../sender" */
/** @typedef {import("node:net").Socket} Socket */
/**
 * @typedef {{
 *   name: string,
 *   args: unknown[],
 *   promise: unknown,
 *   resolve(value: unknown): unknown,
 *   reject(error: unknown): unknown,
 *   toWritable(this: Command, socket: unknown): string | Buffer,
 *   [NOTE]?: Note,
 * }} Command
 */
/**
 * @typedef {object} Client a Redis, or with no stream or queue a Cluster
 * @property {string} status
 * @property {boolean} isCluster
 * @property {Socket} [stream]
 * @property {{ length: number }} [commandQueue]
 * @property {{ autoResendUnfulfilledCommands?: boolean }} options
 * @property {(this: Client, command: Command, pipeline?: unknown) => unknown} sendCommand
 * @property {(this: Client, callback: (error?: Error) => void) => void} [delayUntilReady]
 */
/**
 * @typedef {{
 *   redis: Client,
 *   sendCommand(this: Pipeline, command: Command): unknown,
 *   [key: symbol]: unknown,
 * }} Pipeline
 */
/** @typedef {(...args: unknown[]) => unknown} AnyFunction */
/**
 * @template T
 * @typedef {{ default: { prototype: T } }} Exported
 */

/** @type {WeakMap<Client, Connection>} */
const CONNECTIONS = new WeakMap();
/** @type {WeakMap<Socket, Probe>} */
const PROBES = new WeakMap();

/** @type {Client | undefined} The one whose sendCommand is running. */
let sending;
/** @type {Note | undefined} That of the command that has just joined an automatic pipeline. */
let autoPipelined;

/** @param {Client} client */
function connectionOf(client) {
  let connection = CONNECTIONS.get(client);
  if (!connection) {
    const made = new Connection();
    made.write = (bytes) => {
      if (client.stream?.writable && made.isOn(PROBES.get(client.stream))) {
        client.stream.write(bytes);
      }
    };
    CONNECTIONS.set(client, made);
    connection = made;
  }
  return connection;
}

/**
 * @param {Client} client
 * @param {Socket} socket
 */
function probeOf(client, socket) {
  const known = PROBES.get(socket);
  if (known) {
    return known;
  }
  const probe = new Probe();
  PROBES.set(socket, probe);
  // The next reply must be the probe's.
  if (client.commandQueue?.length !== 0) {
    probe.state = "declined";
  }
  const emit = socket.emit;
  const filtered = (/** @type {[string | symbol, ...unknown[]]} */ ...args) => {
    // Something else may have wrapped it since.
    if (probe.over && socket.emit === filtered) {
      socket.emit = emit;
    }
    return emitFiltered(probe, emit, socket, args);
  };
  socket.emit = filtered;
  return probe;
}

/** A command keeps the note from when the application sent it. */
const describe = guarded(
  /**
   * @param {Client} client
   * @param {Command} command
   * @param {unknown} pipeline
   * @param {Realm} realm
   */
  (client, command, pipeline, realm) => {
    if (command[NOTE]) {
      return command[NOTE];
    }
    const sender = senderOf(client, realm);
    // A cluster replaces a node's client when its socket closes.
    sender.changesConnections = client.isCluster;
    const connection = client.isCluster ? undefined : connectionOf(client);
    const heard = client.status !== "ready" || (connection?.mayBeHeard() ?? Probe.everAccepted);
    const note = sender.describe(command.name, command.args, 0, heard, pipeline);
    command[NOTE] = note;
    if (note.turn) {
      handOn(command.promise, note.turn);
    }
    if (connection && isBoundary(note.verb)) {
      whenDone(command, (failed) => connection.done(note.verb, failed, note.lease));
    }
    return note;
  },
);

/**
 * A handler on its promise would hide a rejection that the application does not handle.
 * @param {Command} command
 * @param {(failed: boolean) => void} listener
 */
function whenDone(command, listener) {
  let done = false;
  for (const end of /** @type {const} */ (["resolve", "reject"])) {
    const original = command[end];
    command[end] = (outcome) => {
      if (!done) {
        done = true;
        listener(end === "reject");
      }
      return original.call(command, outcome);
    };
  }
}

const before = guarded((/** @type {Client} */ client, /** @type {Command} */ command) => {
  const connection = connectionOf(client);
  const note = command[NOTE];
  const bytes = client.stream && connection.before(probeOf(client, client.stream), note);
  // If its socket is cut, such a client may forget the command and never settle it.
  if (note?.verb === "end" && !client.options.autoResendUnfulfilledCommands) {
    connection.done("end", true);
  }
  return bytes;
});

/** @type {import("../packages").Hooks} */
function hookIoredis(loaded, realm) {
  /** @param {string} file */
  const prototypeIn = (file) =>
    /** @type {Exported<unknown>} */ (loaded.require(file)).default.prototype;
  const redis = /** @type {Client} */ (prototypeIn("./Redis"));
  const cluster = /** @type {Client} */ (prototypeIn("./cluster"));
  const pipeline = /** @type {Pipeline} */ (prototypeIn("./Pipeline"));
  const commands = /** @type {Command} */ (prototypeIn("./Command"));
  const auto = /** @type {{ kCallbacks: symbol, executeWithAutoPipelining: AnyFunction }} */ (
    loaded.require("./autoPipelining")
  );
  const tracing = /** @type {{ traceBatch?: AnyFunction }} */ (
    "_buildBatchContext" in redis ? loaded.require("./tracing") : {}
  );

  install(
    hook(
      redis,
      "sendCommand",
      (original) =>
        function (...args) {
          describe(this, args[0], args[1], realm);
          const outer = sending;
          sending = this;
          try {
            return original.apply(this, args);
          } finally {
            sending = outer;
          }
        },
    ),
    hook(
      commands,
      "toWritable",
      (original) =>
        function (...args) {
          const command = original.apply(this, args);
          const bytes = sending && before(sending, this);
          if (!bytes) {
            return command;
          }
          return typeof command === "string"
            ? bytes + command
            : Buffer.concat([Buffer.from(bytes), command]);
        },
    ),
    hook(
      cluster,
      "sendCommand",
      (original) =>
        function (...args) {
          describe(this, args[0], args[1], realm);
          return original.apply(this, args);
        },
    ),
    hook(
      cluster,
      "delayUntilReady",
      (original) =>
        function (callback) {
          original.call(this, deferred(realm, callback));
        },
    ),
    // An automatic pipeline is sent later, and has the commands of many callers.
    hook(
      pipeline,
      "sendCommand",
      (original) =>
        function (...args) {
          if (this[auto.kCallbacks]) {
            autoPipelined = describe(this.redis, args[0], undefined, realm);
          }
          return original.apply(this, args);
        },
    ),
    hook(auto, "executeWithAutoPipelining", (original) => (...args) => {
      const promise = original(...args);
      if (autoPipelined?.turn) {
        handOn(promise, autoPipelined.turn);
      }
      autoPipelined = undefined;
      return promise;
    }),
    tracing.traceBatch &&
      hook(
        tracing,
        "traceBatch",
        (original) =>
          (...args) =>
            holdingTrace(realm, original, tracing, args),
      ),
  );
  followCallers();
}

module.exports = hookIoredis;
