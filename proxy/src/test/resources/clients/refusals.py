"""redis-py, driven as RefusalsTest.java describes."""

import os
import sys

import redis

client = redis.Redis("127.0.0.1", int(os.environ["PORT"]), decode_responses=True)
pipe = client.pipeline()


def transaction(key: str) -> str:
    pipe.multi()
    pipe.set("{k}first", 1).set(key, 1)
    try:
        pipe.execute()
    except redis.WatchError:
        return "nil"
    return "committed"


steps = {
    "watch": pipe.watch,
    "get": client.get,
    "set": lambda key: pipe.set(key, 1),
    "transaction": transaction,
}
for line in sys.stdin:
    step, argument = line.split()
    try:
        print(steps[step](argument), flush=True)
    except redis.RedisError as error:
        print("threw", error, flush=True)
