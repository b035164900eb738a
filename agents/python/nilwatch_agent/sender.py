"""The agent's state for one of redis-py's connections, which decides on each command's note."""

from __future__ import annotations

import itertools
import os
import time
from typing import Sequence

from . import budget, callers, commands, shapes, sites, traces
from .commands import BLOCKING, KEYLESS, SCRIPT, VERBS, WATCH, WRITE
from .probe import COMMAND, Probe
from .window import Window

_NOTE_ALL = os.environ.get("NILWATCH_NOTES") == "all"
_BUDGET = budget.SiteBudget(time.perf_counter)
# A fixed width spares each note the measuring of it.
_LEASE = b"$5\r\nlease\r\n$12\r\n%012d\r\n"
_connections = itertools.count(1)


class Sender:
    """It must not refer to its connection, which closes when nothing does."""

    def __init__(self) -> None:
        self.socket: object = None
        self.probe = Probe()
        self.lease = 0
        self.window = Window()
        self._number = next(_connections)
        self._process = b""
        self._reconnects = -1
        self._introduced = False
        # Where a write was not whole commands, the next may begin in the middle of one.
        self._lost = False
        # What is known of the write in hand.
        self._site: bytes | None = None
        self._origin: list[bytes] | None = None
        # Outside a trace, one write's caller is mostly the last one's.
        self._caller = (0, b"")

    def connected(self, socket: object) -> None:
        self.socket = socket
        self.probe = Probe()
        self.window.reconnected()
        self._process = callers.process()
        self._caller = (0, b"")
        self._reconnects += 1
        self._introduced = False

    def needs_answer_before(self, chunks: Sequence[bytes]) -> bool:
        """Whether a socket's first write is worth a round trip for the probe, which no handshake has given it.

        A check wants a note on every command. And a caller that polls the socket for a blocking command's reply, as
        Celery does, would take the probe's for it and block.
        """
        names = [words[0].upper() for _, _, words in commands.find(chunks)]
        waits = any(name in BLOCKING or (_NOTE_ALL and VERBS.get(name) != KEYLESS) for name in names)
        return waits and not self._lost

    def annotate(self, chunks: Sequence[bytes]) -> Sequence[bytes]:
        """What to write to the socket, at once, in place of these commands."""
        probe = self.probe
        if probe.over and not probe.accepted:
            self.window.end()
            return chunks
        found = commands.find(chunks)
        if not found or self._lost:
            self._lost |= bool(chunks)
            return chunks
        self._site = self._origin = None
        if probe.sent and len(found) == 1:
            note = self._note(found[0][2])
            return [note + chunks[0], *chunks[1:]] if note else chunks
        notes = [(index, at, self._note(words)) for index, at, words in found]
        annotated = commands.insert(chunks, notes if probe.sent else [(0, 0, COMMAND)])
        probe.sent = True
        return annotated

    def note_on_return(self, connected: bool) -> bytes:
        """The pool has taken the connection back in a window. Gives the note to send by itself, if any."""
        if self.window.returned(connected) and self._introduced and not self._lost:
            return _encode([_LEASE % self.lease])
        return b""

    def _note(self, words: list[bytes]) -> bytes:
        verb = VERBS.get(words[0].upper(), WRITE)
        window = self.window
        in_window = window.watching or window.queuing or verb >= WATCH
        writes = verb == WRITE or verb == SCRIPT
        first_key = 3 if verb == SCRIPT else 1
        shape = shapes.of(words[first_key]) if verb != KEYLESS and len(words) > first_key else None
        if in_window:
            self._follow(verb, words, shape if writes else None)
        if not self.probe.accepted or window.undecided:
            return b""
        guarded = shape in shapes.guarded
        if _NOTE_ALL or verb == WATCH:
            site = self._walk()
        elif writes or in_window or guarded:
            rank = budget.OTHER
            if writes and (window.queuing or guarded):
                rank = budget.IN_TRANSACTION if window.queuing else budget.GUARDED_KEY
            site = _BUDGET.site((words[0], shape, window.queuing), rank, self._walk)
        else:
            return b"" if self._introduced else _encode(self._introduction(verb))
        if self._origin is None:
            self._origin = self._find_origin()
        fields = [site, *self._origin] if site else self._origin
        return _encode(fields if self._introduced else fields + self._introduction(verb))

    def _follow(self, verb: int, words: list[bytes], written: bytes | None) -> None:
        if verb == WATCH:
            for key in words[1:]:
                shapes.guard(shapes.of(key))
        elif written is not None and self.window.queuing:
            shapes.guard(written)
        if verb >= WATCH:
            self.window.apply(verb)

    def _introduction(self, verb: int) -> list[bytes]:
        self._introduced = True
        fields = [
            _field(b"connection", b"%b%d" % (self._process, self._number)),
            _field(b"reconnects", b"%d" % self._reconnects),
        ]
        # Inside a transaction it is too late to ask for a refusal, which might then meet the next one.
        late = self.window.cut == b"1" and self.window.queuing and verb != commands.MULTI
        return fields if late or not self.window.cut else [*fields, _field(b"cut-window", self.window.cut)]

    def _find_origin(self) -> list[bytes]:
        fields = []
        caller = callers.current()
        if caller:
            if caller != self._caller[0]:
                self._caller = (caller, _field(b"caller", b"%b%d" % (self._process, caller)))
            fields.append(self._caller[1])
        trace = traces.current()
        if trace:
            fields.append(_field(b"trace", trace))
        if self.lease:
            fields.append(_LEASE % self.lease)
        return fields

    def _walk(self) -> bytes:
        if self._site is None:
            site = sites.current()
            self._site = site and _field(b"site", site)
        return self._site


def _field(name: bytes, value: bytes) -> bytes:
    return b"$%d\r\n%b\r\n$%d\r\n%b\r\n" % (len(name), name, len(value), value)


def _encode(fields: list[bytes]) -> bytes:
    return b"*%d\r\n$8\r\nNILWATCH\r\n%b" % (1 + 2 * len(fields), b"".join(fields)) if fields else b""
