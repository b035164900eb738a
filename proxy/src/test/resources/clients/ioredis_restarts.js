// ioredis, as RestartsTest.java describes. It reconnects sooner than by default, and no differently.
const Redis = require("ioredis");
const { setTimeout: sleep } = require("node:timers/promises");

const redis = new Redis({ port: Number(process.env.PORT), retryStrategy: () => 50, maxRetriesPerRequest: null });
redis.on("error", () => {});

async function forever(work) {
  for (let id = 0; ; id++) {
    await work(id).catch(() => sleep(20));
    await sleep(Math.random() * 4);
  }
}

forever(async () => {
  await redis.watch("n");
  const read = Number(await redis.get("n"));
  await redis.multi().set("n", read + 1).rpush("commits", `ioredis ${read}`).exec();
});
// On the same connection, so that it is written to while replies are unread.
forever((id) => redis.rpush("plain", `ioredis ${id}`));
