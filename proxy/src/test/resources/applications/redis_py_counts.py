"""redis-py, as RealApplicationsTest.java describes. Threads and tasks count with its transaction() and its locks."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import redis.asyncio

URL = os.environ["REDIS_URL"]
COUNTS = 40
client = redis.Redis.from_url(URL)


def count(_):
    def attempt(pipe):
        total = int(pipe.get("total") or 0)
        pipe.multi()
        pipe.set("total", total + 1)

    client.transaction(attempt, "total")
    with client.lock("lock", sleep=0.01):
        client.set("locked", int(client.get("locked") or 0) + 1)


async def count_in_tasks():
    async def attempt(pipe):
        total = int(await pipe.get("total") or 0)
        pipe.multi()
        pipe.set("total", total + 1)

    async def task():
        for _ in range(COUNTS // 4):
            await shared.transaction(attempt, "total")
            async with shared.lock("lock", sleep=0.01):
                await shared.set("locked", int(await shared.get("locked") or 0) + 1)

    shared = redis.asyncio.Redis.from_url(URL)
    await asyncio.gather(*(task() for _ in range(4)))
    await shared.connection_pool.disconnect()


with ThreadPoolExecutor(4) as threads:
    counted = threads.map(count, range(COUNTS))
    asyncio.run(count_in_tasks())
    list(counted)
print("lost", 4 * COUNTS - sum(map(int, client.mget("total", "locked"))))
