"""Stretches of a segment's words, and ways to combine them."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.search.columns import run_starts, stable_order
from indexer.search.segment import Segment


class Spans(NamedTuple):
    """Each runs from a first position to a last one. They are sorted by the first."""

    first: Array
    last: Array
    cost: Array

    def __len__(self) -> int:
        return len(self.first)

    def at(self, rows: Array) -> "Spans":
        return Spans(*(values.take(rows) for values in self))


NOWHERE = Spans(*np.zeros((3, 0), np.int32))
_FEW_TIMES = 8


def union(*several: Spans) -> Spans:
    """All the spans, keeping the cheapest of those that start at one position."""
    several = tuple(spans for spans in several if spans)
    if len(several) < 2:
        return several[0] if several else NOWHERE
    most, *rest = sorted(several, key=len, reverse=True)
    if len(most) > _FEW_TIMES * sum(map(len, rest)):
        return _with_few(most, union(*rest))
    first, last, cost = map(np.concatenate, zip(*several, strict=True))
    order = stable_order(first << 4 | np.minimum(cost, 15))
    return Spans(first, last, cost).at(order[run_starts(first[order])])


def _with_few(spans: Spans, few: Spans) -> Spans:
    """As `union`, without sorting the many again."""
    places = spans.first.searchsorted(few.first)
    taken = spans.first.take(places, mode="clip") == few.first
    new = np.flatnonzero(~taken)
    cheaper = np.flatnonzero(taken & (few.cost < spans.cost.take(places, mode="clip")))
    old = np.ones(len(spans) + len(new), bool)
    moved = places + np.cumsum(~taken) - ~taken
    old[moved[new]] = False
    merged = Spans(*np.empty((3, len(old)), np.int32))
    for together, own, others in zip(merged, spans, few, strict=True):
        together[old] = own
        together[moved[new]], together[moved[cheaper]] = others[new], others[cheaper]
    return merged


def extend(spans: Spans, by: Spans, step: int) -> Spans:
    """Those of `spans` that one of `by` continues, starting `step` positions after their last."""
    if not by:
        return NOWHERE
    starts_one = np.zeros(by.first[-1] + 2, bool)
    starts_one[by.first] = True
    spans = spans.at(np.flatnonzero(starts_one.take(spans.last + step, mode="clip")))
    following = by.first.searchsorted(spans.last + step)
    return Spans(spans.first, by.last[following], spans.cost + by.cost[following])


def in_one_block(segment: Segment, spans: Spans) -> Spans:
    long, block, line_at = np.flatnonzero(spans.first != spans.last), segment.block, segment.line_at
    broken = long[block[line_at[spans.first[long]]] != block[line_at[spans.last[long]]]]
    return Spans(*(np.delete(values, broken) for values in spans)) if len(broken) else spans
