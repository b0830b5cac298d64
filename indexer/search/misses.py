"""Why a search has no hits, and what comes closest."""

from dataclasses import replace
from typing import Any, NamedTuple

from indexer.search.filtering import passing_all
from indexer.search.hits import Hits
from indexer.search.query import Filters, Query, relaxed
from indexer.search.searcher import Searcher

_FILTERS = {
    "path": "paths",
    "from": "start",
    "to": "end",
    "motion": "motions",
    "kind": "kinds",
    "confidence": "min_confidence",
}
"""The field of `Filters` for each name that people know."""


class Miss(NamedTuple):
    no_such_path: bool = False
    """The path filter matches no file."""
    filters: tuple[str, ...] = ()
    """The filters that leave out every hit, with `exact` as one of them."""
    hidden: int = 0
    """How many hits there are without those."""
    closest: Hits | None = None
    """If no line has all the words, those that have the most."""


def explain_miss(searcher: Searcher, query: Query, filters: Filters) -> Miss:
    if filters.paths and not passing_all(Filters(filters.paths), searcher.catalogue().details).true_count:
        return Miss(no_such_path=True, filters=("path",))
    applied = [name for name, field in _FILTERS.items() if getattr(filters, field) != getattr(Filters, field)]
    applied += ["exact"] * query.exact

    def hits_without(*names: str) -> int:
        cleared: dict[str, Any] = {field: getattr(Filters, field) for name, field in _FILTERS.items() if name in names}
        return len(searcher.find(_forgiving(query) if "exact" in names else query, replace(filters, **cleared)))

    if applied and (hidden := hits_without(*applied)):
        alone = (Miss(filters=(name,), hidden=count) for name in applied if (count := hits_without(name)))
        return next(alone, Miss(filters=tuple(applied), hidden=hidden))
    return Miss(closest=next((hits for fewer in relaxed(query) if len(hits := searcher.find(fewer, filters))), None))


def _forgiving(query: Query) -> Query:
    return replace(query, exact=False, others=tuple(map(_forgiving, query.others)))
