"""The probe on one socket, and the removal of its reply below the client's parser. See docs/agent-protocol.md."""

from __future__ import annotations

import re
from typing import Any

COMMAND = b"*1\r\n$4\r\npInG\r\n"

_REPLY = re.compile(rb"(?:[-+]|\$.*\n).*\n")
_LONGEST_REPLY = 65536


class Probe:
    def __init__(self) -> None:
        self.sent = False
        # Whether this socket may carry notes.
        self.accepted = False
        # Whether the client has had a byte, after which the agent need read no more.
        self.over = False
        self._held = b""

    def filter(self, data: bytes) -> bytes:
        """What the client may have of the socket's next bytes, which may be nothing."""
        if self.over:
            return data
        data = self._held + data
        reply = _REPLY.match(data) if self.sent else None
        if reply:
            self.accepted = reply[0] == b"+NILWATCH 1\r\n"
            rest = data[reply.end() :]
        else:
            # What comes unasked, or is not RESP, is for the client to complain of.
            rest = b"" if self.sent and data[:1] in b"+-$" and len(data) < _LONGEST_REPLY else data
        self.over = bool(rest)
        self._held = b"" if rest else data
        return rest

    def closed(self) -> bytes:
        """If one error is all that the server sent, it was no reply but the reason for closing."""
        held, self._held, self.over = self._held, b"", True
        return held if held.startswith(b"-") and not held.startswith((b"-NOAUTH", b"-NOPERM")) else b""


class ProbedSocket:
    """What a parser gets in place of the socket. The rest of the client keeps the real one."""

    def __init__(self, socket: Any, probe: Probe) -> None:
        self._socket = socket
        self._probe = probe
        self._unread = b""
        self.settimeout = socket.settimeout

    def __getattr__(self, name: str) -> Any:
        return getattr(self._socket, name)

    def recv(self, size: int, flags: int = 0) -> bytes:
        data: bytes
        if flags or (self._probe.over and not self._unread):
            data = self._socket.recv(size, flags)
            return data
        while not self._unread and not self._probe.over:
            self._unread = self._receive(size)
        data, self._unread = self._unread[:size], self._unread[size:]
        if not self._unread:
            vars(self).update(recv=self._socket.recv, recv_into=self._socket.recv_into)
        return data

    def recv_into(self, buffer: bytearray, size: int = 0, flags: int = 0) -> int:
        data = self.recv(size or len(buffer), flags)
        buffer[: len(data)] = data
        return len(data)

    def _receive(self, size: int) -> bytes:
        try:
            data = self._socket.recv(size)
        except ConnectionError:
            reason = self._probe.closed()
            if reason:
                return reason
            raise
        return self._probe.filter(data) if data else self._probe.closed()


def filter_stream(reader: Any, probe: Probe) -> None:
    """Stands between asyncio and its StreamReader until the probe is over."""

    def give(data: bytes) -> None:
        if probe.over:
            del reader.feed_data, reader.feed_eof, reader.set_exception
            reader.feed_data(data)

    def feed_eof() -> None:
        give(probe.closed())
        reader.feed_eof()

    def set_exception(error: BaseException) -> None:
        give(probe.closed())
        reader.set_exception(error)

    reader.feed_data = lambda data: give(probe.filter(data))
    reader.feed_eof = feed_eof
    reader.set_exception = set_exception
