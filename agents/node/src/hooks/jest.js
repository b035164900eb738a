// Jest loads each test file's modules by itself, into a context with its own global object.
"use strict";

const vm = require("node:vm");
const { hook, install } = require("../hook");

/** @import { Loaded, Realm } from "../index" */
/**
 * @typedef {object} Runtime
 * @property {{ global: Realm }} _environment
 * @property {(this: Runtime, loaded: Loaded, ...rest: unknown[]) => unknown} [_execModule]
 */

/** @type {import("../packages").Hooks} */
function hookJest(loaded, _realm, { candidate, onLoad }) {
  const runtime = /** @type {{ default: { prototype: Runtime } }} */ (loaded.exports).default
    .prototype;
  install(
    runtime._execModule
      ? hook(
          runtime,
          "_execModule",
          (original) =>
            function (...args) {
              const result = original.apply(this, args);
              onLoad(args[0], this._environment.global);
              return result;
            },
        )
      : // Later versions have no such method, and make a function of each module.
        hook(vm, "compileFunction", (original) => (...args) => {
          const compiled = original(...args);
          const [, names, options] = args;
          const context = options?.parsingContext;
          if (!context || names?.[0] !== "module" || !candidate.test(options.filename ?? "")) {
            return compiled;
          }
          return /** @this {unknown} */ function (/** @type {[Loaded, ...unknown[]]} */ ...given) {
            const result = compiled.apply(this, given);
            onLoad(given[0], vm.runInContext("globalThis", context));
            return result;
          };
        }),
  );
}

module.exports = hookJest;
