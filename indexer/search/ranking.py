"""The order of hits.

Exact hits come first. Then every wording has its turn before any is repeated, and a logo or a clock is repeated only
after all the rest. Within a turn, the hit with the fewest flaws comes first.

A hit's rank depends only on the hits with its wording and no more flaws, so a few of millions can be ranked alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.search.columns import run_starts, stable_order
from indexer.search.matching import LOOSE

REPEATS_OF_A_WHOLE_LINE = 4
"""Someone who types all that a line says wants its appearances, so these come this many at a time."""
FEW_HITS = 20_000
"""Up to this many are ranked all at once."""

_LAST_TURN = 0xFFFF
_NUMBER_BITS, _TURN_BITS, _HASH_BITS = 31, 46, 20


class Ranking(NamedTuple):
    """What decides the order, for each hit."""

    flaws: Array
    whole: Array
    fixture: Array
    """It is in a logo or a clock."""
    lasting: Array
    wording: Array

    def of(self, numbers: Array) -> Array:
        """For each of some hits, a rank that is lower the better it is."""
        hashes, wanted = self.wording & np.uint32(2**_HASH_BITS - 1), np.zeros(2**_HASH_BITS, bool)
        wanted[hashes[numbers]] = True
        rivals = np.flatnonzero(wanted[hashes])
        return self._among(rivals)[rivals.searchsorted(numbers)]

    def leaders(self) -> Iterator[Array]:
        """The numbers of the best hits, best first: a few, then more and more, and at last all."""
        share, enough = max(len(self.flaws) // FEW_HITS, 1), FEW_HITS
        while enough < len(self.flaws):
            sample = np.sort(self.flaws[::share])
            worst = sample[enough // share]
            ranks = self._among(np.flatnonzero(self.flaws < worst))
            # No hit that was left out can do better than the first turn with that many flaws.
            yield _numbers(ranks[ranks < _rank(np.array([worst]), 0, 0)])
            enough *= 4
        yield _numbers(self._among(np.arange(len(self.flaws))))

    def _among(self, numbers: Array) -> Array:
        flaws, whole, fixture, lasting, wording = (values.take(numbers) for values in self)
        by_flaws = np.argsort(flaws, kind="stable")
        by_wording = by_flaws[stable_order(wording[by_flaws])]
        place = np.arange(len(numbers))
        repeat = np.empty(len(numbers), np.int64)
        repeat[by_wording] = place - np.maximum.accumulate(place * run_starts(wording[by_wording]))
        several, waits = REPEATS_OF_A_WHOLE_LINE, fixture | lasting
        turn = np.where(whole, (repeat + waits * (several - 1)) // several, repeat + waits)
        turn[(fixture > 0) & (repeat > 0)] = _LAST_TURN
        return _rank(flaws, np.minimum(turn, _LAST_TURN), numbers)


def _rank(flaws: Array, turn: Array | int, number: Array | int) -> Array:
    return ((flaws >= LOOSE) << 16 | turn) << _TURN_BITS | flaws.astype(np.int64) << _NUMBER_BITS | number


def _numbers(ranks: Array) -> Array:
    return np.sort(ranks) & 2**_NUMBER_BITS - 1
