// ioredis and node-redis, driven as RefusalsTest.java describes.
const { PORT, STYLE } = process.env;

async function main() {
  const address = { host: "127.0.0.1", port: Number(PORT), connectTimeout: 60_000 };
  const { createClient, WatchError } = require("redis");
  const redis =
    STYLE === "ioredis"
      ? new (require("ioredis"))(address)
      : await createClient({ socket: address, commandOptions: { timeout: 60_000 } }).connect();
  const steps = {
    watch: (key) => redis.watch(key),
    get: (key) => redis.get(key),
    set: (key) => redis.set(key, "1"),
    async transaction(key) {
      const result = await redis.multi().set("{k}first", "1").set(key, "1").exec();
      return result === null ? "nil" : "committed";
    },
  };
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const [step, key] = line.split(" ");
    const describe = (error) => (error instanceof WatchError ? "nil" : `threw ${error.message}`);
    console.log(await steps[step](key).catch(describe));
  }
  process.exit();
}

main();
