// A suite for any test runner: RUNNER names the module that has `it`, unless that is a global.
const assert = require("node:assert");
const Redis = require("ioredis");
const stock = require("./stock");

const { it } = process.env.RUNNER ? require(process.env.RUNNER) : globalThis;

it("sells one", async () => {
  const redis = new Redis(process.env.REDIS_URL);
  try {
    await redis.set("stock:7", 5);
    await stock[process.env.BUY](redis, "stock:7");
    assert.equal(await redis.get("stock:7"), "4");
  } finally {
    redis.disconnect();
  }
});
