// The application of `bin/bench --agent`, as AgentLoad.java describes. The CPU time is the whole
// process's.
const { createInterface } = require("node:readline");

const VALUE = "v".repeat(64);
const { CLIENT: name, PORT: port } = process.env;
const url = `redis://127.0.0.1:${port}`;

const workloads = {
  get: (redis, i) => redis.get(`page:${i}`),
  set: (redis, i) => redis.set(`page:${i}`, VALUE),
  async transaction(redis, i) {
    await redis.watch(`cart:${i}`);
    await redis.get(`cart:${i}`);
    await redis.multi().set(`cart:${i}`, VALUE).exec();
  },
};

async function main() {
  const redis =
    name === "ioredis"
      ? new (require("ioredis"))(url)
      : await require("redis").createClient({ url }).connect();
  await workloads.transaction(redis, 0);
  console.log("started");
  for await (const line of createInterface({ input: process.stdin })) {
    const [workload, count] = line.split(" ");
    const before = process.cpuUsage();
    for (let left = Number(count); left > 0; left--) {
      await workloads[workload](redis, left % 1000);
    }
    const { user, system } = process.cpuUsage(before);
    console.log(`${(user + system) * 1000}`);
  }
  process.exit(0);
}

main();
