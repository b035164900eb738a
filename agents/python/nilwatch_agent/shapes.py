"""Remembers what kinds of key this process guards."""

from __future__ import annotations

import re
from functools import lru_cache

_LONGEST = 96
_MOST = 4096
_NUMBERED = re.compile(rb"(?<![^:])[^:0-9]*[0-9][^:]*")

guarded: set[bytes] = set()


def of(key: bytes) -> bytes:
    """Its parts between colons, without the last and those that hold a digit: cart:42 and cart:ann have one shape."""
    before, colon, last = key[:_LONGEST].rpartition(b":")
    return _without_numbers(before if colon else last)


def guard(shape: bytes) -> None:
    if len(guarded) >= _MOST:
        guarded.clear()
    guarded.add(shape)


@lru_cache(_MOST)
def _without_numbers(parts: bytes) -> bytes:
    return _NUMBERED.sub(b"", parts)
