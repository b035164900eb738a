// Which file of which package gets which hooks.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** @import { Loaded, Realm } from "./index" */
/** @typedef {{ candidate: RegExp, onLoad(loaded: Loaded, realm: Realm): void }} Loader */
/** @typedef {(loaded: Loaded, realm: Realm, loader: Loader) => void} Hooks */
/** @typedef {{ name: string, majors?: number[], files: Record<string, () => Hooks> }} Package */

/** @type {Package[]} */
const PACKAGES = [
  {
    name: "ioredis",
    majors: [5, 6],
    files: { "built/index.js": () => require("./hooks/ioredis") },
  },
  {
    name: "@redis/client",
    majors: [5, 6],
    files: {
      "dist/lib/client/index.js": () => require("./hooks/node-redis"),
      "dist/lib/client/pool.js": () => require("./hooks/pools").hookNodeRedisPool,
      "dist/lib/sentinel/index.js": () => require("./hooks/pools").hookNodeRedisSentinel,
    },
  },
  {
    name: "generic-pool",
    majors: [3],
    files: { "lib/Pool.js": () => require("./hooks/pools").hookGenericPool },
  },
  { name: "jest-runtime", files: { "build/index.js": () => require("./hooks/jest") } },
];

/**
 * A package is known by its package.json, since its directory may have any name.
 * @type {Hooks}
 */
function hookInto(loaded, realm, loader) {
  for (const { name, majors, files } of PACKAGES) {
    for (const [file, hooks] of Object.entries(files)) {
      const directory = loaded.filename.slice(0, -file.length);
      const found = path.join(directory, file) === loaded.filename ? describe(directory) : {};
      if (found.name !== name) {
        continue;
      }
      if (majors && !majors.includes(Number.parseInt(String(found.version), 10))) {
        throw new Error(`it does not know ${name} ${found.version}`);
      }
      require("./sites").skip(directory);
      hooks()(loaded, realm, loader);
    }
  }
}

/**
 * @param {string} directory
 * @returns {{ name?: unknown, version?: unknown }}
 */
function describe(directory) {
  const file = path.join(directory, "package.json");
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
}

module.exports = { hookInto };
