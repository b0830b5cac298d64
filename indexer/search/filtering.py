"""Which lines pass a user's filters."""

import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from indexer.search.columns import as_arrow, as_numpy, take
from indexer.search.query import Filters
from indexer.store import matcher


def passing_all(filters: Filters, lines: pa.Table) -> pa.Array:
    return as_arrow(passing(filters, lines, np.arange(len(lines))))


def passing(filters: Filters, lines: pa.Table | pa.RecordBatch, rows: Array) -> Array:
    """For each of some rows of `lines`, whether it passes."""

    def column(name: str) -> pa.Array:
        values = lines.column(name)
        return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values

    passes = np.ones(len(rows), bool)
    if not len(rows):
        return passes
    if filters.start is not None:
        passes &= as_numpy(column("end"))[rows] > filters.start
    if filters.end is not None:
        passes &= as_numpy(column("start"))[rows] < filters.end
    if filters.min_confidence:
        confidence = take(column("text_confidence"), rows)
        passes &= as_numpy(confidence.is_valid()) & (as_numpy(confidence) >= np.float32(filters.min_confidence))
    for name, wanted in (("motion", filters.motions), ("kind", filters.kinds), ("path", filters.paths)):
        if wanted:  # test each distinct value once
            values = column(name).dictionary_encode()
            codes = as_numpy(values.indices)[rows]
            present = np.flatnonzero(np.bincount(codes))
            test = matcher(wanted) if name == "path" else wanted.__contains__
            allowed = np.zeros(len(values.dictionary), bool)
            allowed[present] = [test(value) for value in take(values.dictionary, present).to_pylist()]
            passes &= allowed[codes]
    return passes
