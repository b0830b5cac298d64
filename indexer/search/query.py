"""What a user asks for: words, phrases and filters."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, combinations, groupby, pairwise, product, starmap
from typing import get_args

from indexer.block import KINDS
from indexer.errors import UsageError
from indexer.line import Motion
from indexer.times import is_timecode, parse_time
from indexer.words import UNSPACED, keywords

LONGEST_QUERY = 500
"""In characters. The widest line of print has about 150."""

MOST_CHOICES = 32
"""Each choice among a query's ORs costs a search of its own."""

_QUOTES = re.compile('["“”„‟«»「」『』＂]')


@dataclass(frozen=True)
class Query:
    """Words to find. A run of Chinese, Japanese or Thai characters counts as one word here."""

    words: tuple[str, ...]
    terms: tuple[range, ...]
    """The stretches of `words` that must each appear unbroken: a word alone, "a quoted phrase", or Jean-Luc."""
    exact: bool
    others: tuple["Query", ...] = ()
    """A line that matches one of these is a hit too."""


Term = list[str]


def parse_query(text: str, exact: bool = False) -> Query:
    if len(text) > LONGEST_QUERY:
        raise UsageError(f"the query has {len(text):,} characters, and the limit is {LONGEST_QUERY}")
    typed: list[tuple[Term, bool]] = []
    for number, part in enumerate(_QUOTES.split(text)):  # a quote that is left open closes at the end
        terms = [part] if number % 2 else part.split()
        typed += [(words, term == "OR" and not number % 2) for term in terms if (words := _words(term))]
    if not typed:
        raise UsageError("there is nothing to search for: a query needs a letter or a digit")
    choices: list[list[Term]] = []
    joins = False
    for number, (words, is_or) in enumerate(typed):
        if joins:
            choices[-1].append(words)
            joins = False
        elif not (joins := is_or and 0 < number < len(typed) - 1):
            choices.append([words])
    if math.prod(map(len, choices)) > MOST_CHOICES:
        raise UsageError(f"the query's ORs make more than {MOST_CHOICES} searches of it")
    # TRICK OR TREAT may have been copied from a caption, so it is also sought as it stands.
    return _any_of([[words for words, _ in typed], *product(*choices)], exact)


def relaxed(query: Query) -> Iterator[Query]:
    """The query without any one of its words, then without any two, and so on while half of them are left."""
    words = [[word] for word in query.words]
    for kept in reversed(range(math.ceil(len(words) / 2), len(words))):
        if query.others or math.comb(len(words), kept) > MOST_CHOICES:
            return
        yield _any_of(combinations(words, kept), query.exact)


def _any_of(choices: Iterable[Sequence[Term]], exact: bool) -> Query:
    queries = []
    for terms in choices:
        places = tuple(starmap(range, pairwise(accumulate(map(len, terms), initial=0))))
        queries.append(Query(tuple(chain(*terms)), places, exact))
    first, *others = dict.fromkeys(queries)
    return replace(first, others=tuple(others))


def _words(term: str) -> list[str]:
    runs = groupby(keywords(term), key=lambda word: bool(UNSPACED.match(word)))
    return [word for unspaced, run in runs for word in (["".join(run)] if unspaced else run)]


Bound = float | str | Mapping[str, float] | None
"""Seconds; or a timecode, which `Catalogue.timed` turns into the seconds of each `video_id`."""


@dataclass(frozen=True)
class Filters:
    """Which lines count. An empty tuple or None lets every line through."""

    paths: tuple[str, ...] = ()
    start: Bound = None
    end: Bound = None
    motions: tuple[str, ...] = ()
    min_confidence: float | None = None
    kinds: tuple[str, ...] = ()
    video_ids: tuple[str, ...] = ()


def parse_filters(
    path: str | Sequence[str] | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    motion: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    kind: str | Sequence[str] | None = None,
) -> Filters:
    """Filters as people give them: one value or several, and times in seconds, as 1:02:03 or as timecodes."""
    first, last = (
        time.strip() if isinstance(time, str) and is_timecode(time) else parse_time(time) for time in (start, end)
    )
    filters = Filters(_several(path), first, last, _several(motion), min_confidence, _several(kind))
    if isinstance(first, float) and isinstance(last, float) and last <= first:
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
