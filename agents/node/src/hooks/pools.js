// Tells a client's sender when a pool lends it and takes it back.
"use strict";

const { currentTurn, handOn } = require("../callers");
const { deferred } = require("../deferred");
const { guarded } = require("../faults");
const { hook, install } = require("../hook");
const { senderOf } = require("../sender");

/** @import { Realm } from "../index" */
/** @import { Hooks } from "../packages" */
/** @typedef {{ _self?: object, sendCommand?: unknown }} Pooled */
/** @typedef {(client: Pooled) => unknown} Task */
/** @typedef {{ _self: object, _execute(this: Sentinel, readOnly: boolean, task: Task): unknown }} Sentinel */
/** @typedef {{ obj: Pooled, allocate(this: Resource): void, deallocate(this: Resource): void }} Resource */

/** @type {WeakMap<object, object>} Who has each of a Sentinel's clients. */
const BORROWERS = new WeakMap();

/** A pool may hold anything, and only a client is of interest. */
const lent = guarded((/** @type {Pooled | undefined} */ pooled, /** @type {Realm} */ realm) => {
  if (typeof pooled?.sendCommand === "function") {
    senderOf(pooled._self ?? pooled, realm).lent();
  }
});

const returned = guarded((/** @type {Pooled | undefined} */ pooled, /** @type {Realm} */ realm) => {
  if (typeof pooled?.sendCommand === "function") {
    senderOf(pooled._self ?? pooled, realm).returned();
  }
});

/** @type {Hooks} */
function hookGenericPool(loaded, realm) {
  const pools = /** @type {{ prototype: { acquire(...args: unknown[]): unknown } }} */ (
    loaded.exports
  ).prototype;
  const resources = /** @type {{ prototype: Resource }} */ (loaded.require("./PooledResource"))
    .prototype;
  install(
    // Whoever gives a connection back settles the promise of the next borrower.
    hook(
      pools,
      "acquire",
      (original) =>
        /** @this {unknown} */ function (...args) {
          const promise = original.apply(this, args);
          handOn(promise, currentTurn());
          return promise;
        },
    ),
    hook(
      resources,
      "allocate",
      (original) =>
        function () {
          lent(this.obj, realm);
          original.call(this);
        },
    ),
    hook(
      resources,
      "deallocate",
      (original) =>
        function () {
          returned(this.obj, realm);
          original.call(this);
        },
    ),
  );
}

/** @type {Hooks} */
function hookNodeRedisPool(loaded, realm) {
  const { RedisClientPool } =
    /** @type {{ RedisClientPool: { prototype: { execute(task: Task): unknown } } }} */ (
      loaded.exports
    );
  install(
    hook(
      RedisClientPool.prototype,
      "execute",
      (original) =>
        /** @this {unknown} */ function (task) {
          /** @type {Task} */
          const lendAndRun = (client) => {
            lent(client, realm);
            const result = task(client);
            // The pool handles a rejection too, and waits for nothing but a promise of its own realm.
            if (result instanceof realm.Promise) {
              const giveBack = () => {
                handOn(promise, currentTurn());
                returned(client, realm);
              };
              result.then(giveBack, giveBack);
            }
            return result;
          };
          const promise = original.call(this, deferred(realm, lendAndRun));
          handOn(promise, currentTurn());
          return promise;
        },
    ),
  );
}

/**
 * A Sentinel resets a client that comes back with a watch, so there is no leak to announce.
 * @type {Hooks}
 */
function hookNodeRedisSentinel(loaded, realm) {
  const exported =
    /** @type {Record<"default" | "RedisSentinelClient", { prototype: Sentinel }>} */ (
      loaded.exports
    );
  install(
    ...[exported.default, exported.RedisSentinelClient].map(({ prototype }) =>
      hook(
        prototype,
        "_execute",
        (original) =>
          function (readOnly, task) {
            return original.call(this, readOnly, (client) => {
              if (BORROWERS.get(client) !== this._self) {
                BORROWERS.set(client, this._self);
                lent(client, realm);
              }
              return task(client);
            });
          },
      ),
    ),
  );
}

module.exports = { hookGenericPool, hookNodeRedisPool, hookNodeRedisSentinel };
