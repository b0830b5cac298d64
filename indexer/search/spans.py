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


def union(*several: Spans) -> Spans:
    """All the spans, keeping the cheapest of those that start at one position."""
    several = tuple(spans for spans in several if spans)
    if len(several) < 2:
        return several[0] if several else NOWHERE
    first, last, cost = map(np.concatenate, zip(*several, strict=True))
    order = stable_order(first << 4 | np.minimum(cost, 15))
    return Spans(first, last, cost).at(order[run_starts(first[order])])


def extend(spans: Spans, by: Spans, step: int) -> Spans:
    """Those of `spans` that one of `by` continues, starting `step` positions after their last."""
    if not by:
        return NOWHERE
    following = np.minimum(by.first.searchsorted(spans.last + step), len(by) - 1)
    fits = np.flatnonzero(by.first[following] == spans.last + step)
    following = following[fits]
    return Spans(spans.first[fits], by.last[following], spans.cost[fits] + by.cost[following])


def in_one_block(segment: Segment, spans: Spans) -> Spans:
    if spans.first is spans.last:  # single words
        return spans
    block, line_at = segment.block, segment.line_at
    return spans.at(np.flatnonzero(block[line_at[spans.first]] == block[line_at[spans.last]]))
