"""TaskFlow, as RealApplicationsTest.java describes. Workers claim jobs, whose state a transaction reads."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from taskflow import exceptions, states
from taskflow.jobs.backends.impl_redis import RedisJobBoard

JOBS = 30


def connect():
    board = RedisJobBoard("shop", {"host": os.environ["REDIS_HOST"], "port": int(os.environ["REDIS_PORT"])})
    board.connect()
    return board


def work(name):
    board = connect()
    done = []
    while board.job_count:
        for job in board.iterjobs():
            with suppress(exceptions.UnclaimableJob, exceptions.NotFound):
                if job.state == states.UNCLAIMED:
                    board.claim(job, name)
                    done.append(job.name)
                    board.consume(job, name)
    return done


poster = connect()
for number in range(JOBS):
    poster.post(f"job {number}")
with ThreadPoolExecutor(4) as threads:
    print("lost", JOBS - len(set().union(*threads.map(work, "abcd"))))
