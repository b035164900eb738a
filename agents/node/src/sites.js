// Finds the application's frames on the current stack, and among the functions that await it.
"use strict";

const path = require("node:path");
const { fileURLToPath } = require("node:url");

/** @import { Realm } from "./index" */

const FRAMES = 3;
const DEEPEST = 40;
const LONGEST = 1024;
const MOST_REMEMBERED = 8192;

const LIBRARIES = `ioredis @ioredis/.+ redis @redis/.+ standard-as-callback redis-parser generic-pool
  @opentelemetry/.+ @sentry/.+ dd-trace newrelic elastic-apm-node mocha jest jest-(circus|each|mock|jasmine2|runner)
  @jest/.+ vitest @vitest/.+ vite-node tinypool ava tap @tapjs/.+ jasmine jasmine-core`;
const LIBRARY = new RegExp(`^(${LIBRARIES.split(/\s+/).join("|")})$`);
const PACKAGE = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//;
const PRINTED_FRAME = /^\s*at (?:async )?(?:.*? \((.+):(\d+):\d+\)|(.+):(\d+):\d+)$/m;

const skipped = new Set([__dirname + path.sep]);

/** @type {WeakMap<Realm, Map<string, string>>} Each frame's text, which is empty for a library's. */
const REMEMBERED = new WeakMap();

/** @type {(() => NodeJS.CallSite[]) | undefined} */
let walk;

/**
 * A context of its own has its own Error, so the application's settings play no part.
 * @returns {() => NodeJS.CallSite[]}
 */
function newWalk() {
  return require("node:vm").runInNewContext(
    `const { captureStackTrace } = Error;
    Error.stackTraceLimit = ${DEEPEST};
    Error.prepareStackTrace = (_, frames) => frames;
    (function walk() { const holder = {}; captureStackTrace(holder, walk); return holder.stack; })`,
  );
}

/** @param {string} directory that of a client or pool, with a separator at its end */
function skip(directory) {
  skipped.add(directory);
}

/**
 * It is undefined if only libraries are on the stack.
 * @param {Realm} realm
 */
function currentSite(realm) {
  walk ??= newWalk();
  let known = REMEMBERED.get(realm);
  if (!known || known.size > MOST_REMEMBERED) {
    known = new Map();
    REMEMBERED.set(realm, known);
  }
  let site = "";
  let found = 0;
  const frames = walk();
  // Under a stack that is nearly full, V8 gives text.
  for (const frame of Array.isArray(frames) ? frames : []) {
    const file = frame.getFileName();
    if (!file || remember(known, file, () => (isLibrary(file) ? "" : file)) === "") {
      continue;
    }
    const place = `${file}:${frame.getPosition()}`;
    const longer = `${site}${site && "\n"}${remember(known, place, () => describe(frame, file, realm))}`;
    if (Buffer.byteLength(longer) > LONGEST) {
      break;
    }
    site = longer;
    if (++found === FRAMES) {
      break;
    }
  }
  return site || undefined;
}

/**
 * @param {Map<string, string>} known
 * @param {string} key
 * @param {() => string} find
 */
function remember(known, key, find) {
  let value = known.get(key);
  if (value === undefined) {
    value = find();
    known.set(key, value);
  }
  return value;
}

/** @param {string} file */
function isLibrary(file) {
  const local = pathOf(file);
  const name = PACKAGE.exec(local.replaceAll(path.sep, "/"))?.[1];
  return (
    file.startsWith("node:") ||
    LIBRARY.test(name ?? "") ||
    [...skipped].some((directory) => local.startsWith(directory))
  );
}

/**
 * @param {NodeJS.CallSite} frame
 * @param {string} file
 * @param {Realm} realm
 */
function describe(frame, file, realm) {
  const printed = PRINTED_FRAME.exec(print(frame, realm));
  const source = pathOf(printed?.[1] ?? printed?.[3] ?? file);
  const line = printed?.[2] ?? printed?.[4] ?? frame.getLineNumber();
  const directory = path.join(process.cwd(), path.sep);
  const shown = source.startsWith(directory) ? source.slice(directory.length) : source;
  // The proxy takes frames with one file and name for one function.
  const name =
    frame.getFunctionName() ||
    `anonymous@${frame.getEnclosingLineNumber()}:${frame.getEnclosingColumnNumber()}`;
  return `${shown}:${line} ${name}`.replace(/[\r\n]/g, " ");
}

/**
 * The frame as the application's errors show it. That follows source maps, whether Node.js applies
 * them or a test runner does.
 * @param {NodeJS.CallSite} frame
 * @param {Realm} realm
 */
function print(frame, realm) {
  try {
    const text = realm.Error.prepareStackTrace?.(new realm.Error(), [frame]);
    return typeof text === "string" ? text : "";
  } catch {
    return "";
  }
}

/** @param {string} file */
function pathOf(file) {
  return file.startsWith("file:///") ? fileURLToPath(file) : file;
}

module.exports = { skip, currentSite };
