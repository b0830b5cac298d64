"""Python records to Arrow tables, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import repeat
from typing import Any, TypeVar

import pyarrow as pa
from toolz import partition_all

from indexer.line import Line
from indexer.scripts import script_of
from indexer.store.schema import CROPS, LINES, VIDEOS, Correction, Video
from indexer.words import keywords

_SAMPLE_ROWS = 64
_CROPS_AN_ARRAY = 64
LINE_COLUMNS = [field.name for field in fields(Line) if field.name != "image"]
FROM_TEXT = {"keywords": keywords, "script": script_of}
"""The columns of `lines` that follow from `text`."""

Record = TypeVar("Record", Video, Correction)


def warm_up() -> None:
    """For a process that waits on its workers: Arrow's first array and first grouping each import a large library."""
    pa.table({"": [0]}).group_by("", use_threads=False).aggregate([])


def videos_table(videos: Sequence[Video]) -> pa.Table:
    return to_table({name: [getattr(video, name) for video in videos] for name in Video._fields}, VIDEOS)


def as_videos(table: pa.Table) -> list[Video]:
    return as_records(Video, table)


def as_records(record: type[Record], table: pa.Table) -> list[Record]:
    records: list[Record] = []
    for batch in table.select(record._fields).to_batches():
        plain = [column.view(pa.int64()) if pa.types.is_timestamp(column.type) else column for column in batch.columns]
        records += map(tuple.__new__, repeat(record), zip(*map(_values, plain), strict=True))  # twice as fast as _make
    return records


def _values(column: pa.Array) -> list[Any]:
    """Rows share a value that repeats, which halves the memory that a million videos take."""
    if column[1:].equals(column[:-1]):
        return column[:1].to_pylist() * len(column)
    values, shared = column.to_pylist(), dict[Any, Any]()
    repeats = len(set(values[:_SAMPLE_ROWS])) < _SAMPLE_ROWS / 2
    return list(map(shared.setdefault, values, values)) if repeats else values


def lines_table(video_id: str, path: str, lines: Sequence[Line]) -> pa.Table:
    columns = {name: [getattr(line, name) for line in lines] for name in LINE_COLUMNS}
    columns |= {"video_id": [video_id] * len(lines), "path": [path] * len(lines)}
    columns["line_id"] = [f"{video_id}-{n:06}" for n in range(len(lines))]
    ungrouped = {name: [None] * len(lines) for name in LINES.names}
    return to_table(ungrouped | columns | from_text(columns["text"]), LINES)


def crops_table(rows: pa.Table, images: Sequence[bytes]) -> pa.Table:
    """`rows` are the images' lines. Small arrays stay below Arrow's 2 GiB, and need no copying as they grow."""
    arrays = (pa.array(batch, pa.binary()) for batch in partition_all(_CROPS_AN_ARRAY, images))
    return pa.Table.from_arrays(
        [rows["line_id"], rows["video_id"], pa.chunked_array(arrays, pa.binary())], schema=CROPS
    )


def from_text(texts: Sequence[str | None]) -> dict[str, list[Any]]:
    return {name: list(map(derive, texts)) for name, derive in FROM_TEXT.items()}


def to_table(columns: dict[str, list[Any]], schema: pa.Schema) -> pa.Table:
    """Some or all of the schema's columns, in its order."""
    given = [field for field in schema if field.name in columns]
    arrays = [pa.array(_storable(columns[f.name]) if f.type == pa.string() else columns[f.name], f.type) for f in given]
    return pa.Table.from_arrays(arrays, schema=pa.schema(given))


def _storable(texts: Iterable[str | None]) -> list[bytes | None]:
    """A lone surrogate, which Parquet cannot hold, becomes `?`."""
    return [None if text is None else text.encode(errors="replace") for text in texts]
