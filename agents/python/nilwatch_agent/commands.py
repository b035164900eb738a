"""Finds the commands in what redis-py has packed, and says what each does as far as that decides its note."""

from __future__ import annotations

from typing import List, Sequence, Tuple

# Plain numbers, because each command is compared with several and an Enum is slow to reach.
# Those from WATCH on begin or end a window or a transaction.
KEYLESS, READ, WRITE, SCRIPT, WATCH, MULTI, UNWATCH, END = range(8)

_NAMES = {
    WATCH: b"WATCH",
    MULTI: b"MULTI",
    UNWATCH: b"UNWATCH",
    END: b"EXEC DISCARD RESET",
    SCRIPT: b"EVAL EVALSHA FCALL",
    READ: b"""
        BITCOUNT BITFIELD_RO BITPOS DUMP EXISTS EXPIRETIME GEODIST GEOHASH GEOPOS GEOSEARCH GET GETBIT GETRANGE HEXISTS
        HGET HGETALL HKEYS HLEN HMGET HRANDFIELD HSCAN HSTRLEN HTTL HVALS JSON.GET JSON.MGET LINDEX LLEN LPOS LRANGE
        MGET PEXPIRETIME PFCOUNT PTTL SCARD SDIFF SINTER SISMEMBER SMEMBERS SMISMEMBER SORT_RO SRANDMEMBER SSCAN STRLEN
        SUNION TTL TYPE XLEN XPENDING XRANGE XREAD XREVRANGE ZCARD ZCOUNT ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE
        ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE""",
    KEYLESS: b"""
        ACL ASKING AUTH CLIENT CLUSTER COMMAND CONFIG DBSIZE ECHO HELLO INFO KEYS MONITOR PING PSUBSCRIBE PUBLISH PUBSUB
        PUNSUBSCRIBE QUIT READONLY READWRITE ROLE SCAN SCRIPT SELECT SENTINEL SPUBLISH SSUBSCRIBE SUBSCRIBE SUNSUBSCRIBE
        TIME UNSUBSCRIBE WAIT""",
}
# An unknown command counts as a write.
VERBS = {name: verb for verb, names in _NAMES.items() for name in names.split()}
BLOCKING = frozenset(b"BLMOVE BLMPOP BLPOP BRPOP BRPOPLPUSH BZMPOP BZPOPMAX BZPOPMIN XREAD XREADGROUP".split())

# The index of the chunk that a command starts in, where in it, and its first words.
Command = Tuple[int, int, List[bytes]]

# How much of a command is searched for its first words.
HEAD = 256
_ARRAY, _STRING = b"*$"


def find(chunks: Sequence[bytes]) -> list[Command]:
    """Empty unless they are whole commands, cut into chunks only at values, as redis-py's packers do it."""
    try:
        first = chunks[0]
        if type(first) is not bytes:
            return []
        if len(chunks) == 1 and first[0] == _ARRAY and first.find(b"\r\n*") < 0:
            words = first[:HEAD].split(b"\r\n")[2::2]
            return [(0, 0, words)] if words else []
        return _walk(chunks)
    except (AttributeError, LookupError, TypeError, ValueError):
        return []


def _walk(chunks: Sequence[bytes]) -> list[Command]:
    commands: list[Command] = []
    words_left = at = 0
    for index, chunk in enumerate(chunks):
        size = len(chunk)
        while at < size:
            end = chunk.index(b"\r\n", at)
            number = int(chunk[at + 1 : end])
            if number < 0 or chunk[at] != (_STRING if words_left else _ARRAY):
                return []
            if words_left:
                words_left -= 1
                at = end + number + 4
            else:
                words = bytes(chunk[at : at + HEAD]).split(b"\r\n", 2 * number + 1)[2::2]
                if not words:
                    return []
                commands.append((index, at, words))
                words_left = number
                at = end + 2
        at -= size
    return [] if words_left or at else commands


def insert(chunks: Sequence[bytes], notes: list[tuple[int, int, bytes]]) -> list[bytes]:
    """Puts each note at its place. The chunks stay apart, since each has its own time limit and may be huge."""
    pieces: dict[int, list[bytes]] = {}
    copied: dict[int, int] = {}
    for index, at, note in notes:
        pieces.setdefault(index, []).extend((chunks[index][copied.get(index, 0) : at], note))
        copied[index] = at
    result = list(chunks)
    for index, before in pieces.items():
        result[index] = b"".join((*before, chunks[index][copied[index] :]))
    return result
