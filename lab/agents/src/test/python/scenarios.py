"""What PythonAgentIT runs, by its name. That test looks at the notes."""

import asyncio
import ctypes
import importlib.util
import os
import select
import signal
import socket
import sys
import time
import types
from contextlib import suppress
from pathlib import Path

NAME, URL = sys.argv[1], os.environ["REDIS_URL"]
if NAME == "greenlets":
    # Debian's gevent needs this library, which lies in its own directory.
    for library in Path(importlib.util.find_spec("gevent").origin).parents[3].glob("*/libev.so.4"):
        ctypes.CDLL(library)
    from gevent import monkey

    monkey.patch_all()

import redis  # noqa: E402
import redis.asyncio  # noqa: E402


def connect(**options):
    client = redis.Redis.from_url(URL, **options)
    client.ping()
    return client


def commit(pipe, key):
    pipe.multi()
    pipe.set(key, 1)
    pipe.execute()


def cuts():
    client = connect()
    with client.pipeline() as pipe:
        pipe.watch("a")
        pipe.connection._sock.shutdown(socket.SHUT_RDWR)
        with suppress(redis.WatchError):
            commit(pipe, "never")
        commit(pipe, "told")

        pipe.watch("a")
        client.connection_pool.disconnect()
        pipe.get("a")
        pipe.watch("b")
        commit(pipe, "watches-more")

    retry = redis.retry.Retry(redis.backoff.NoBackoff(), 1)
    checked = connect(health_check_interval=1, retry=retry, retry_on_error=[redis.ConnectionError])
    with checked.pipeline() as pipe:
        pipe.watch("a")
        pipe.connection._sock.shutdown(socket.SHUT_RDWR)
        pipe.connection.next_health_check = 0
        commit(pipe, "health-check")

    client.execute_command("WATCH", "a")
    client.connection_pool.disconnect()
    client.get("a")
    commit(client.pipeline(), "borrower")

    retrying = connect(retry=retry, retry_on_error=[redis.ConnectionError])
    retrying.execute_command("WATCH", "a")
    pipe = retrying.pipeline()
    pipe.connection = retrying.connection_pool.get_connection(*["MULTI"] * (redis.VERSION < (5, 3)))
    pipe.connection._sock.shutdown(socket.SHUT_RDWR)
    if redis.VERSION >= (5,):
        commit(pipe, "sent-again")

    asyncio.run(cuts_with_asyncio())


async def cuts_with_asyncio():
    client = redis.asyncio.Redis.from_url(URL, socket_timeout=60)
    await client.ping()
    async with client.pipeline() as pipe:
        await pipe.watch("a")
        await client.connection_pool.disconnect()
        await pipe.get("a")
        pipe.multi()
        await pipe.set("asyncio", 1).execute()
    await client.connection_pool.disconnect()


def leak():
    connect().execute_command("WATCH", "sync")

    async def with_asyncio():
        client = redis.asyncio.Redis.from_url(URL)
        await client.execute_command("WATCH", "asyncio")
        await client.connection_pool.disconnect()

    asyncio.run(with_asyncio())


def callers():
    client = connect()
    client.set("parent", 1)
    if os.fork() == 0:
        client.ping()
        client.set("child", 1)
        os._exit(0)
    os.wait()

    async def with_asyncio():
        other = redis.asyncio.Redis.from_url(URL)
        await other.ping()
        await asyncio.gather(other.set("for-another", 1))
        await other.connection_pool.disconnect()

    asyncio.run(with_asyncio())


def greenlets():
    import gevent

    client = connect()
    for key in "ab":
        gevent.spawn(client.set, key, 1).get()


def values():
    """Some look like the start of a command, and some are sent as chunks of their own."""
    samples = [b"", b"\r\n*1\r\n$4\r\nEXEC\r\n", b"*" * 7000, b"\r\n*" * 50000, memoryview(b"*2\r\n")]
    for options in [{}] + [{"protocol": 3}] * (redis.VERSION >= (5,)):
        client = connect(socket_read_size=1 if options else 65536, **options)
        for value in samples[:3]:
            client.set(value, value)
            assert client.get(value) == value
        assert client.pipeline(transaction=False).get("absent").set("a", 1).execute() == [None, True]
        pipe = connect(**options).pipeline()
        for value in samples:
            pipe.set(value, value).get(value)
        assert pipe.execute()[1::2] == samples


def blocking():
    pool = redis.ConnectionPool.from_url(URL)
    first, again = pool.make_connection(), pool.make_connection()
    first.connect()
    again.send_command("PING")
    again.disconnect()
    for connection in (first, again):
        connection.send_command("BRPOP", "queue", 0)
    assert not select.select([first._sock, again._sock], [], [], 0.2)[0]


def customized():
    class Custom(redis.Connection):
        def __init__(self, **options):
            super().__init__(**options)
            self._conn = None

    client = connect(connection_class=Custom)
    client.set("subclass", 1)

    connection = redis.ConnectionPool.from_url(URL).make_connection()
    connection.connect()
    connection.send_packed_command([bytearray(b"*2\r\n$3\r\nGET\r\n$8\r\nsubclass\r\n")])
    assert connection.read_response() == b"1"


def cached():
    import redis.cache

    redis.connection.CacheProxyConnection.MIN_ALLOWED_VERSION = "6.0.0"
    client = connect(protocol=3, cache_config=redis.cache.CacheConfig())
    client.set("a", 1)
    assert client.get("a") == client.get("a") == b"1"
    client.set("b", 1)


def spans():
    from opentelemetry.sdk.trace import TracerProvider, sampling
    from opentelemetry.trace import SpanKind

    client = connect()
    sampled, unsampled = (TracerProvider(one).get_tracer("test") for one in (sampling.ALWAYS_ON, sampling.ALWAYS_OFF))
    with sampled.start_as_current_span("SET", kind=SpanKind.CLIENT):
        client.set("outside", 1)
    with sampled.start_as_current_span("request"):
        client.set("request", 1)
        with sampled.start_as_current_span("SET", kind=SpanKind.CLIENT):
            client.set("inside", 1)
    with unsampled.start_as_current_span("request"):
        client.set("unsampled", 1)
    sys.modules["opentelemetry.instrumentation.redis"] = types.ModuleType("instrumentation")
    with unsampled.start_as_current_span("SET", kind=SpanKind.CLIENT):
        client.set("in-doubt", 1)


def with_tracer(get_current_span):
    sys.modules["opentelemetry.trace"] = types.SimpleNamespace(get_current_span=get_current_span)


def broken_tracer():
    client = connect()
    with_tracer(lambda: 1 / 0)
    client.set("a", 1)
    connect().set("a", 2)
    assert client.get("a") == b"2"


def job_timeout():
    def expire(number, frame):
        raise LookupError("out of time")

    client = connect()
    signal.signal(signal.SIGALRM, expire)
    with_tracer(lambda: signal.raise_signal(signal.SIGALRM) or time.sleep(60))
    with suppress(LookupError):
        client.set("never", 1)
    del sys.modules["opentelemetry.trace"]
    client.ping()
    client.set("later", 1)


def faked():
    import fakeredis

    client = fakeredis.FakeRedis()
    assert client.set("a", 1) and client.get("a") == b"1"


def budget():
    from nilwatch_agent import budget

    now = spent = 0.0

    def walk():
        nonlocal now, spent
        now, spent = now + 20e-6, spent + 20e-6
        return b"site"

    sites = budget.SiteBudget(lambda: now)
    while now < 100:
        now += 0.0005
        sites.site(1, budget.IN_TRANSACTION, walk)
    assert 0.01 < spent / now <= 0.02, spent / now
    assert sites.site(2, budget.OTHER, walk)


globals()[NAME]()
