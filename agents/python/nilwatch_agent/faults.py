"""What the agent does when it cannot work. It prints one line at most in a process's life."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from traceback import walk_tb

# Once a hook has failed, what the agent knows is in doubt, so it sends nothing more.
stopped = False
_warned = False


def stop(fault: Exception) -> None:
    """Raises the fault again if it is the application's own."""
    global stopped
    if isinstance(fault, (MemoryError, RecursionError)) or _is_from_signal_handler(fault):
        raise fault
    stopped = True
    warn("has stopped, because a hook failed", repr(fault))


def warn(what: str, why: str) -> None:
    global _warned
    if not _warned and sys.stderr is not None:
        _warned = True
        with suppress(OSError, ValueError):
            sys.stderr.write(f"nilwatch-agent {what} ({' '.join(why.split())}). The application is not affected.\n")


def _is_from_signal_handler(fault: Exception) -> bool:
    """That is how rq and Celery end a job that has run out of time, in whatever code happens to be running."""
    handlers = {getattr(signal.getsignal(number), "__code__", None) for number in signal.valid_signals()}
    return any(frame.f_code in handlers for frame, _ in walk_tb(fault.__traceback__))
