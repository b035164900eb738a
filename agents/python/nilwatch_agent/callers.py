"""Numbers the threads, tasks and greenlets. Python's own ids would not do, since it uses them again."""

from __future__ import annotations

import itertools
import os
import sys
import threading
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

_numbers = itertools.count(1)
_thread = threading.local()
_tasks: WeakKeyDictionary[object, int] = WeakKeyDictionary()


def process() -> bytes:
    """A random prefix for ids. It goes by the process id, because servers that fork in C run no Python hook."""
    return _prefix(os.getpid())


def current() -> int:
    """The caller's number, or 0 if it is a task that runs only a call of redis-py for another, as in wait_for."""
    task = _task()
    if task is None:
        try:
            number: int = _thread.number
        except AttributeError:
            number = _thread.number = next(_numbers)
        return number
    if task not in _tasks:
        _tasks[task] = 0 if _runs_only_redis(task) else next(_numbers)
    return _tasks[task]


@lru_cache(1)
def _prefix(process_id: int) -> bytes:
    return os.urandom(8).hex().encode() + b"-"


def _task() -> object:
    # Either may still be halfway through its import, on another thread.
    tasks: Any = sys.modules.get("asyncio.tasks")
    if hasattr(tasks, "current_task") and tasks.events._get_running_loop() is not None:
        return tasks.current_task()
    greenlets: Any = sys.modules.get("greenlet")
    if hasattr(greenlets, "getcurrent") and greenlets.getcurrent().parent is not None:
        return greenlets.getcurrent()
    return None


def _runs_only_redis(task: Any) -> bool:
    frame = getattr(task.get_coro(), "cr_frame", None) if hasattr(task, "get_coro") else None
    return frame is not None and str(frame.f_globals.get("__name__")).startswith(("redis.", "opentelemetry."))
