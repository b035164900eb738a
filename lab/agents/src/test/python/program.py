"""The program for the Python agent. package-info.java describes its input.

The argument "asyncio" chooses that client. Without it no coroutine here ever waits, so there is no event loop.
"""

import asyncio
import inspect
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlparse

import redis

ASYNCIO = sys.argv[1:] == ["asyncio"]
if ASYNCIO:
    import redis.asyncio as client
else:
    client = redis


def ready(result):
    """Not a coroutine itself, so that a site begins at its caller's line."""

    async def known():
        return result

    return result if inspect.isawaitable(result) else known()


def finish(coroutine):
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value


class Driver:
    """It works on a Connection, which unlike a Pipeline lets a watch leak."""

    async def connect(self, pool, url):
        self.url = url
        self.pool = self.node = self.connection = self.cluster = None
        place = urlparse(url)
        options = {"socket_timeout": 60}
        if place.scheme == "rediss":
            options["ssl_cert_reqs"] = "none"
        if pool == "no-handshake" and redis.VERSION >= (5,):
            options.update(lib_name="", lib_version="")
        if place.scheme == "cluster":
            self.cluster = await ready(client.RedisCluster(host=place.hostname, port=place.port))
            self.node = self.cluster.get_default_node()
            self.pool = None if ASYNCIO else self.node.redis_connection.connection_pool
        elif place.scheme == "sentinel":
            self.master = client.Sentinel([(place.hostname, place.port)]).master_for("shop")
            self.pool = self.master.connection_pool
        elif pool.endswith("Pool"):
            self.pool = getattr(client, pool).from_url(url, **options)
        else:
            settings = client.ConnectionPool.from_url(url, **options)
            self.connection = settings.connection_class(**settings.connection_kwargs)

    async def borrow(self):
        if self.pool:
            self.connection = await ready(self.pool.get_connection(*["_"] * (redis.VERSION < (5, 3))))
        elif self.node:
            self.connection = self.node.acquire_connection()

    async def give_back(self):
        if self.pool:
            await ready(self.pool.release(self.connection))
        else:
            self.node._free.append(self.connection)
            self.node._free.rotate()

    async def close(self):
        if self.connection:
            await ready(self.connection.disconnect())
        if self.cluster:
            await ready(getattr(self.cluster, "aclose", self.cluster.close)())

    async def reconnect(self):
        await ready(self.connection.disconnect())

    async def watch(self, key):
        await ready(self.connection.send_command("WATCH", key))
        await self.reply()

    async def unwatch(self):
        await ready(self.connection.send_command("UNWATCH"))
        await self.reply()

    async def get(self, key):
        await ready(self.connection.send_command("GET", key))
        return (await self.reply() or b"null").decode()

    async def set(self, key, value):
        await ready(self.connection.send_command("SET", key, value))
        await self.reply()

    async def commit(self, key, value):
        return "aborted" if await self.in_one_write([["MULTI"], ["SET", key, value], ["EXEC"]]) is None else "committed"

    async def pipeline(self, *keys):
        await self.in_one_write([["SET", key, 1] for key in keys])

    async def listen(self, channel):
        owner = client.Redis.from_url(self.url)
        subscriber = owner.pubsub()
        await ready(subscriber.subscribe(channel))
        while not (message := await ready(subscriber.get_message(ignore_subscribe_messages=True, timeout=1))):
            pass
        await ready(owner.connection_pool.disconnect())
        return message["data"].decode()

    async def in_one_write(self, commands):
        await ready(self.connection.send_packed_command(self.connection.pack_commands(commands)))
        return [await self.reply() for _ in commands][-1]

    def reply(self):
        return ready(self.connection.read_response())


class Program:
    def __init__(self):
        self.drivers = {}

    async def answer(self, words):
        try:
            return await self.run(*words) or "ok"
        except Exception as error:
            return f"error {error!r} {error}".replace("\n", " ")

    async def run(self, verb, *words):
        if verb == "start" and ASYNCIO:
            self.started = asyncio.ensure_future(self.answer(words))
        elif verb == "start":
            self.started = ThreadPoolExecutor().submit(finish, self.answer(words))
        elif verb == "await":
            return await self.started if ASYNCIO else self.started.result()
        elif verb == "begin-trace":
            return self.begin_trace()
        elif verb == "end-trace":
            self.request.__exit__(None, None, None)
        elif verb == "connect":
            self.drivers[words[0]] = Driver()
            await self.drivers[words[0]].connect(*words[2:])
        else:
            return await getattr(self.drivers[words[0]], "give_back" if verb == "return" else verb)(*words[1:])

    def begin_trace(self):
        from opentelemetry.sdk.trace import TracerProvider

        self.request = TracerProvider().get_tracer("test").start_as_current_span("request")
        ids = self.request.__enter__().get_span_context()
        return f"00-{ids.trace_id:032x}-{ids.span_id:016x}-01"

    async def serve(self):
        while line := await (asyncio.to_thread(sys.stdin.readline) if ASYNCIO else ready(sys.stdin.readline())):
            print(await self.answer(line.split()), flush=True)


(asyncio.run if ASYNCIO else finish)(Program().serve())
