// ioredis has no pool, and a watch belongs to a connection, so each worker gets a client.
const Redis = require("ioredis");
const serve = require("./serve");

const { MODE, PORT, PROTOCOL, NAME, KEY, MASTER, PASSWORD, DATABASE } = process.env;
const seed = { host: "127.0.0.1", port: Number(PORT) };
const options = { connectionName: NAME, protocol: Number(PROTOCOL), connectTimeout: 60_000 };
const connect = {
  STANDALONE: () => new Redis({ ...options, ...seed, password: PASSWORD, db: Number(DATABASE) }),
  CLUSTER: () => new Redis.Cluster([seed], { redisOptions: options, slotsRefreshTimeout: 60_000 }),
  SENTINEL: () => new Redis({ ...options, sentinels: [seed], name: MASTER }),
}[MODE];
const clients = [];

serve(require("ioredis/package.json").version, async (meanwhile, worker) => {
  clients[worker] ??= connect();
  const redis = clients[worker];
  await redis.watch(KEY);
  const read = Number(await redis.get(KEY));
  await meanwhile();
  return (await redis.multi().set(KEY, read + 1).exec()) !== null;
});
