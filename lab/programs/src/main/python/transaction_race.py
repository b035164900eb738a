"""The clients of RedisPyRace.java. Prints their operations as JSON. Times are in nanoseconds."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import redis

race = json.loads(os.environ["RACE"])
pools = [redis.Redis("127.0.0.1", port) for port in race["ports"]]
zero = time.monotonic_ns() + race["leadIn"]


def raise_counter(client: redis.Redis) -> int:
    """Returns the number of tries."""
    tries = 0

    def attempt(pipe: redis.client.Pipeline) -> None:
        nonlocal tries
        tries += 1
        value = int(pipe.get(race["key"]))
        time.sleep(race["work"] / 1e9)
        pipe.multi()
        pipe.set(race["key"], value + 1)

    client.transaction(attempt, race["key"])
    return tries


def repeat(thread: int) -> list[dict[str, int]]:
    operations = []
    start = time.monotonic_ns() - zero
    while not operations or start < race["length"]:
        tries = raise_counter(pools[thread % len(pools)])
        end = time.monotonic_ns() - zero
        operations.append({"client": thread, "tries": tries, "committed": True, "start": start, "end": end})
        start = end
    return operations


with ThreadPoolExecutor(race["threads"]) as threads:
    print(json.dumps([each for done in threads.map(repeat, range(race["threads"])) for each in done]))
