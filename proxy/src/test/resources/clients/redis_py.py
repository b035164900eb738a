"""redis-py, driven as ScriptApplication.java describes."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import redis

env = os.environ
KEY = env["KEY"]
INPUT = Lock()
seed = ("127.0.0.1", int(env["PORT"]))
options = {"client_name": env["NAME"]}

if env["MODE"] == "CLUSTER":
    cluster = redis.RedisCluster(*seed, **options)
    client = cluster.get_redis_connection(cluster.get_node_from_key(KEY))
elif env["MODE"] == "SENTINEL":
    client = redis.Sentinel([seed]).master_for(env["MASTER"], **options)
else:
    client = redis.Redis(*seed, db=int(env["DATABASE"]), password=env["PASSWORD"], **options)


def ask(line: str) -> str:
    os.write(1, f"{line}\n".encode())
    with INPUT:
        return sys.stdin.readline()


def work(increments: int) -> int:
    attempts = 0

    def attempt(pipe: redis.client.Pipeline) -> None:
        nonlocal attempts
        attempts += 1
        read = int(pipe.get(KEY))
        if attempts == 1:
            ask("paused")
        pipe.multi()
        pipe.set(KEY, read + 1)

    for _ in range(increments):
        client.transaction(attempt, KEY)
    return attempts - increments


answer = redis.__version__
while order := ask(answer):
    workers, increments = map(int, order.split())
    with ThreadPoolExecutor(workers) as threads:
        answer = str(sum(threads.map(work, [increments] * workers)))
