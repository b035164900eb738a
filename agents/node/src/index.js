// What `node --require` loads. Every Node.js process under `nilwatch check` runs this file and
// faults.js, so the two do little, and keep to what Node.js 8 can read.
"use strict";

// biome-ignore lint/style/useNodejsImportProtocol: Node.js 12 does not know it.
const Module = require("module");
const faults = require("./faults");

const LOADED = Symbol.for("nilwatch-agent");

/** The files that packages.js may want. It is loaded only for one of them. */
const CANDIDATE =
  /[\\/](built.index|dist.lib.(client.(index|pool)|sentinel.index)|lib.Pool|jest-runtime.build.index)\.js$/;

/** @typedef {{ filename: string, exports: unknown, require(id: string): unknown }} Loaded */
/** @typedef {typeof globalThis} Realm The global object of the code that uses a client. */

/**
 * @param {Loaded} loaded
 * @param {Realm} realm
 */
function onLoad(loaded, realm) {
  try {
    if (CANDIDATE.test(loaded.filename)) {
      require("./packages").hookInto(loaded, realm, { candidate: CANDIDATE, onLoad });
    }
  } catch (error) {
    faults.warn(`leaves ${loaded.filename} alone`, error);
  }
}

// The clients are CommonJS, so they come through here even when they are imported.
if (!(LOADED in Module)) {
  Object.defineProperty(Module, LOADED, { value: true });
  const load = Reflect.get(Module.prototype, "load");
  /**
   * @this {Loaded}
   * @param {unknown[]} args
   */
  const loadAndHook = function (...args) {
    const result = load.apply(this, args);
    onLoad(this, global);
    return result;
  };
  Reflect.set(Module.prototype, "load", loadAndHook);
}
