"""Where one word of a query stands in a segment, however it was misread."""

import re
from functools import lru_cache
from itertools import pairwise, starmap

import numpy as np

from indexer.arrays import Array
from indexer.search.query import Query
from indexer.search.segment import Segment
from indexer.search.spans import NOWHERE, Spans, in_one_block, union
from indexer.search.vocabulary import FAR_FETCHED, LOOK_ALIKE, SPACING, WRONG_LETTER, shape
from indexer.words import UNSPACED

_LONGEST_SPLIT_WORD = 32


def occurrences(segment: Segment, words: tuple[str, ...], query: Query) -> Spans:
    """Where one word of `query` stands, or several of its words that were read as one."""
    word, alone = "".join(words), len(words) == 1
    if UNSPACED.search(word):
        return _unspaced(segment, word, query.exact) if alone else NOWHERE
    if not alone and (query.exact or not all(starmap(_may_join, pairwise(words)))):
        return NOWHERE
    alike = segment.vocabulary.look_up((word,)).get(word, {})
    if query.exact:
        return _positions(segment, {number: cost for number, cost in alike.items() if not cost})
    if alone and sum(map(str.isalpha, word)) >= 3 and not word.isalpha() and shape(word).isalpha():  # as in w0man
        alike = dict.fromkeys(segment.vocabulary.look_up((shape(word),)).get(shape(word), ()), LOOK_ALIKE) | alike
    misread = segment.vocabulary.misreadings(word, in_context=alone and len(query.words) > 1)
    spans = _positions(segment, misread | alike)
    return union(spans, _split(segment, word)) if alone else Spans(spans.first, spans.last, spans.cost + SPACING)


def _positions(segment: Segment, costs: dict[int, int]) -> Spans:
    if not costs:
        return NOWHERE
    positions, cost = segment.positions(costs)
    if len(costs) > 1:
        packed = np.sort(positions << 2 | cost)
        positions, cost = packed >> 2, packed & 3
    return Spans(positions, positions, cost)


def _split(segment: Segment, word: str) -> Spans:
    """Where a word was read with spaces inside it."""
    cuts, pieces = _pieces(word)
    known = segment.vocabulary.look_up(pieces) if pieces else {}
    steps = [(start, end) for start, end in cuts if word[start:end] in known]
    leads_on = {len(word)}
    for start, end in reversed(steps):
        if end in leads_on:
            leads_on.add(start)
    word_at = segment.word_at
    read_to: dict[int, Spans] = {}
    for start, end in steps:
        numbers = known[word[start:end]]
        if end not in leads_on:
            continue
        if start == 0:
            read_to[end] = _positions(segment, numbers)
        elif before := read_to.get(start):
            following = word_at.take(before.last + 1, mode="clip")
            fits = np.flatnonzero(np.logical_or.reduce([following == number for number in numbers]))
            if len(fits := fits[before.last[fits] + 1 < len(word_at)]):
                first, last, cost = before.at(fits)
                read_to[end] = union(read_to.get(end, NOWHERE), Spans(first, last + 1, np.full_like(cost, SPACING)))
    return read_to.get(len(word), NOWHERE)


def _unspaced(segment: Segment, run: str, exact: bool) -> Spans:
    """Where a run of Chinese or Japanese characters stands. Of four or more, one may be wrong or lost."""
    known, size = segment.vocabulary.look_up(tuple(run)), len(run)
    forgiving = size >= 4 and not exact
    places = [_positions(segment, known.get(character, {})).first for character in run]
    rarest = sorted(range(size), key=lambda n: len(places[n]))[: 1 + forgiving]
    first = np.unique(np.concatenate([places[n] - n + lost for n in rarest for lost in range(1 + forgiving)]))
    first = first[first >= 0]
    stretch, word_at = first[:, None] + np.arange(size), segment.word_at
    read = np.where(stretch < len(word_at), word_at.take(stretch, mode="clip"), -2) if len(first) else stretch
    wanted = np.array([min(known.get(character, [-1])) for character in run])
    right = read == wanted

    def spans(rows: Array, length: int, cost: int) -> Spans:
        rows = rows & (first + length <= len(word_at))
        return in_one_block(segment, Spans(first[rows], first[rows] + (length - 1), np.full_like(first[rows], cost)))

    whole = spans(right.all(axis=1), size, 0)
    if not forgiving:
        return whole
    fault = right.argmin(axis=1)
    rest = np.arange(size) > fault[:, None]
    pardonable = ~np.array([character.isnumeric() for character in run])[fault]
    wrong = (right | ~rest).all(axis=1)
    lost = ((read[:, :-1] == wanted[1:]) | ~rest[:, 1:]).all(axis=1)
    return union(whole, spans(pardonable & wrong, size, WRONG_LETTER), spans(pardonable & lost, size - 1, FAR_FETCHED))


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
