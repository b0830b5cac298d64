"""Python records to Arrow tables.

`pyarrow.array` imports pandas, which would add a quarter of a second and 50 MB to every run.
Arrow's JSON reader and its raw buffers do the same work without it.
"""

import io
import json
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.json

from indexer.line import Line
from indexer.store.schema import CROPS, LINES, VIDEOS, Video
from indexer.words import keywords


def to_table(rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    """A lone surrogate, which Parquet cannot hold, becomes `?`."""
    text = "\n".join(map(json.JSONEncoder(ensure_ascii=False, default=float).encode, rows)).encode(errors="replace")
    if not text:
        return pa.Table.from_batches([], schema)
    return pyarrow.json.read_json(
        io.BytesIO(text),
        pyarrow.json.ReadOptions(use_threads=False, block_size=min(len(text) + 1, 2**26)),
        pyarrow.json.ParseOptions(explicit_schema=schema),
    )


def videos_table(videos: Iterable[Video]) -> pa.Table:
    at = VIDEOS.get_field_index("indexed_at")
    table = to_table(map(Video._asdict, videos), VIDEOS.set(at, pa.field("indexed_at", pa.int64())))
    kind = VIDEOS.field(at).type
    times = [chunk.view(kind) for chunk in table.column(at).chunks]
    return table.set_column(at, VIDEOS.field(at), pa.chunked_array(times, kind))


def lines_and_crops(video: Video, lines: Sequence[Line]) -> tuple[pa.Table, pa.Table]:
    """A video's rows of `lines` and of `crops`."""
    owner = {"video_id": video.video_id, "path": video.path}
    columns = [field.name for field in fields(Line) if field.name != "image"]
    rows = (
        {name: getattr(line, name) for name in columns}
        | owner
        | {"line_id": f"{video.video_id}-{n:06}", "keywords": keywords(line.text)}
        for n, line in enumerate(lines)
    )
    table = to_table(rows, LINES)
    offsets = array("i", accumulate((len(line.image) for line in lines), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(line.image for line in lines))]
    images = pa.Array.from_buffers(pa.binary(), len(lines), buffers)
    return table, pa.Table.from_arrays([table["line_id"], table["video_id"], images], schema=CROPS)
