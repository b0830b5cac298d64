"""Where a query matches in one segment, and how well."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.scripts import letter_script
from indexer.search.columns import run_starts
from indexer.search.occurrences import occurrences
from indexer.search.query import Query
from indexer.search.segment import Segment
from indexer.search.spans import NOWHERE, Spans, extend, in_one_block, union

REACH = 3
"""How many lines of a block may lie between one term of a query and another. In a slate, name or credit, any may."""
_OUT_OF_REACH = 2**31 - 1
FORGIVEN_THAI_SIGNS = 7
"""A Thai word needs this many letters and marks before one may be wrong. Each says less than a Chinese character."""

# A match's flaws are the bits of one number, with the gravest highest, so that sorting by it ranks.
LOOSE = 1 << 14
_SCATTERED = 1 << 13
_COST = 1 << 9  # counts to 15
_OTHER_WORDS = 1 << 2  # counts to 127; the two bits below it count line breaks


class Matches(NamedTuple):
    """For each hit: its first and last line, its flaws, and whether it is all that those lines say."""

    line: Array
    last_line: Array
    flaws: Array
    whole: Array


class Matcher:
    """Finds a query by any of its choices."""

    def __init__(self, segment: Segment, query: Query):
        self.segment = segment
        self._choices = [_Choice(segment, choice) for choice in (query, *query.others)]

    def matches(self) -> Matches | None:
        found = {choice: matches for choice in self._choices if (matches := choice.matches()) is not None}
        self._choices = list(found)
        if len(found) < 2:
            return next(iter(found.values()), None)
        together = Matches(*map(np.concatenate, zip(*found.values(), strict=True)))
        kept = _least_flawed(together.line, together.flaws)
        return Matches(*(each[kept] for each in together))

    def marked(self, line: int) -> list[int]:
        """Which of a line's keywords are part of a match."""
        return sorted({word for choice in self._choices for word in choice.marked(line)})


class _Choice:
    def __init__(self, segment: Segment, query: Query):
        self.segment, self.query = segment, query
        self._looked_up: dict[tuple[str, ...], Spans] = {}
        self._words: dict[int, Spans] = {}
        self._terms: list[Spans] = []

    def matches(self) -> Matches | None:
        """One match for each line in which the query is found, or starts and runs on into the lines below."""
        words, terms = self.query.words, self.query.terms
        asked = Counter(words[term.start : term.stop] for term in terms)
        places = {words[term.start : term.stop]: term for term in terms}
        needed = []
        try:
            # The longest term is the likeliest to be absent, which saves looking for the others.
            for term in sorted(asked, key=lambda term: -len("".join(term))):
                if not (spans := self._phrase(places[term])):
                    return None
                self._terms.append(spans)
                needed.append(self._repeated(spans, asked[term]))
            if len(terms) == 1:
                return self._best_of_each_line(spans, NOWHERE)
            scattered = self._scattered(needed) if all(needed) else NOWHERE
            return self._best_of_each_line(self._phrase(range(len(words))), scattered)
        finally:
            self._looked_up.clear()
            self._words.clear()

    def marked(self, line: int) -> set[int]:
        start, end = self.segment.first_position[line : line + 2].tolist()
        found: set[int] = set()
        for term in self._terms:
            stop = term.first.searchsorted(np.int32(end))
            near = term.at(np.arange(max(stop - (end - start) - 4, 0), stop))
            for first, last in zip(near.first.tolist(), near.last.tolist(), strict=True):
                found.update(range(max(first, start) - start, min(last + 1, end) - start))
        return found

    def _phrase(self, words: range) -> Spans:
        """Where some of the query's words follow each other in one block."""
        spans = self._word(words[0])
        for n in words[1:]:
            if not spans:
                break
            spans = union(extend(spans, self._word(n), 1), extend(spans, self._as_one(n - 1, n + 1), 0))
        if len(words) > 2:
            spans = union(spans, self._as_one(0, len(self.query.words)))
        return in_one_block(self.segment, spans)

    def _word(self, n: int) -> Spans:
        """Where one of the query's words stands: alone, run together with a neighbour, or with all the others."""
        count = len(self.query.words)
        if n not in self._words:
            runs = {(n, n + 1), (max(n - 1, 0), n + 1), (n, min(n + 2, count)), (0, count)}
            self._words[n] = union(*(self._as_one(start, stop) for start, stop in runs))
        return self._words[n]

    def _as_one(self, start: int, stop: int) -> Spans:
        words = self.query.words[start:stop]
        if words not in self._looked_up:
            strict = letter_script(words[0][0]) == "Thai" and len(words[0]) < FORGIVEN_THAI_SIGNS
            query = replace(self.query, exact=True) if strict else self.query
            self._looked_up[words] = occurrences(self.segment, words, query)
        return self._looked_up[words]

    def _repeated(self, term: Spans, times: int) -> Spans:
        """Where a term stands as often as the query has it, so that "1 1" does not find the score 1 0."""
        if times == 1:
            return term
        found = []
        for spans in (term, term.at(np.flatnonzero(term.cost == 0))):
            first = np.arange(len(spans) - times + 1)
            cost = sum(spans.cost[first + n] for n in range(times))
            found.append(Spans(spans.first[first], spans.last[first + times - 1], np.asarray(cost)))
        spans, line_at = in_one_block(self.segment, union(*found)), self.segment.line_at
        line = line_at[spans.first]
        return spans.at(np.flatnonzero(line_at[spans.last] - line <= self._reach(line)))

    def _reach(self, line: Array) -> Array:
        return np.where(self.segment.catalogued.take(line), _OUT_OF_REACH - 1, REACH)

    def _scattered(self, terms: list[Spans]) -> Spans:
        """Where all the terms stand near each other in a block, in any order."""
        anchors, *others = terms
        grown = anchors
        for term in others:
            kept = self._sharing_a_block(anchors.first, term.first)
            chosen, near = self._nearest(places := anchors.first.take(kept), term.first)
            loose = np.flatnonzero(near & (term.cost.take(chosen) > 0))
            if len(loose) and len(exact := np.flatnonzero(term.cost == 0)):  # prefer one that is further off
                better, is_near = self._nearest(places[loose], term.first.take(exact))
                chosen[loose[is_near]] = exact[better[is_near]]
            kept, found = kept[near], term.at(chosen[near])
            anchors, (first, last, cost) = anchors.at(kept), grown.at(kept)
            grown = Spans(np.minimum(first, found.first), np.maximum(last, found.last), cost + found.cost)
        return grown

    def _sharing_a_block(self, places: Array, others: Array) -> Array:
        """Which of some positions lie in a block that has one of the others."""
        line_at, block = self.segment.line_at, self.segment.block
        has_other = np.zeros(len(block), bool)
        has_other[block.take(line_at.take(others))] = True
        return np.flatnonzero(has_other.take(block.take(line_at.take(places))))

    def _nearest(self, places: Array, others: Array) -> tuple[Array, Array]:
        """For each of some positions, which of the others is the fewest lines away, and whether that is in reach."""
        line_at, block = self.segment.line_at, self.segment.block
        line, after = line_at.take(places), others.searchsorted(places)
        sides = np.maximum(after - 1, 0), np.minimum(after, len(others) - 1)
        lines, own = (line_at.take(others.take(side)) for side in sides), block.take(line)
        up, down = (np.where(block.take(other) == own, np.abs(other - line), _OUT_OF_REACH) for other in lines)
        return np.where(up < down, *sides), np.minimum(up, down) <= self._reach(line)

    def _best_of_each_line(self, in_order: Spans, scattered: Spans) -> Matches:
        first, last, cost = map(np.concatenate, zip(in_order, scattered, strict=True)) if scattered else in_order
        line, last_line = self.segment.line_at.take(first), self.segment.line_at.take(last)
        starts = self.segment.first_position
        others = starts[1:].take(last_line) - starts.take(line) - (last - first + 1)
        flaws = (cost > 0) * np.int32(LOOSE) + np.minimum(cost, 15) * _COST
        flaws += np.minimum(others, 127) * _OTHER_WORDS + np.minimum(last_line - line, 3)
        flaws[len(in_order) :] += _SCATTERED
        kept = _least_flawed(line, flaws)
        if (last_line != line).any():  # a match that runs into a line which has its own is no second hit
            kept = kept[np.sort(_least_flawed(last_line[kept], flaws[kept]))]
        whole = (others.take(kept) == 0) & (kept < len(in_order))
        return Matches(line.take(kept), last_line.take(kept), flaws.take(kept).astype(np.uint16), whole)


def _least_flawed(line: Array, flaws: Array) -> Array:
    """Which match is the best of each line, in the order of the lines."""
    packed = line.astype(np.int64) << 40
    packed |= flaws.astype(np.int64) << 25
    packed |= np.arange(len(line))
    packed.sort(kind="stable")  # which is quick on what is nearly in order
    return packed[run_starts(packed >> 40)] & (1 << 25) - 1
