"""What AgentLoad.java is to the Java agent."""

import sys
import time

import redis

VALUE = "v" * 64
client = redis.Redis("127.0.0.1", int(sys.argv[1]))


def transaction(number: int) -> None:
    with client.pipeline() as pipe:
        pipe.watch(f"cart:{number}")
        pipe.get(f"cart:{number}")
        pipe.multi()
        pipe.set(f"cart:{number}", VALUE)
        pipe.execute()


WORKLOADS = {
    "get": lambda number: client.get(f"page:{number}"),
    "set": lambda number: client.set(f"page:{number}", VALUE),
    "transaction": transaction,
}

transaction(0)
print("started", flush=True)
for name, count in map(str.split, sys.stdin):
    before = time.process_time_ns()
    for number in range(int(count)):
        WORKLOADS[name](number % 1000)
    print(time.process_time_ns() - before, flush=True)
