"""A suite that passes with a race in its code. PythonAgentIT runs it under check, as it is and with FIXED set."""

import os

import redis


def buy(client, item):
    with client.pipeline() as pipe:
        stock = None
        while True:
            try:
                pipe.watch(item)
                if stock is None or "FIXED" in os.environ:
                    stock = int(pipe.get(item))
                pipe.multi()
                pipe.set(item, stock - 1)
                return pipe.execute()
            except redis.WatchError:
                continue


def test_a_purchase_lowers_the_stock():
    client = redis.Redis.from_url(os.environ["REDIS_URL"])
    client.set("stock:1", 5)
    buy(client, "stock:1")
    assert client.get("stock:1") == b"4"
