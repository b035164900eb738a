"use strict";

const { performance } = require("node:perf_hooks");
const { nextTurn } = require("./callers");
const { guard, isGuarded, shapeOf } = require("./key-shapes");
const { SiteBudget, RANKS } = require("./site-budget");
const { currentSite } = require("./sites");
const { currentTrace } = require("./traces");
const { isBoundary, verbOf } = require("./verbs");
const { Window } = require("./window");

/**
 * What was known of a command when the application sent it.
 * @typedef {object} Note
 * @property {Sender} sender
 * @property {import("./verbs").Verb} verb
 * @property {boolean} noted whether the fields below were looked for
 * @property {string | undefined} site
 * @property {string | undefined} trace
 * @property {import("./callers").Turn | undefined} turn
 * @property {number} lease 0 if no pool lends the connection
 */

const NOTE_ALL = process.env.NILWATCH_NOTES === "all";
const BUDGET = new SiteBudget(() => performance.now(), currentSite);

/** @type {WeakMap<object, Sender>} */
const SENDERS = new WeakMap();

/** The agent's state for a client as the application holds it, which decides on each note. */
class Sender {
  /** Whether a window that is cut may go on through another client's connection. */
  changesConnections = false;
  /** @type {import("./connection").Connection | undefined} */
  watchedOn;

  #realm;
  #lease = 0;
  #window = new Window();

  /** @param {import("./index").Realm} realm */
  constructor(realm) {
    this.#realm = realm;
  }

  lent() {
    this.#lease++;
  }

  /** A pool has taken it back, and may never lend it again. */
  returned() {
    if (this.#window.watching) {
      this.watchedOn?.announce(this.#lease + 1);
    }
  }

  /** The client has ended the window with no command of the application's. */
  windowEnded() {
    this.#window.apply("end");
  }

  /**
   * It must be called for every command, on the application's stack.
   * @param {string} name
   * @param {readonly unknown[]} args
   * @param {number} first the index of the first argument after the name
   * @param {boolean} heard whether a proxy may come to read the note
   * @param {unknown} [batch] the same for the commands of one pipeline or transaction
   * @returns {Note}
   */
  describe(name, args, first, heard, batch) {
    const verb = verbOf(name);
    const window = this.#window;
    const inWindow = window.watching || window.queuing || isBoundary(verb);
    const writes = verb === "write" || verb === "script";
    const queued = window.queuing && writes;
    window.apply(verb);
    /** @type {Note} */
    const note = {
      sender: this,
      verb,
      noted: false,
      site: undefined,
      trace: undefined,
      turn: undefined,
      lease: 0,
    };
    if (!heard || verb === "upkeep") {
      return note;
    }
    const shape = shapeOf(args[verb === "script" ? first + 2 : first]);
    if (queued) {
      guard(shape);
    } else if (verb === "watch") {
      for (const key of args.slice(first)) {
        guard(shapeOf(key));
      }
    }
    const guarded = isGuarded(shape);
    if (NOTE_ALL || inWindow || guarded || writes) {
      const rank = queued ? RANKS.inTransaction : RANKS[guarded && writes ? "guardedKey" : "other"];
      note.noted = true;
      note.site =
        NOTE_ALL || verb === "watch"
          ? currentSite(this.#realm)
          : BUDGET.site(shapeOf(name) + shape + (queued ? 1 : 0), rank, this.#realm);
      note.trace = currentTrace(this.#realm);
      note.turn = nextTurn(batch);
      note.lease = this.#lease;
    }
    return note;
  }
}

/**
 * @param {object} client
 * @param {import("./index").Realm} realm
 */
function senderOf(client, realm) {
  let sender = SENDERS.get(client);
  if (!sender) {
    sender = new Sender(realm);
    SENDERS.set(client, sender);
  }
  return sender;
}

module.exports = { Sender, senderOf };
