// Remembers what kinds of key this process guards. A key's shape is a hash of its parts between
// colons, without the last and without those that hold a digit, so cart:42 and cart:ann have one.
"use strict";

const LONGEST = 96;
const [COLON, ZERO, NINE] = [58, 48, 57];
const GUARDED = new Int32Array(4096);

/**
 * It is 0 for no key, and for no other.
 * @param {unknown} key
 */
function shapeOf(key) {
  const text = Buffer.isBuffer(key) ? key.toString("latin1", 0, LONGEST) : key;
  if (typeof text !== "string") {
    return 0;
  }
  let shape = 0;
  let part = 0;
  let digits = false;
  let several = false;
  for (let i = 0, end = Math.min(text.length, LONGEST); i < end; i++) {
    const code = text.charCodeAt(i);
    if (code === COLON) {
      shape = (shape * 31 + (digits ? 1 : part)) | 0;
      part = 0;
      digits = false;
      several = true;
    } else if (code >= ZERO && code <= NINE) {
      digits = true;
    } else {
      part = (part * 31 + code) | 0;
    }
  }
  return Math.imul(several || digits ? shape : part, 0x9e3779b1) | 1;
}

/** @param {number} shape */
function guard(shape) {
  if (shape !== 0) {
    GUARDED[shape >>> 20] = shape;
  }
}

/** @param {number} shape */
function isGuarded(shape) {
  return shape !== 0 && GUARDED[shape >>> 20] === shape;
}

module.exports = { shapeOf, guard, isGuarded };
