// A node-redis client with no handshake goes back to its pool in a window, on a new socket that has
// carried nothing, because its one command was aborted.
const assert = require("node:assert/strict");
const { setImmediate } = require("node:timers/promises");
const { createPool } = require("generic-pool");
const { createClient } = require("redis");

async function main() {
  const options = { url: process.env.REDIS_URL, RESP: 2, disableClientInfo: true };
  const pool = createPool({ create: () => createClient(options).connect(), destroy() {} });
  const client = await pool.acquire();
  await client.set("a", "1");
  await client.watch("a");

  const ready = new Promise((resolve) => client.on("error", () => {}).once("ready", resolve));
  await client.sendCommand(["QUIT"]);
  await ready;
  const controller = new AbortController();
  const aborted = client.sendCommand(["GET", "a"], { abortSignal: controller.signal });
  controller.abort();
  await assert.rejects(aborted);
  await setImmediate();
  await pool.release(client);

  assert.equal(await client.get("a"), "1");
  process.exit(0);
}

main();
