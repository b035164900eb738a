"use strict";

/**
 * Prepares to replace a function, and throws if there is none.
 * @template {object} T
 * @template {keyof T & string} K
 * @param {T} owner
 * @param {K} name
 * @param {(original: NonNullable<T[K]>) => NonNullable<T[K]>} wrap
 */
function hook(owner, name, wrap) {
  const original = owner[name];
  if (typeof original !== "function") {
    throw new Error(`it has no ${name}`);
  }
  return () => {
    owner[name] = wrap(original);
  };
}

/**
 * Puts in hooks that were all prepared first, so that a client gets all of them or none.
 * @param {(false | undefined | (() => void))[]} hooks
 */
function install(...hooks) {
  for (const one of hooks) {
    if (one) {
      one();
    }
  }
}

module.exports = { hook, install };
