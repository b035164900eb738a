// A node-redis client puts each command's arguments in its queue. Later it gives its socket a
// generator from that queue, which encodes them one by one.
"use strict";

const { followCallers, handOn } = require("../callers");
const { Connection } = require("../connection");
const { guarded } = require("../faults");
const { hook, install } = require("../hook");
const { Probe, emitFiltered } = require("../probe");
const { senderOf } = require("../sender");
const { holdingTrace } = require("../traces");
const { isBoundary } = require("../verbs");

const NOTE = Symbol("nilwatch note");

/** @import { Realm } from "../index" */
/** @typedef {unknown[] & { [NOTE]?: import("../sender").Note }} Arguments */
/** @typedef {(this: Client, ...args: unknown[]) => unknown} Entry */
/**
 * @typedef {object} Client the application holds objects that inherit from `_self`
 * @property {Client} _self
 * @property {boolean} isReady
 * @property {boolean} isWatching
 * @property {Entry} connect
 * @property {Entry} sendCommand
 * @property {Entry} reset
 * @property {Entry} _executeMulti
 * @property {Entry} _executePipeline
 */
/** @typedef {{ chainId?: symbol }} Options */
/**
 * @typedef {object} Queue
 * @property {(this: Queue, args: Arguments, options?: Options) => Promise<unknown>} addCommand
 * @property {(this: Queue, commands: { args: Arguments }[], options: Options) => Promise<unknown>[]} [addBatch]
 * @property {(this: Queue) => unknown} commandsToWrite
 */
/**
 * @typedef {object} Socket it lasts through reconnects
 * @property {(this: Socket, commands: unknown) => void} write
 * @property {(this: Socket, event: string | symbol, ...args: unknown[]) => boolean} emit
 */

/** @type {WeakMap<Queue | Client, Connection>} */
const CONNECTIONS = new WeakMap();
/** @type {WeakMap<Socket, Probe>} */
const PROBES = new WeakMap();

/** @type {Client | undefined} The one that the application is calling. */
let called;
/** How many commands the application has queued. */
let queued = 0;
/** @type {Queue | undefined} The one whose generator is about to be written. */
let draining;
/** @type {{ connection: Connection, probe: Probe } | undefined} */
let writing;

/** @param {Queue} queue */
function connectionOf(queue) {
  let connection = CONNECTIONS.get(queue);
  if (!connection) {
    connection = new Connection();
    CONNECTIONS.set(queue, connection);
  }
  return connection;
}

/** Gives a copy of the arguments that has the note, since the application may use them again. */
const describe = guarded(
  /**
   * @param {Queue} queue
   * @param {Arguments} args
   * @param {Options | undefined} options
   * @param {Realm} realm
   */
  (queue, args, options, realm) => {
    const client = called;
    if (!client || !Array.isArray(args)) {
      return args;
    }
    queued++;
    const connection = connectionOf(queue);
    const heard = connection.mayBeHeard() || !client.isReady;
    const note = senderOf(client, realm).describe(`${args[0]}`, args, 1, heard, options?.chainId);
    if (!connection.needs(note)) {
      return args;
    }
    if (note.verb === "watch") {
      CONNECTIONS.set(client, connection);
      connection.refusesCutWindow = () => client.isWatching;
    }
    /** @type {Arguments} */
    const copy = args.slice();
    copy[NOTE] = note;
    return copy;
  },
);

/**
 * The promise to give the client, in place of the queue's.
 * @param {Queue} queue
 * @param {Arguments | undefined} args
 * @param {Promise<unknown>} promise
 */
function follow(queue, args, promise) {
  const note = args?.[NOTE];
  if (note?.turn) {
    handOn(promise, note.turn);
  }
  if (!note || !isBoundary(note.verb)) {
    return promise;
  }
  return promise.then(
    (reply) => {
      connectionOf(queue).done(note.verb, false, note.lease);
      return reply;
    },
    (error) => {
      connectionOf(queue).done(note.verb, true);
      throw error;
    },
  );
}

const before = guarded((/** @type {Arguments} */ args) =>
  writing?.connection.before(writing.probe, args[NOTE]),
);

/** @type {import("../packages").Hooks} */
function hookNodeRedis(loaded, realm) {
  /** @param {unknown} exported */
  const prototypeIn = (exported) =>
    /** @type {{ default: { prototype: unknown } }} */ (exported).default.prototype;
  const clients = /** @type {Client} */ (prototypeIn(loaded.exports));
  const queues = /** @type {Queue} */ (prototypeIn(loaded.require("./commands-queue")));
  const sockets = /** @type {Socket} */ (prototypeIn(loaded.require("./socket")));
  const encoder = /** @type {{ default(args: Arguments): unknown[] }} */ (
    loaded.require("../RESP/encoder")
  );

  /**
   * @param {Entry} entry
   * @param {Client} client
   * @param {unknown[]} args
   */
  function enter(entry, client, args) {
    const outer = called;
    called = client._self;
    try {
      return holdingTrace(realm, entry, client, args);
    } finally {
      called = outer;
    }
  }

  /** @param {Client} client */
  function endWindow(client) {
    senderOf(client._self, realm).windowEnded();
    CONNECTIONS.get(client._self)?.done("end", true);
  }

  install(
    // A tracer wraps the prototype's sendCommand later, and this must stay outside that.
    hook(
      clients,
      "connect",
      (original) =>
        function (...args) {
          const client = this._self;
          if (!Object.hasOwn(client, "sendCommand")) {
            /** @type {Entry} */
            const value = function (...sent) {
              return enter(Object.getPrototypeOf(client).sendCommand, this, sent);
            };
            Object.defineProperty(client, "sendCommand", {
              value,
              writable: true,
              configurable: true,
            });
          }
          return original.apply(this, args);
        },
    ),
    hook(
      clients,
      "_executePipeline",
      (original) =>
        function (...args) {
          return enter(original, this, args);
        },
    ),
    hook(
      clients,
      "_executeMulti",
      (original) =>
        function (...args) {
          const [wasWatching, queuedBefore] = [this.isWatching, queued];
          const result = enter(original, this, args);
          // It has thrown its WatchError with nothing sent.
          if (wasWatching && !this.isWatching && queued === queuedBefore) {
            endWindow(this);
          }
          return result;
        },
    ),
    hook(
      clients,
      "reset",
      (original) =>
        function (...args) {
          endWindow(this);
          return original.apply(this, args);
        },
    ),
    hook(
      queues,
      "addCommand",
      (original) =>
        function (args, ...rest) {
          const noted = describe(this, args, rest[0], realm) ?? args;
          return follow(this, noted, original.call(this, noted, ...rest));
        },
    ),
    queues.addBatch &&
      hook(
        queues,
        "addBatch",
        (original) =>
          function (commands, options) {
            const noted = commands.map((one) => ({
              ...one,
              args: describe(this, one.args, options, realm) ?? one.args,
            }));
            return original
              .call(this, noted, options)
              .map((promise, i) => follow(this, noted[i]?.args, promise));
          },
      ),
    hook(
      queues,
      "commandsToWrite",
      (original) =>
        function (...args) {
          draining = this;
          return original.apply(this, args);
        },
    ),
    hook(
      sockets,
      "write",
      (original) =>
        function (...args) {
          const probe = PROBES.get(this);
          const connection = draining && connectionOf(draining);
          draining = undefined;
          if (probe && connection && !connection.isOn(probe)) {
            connection.write = (bytes) => {
              if (connection.isOn(PROBES.get(this))) {
                original.call(this, [[bytes]]);
              }
            };
          }
          const outer = writing;
          writing = probe && connection && { connection, probe };
          try {
            original.apply(this, args);
          } finally {
            writing = outer;
          }
        },
    ),
    hook(encoder, "default", (original) => (args) => {
      const parts = original(args);
      const bytes = before(args);
      if (!bytes) {
        return parts;
      }
      return typeof parts[0] === "string"
        ? [bytes + parts[0], ...parts.slice(1)]
        : [bytes, ...parts];
    }),
    hook(
      sockets,
      "emit",
      (original) =>
        function (...args) {
          if (args[0] === "connect") {
            PROBES.set(this, new Probe());
          }
          const probe = PROBES.get(this);
          return probe && !probe.over
            ? emitFiltered(probe, original, this, args)
            : original.apply(this, args);
        },
    ),
  );
  followCallers();
}

module.exports = hookNodeRedis;
