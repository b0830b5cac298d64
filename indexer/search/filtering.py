"""Which lines pass a user's filters."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from indexer.search.columns import as_arrow, as_numpy, take
from indexer.search.query import Bound, Filters
from indexer.store import matcher


def passing_all(filters: Filters, lines: pa.Table) -> pa.Array:
    return as_arrow(passing(filters, lines, np.arange(len(lines))))


def passing(filters: Filters, lines: pa.Table | pa.RecordBatch, rows: Array) -> Array:
    """For each of some rows of `lines`, whether it passes."""

    def column(name: str) -> pa.Array:
        values = lines.column(name)
        return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values

    def of_each(name: str, function: Callable[[Any], Any], kind: type) -> Array:
        """`function` of a column's value in each row. It is called once for each distinct value."""
        values = column(name).dictionary_encode()
        codes = as_numpy(values.indices)[rows]
        present = np.flatnonzero(np.bincount(codes))
        results: Array = np.zeros(len(values.dictionary), kind)
        results[present] = [function(value) for value in take(values.dictionary, present).to_pylist()]
        return results[codes]

    def seconds(bound: Bound) -> Any:
        return of_each("video_id", lambda key: bound.get(key, np.nan), float) if isinstance(bound, Mapping) else bound

    passes = np.ones(len(rows), bool)
    if not len(rows):
        return passes
    if filters.start is not None:
        passes &= as_numpy(column("end"))[rows] > seconds(filters.start)
    if filters.end is not None:
        passes &= as_numpy(column("start"))[rows] < seconds(filters.end)
    if filters.min_confidence:
        confidence = take(column("text_confidence"), rows)
        is_sure = as_numpy(confidence.is_valid()) & (as_numpy(confidence) >= np.float32(filters.min_confidence))
        passes &= is_sure | as_numpy(take(column("correction"), rows).is_valid())
    for name, wanted in (("motion", filters.motions), ("kind", filters.kinds), ("video_id", filters.video_ids)):
        if wanted:
            passes &= of_each(name, wanted.__contains__, bool)
    if filters.paths:
        passes &= of_each("path", matcher(filters.paths), bool)
    return passes
