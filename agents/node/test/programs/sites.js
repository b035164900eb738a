// Sends a WATCH of "line:N" from line N, in an application that has its own ideas about errors.
const assert = require("node:assert");
const Redis = require("ioredis");

const prepareStackTrace = (_, frames) => frames;
Object.assign(Error, { prepareStackTrace, stackTraceLimit: 0 });
const redis = new Redis(process.env.REDIS_URL);

async function main() {
  await redis.watch("line:10");
  await Promise.resolve().then(() => redis.watch("line:11"));
  await Promise.resolve().then(() => redis.watch("line:12"));
  assert.equal(Error.prepareStackTrace, prepareStackTrace);
  assert.equal(Error.stackTraceLimit, 0);
  redis.disconnect();
}

main();
