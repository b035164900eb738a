"use strict";

const { currentTurn, inTurn } = require("./callers");
const { rememberTrace } = require("./traces");

/**
 * Keeps the trace and the caller for work that a client puts off. It would otherwise run in those
 * of whoever made it possible, such as the last user of a pool's connection.
 * @template {unknown[]} A
 * @template R
 * @param {import("./index").Realm} realm
 * @param {(...args: A) => R} work
 * @returns {(...args: A) => R}
 */
function deferred(realm, work) {
  const turn = currentTurn();
  const inTrace = rememberTrace(realm);
  return (...args) => inTrace(() => inTurn(turn, () => work(...args)));
}

module.exports = { deferred };
