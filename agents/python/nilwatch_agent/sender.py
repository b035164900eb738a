"""The agent's state for one of redis-py's connections, which decides on each command's note."""

from __future__ import annotations

import itertools
import os
import time
from typing import Sequence

from . import budget, callers, commands, faults, shapes, sites, traces
from .commands import BLOCKING, HEAD, KEYLESS, READ, SCRIPT, VERBS, WATCH, WRITE
from .probe import COMMAND, Probe
from .window import Window

_NOTE_ALL = os.environ.get("NILWATCH_NOTES") == "all"
_BUDGET = budget.SiteBudget(time.perf_counter)
# A fixed width spares each note the measuring of it.
_LEASE = b"$5\r\nlease\r\n$12\r\n%012d\r\n"
_STARTS = [b"*%d\r\n$8\r\nNILWATCH\r\n" % (1 + 2 * fields) for fields in range(8)]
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
        # Whether the socket has had its first note and has no window, so that a command alone decides on its note.
        self._plain = False
        # What is known of the write in hand: its site, and its notes with and without that.
        self._site: bytes | None = None
        self._notes: dict[bytes, bytes] = {}
        # One write's caller is mostly the last one's, so its field is kept.
        self._caller = 0
        self._caller_field = b""

    def connected(self, socket: object) -> None:
        self.socket = socket
        self.probe = Probe()
        self.window.reconnected()
        self._process = callers.process()
        self._caller, self._caller_field = 0, b""
        self._reconnects += 1
        self._introduced = self._plain = False

    def needs_answer_before(self, chunks: Sequence[bytes]) -> bool:
        """Whether a socket's first write is worth a round trip for the probe, which no handshake has given it.

        A check wants a note on every command. And a caller that polls the socket for a blocking command's reply, as
        Celery does, would take the probe's for it and block.
        """
        if self.probe.over or self._lost or faults.stopped:
            return False
        names = [words[0].upper() for _, _, words in commands.find(chunks)]
        return any(name in BLOCKING or (_NOTE_ALL and VERBS.get(name) != KEYLESS) for name in names)

    def annotate(self, chunks: Sequence[bytes]) -> Sequence[bytes]:
        """What to write to the socket, at once, in place of these commands."""
        if faults.stopped:
            return chunks
        try:
            # Most writes are one read or write of a key that nothing guards, so that case takes the fewest steps.
            if self._plain and type(chunks) is list and len(chunks) == 1 and type(chunk := chunks[0]) is bytes:
                lines = chunk[:HEAD].split(b"\r\n", 5)
                if len(lines) == 6 and chunk.rfind(b"*") == 0 and (shape := shapes.of(lines[4])) not in shapes.guarded:
                    verb = VERBS.get(lines[2].upper(), WRITE)
                    if verb == READ:
                        return chunks
                    if verb == WRITE:
                        site = _BUDGET.site((lines[2], shape, False), budget.OTHER, _find_site)
                        return [self._encode(site) + chunk]
            self._plain = False
            chunks = self._annotate_each(chunks)
            window = self.window
            self._plain = self._introduced and not (window.watching or window.queuing or self._lost or _NOTE_ALL)
        except Exception as fault:
            faults.stop(fault)
        return chunks

    def _annotate_each(self, chunks: Sequence[bytes]) -> Sequence[bytes]:
        probe = self.probe
        if probe.over and not probe.accepted:
            self.window.end()
            return chunks
        found = commands.find(chunks)
        if not found or self._lost:
            self._lost |= bool(chunks)
            return chunks
        self._site, self._notes = None, {}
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
            return _STARTS[1] + _LEASE % self.lease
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
        elif self._introduced:
            return b""
        else:
            fields = self._introduction(verb)
            return _STARTS[len(fields)] + b"".join(fields)
        if self._introduced:
            return self._notes.get(site) or self._notes.setdefault(site, self._encode(site))
        fields = self._introduction(verb)
        return self._encode(site, len(fields)) + b"".join(fields)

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

    def _encode(self, site: bytes, more: int = 0) -> bytes:
        """A note with the site, caller, trace and lease, and with room for so many more fields."""
        caller = callers.current()
        if caller != self._caller:
            self._caller = caller
            self._caller_field = _field(b"caller", b"%b%d" % (self._process, caller)) if caller else b""
        fields = self._caller_field
        count = more + 1 if fields else more
        if site:
            fields, count = site + fields, count + 1
        if trace := traces.current():
            fields, count = fields + _field(b"trace", trace), count + 1
        if self.lease:
            fields, count = fields + _LEASE % self.lease, count + 1
        return _STARTS[count] + fields if count else b""

    def _walk(self) -> bytes:
        if self._site is None:
            self._site = _find_site()
        return self._site


def _find_site() -> bytes:
    site = sites.current()
    return site and _field(b"site", site)


def _field(name: bytes, value: bytes) -> bytes:
    return b"$%d\r\n%b\r\n$%d\r\n%b\r\n" % (len(name), name, len(value), value)
