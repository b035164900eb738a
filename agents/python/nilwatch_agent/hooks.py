"""The hooks in redis-py. A socket gets a probe only if a hooked parser reads it, so that the reply is removed."""

from __future__ import annotations

import _socket
import os
import sys
from collections import deque
from contextlib import suppress
from functools import wraps
from typing import Any, Callable, Deque, Iterator, Sequence

from . import faults
from .probe import ProbedSocket, filter_stream
from .sender import Sender

_VERSIONS = ("4", "5", "6", "7", "8")
_POOLS = ("ConnectionPool", "BlockingConnectionPool")
_PARSERS = ("PythonParser", "HiredisParser", "_RESP2Parser", "_RESP3Parser", "_HiredisParser")
_ASYNC_PARSERS = ("PythonParser", "HiredisParser", "_AsyncRESP2Parser", "_AsyncRESP3Parser", "_AsyncHiredisParser")

Method = Callable[..., Any]


def apply() -> None:
    """Hooks what has been imported of redis-py, unless that is done."""
    # It is set last, so it is missing while redis itself imports redis.asyncio.
    version = getattr(sys.modules.get("redis"), "__version__", None)
    if version is None or "redis.connection" not in sys.modules:
        return
    if str(version).partition(".")[0] not in _VERSIONS:
        faults.warn("leaves this version of redis-py alone", str(version))
        return
    _hook_module("redis.connection", _PARSERS, _on_connect, _send, _release)
    if "redis.asyncio.cluster" in sys.modules:
        _wrap(sys.modules["redis.asyncio.cluster"].ClusterNode, "acquire_connection", _acquire)
    if "redis.asyncio.connection" in sys.modules:
        _hook_module("redis.asyncio.connection", _ASYNC_PARSERS, _on_connect_async, _send_async, _release_async)


def _hook_module(name: str, parsers: Sequence[str], on_connect: Method, send: Method, release: Method) -> None:
    classes = vars(sys.modules[name])
    _wrap(classes.get("AbstractConnection", classes["Connection"]), "send_packed_command", send)
    for pool in _POOLS:
        _wrap(classes[pool], "release", release)
        _wrap(classes[pool], "make_connection", _lend)
    for parser in parsers:
        if parser in classes:
            _wrap(classes[parser], "on_connect", on_connect)


def _wrap(owner: type, name: str, hook: Callable[[Method], Method]) -> None:
    original = getattr(owner, name)
    if getattr(original, "nilwatch_hook", None) is None:
        hooked = wraps(original)(hook(original))
        if not _takes_all(hooked, original):
            raise TypeError(f"{owner.__name__}.{name} has more parameters")
        vars(hooked)["nilwatch_hook"] = True
        setattr(owner, name, hooked)


def _takes_all(hook: Method, original: Method) -> bool:
    ours, theirs = hook.__code__, getattr(original, "__code__", hook.__code__)
    return "kwargs" in ours.co_varnames or theirs.co_argcount + theirs.co_kwonlyargcount <= ours.co_argcount


def _sender(connection: Any) -> Sender:
    sender = getattr(connection, "_nilwatch", None)
    if not isinstance(sender, Sender):
        sender = connection._nilwatch = _sender(connection._conn) if _is_proxy(connection) else Sender()
    return sender


def _is_proxy(pooled: object) -> bool:
    """With client-side caching, a pool holds a proxy of the connection."""
    return isinstance(pooled, getattr(sys.modules["redis.connection"], "CacheProxyConnection", ()))


def _is_real(socket: object) -> bool:
    """A test's stand-in, such as fakeredis's, gives its replies past the parser."""
    return issubclass(type(socket), _socket.socket) or type(socket).__module__.startswith(("gevent.", "eventlet."))


def _on_connect(original: Method) -> Method:
    def on_connect(parser: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        socket = getattr(connection, "_sock", None)
        if not _is_real(socket):
            return original(parser, connection, *args, **kwargs)
        probed = socket
        try:
            sender = _sender(connection)
            if sender.socket is not socket:
                sender.connected(socket)
            probed = connection._sock = ProbedSocket(socket, sender.probe)
        except Exception as fault:
            faults.stop(fault)
        try:
            return original(parser, connection, *args, **kwargs)
        finally:
            # Another thread may have disconnected it.
            if connection._sock is probed:
                connection._sock = socket

    return on_connect


def _on_connect_async(original: Method) -> Method:
    def on_connect(parser: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            reader = getattr(connection, "_reader", None)
            if type(reader) is sys.modules["asyncio"].StreamReader:
                sender = _sender(connection)
                if sender.socket is not reader:
                    sender.connected(reader)
                    filter_stream(reader, sender.probe)
        except Exception as fault:
            faults.stop(fault)
        return original(parser, connection, *args, **kwargs)

    return on_connect


def _send(original: Method) -> Method:
    refusal = sys.modules["redis"].ResponseError

    def when_written(connection: Any, chunks: Any) -> Iterator[Any]:
        # This runs after redis-py has connected and checked the socket's health, either of which may replace it.
        if isinstance(chunks, str):
            chunks = [chunks]
        sender = getattr(connection, "_nilwatch", None)
        if sender is not None and sender.socket is connection._sock:
            if not sender.probe.sent and sender.needs_answer_before(chunks):
                connection.send_command("PING", check_health=False)
                with suppress(refusal):
                    connection.read_response()
            chunks = sender.annotate(chunks)
        yield from chunks

    # This and release have the parameters of redis-py's interfaces, since passing on *args would double their cost.
    def send_packed_command(connection: Any, command: Any, check_health: bool = True) -> Any:
        return original(connection, when_written(connection, command), check_health)

    return send_packed_command


def _send_async(original: Method) -> Method:
    refusal = sys.modules["redis"].ResponseError

    async def send_packed_command(connection: Any, command: Any, check_health: bool = True, **kwargs: Any) -> Any:
        # redis-py may write from a task of its own, so what may replace the socket is done first, in the caller's.
        if check_health and connection.health_check_interval and connection.is_connected:
            await connection.check_health()
        while not connection.is_connected:
            await original(connection, [], check_health, **kwargs)
        sender = getattr(connection, "_nilwatch", None)
        if sender is not None and sender.socket is connection._reader:
            if not sender.probe.sent and sender.needs_answer_before(command):
                await connection.send_command("PING", check_health=False)
                with suppress(refusal):
                    await connection.read_response()
                # Another task may have disconnected it meanwhile.
                return await send_packed_command(connection, command, False, **kwargs)
            command = sender.annotate(command)
        return await original(connection, command, False, **kwargs)

    return send_packed_command


def _lend(original: Method) -> Method:
    def lend(*args: Any, **kwargs: Any) -> Any:
        connection = original(*args, **kwargs)
        # A pool may be given any class, even one that takes no attribute.
        with suppress(AttributeError):
            _sender(connection).lease += 1
        return connection

    return lend


class _FreeConnections(Deque[Any]):
    """A node of the asyncio cluster is its own pool, and takes a connection back by appending it here."""

    def append(self, connection: Any) -> None:
        _end_lease(connection)
        super().append(connection)


def _acquire(original: Method) -> Method:
    lend = _lend(original)

    def acquire_connection(node: Any, *args: Any, **kwargs: Any) -> Any:
        if type(getattr(node, "_free", None)) is deque:
            node._free = _FreeConnections(node._free, node._free.maxlen)
        return lend(node, *args, **kwargs)

    return acquire_connection


def _release(original: Method) -> Method:
    def release(pool: Any, connection: Any) -> Any:
        _end_lease(connection)
        return original(pool, connection)

    return release


def _release_async(original: Method) -> Method:
    async def release(pool: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        _end_lease(connection)
        return await original(pool, connection, *args, **kwargs)

    return release


def _end_lease(connection: Any) -> None:
    try:
        sender = getattr(connection, "_nilwatch", None)
        if type(sender) is Sender:
            sender.lease += 1
            if sender.window.watching and not faults.stopped:
                _tell_of_leak(connection._conn if _is_proxy(connection) else connection, sender)
    except Exception as fault:
        faults.stop(fault)


def _tell_of_leak(connection: Any, sender: Sender) -> None:
    writer = getattr(connection, "_writer", None)
    socket = getattr(connection, "_sock", None) if writer is None else connection._reader
    note = sender.note_on_return(socket is sender.socket)
    # After a fork, the socket is still the parent's.
    if not note or getattr(connection, "pid", os.getpid()) != os.getpid():
        return
    if writer is None:
        try:
            connection._sock.sendall(note)
        except OSError:
            connection.disconnect()
    elif not writer.is_closing():
        # It raises that if its event loop has been closed.
        with suppress(RuntimeError):
            writer.write(note)
