// Node.js has no tasks, so a caller is a chain of commands, each sent by code that was waiting for
// the reply to the one before. Each command takes its caller's next turn, and its reply hands that
// turn to whatever awaits it. Code that holds a turn that is no longer the latest is running beside
// the code that moved on, and so begins a new caller.
//
// AsyncLocalStorage cannot do this: it passes a value to the functions that one calls, and never
// back, and two async functions that start together get the same value.
"use strict";

/** @typedef {{ id: number, turns: number }} Caller */
/** @typedef {{ caller: Caller, number: number }} Turn */

/** @type {Turn | undefined} */
let current;
let callers = 0;
let started = false;

/** @type {{ batch: unknown, turn: Turn } | undefined} */
let latestBatch;

/** Lets a subclass put private fields on any object, which is faster than a WeakMap. */
class Given {
  /** @param {object} object */
  constructor(object) {
    // biome-ignore lint/correctness/noConstructorReturn: That is its purpose.
    return object;
  }
}

/** What is known of a promise. */
class Followed extends Given {
  /** The turn of the code that made it. */
  #own = current;
  /** @type {object | undefined} */
  #awaited;
  /** @type {Turn | undefined} */
  #result;
  #resultIsFixed = false;

  /**
   * @param {object} promise
   * @param {object | undefined} awaited
   */
  static init(promise, awaited) {
    new Followed(promise).#awaited = awaited;
  }

  /** @param {object} promise */
  static before(promise) {
    if (#own in promise) {
      const awaited = promise.#awaited;
      const own = promise.#own;
      const handed = awaited && #own in awaited ? awaited.#result : undefined;
      current = isLatest(own) ? own : (handed ?? own);
      promise.#awaited = undefined;
    }
  }

  /** @param {object} promise */
  static settled(promise) {
    if (#own in promise && !promise.#resultIsFixed) {
      promise.#result = current;
    }
  }

  /**
   * Gives a turn to whatever awaits the promise, whoever settles it.
   * @param {unknown} promise
   * @param {Turn | undefined} turn
   */
  static handOn(promise, turn) {
    if (started && typeof promise === "object" && promise && #own in promise) {
      promise.#result = turn;
      promise.#resultIsFixed = true;
    }
  }
}

/** @param {Turn | undefined} turn */
function isLatest(turn) {
  return turn !== undefined && turn.number === turn.caller.turns;
}

/** It makes every promise of the process slower, so it starts only if asked to. */
function followCallers() {
  if (!started && ["all", "callers"].includes(process.env.NILWATCH_NOTES ?? "")) {
    started = true;
    const { init, before, settled } = Followed;
    const after = () => {
      current = undefined;
    };
    require("node:v8").promiseHooks.createHook({ init, before, settled, after });
  }
}

/**
 * The turn of a command that is being sent.
 * @param {unknown} batch the same for commands that take one turn together
 */
function nextTurn(batch) {
  if (!started) {
    return undefined;
  }
  if (batch && latestBatch?.batch === batch) {
    return latestBatch.turn;
  }
  const caller = current && isLatest(current) ? current.caller : { id: ++callers, turns: 0 };
  const turn = { caller, number: ++caller.turns };
  latestBatch = batch ? { batch, turn } : undefined;
  return turn;
}

function currentTurn() {
  return current;
}

/**
 * @template R
 * @param {Turn | undefined} turn
 * @param {() => R} work
 */
function inTurn(turn, work) {
  const outer = current;
  current = turn;
  try {
    return work();
  } finally {
    current = outer;
  }
}

module.exports = { followCallers, nextTurn, currentTurn, inTurn, handOn: Followed.handOn };
