"""Holds the stack walks for commands other than WATCH to 2% of a core.

A quarter of that is kept for the first few commands a second of each kind, so that no flood starves a rare one. The
rest goes by rank. Threads race on the accounts, which at worst costs a walk.
"""

from __future__ import annotations

from typing import Callable, NamedTuple

# A walk that took longer was held up by something else, such as another thread.
_LONGEST_WALK = 300e-6
# Even a site that is already known must be sent.
_SHORTEST_WALK = 3e-6
_KINDS = 1024
_RARE_INTERVAL = 0.1
_RARE_BURST = 2.0


class Rank(NamedTuple):
    """A lower rank has fewer seconds of credit, and so gets only what the higher ones leave."""

    credit: float
    price: int


# It pays eight times the price, since such commands are most of what applications send.
OTHER = Rank(1.0, 8)
GUARDED_KEY = Rank(2.0, 1)
IN_TRANSACTION = Rank(3.0, 1)


class SiteBudget:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        # Each holds the time at which what has been spent will have been earned.
        self._rare_paid_at = self._ranked_paid_at = clock()
        self._kind_paid_at = [clock()] * _KINDS

    def site(self, kind: object, rank: Rank, walk: Callable[[], bytes]) -> bytes:
        """What the walk gives, or nothing if the budget is spent."""
        now = self._clock()
        slot = hash(kind) % _KINDS
        rare = self._kind_paid_at[slot] - now < _RARE_BURST and self._rare_paid_at - now < 4.0
        if not rare and self._ranked_paid_at - now >= rank.credit:
            return b""
        site = walk()
        cost = min(max(self._clock() - now, _SHORTEST_WALK), _LONGEST_WALK)
        if rare:
            self._kind_paid_at[slot] = max(self._kind_paid_at[slot], now) + _RARE_INTERVAL
            self._rare_paid_at = max(self._rare_paid_at, now) + cost * 200
        else:
            self._ranked_paid_at = max(self._ranked_paid_at, now) + cost * 67 * rank.price
        return site
