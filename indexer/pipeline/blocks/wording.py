"""What a text looks like: a person's name, a place, a trade or plain words; its case, figures and punctuation."""

import math
import re
from functools import lru_cache
from zlib import crc32

import numpy as np

from indexer.arrays import Array
from indexer.words import UNSPACED, keywords

SORTS = ("given name", "family name", "place", "trade", "word", "frequent word")
BUCKETS = 2**18
LEVELS_A_NAT = 24
"""The table's weights are stored as bytes of this many levels."""
LONGEST_WORD_LETTERS, MOST_WORDS = 24, 24
REMEMBERED_TEXTS = 50_000

BRIEF = 14
"""The first so many features stand for a text where it is only a neighbour."""
PERSON, UPPER, TITLED = 0, 6, 7
"""The places of some of them."""
FEATURES = 42

_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"\D[:：]",
        r"[.?!…。？！؟।][\"”’»)]?$",
        r"\d[/.:'-]\d|\d{4}",
        r"[,，、،]",
        # The rest are not among the brief ones.
        r"[:：]$",
        r"[?!？！؟]",
        r"[,;]$",
        r"^[-–—>♪\[(]",
        r"^[•·*▪]|^\d{1,2}[.)] ",
        r"www|https?:|\.[a-z]{2,3}\b|@",
        r"[\"“”«»]",
        r"\b\w\.",
        r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4}",
        r"\d[:']\d\d",
        r"\.\.|…",
        r"[&/|•·+]| [-–—] ",
        r"\w['’]\w",
    )
]
_BRIEF_PATTERNS = 4


def spelled(word: str) -> str:
    """Without case, accents or punctuation; empty if it has no letters."""
    letters = "".join(keywords(word))[:LONGEST_WORD_LETTERS]
    return "" if letters.isdigit() else letters


def buckets(spelling: str) -> list[int]:
    """The rows of the table that speak of a word: its length, its runs of two to four letters, and itself thrice."""
    marked = f"<{spelling}>"
    runs = [marked[n : n + size] for size in (2, 3, 4) for n in range(len(marked) - size + 1)]
    length = f"{len(spelling)} {bool(UNSPACED.match(spelling))}"
    whole = [crc32(marked[::step].encode(errors="replace"), seed) for seed, step in ((1, 1), (2, -1), (3, 1))]
    return [number % BUCKETS for number in (*(crc32(run.encode(errors="replace")) for run in (*runs, length)), *whole)]


class Wording:
    def __init__(self, table: Array, bias: Array) -> None:
        self._table, self._bias = table, bias
        self.of = lru_cache(REMEMBERED_TEXTS)(self._features)
        self._sorts = lru_cache(REMEMBERED_TEXTS)(self._sorts_of)

    def _sorts_of(self, word: str) -> tuple[float, ...]:
        """How likely a word is to be of each of `SORTS`; nothing for figures and signs."""
        if not (spelling := spelled(word)):
            return ()
        scores = self._table[buckets(spelling)].sum(axis=0) / LEVELS_A_NAT + self._bias
        odds = np.exp(scores - scores.max())
        return tuple((odds / odds.sum()).tolist())

    def _features(self, text: str) -> Array:
        words = text.split()[:MOST_WORDS]
        sorts = [sort for word in words if (sort := self._sorts(word))] or [(0.0,) * len(SORTS)]
        given, family, place, trade, plain, frequent = (sum(each) / len(sorts) for each in zip(*sorts, strict=True))
        size, count = max(len(text), 1), max(len(words), 1)
        upper, lower = sum(map(str.isupper, text)), sum(map(str.islower, text))
        matches = [bool(pattern.search(text)) for pattern in _PATTERNS]
        brief = [given + family, place, trade, plain, frequent, math.log(count) / 2, upper / max(upper + lower, 1)]
        brief += [sum(word[0].isupper() for word in words) / count, sum(map(str.isdigit, text)) / size]
        brief += [math.log(size) / 3, *matches[:_BRIEF_PATTERNS]]
        ends = [*sorts[0][:4], *sorts[-1][:4], sorts[-1][5]]
        extremes = [min(sort[0] + sort[1] for sort in sorts), max(sort[3] for sort in sorts)]
        shape = [text[:1].islower(), not upper + lower, bool(UNSPACED.search(text)), not text]
        return np.array([*brief, *matches[_BRIEF_PATTERNS:], *ends, *extremes, *shape], np.float32)
