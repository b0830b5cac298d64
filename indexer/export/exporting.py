"""Writing an index, some of its videos or the hits of a query to files that other programs open."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from indexer.errors import UsageError
from indexer.export.output import OF_LINES, Output
from indexer.export.selection import batches_of, batches_of_hits
from indexer.search.query import parse_filters, parse_query
from indexer.search.searcher import Searcher
from indexer.store.schema import TABLES


def export(
    output: str | os.PathLike[str],
    format: str | None = None,
    index: str | os.PathLike[str] = "index",
    *,
    query: str | None = None,
    exact: bool = False,
    path: str | Sequence[str] | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    motion: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    kind: str | Sequence[str] | None = None,
    canvas: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write what passes the filters, or the hits of `query` among it. Returns the files written.

    `output` is a file, or `-` for standard output; its extension is the default format. `srt`, `vtt`, `iiif`, `mmif`
    and `edl` give a file for each video, so for several it is a folder, in which `news/a.mxf` becomes `news/a.mxf.srt`.
    """
    target, searcher = Output(output, format, overwrite, canvas), Searcher(index)
    if any(target.path.resolve().is_relative_to((searcher.index.folder / table).resolve()) for table in TABLES):
        raise UsageError(f"{target.path} is inside a table of the index, which must hold nothing but Parquet")
    filters = searcher.catalogue().timed(parse_filters(path, start, end, motion, min_confidence, kind))
    hits = None if query is None else searcher.find(parse_query(query, exact), filters)
    if notice := searcher.catalogue().notice():
        warnings.warn(notice, stacklevel=2)
    if hits is not None and target.format in OF_LINES:
        return target.write(lambda: batches_of_hits(hits))
    return target.write(lambda: batches_of(searcher.index, filters, hits, target.format not in OF_LINES))
