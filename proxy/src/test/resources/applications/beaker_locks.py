"""Beaker, as RealApplicationsTest.java describes. Threads count under its lock, which a transaction releases."""

import os
from concurrent.futures import ThreadPoolExecutor

from beaker.ext.redisnm import RedisSynchronizer
from redis import Redis

COUNTS = 24
redis = Redis.from_url(os.environ["REDIS_URL"])


def count(_):
    lock = RedisSynchronizer("total", redis)
    lock.acquire_write_lock()
    try:
        redis.set("total", int(redis.get("total") or 0) + 1)
    finally:
        lock.release_write_lock()


with ThreadPoolExecutor(4) as threads:
    list(threads.map(count, range(COUNTS)))
print("lost", COUNTS - int(redis.get("total")))
