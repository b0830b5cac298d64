"""Searching an index, which a run may be changing meanwhile."""

import os
import threading
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from indexer.errors import UsageError
from indexer.search.cache import Cache, stamp
from indexer.search.catalogue import Catalogue
from indexer.search.hits import Hits
from indexer.search.query import Filters, Query, parse_filters, parse_query
from indexer.search.segment import Segment
from indexer.store import Index

if TYPE_CHECKING:
    import pandas


def search(
    query: str,
    index: str | os.PathLike[str] = "index",
    *,
    exact: bool = False,
    path: str | Sequence[str] | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    motion: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    kind: str | Sequence[str] | None = None,
    limit: int | None = None,
) -> "pandas.DataFrame":
    """The lines that match `query`, best first. Warns if part of the archive is not searchable.

    Each row has the columns of `lines`, and `caption`, `exact` and the timecodes. `path` takes shell patterns;
    `start` and `end` are times within each video; `min_confidence` applies to `text_confidence`.
    """
    if limit is not None and limit < 0:
        raise UsageError(f"the limit cannot be {limit}")
    filters = parse_filters(path, start, end, motion, min_confidence, kind)
    hits = Searcher(index).find(parse_query(query, exact), filters)
    if notice := hits.catalogue.notice():
        warnings.warn(notice, stacklevel=2)
    return hits.table(hits.best(limit)).to_pandas()


class Searcher:
    """Keeps an index open between searches, and notices what has changed in it. Threads may share one."""

    def __init__(self, folder: str | os.PathLike[str], *, for_long: bool = False):
        self._for_long = for_long
        self.index = Index(folder)
        self._cache = Cache(self.index)
        self._catalogue: tuple[object, Catalogue] | None = None
        self._building = threading.Lock()

    def find(self, query: Query, filters: Filters) -> Hits:
        catalogue = self.catalogue()
        return Hits(self.segments(), catalogue, query, catalogue.timed(filters))

    def segments(self) -> list[Segment]:
        with self._building:
            segments = self._cache.segments()
        for segment in segments:
            segment.stays_mapped = self._for_long
        return segments

    def catalogue(self) -> Catalogue:
        self.index = index = Index(self.index.folder)
        state = index.manifest, stamp(index.shards("videos"))
        if not self._catalogue or self._catalogue[0] != state:
            self._catalogue = state, Catalogue(index)
        return self._catalogue[1]
