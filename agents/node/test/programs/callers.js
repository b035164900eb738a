// Sends commands in many ways. Two keys start with the same word exactly if one caller sends both.
const { setTimeout: sleep } = require("node:timers/promises");
const { promisify } = require("node:util");
const { Worker, isMainThread } = require("node:worker_threads");
const { createPool } = require("generic-pool");
const Redis = require("ioredis");
const { createClient } = require("redis");

const url = process.env.REDIS_URL;

/** Runs work that follows from no command. */
const apart = (work) => new Promise((done) => setImmediate(() => done(work())));

async function steps(client, who) {
  const helper = async () => {
    await sleep(1);
    return client.get(`${who}:helper`);
  };
  await client.get(`${who}:first`);
  await helper();
  await client.multi().set(`${who}:a`, "1").set(`${who}:b`, "1").exec();
  await client.incrBy?.(`${who}:a`, 0.5).catch(() => {});
  await sleep(1);
  await client.set(`${who}:last`, "1");
}

async function together(client, name) {
  const late = async (who) => {
    await sleep(30);
    await steps(client, who);
  };
  await apart(() => Promise.all([1, 2, 3].map((i) => steps(client, `${name}-together${i}`))));
  // The second must not go on from the first one's read.
  await apart(() => Promise.all([client.get(`${name}-early:1`), late(`${name}-late`)]));
}

function callbacks(client, who, done) {
  client.get(`${who}:1`, () => {
    client
      .multi()
      .set(`${who}:2`, "1")
      .exec(() => client.get(`${who}:3`, done));
  });
}

async function main() {
  const plain = new Redis(url);
  if (!isMainThread) {
    await steps(plain, "worker");
    process.exit(0);
  }
  const nodeRedis = await createClient({ url }).connect();
  await together(plain, "ioredis");
  await together(new Redis(url, { enableAutoPipelining: true }), "auto");
  await together(nodeRedis, "redis");
  await apart(() => Promise.all([1, 2].map((i) => promisify(callbacks)(plain, `callbacks${i}`))));

  const generic = createPool({ create: async () => plain, destroy() {} }, { max: 1 });
  const own = await nodeRedis.createPool({ maximum: 1 }).connect();
  for (const [name, use] of [
    ["generic", (work) => generic.use(work)],
    ["pool", (work) => own.execute(work)],
  ]) {
    const twice = async (who) => {
      await use((client) => steps(client, who));
      await use((client) => steps(client, who));
    };
    await apart(() => Promise.all([1, 2, 3].map((i) => twice(`${name}${i}`))));
  }
  new Worker(__filename).on("exit", process.exit);
}

main();
