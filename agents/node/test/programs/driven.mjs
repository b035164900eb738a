// The program that lab/agents drives; its package-info.java describes the input. LOAD=import loads
// the clients as ES modules, and OPTIONS adds to each client's, in JSON. One more line,
// "raw NAME WORD...", sends any command through node-redis.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const require = createRequire(import.meta.url);
const OPTIONS = JSON.parse(process.env.OPTIONS ?? "{}");
const ignore = () => {};

async function load(name) {
  return process.env.LOAD === "import"
    ? await import(pathToFileURL(require.resolve(name)))
    : require(name);
}

class Driver {
  async open(pool, url) {
    this.url = url;
    this.bare = pool === "no-handshake";
    this.node = { host: url.hostname, port: Number(url.port) };
    this.opened = [];
    if (pool === "generic-pool") {
      const { createPool } = await load("generic-pool");
      const clients = createPool({ create: () => this.connect(), destroy: ignore }, { max: 1 });
      this.lend = () => clients.acquire();
      this.giveBack = () => clients.release(this.client);
    } else {
      this.lend = () => this.connect();
    }
  }

  keep(client) {
    this.opened.push(client.on("error", ignore));
    return client;
  }
}

class Ioredis extends Driver {
  async connect() {
    const { default: Redis } = await load("ioredis");
    const options = { retryStrategy: () => 5, ...OPTIONS };
    if (this.bare) {
      Object.assign(options, { protocol: 2, enableReadyCheck: false, disableClientInfo: true });
    }
    if (this.url.protocol === "cluster:") {
      return this.keep(new Redis.Cluster([this.node], OPTIONS));
    }
    if (this.url.protocol === "sentinel:") {
      return this.keep(new Redis({ ...options, sentinels: [this.node], name: "shop" }));
    }
    return this.keep(new Redis(this.url.href, options));
  }

  async commit(key, value) {
    return (await this.client.multi().set(key, value).exec()) !== null;
  }

  async pipeline(keys) {
    await this.client.pipeline(keys.map((key) => ["set", key, "1"])).exec();
  }

  async listen(channel, heard) {
    const subscriber = await this.connect();
    await subscriber.on("message", (_, message) => heard(message)).subscribe(channel);
  }

  async close() {
    for (const client of this.opened) {
      client.disconnect();
    }
  }
}

class NodeRedis extends Driver {
  async open(pool, url) {
    await super.open(pool, url);
    this.redis = await load("redis");
    if (url.protocol === "sentinel:") {
      const options = { name: "shop", sentinelRootNodes: [this.node], ...OPTIONS };
      const sentinel = await this.keep(this.redis.createSentinel(options)).connect();
      this.lend = () => sentinel.acquire();
      this.giveBack = () => this.client.release();
    } else if (pool === "RedisClientPool") {
      const clients = this.keep((await this.connect()).createPool({ maximum: 1 }));
      await clients.connect();
      this.lend = () =>
        new Promise((lent) => {
          const task = clients.execute((client) => {
            lent(client);
            return new Promise((end) => {
              this.giveBack = () => Promise.all([end(), task]);
            });
          });
        });
    }
  }

  async connect() {
    if (this.url.protocol === "cluster:") {
      const options = { rootNodes: [{ socket: this.node }], ...OPTIONS };
      const cluster = await this.keep(this.redis.createCluster(options)).connect();
      return await cluster.nodeClient(cluster.masters[0]);
    }
    const options = { url: this.url.href, socket: { reconnectStrategy: 5 }, ...OPTIONS };
    if (this.bare) {
      // Version 5 says HELLO if it is given any protocol.
      const RESP = require("redis/package.json").version < "6" ? undefined : 2;
      Object.assign(options, { RESP, disableClientInfo: true, maintNotifications: "disabled" });
      options.socket.reconnectStrategy = false;
    }
    return await this.keep(this.redis.createClient(options)).connect();
  }

  async commit(key, value) {
    try {
      return Boolean(await this.client.multi().set(key, value).exec());
    } catch (error) {
      if (error instanceof this.redis.WatchError) {
        return false;
      }
      throw error;
    }
  }

  async pipeline(keys) {
    await keys.reduce((all, key) => all.set(key, "1"), this.client.multi()).execAsPipeline();
  }

  async listen(channel, heard) {
    await (await this.connect()).subscribe(channel, heard);
  }

  async close() {
    await Promise.allSettled(this.opened.map(async (client) => client.destroy()));
  }
}

const drivers = new Map();
let started;
let tracer;
let inRequest = (work) => work();

function beginTrace(name) {
  const { context, trace, ROOT_CONTEXT } = require("@opentelemetry/api");
  if (!tracer) {
    const { AsyncLocalStorageContextManager } = require("@opentelemetry/context-async-hooks");
    const { BasicTracerProvider } = require("@opentelemetry/sdk-trace-base");
    context.setGlobalContextManager(new AsyncLocalStorageContextManager());
    tracer = new BasicTracerProvider().getTracer("test");
  }
  const span = tracer.startSpan("request");
  const { traceId, spanId } = span.spanContext();
  if (name === "broken") {
    span.spanContext = () => {
      throw new Error("a broken tracer");
    };
  }
  inRequest = (work) => context.with(trace.setSpan(ROOT_CONTEXT, span), work);
  return `00-${traceId}-${spanId}-01`;
}

async function send(driver, verb, [key, value]) {
  switch (verb) {
    case "watch":
      return await driver.client.watch(key);
    case "unwatch":
      return await driver.client.unwatch();
    case "get":
      return await driver.client.get(key);
    case "set":
      return await driver.client.set(key, value);
    case "commit":
      return (await driver.commit(key, value)) ? "committed" : "aborted";
    case "listen":
      return await new Promise((heard, failed) => driver.listen(key, heard).catch(failed));
    default:
      throw new Error(verb);
  }
}

async function run([verb, name, ...rest]) {
  const driver = drivers.get(name);
  switch (verb) {
    case "connect":
      drivers.set(name, rest[0] === "ioredis" ? new Ioredis() : new NodeRedis());
      await drivers.get(name).open(rest[1], new URL(rest[2]));
      break;
    case "borrow":
      driver.client = await driver.lend();
      break;
    case "return":
      await driver.giveBack();
      break;
    case "close":
      await driver.close();
      break;
    case "pipeline":
      await driver.pipeline(rest);
      break;
    case "begin-trace":
      return beginTrace(name);
    case "end-trace":
      inRequest = (work) => work();
      break;
    case "start":
      started = new Promise((done) => setImmediate(() => done(answer([name, ...rest]))));
      break;
    case "await":
      return await started;
    case "raw":
      await driver.client.sendCommand(rest);
      break;
    case "reconnect":
      break;
    default:
      return await send(driver, verb, rest);
  }
  return "ok";
}

async function answer(words) {
  try {
    return `${await run(words)}`;
  } catch (error) {
    return `error ${error}`.replaceAll("\n", " ");
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(await inRequest(() => answer(line.split(" "))));
}
process.exit(0);
