"""What a user asks for: words, phrases and filters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import get_args

from indexer.block import KINDS
from indexer.errors import UsageError
from indexer.line import Motion
from indexer.times import parse_time
from indexer.words import UNSPACED, keywords

LONGEST_QUERY = 500
"""In characters. The widest line of print has about 150."""

_QUOTES = re.compile('["“”„‟«»「」『』＂]')


@dataclass(frozen=True)
class Query:
    """Words to find. A run of Chinese, Japanese or Thai characters counts as one word here."""

    words: tuple[str, ...]
    terms: tuple[range, ...]
    """The stretches of `words` that must each appear unbroken: a word alone, "a quoted phrase", or Jean-Luc."""
    exact: bool


def parse_query(text: str, exact: bool = False) -> Query:
    if len(text) > LONGEST_QUERY:
        raise UsageError(f"the query has {len(text):,} characters, and the limit is {LONGEST_QUERY}")
    words: list[str] = []
    terms = []
    for number, part in enumerate(_QUOTES.split(text)):  # a quote that is left open closes at the end
        for term in [part] if number % 2 else part.split():
            if found := _words(term):
                terms.append(range(len(words), len(words) + len(found)))
                words += found
    if not words:
        raise UsageError("there is nothing to search for: a query needs a letter or a digit")
    return Query(tuple(words), tuple(terms), exact)


def _words(term: str) -> list[str]:
    runs = groupby(keywords(term), key=lambda word: bool(UNSPACED.match(word)))
    return [word for unspaced, run in runs for word in (["".join(run)] if unspaced else run)]


@dataclass(frozen=True)
class Filters:
    """Which lines count. An empty tuple or None lets every line through."""

    paths: tuple[str, ...] = ()
    start: float | None = None
    end: float | None = None
    motions: tuple[str, ...] = ()
    min_confidence: float | None = None
    kinds: tuple[str, ...] = ()


def parse_filters(
    path: str | Sequence[str] | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    motion: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    kind: str | Sequence[str] | None = None,
) -> Filters:
    """Filters as people give them: one value or several, and times in seconds or as 1:02:03."""
    times = parse_time(start), parse_time(end)
    filters = Filters(_several(path), *times, _several(motion), min_confidence, _several(kind))
    if filters.start is not None and filters.end is not None and filters.end <= filters.start:
        raise UsageError(f"the time range from {start} to {end} is empty")
    if unknown := set(filters.motions) - set(get_args(Motion)):
        raise UsageError(f"unknown motion {min(unknown)!r}: use static, crawl or roll")
    if unknown := set(filters.kinds) - set(KINDS):
        raise UsageError(f"unknown kind {min(unknown)!r}: use {', '.join(KINDS[:-1])} or {KINDS[-1]}")
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"a confidence is between 0 and 1, and {min_confidence} is not")
    return filters


def _several(values: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(value for value in ([values] if isinstance(values, str) else values or []) if value)
