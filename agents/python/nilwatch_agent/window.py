"""Follows a connection's window across its leases and sockets."""

from __future__ import annotations

import sys
from types import FrameType

from .commands import END, MULTI, UNWATCH, WATCH


class Window:
    def __init__(self) -> None:
        self.watching = False
        self.queuing = False
        # The socket was replaced in a window, and the application has yet to show whether it counts on that.
        self.undecided = False
        # For the socket's first note. It is empty if the agent cannot tell, so that the proxy judges as with no agent.
        self.cut = b"0"
        self._by_pipeline = False
        self._left_in_pool = False
        # A Pipeline sends its transaction again after a cut, unless it sent the WATCH itself.
        self._may_be_sent_again = False

    def apply(self, verb: int) -> None:
        if verb == WATCH:
            pipeline_is_watching = _pipeline_is_watching()
            if self.undecided:
                # A Pipeline that raises WatchError also forgets its watches, so one that has them was not told.
                self.cut = {True: b"1", False: b"0", None: b""}[pipeline_is_watching]
            self.watching = True
            self._by_pipeline = pipeline_is_watching is not None
            self._left_in_pool = False
        elif verb == MULTI:
            if self.undecided:
                self.cut = b"" if self._left_in_pool else b"1"
            self.queuing = True
        elif verb == END or (verb == UNWATCH and not self.queuing):
            self._may_be_sent_again = verb == END and self.watching and not self._by_pipeline
            self.end()
        self.undecided = False

    def reconnected(self) -> None:
        self.undecided = self.watching
        self.queuing = False
        self.cut = b"" if self._may_be_sent_again else b"0"

    def returned(self, connected: bool) -> bool:
        """The pool takes the connection back. Says whether this lease has left a watch open on its socket."""
        self._may_be_sent_again = False
        is_open = connected and not self.undecided
        if self._by_pipeline and not is_open:
            self.end()
        leaked = self.watching and is_open and not self._left_in_pool
        self._left_in_pool = self.watching
        return leaked

    def end(self) -> None:
        self.watching = self.queuing = self.undecided = False
        self.cut = b"0"


def _pipeline_is_watching() -> bool | None:
    """What the Pipeline that sends this WATCH believes, or None if it is sent by hand."""
    frame: FrameType | None = sys._getframe(1)
    for _ in range(32):
        if frame is None:
            break
        if frame.f_code.co_name == "immediate_execute_command":
            watching = getattr(frame.f_locals.get("self"), "watching", None)
            return watching if isinstance(watching, bool) else None
        frame = frame.f_back
    return None
