// The ioredis client of ScriptClient.java. All work shares one connection, which reconnects silently.
const Redis = require("ioredis");
const { createInterface } = require("node:readline");

const { TOPOLOGY, PORT, MASTER, TIMEOUT_SECONDS } = process.env;
const seed = { host: "127.0.0.1", port: Number(PORT) };
const options = { commandTimeout: Number(TIMEOUT_SECONDS) * 1000 };
const redis = {
  STANDALONE: () => new Redis({ ...options, ...seed }),
  SENTINEL: () => new Redis({ ...options, sentinels: [seed], name: MASTER }),
  CLUSTER: () => new Redis.Cluster([seed], { redisOptions: options, slotsRefreshTimeout: options.commandTimeout }),
}[TOPOLOGY]();
redis.on("error", () => {});

/** @type {(transaction: import("ioredis").ChainableCommander) => Promise<void>} */
async function exec(transaction) {
  const replies = await transaction.exec();
  if (replies === null) throw new Error("EXEC answered nil");
  if (replies[0][0]) throw replies[0][0];
}

/** @type {Record<string, (key: string, value: string) => Promise<number | void>>} */
const operations = {
  increment: (key) => redis.incr(key),
  incrementInTransaction: (key) => exec(redis.multi().incr(key)),
  watch: async (key) => {
    await redis.watch(key);
    return Number(await redis.get(key));
  },
  commit: (key, value) => exec(redis.multi().set(key, value)),
};

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const [name, key, value] = line.split(" ");
    operations[name](key, value).then(
      (number) => console.log(`ok ${number ?? 0}`),
      (error) => console.log(`error ${[error, ...(error.previousErrors ?? [])].map((each) => each.message).join(": ")}`),
    );
  })
  .on("close", () => process.exit());
