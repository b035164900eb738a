// LaunchDarkly's Redis store, as RealApplicationsTest.java describes. Each server stores the updates that it is sent.
// In the "stale" scenario all get the same ones, and a server that finds a newer version leaves its watch open.
const Redis = require("ioredis");
const { RedisFeatureStore } = require("@launchdarkly/node-server-sdk-redis");

const SERVERS = 4;
const VERSIONS = 30;
const FLAGS = { namespace: "features" };
const logger = { error: console.error, warn() {}, info() {}, debug() {} };
const flagOf = (server) => (process.env.SCENARIO === "stale" ? "flag" : `flag${server}`);

async function serve(server) {
  const client = new Redis(process.env.REDIS_URL);
  const store = RedisFeatureStore({ client, cacheTTL: 0 })({ basicConfiguration: { logger } });
  for (let version = 1; version <= VERSIONS; version++) {
    await new Promise((done) => store.upsert(FLAGS, { key: flagOf(server), version }, done));
  }
  return JSON.parse(await client.hget("launchdarkly:features", flagOf(server))).version;
}

Promise.all(Array.from({ length: SERVERS }, (_, server) => serve(server))).then((versions) => {
  console.log("lost", versions.filter((version) => version !== VERSIONS).length);
  process.exit(0);
});
