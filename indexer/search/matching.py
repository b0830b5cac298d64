"""Where a query matches in one segment, and how well."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.search.columns import run_starts, stable_order
from indexer.search.query import Query
from indexer.search.segment import Segment
from indexer.search.vocabulary import FAR_FETCHED, SPACING, WRONG_LETTER
from indexer.words import UNSPACED

REACH = 3
"""How many lines of a caption may lie between one term of a query and another."""

_LONGEST_SPLIT_WORD = 32

# A match's flaws are the bits of one number, with the gravest highest, so that sorting by it ranks.
LOOSE = 1 << 14
_SCATTERED = 1 << 13
_COST = 1 << 9  # counts to 15
_OTHER_WORDS = 1 << 2  # counts to 127; the two bits below it count line breaks


class Spans(NamedTuple):
    """Stretches of a segment's words, from a first position to a last one, sorted by the first."""

    first: Array
    last: Array
    cost: Array

    def __len__(self) -> int:
        return len(self.first)

    def at(self, rows: Array) -> "Spans":
        return Spans(*(values.take(rows) for values in self))


_NONE = Spans(*np.zeros((3, 0), np.int32))


class Matches(NamedTuple):
    """For each hit: its first and last line, its flaws, and whether it is all that those lines say."""

    line: Array
    last_line: Array
    flaws: Array
    whole: Array


class Matcher:
    def __init__(self, segment: Segment, query: Query):
        self.segment, self.query = segment, query
        self._runs: dict[tuple[int, int], Spans] = {}
        self._words: dict[int, Spans] = {}
        self.terms: list[Spans] = []

    def matches(self) -> Matches | None:
        """One match for each line in which the query is found, or starts and runs on into the lines below."""
        query = self.query
        # The longest term is the likeliest to be absent, which saves looking for the others.
        for term in sorted(query.terms, key=lambda term: -sum(len(query.words[n]) for n in term)):
            self.terms.append(self._phrase(term))
            if not self.terms[-1]:
                return None
        if len(self.terms) == 1:
            return self._best_of_each_line(self.terms[0], _NONE)
        return self._best_of_each_line(self._phrase(range(len(query.words))), self._scattered())

    def marked(self, line: int) -> list[int]:
        """Which of a line's keywords are part of a match."""
        start, end = self.segment.first_position[line : line + 2].tolist()
        found: set[int] = set()
        for term in self.terms:
            stop = term.first.searchsorted(np.int32(end))
            near = term.at(np.arange(max(stop - (end - start) - 4, 0), stop))
            for first, last in zip(near.first.tolist(), near.last.tolist(), strict=True):
                found.update(range(max(first, start) - start, min(last + 1, end) - start))
        return sorted(found)

    def _phrase(self, words: range) -> Spans:
        """Where some of the query's words follow each other in one caption."""
        spans = self._word(words[0])
        for n in words[1:]:
            if not spans:
                break
            spans = _union(_extend(spans, self._word(n), 1), _extend(spans, self._joined(n - 1, n + 1), 0))
        if len(words) > 2:
            spans = _union(spans, self._joined(0, len(self.query.words)))
        return self._in_one_caption(spans)

    def _in_one_caption(self, spans: Spans) -> Spans:
        if spans.first is spans.last:
            return spans
        caption, line_at = self.segment.caption, self.segment.line_at
        return spans.at(np.flatnonzero(caption[line_at[spans.first]] == caption[line_at[spans.last]]))

    def _word(self, n: int) -> Spans:
        """Where one of the query's words stands: alone, run together with a neighbour, or with all the others."""
        if n not in self._words:
            word, count = self.query.words[n], len(self.query.words)
            alone = self._unspaced(word) if UNSPACED.match(word) else self._spaced(word)
            joined = {(n - 1, n + 1), (n, n + 2), (0, count)}
            self._words[n] = _union(alone, *(self._joined(start, stop) for start, stop in joined))
        return self._words[n]

    def _joined(self, start: int, stop: int) -> Spans:
        """Where a run of the query's words was read as one."""
        if (start, stop) not in self._runs:
            words, spans = self.query.words[max(start, 0) : stop], _NONE
            joinable = all(_may_join(a, b) for a, b in pairwise(words)) and not UNSPACED.search("".join(words))
            if len(words) > 1 and joinable and not self.query.exact:
                spans = self._occurrences(self._readings("".join(words), in_context=False))
            self._runs[start, stop] = Spans(spans.first, spans.last, spans.cost + SPACING)
        return self._runs[start, stop]

    def _spaced(self, word: str) -> Spans:
        whole = self._occurrences(self._readings(word, in_context=len(self.query.words) > 1))
        return whole if self.query.exact else _union(whole, self._split(word))

    def _readings(self, word: str, in_context: bool) -> dict[int, int]:
        vocabulary = self.segment.vocabulary
        alike = vocabulary.look_up((word,)).get(word, {})
        if self.query.exact:
            return {number: cost for number, cost in alike.items() if not cost}
        return vocabulary.misreadings(word, in_context) | alike

    def _occurrences(self, costs: dict[int, int]) -> Spans:
        if not costs:
            return _NONE
        positions, cost = self.segment.positions(costs)
        if len(costs) > 1:
            packed = np.sort(positions << 2 | cost)
            positions, cost = packed >> 2, packed & 3
        return Spans(positions, positions, cost)

    def _split(self, word: str) -> Spans:
        """Where a word was read with spaces inside it."""
        cuts, pieces = _pieces(word)
        known = self.segment.vocabulary.look_up(pieces) if pieces else {}
        steps = [(start, end) for start, end in cuts if word[start:end] in known]
        leads_on = {len(word)}
        for start, end in reversed(steps):
            if end in leads_on:
                leads_on.add(start)
        word_at = self.segment.word_at
        read_to: dict[int, Spans] = {}
        for start, end in steps:
            numbers = known[word[start:end]]
            if end not in leads_on:
                continue
            if start == 0:
                read_to[end] = self._occurrences(numbers)
            elif before := read_to.get(start):
                following = word_at.take(before.last + 1, mode="clip")
                fits = np.flatnonzero(np.logical_or.reduce([following == number for number in numbers]))
                if len(fits := fits[before.last[fits] + 1 < len(word_at)]):
                    first, last, cost = before.at(fits)
                    read_to[end] = _union(read_to.get(end, _NONE), Spans(first, last + 1, np.full_like(cost, SPACING)))
        return read_to.get(len(word), _NONE)

    def _unspaced(self, run: str) -> Spans:
        """Where a run of Chinese or Japanese characters stands. Of four or more, one may be wrong or lost."""
        known, size = self.segment.vocabulary.look_up(tuple(run)), len(run)
        forgiving = size >= 4 and not self.query.exact
        places = [self._occurrences(known.get(character, {})).first for character in run]
        rarest = sorted(range(size), key=lambda n: len(places[n]))[: 1 + forgiving]
        first = np.unique(np.concatenate([places[n] - n + lost for n in rarest for lost in range(1 + forgiving)]))
        first = first[first >= 0]
        stretch, word_at = first[:, None] + np.arange(size), self.segment.word_at
        read = np.where(stretch < len(word_at), word_at.take(stretch, mode="clip"), -2) if len(first) else stretch
        wanted = np.array([min(known.get(character, [-1])) for character in run])
        right = read == wanted

        def spans(rows: Array, length: int, cost: int) -> Spans:
            rows = rows & (first + length <= len(word_at))
            return self._in_one_caption(Spans(first[rows], first[rows] + (length - 1), np.full_like(first[rows], cost)))

        exact = spans(right.all(axis=1), size, 0)
        if not forgiving:
            return exact
        fault = right.argmin(axis=1)
        rest = np.arange(size) > fault[:, None]
        pardonable = ~np.array([character.isnumeric() for character in run])[fault]
        wrong = (right | ~rest).all(axis=1)
        lost = ((read[:, :-1] == wanted[1:]) | ~rest[:, 1:]).all(axis=1)
        return _union(
            exact, spans(pardonable & wrong, size, WRONG_LETTER), spans(pardonable & lost, size - 1, FAR_FETCHED)
        )

    def _scattered(self) -> Spans:
        """Where all the terms stand near each other in a caption, in any order."""
        anchors, *others = self.terms
        first, last, cost = anchors
        for term in others:
            chosen, near = self._nearest(anchors, term)
            loose = np.flatnonzero(near & (chosen.cost > 0))
            if len(loose) and (exact := term.at(np.flatnonzero(term.cost == 0))):  # prefer one that is further off
                better, is_near = self._nearest(anchors.at(loose), exact)
                for values, replacements in zip(chosen, better, strict=True):
                    values[loose[is_near]] = replacements[is_near]
            kept = np.flatnonzero(near)
            grown = Spans(np.minimum(first, chosen.first), np.maximum(last, chosen.last), cost + chosen.cost)
            anchors, (first, last, cost) = anchors.at(kept), grown.at(kept)
        return Spans(first, last, cost)

    def _nearest(self, anchors: Spans, term: Spans) -> tuple[Spans, Array]:
        """For each anchor, the span of `term` that is the fewest lines away, and whether that is within reach."""
        line_at, caption = self.segment.line_at, self.segment.caption
        line = line_at[anchors.first]
        after = term.first.searchsorted(anchors.first)
        sides = np.maximum(after - 1, 0), np.minimum(after, len(term) - 1)
        lines = line_at.take(term.first)
        captions, own = caption.take(lines), caption.take(line)
        up, down = (np.where(captions[side] == own, np.abs(lines[side] - line), REACH + 1) for side in sides)
        return term.at(np.where(up < down, *sides)), np.minimum(up, down) <= REACH

    def _best_of_each_line(self, in_order: Spans, scattered: Spans) -> Matches:
        first, last, cost = map(np.concatenate, zip(in_order, scattered, strict=True))
        line, last_line = self.segment.line_at[first], self.segment.line_at[last]
        starts = self.segment.first_position
        others = starts[last_line + 1] - starts[line] - (last - first + 1)
        flaws = (cost > 0) * np.int32(LOOSE) + np.minimum(cost, 15) * _COST
        flaws += np.minimum(others, 127) * _OTHER_WORDS + np.minimum(last_line - line, 3)
        flaws[len(in_order) :] += _SCATTERED
        kept = _least_flawed(line, flaws)
        if (last_line != line).any():  # a match that runs into a line which has its own is no second hit
            kept = kept[np.sort(_least_flawed(last_line[kept], flaws[kept]))]
        whole = (others[kept] == 0) & (kept < len(in_order))
        return Matches(line[kept], last_line[kept], flaws[kept].astype(np.uint16), whole)


def _least_flawed(line: Array, flaws: Array) -> Array:
    """Which match is the best of each line, in the order of the lines."""
    packed = np.sort(line.astype(np.int64) << 40 | flaws.astype(np.int64) << 25 | np.arange(len(line)))
    return packed[run_starts(packed >> 40)] & (1 << 25) - 1


def _may_join(left: str, right: str) -> bool:
    """Whether a space may come or go between two words. Between digits, only one that sets off thousands."""
    return not (left[-1] + right[0]).isdigit() or bool(re.fullmatch(r"(\d{3})+", right) and len(left) % 3)


@lru_cache(maxsize=256)
def _pieces(word: str) -> tuple[list[tuple[int, int]], tuple[str, ...]]:
    """The start and end of each piece that stray spaces could cut from a word, and those pieces."""
    if not 3 <= len(word) <= _LONGEST_SPLIT_WORD:
        return [], ()
    ends = [0, *(n for n in range(1, len(word)) if _may_join(word[:n], word[n:])), len(word)]
    cuts = [(start, end) for start in ends for end in ends if 0 < end - start < len(word)]
    return cuts, tuple({word[start:end] for start, end in cuts})


def _union(*several: Spans) -> Spans:
    """All the spans, keeping the cheapest of those that start at one position."""
    several = tuple(spans for spans in several if spans)
    if len(several) < 2:
        return several[0] if several else _NONE
    first, last, cost = map(np.concatenate, zip(*several, strict=True))
    order = stable_order(first << 4 | np.minimum(cost, 15))
    return Spans(first, last, cost).at(order[run_starts(first[order])])


def _extend(spans: Spans, by: Spans, step: int) -> Spans:
    """Those of `spans` that one of `by` continues, starting `step` positions after their last."""
    if not by:
        return _NONE
    following = np.minimum(by.first.searchsorted(spans.last + step), len(by) - 1)
    fits = np.flatnonzero(by.first[following] == spans.last + step)
    following = following[fits]
    return Spans(spans.first[fits], by.last[following], spans.cost[fits] + by.cost[following])
