// Under OpenTelemetry's instrumentation of both clients, sends a WATCH of each request's trace id,
// and one of "none" outside any request. Half of the traces are sampled.
const { context, trace } = require("@opentelemetry/api");
const { AsyncLocalStorageContextManager } = require("@opentelemetry/context-async-hooks");
const { IORedisInstrumentation } = require("@opentelemetry/instrumentation-ioredis");
const { RedisInstrumentation } = require("@opentelemetry/instrumentation-redis");
const sdk = require("@opentelemetry/sdk-trace-base");

const exporter = new sdk.InMemorySpanExporter();
const provider = new sdk.BasicTracerProvider({
  sampler: new sdk.ParentBasedSampler({ root: new sdk.TraceIdRatioBasedSampler(0.5) }),
  spanProcessors: [new sdk.SimpleSpanProcessor(exporter)],
});
context.setGlobalContextManager(new AsyncLocalStorageContextManager());
trace.setGlobalTracerProvider(provider);
new IORedisInstrumentation({ requireParentSpan: false }).enable();
new RedisInstrumentation().enable();

async function attempt(client, key) {
  await client.watch(key);
  await client.multi().set(key, "1").exec();
}

function request(work) {
  return trace
    .getTracer("test")
    .startActiveSpan("request", (span) => work(span.spanContext().traceId));
}

async function main() {
  const url = process.env.REDIS_URL;
  const nodeRedis = await require("redis").createClient({ url }).connect();
  const pool = await nodeRedis.createPool({ maximum: 1 }).connect();
  for (const client of [nodeRedis, new (require("ioredis"))(url)]) {
    for (let i = 0; i < 30; i++) {
      await attempt(client, "none");
      await request((id) => attempt(client, id));
    }
  }
  const pooled = () => request((id) => pool.execute((client) => attempt(client, id)));
  await Promise.all(Array.from({ length: 10 }, pooled));
  await provider.forceFlush();
  console.log(...new Set(exporter.getFinishedSpans().map((it) => it.instrumentationScope.name)));
  process.exit(0);
}

main();
