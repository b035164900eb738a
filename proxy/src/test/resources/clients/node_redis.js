// node-redis, driven as ScriptApplication.java describes.
const redis = require("redis");
const serve = require("./serve");

const { MODE, PORT, PROTOCOL, NAME, KEY, MASTER, PASSWORD, DATABASE } = process.env;
const common = { RESP: Number(PROTOCOL), commandOptions: { timeout: 60_000 } };
const seed = { host: "127.0.0.1", port: Number(PORT) };
const options = { name: NAME, socket: { connectTimeout: 60_000 } };
const connect = (client) => client.on("error", console.error).connect();

// Each mode gives a function that lends a connection to a task.
const modes = {
  async STANDALONE() {
    const login = { ...common, password: PASSWORD, database: Number(DATABASE) };
    const client = { ...options, ...login, url: `redis://${seed.host}:${PORT}` };
    const pool = await connect(redis.createClientPool(client, { acquireTimeout: 60_000 }));
    return (task) => pool.execute(task);
  },
  async CLUSTER() {
    const cluster = { ...common, rootNodes: [{ socket: seed }], defaults: options };
    const clusters = [];
    return async (task, worker) => {
      clusters[worker] ??= await connect(redis.createCluster(cluster));
      return task(await clusters[worker].getNodeClientForKey(KEY));
    };
  },
  async SENTINEL() {
    const pool = { masterPoolSize: 3, nodeClientOptions: options };
    const sentinel = await connect(
      redis.createSentinel({ ...common, name: MASTER, sentinelRootNodes: [seed], ...pool }),
    );
    const leases = [];
    return async (task, worker) => {
      leases[worker] ??= await sentinel.acquire();
      return task(leases[worker]);
    };
  },
};

async function attempt(client, meanwhile) {
  await client.watch(KEY);
  const read = Number(await client.get(KEY));
  await meanwhile();
  try {
    await client.multi().set(KEY, read + 1).exec();
    return true;
  } catch (error) {
    if (error instanceof redis.WatchError) return false;
    throw error;
  }
}

modes[MODE]().then((lend) =>
  serve(require("redis/package.json").version, (meanwhile, worker) =>
    lend((client) => attempt(client, meanwhile), worker),
  ),
);
