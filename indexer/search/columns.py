"""Moving between Arrow and numpy. Arrow's own ways import pandas, which takes longer than a search."""

from typing import Any

import numpy as np
import pyarrow as pa

from indexer.arrays import Array


def as_numpy(column: pa.Array) -> Array:
    """A view of a column of numbers. What stands in place of a null is arbitrary."""
    if pa.types.is_boolean(column.type):
        return as_numpy(column.cast(pa.uint8())).view(bool)
    kind = np.dtype({"float": "float32"}.get(str(column.type), str(column.type)))
    return np.frombuffer(column.buffers()[1] or b"", kind, len(column), column.offset * kind.itemsize)


def as_arrow(values: Array) -> pa.Array:
    if values.dtype == bool:
        return as_arrow(values.view(np.uint8)).cast(pa.bool_())
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def strings(texts: list[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int32, len(encoded)))
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def scalar(text: str) -> pa.Scalar:
    return strings([text])[0]


def take(column: Any, rows: Array) -> Any:
    return column.take(as_arrow(rows))


def offsets_of(counts: Array) -> Array:
    """Where each of some runs of these lengths starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)


def ranges(starts: Array, ends: Array) -> Array:
    """The numbers from each start up to its end, one range after the other."""
    offsets = offsets_of(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)


def run_starts(values: Array) -> Array:
    """For each value, whether it differs from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def stable_order(keys: Array) -> Array:
    """A stable argsort of keys below 2**32. Sorting the keys with their places attached is several times as fast."""
    packed = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return packed.astype(np.uint32).view(np.int32)
