// What the agent does when it cannot work. It prints one line at most.
"use strict";

let warned = false;
let stopped = false;

/**
 * @param {string} what
 * @param {unknown} why
 */
function warn(what, why) {
  if (!warned) {
    warned = true;
    const reason = String(why).split("\n")[0];
    console.error(`nilwatch-agent ${what} (${reason}). The application is not affected.`);
  }
}

/**
 * Makes a function that never throws. After a fault, what the agent knows is in doubt, so every
 * such function does nothing, and gives undefined.
 * @template {unknown[]} A
 * @template R
 * @param {(...args: A) => R} work
 * @returns {(...args: A) => R | undefined}
 */
function guarded(work) {
  return (...args) => {
    try {
      return stopped ? undefined : work(...args);
    } catch (error) {
      stopped = true;
      warn("has stopped, because a hook failed", error);
      return undefined;
    }
  };
}

module.exports = { warn, guarded };
