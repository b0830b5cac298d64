"""Writing an index, some of its videos or the hits of a query to files that other programs open."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from indexer.errors import UsageError
from indexer.export.files import check_free, subtitle_file, write
from indexer.export.formats import CUE_COLUMNS, SUBTITLE_FORMATS, TABLE_FORMATS, cues_by_programme
from indexer.search.filtering import passing_all
from indexer.search.query import Filters, Query, parse_filters, parse_query
from indexer.search.searcher import Searcher
from indexer.store.grouping import read_lines
from indexer.store.schema import LINES, TABLES
from indexer.store.shards import read_shard

_ROWS_AT_ONCE = 100_000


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
    overwrite: bool = False,
) -> list[Path]:
    """Write the lines that pass the filters, or the hits of `query` among them. Returns the files written.

    For `csv` and `jsonl`, `output` is a file, or `-` for standard output; its extension is the default format.
    For `srt` and `vtt` it is a folder, in which `news/a.mxf` becomes `news/a.mxf.srt`.
    """
    target = Path(output).expanduser()
    format = (format or target.suffix[1:]).lower()
    if format not in TABLE_FORMATS | SUBTITLE_FORMATS:
        raise UsageError(f"cannot export as {format!r}: give the format as csv, jsonl, srt or vtt")
    searcher = Searcher(index)
    if any(target.resolve().is_relative_to((searcher.index.folder / table).resolve()) for table in TABLES):
        raise UsageError(f"{target} is inside a table of the index, which must hold nothing but Parquet")
    asked = None if query is None else parse_query(query, exact)
    selection = _Selection(searcher, asked, parse_filters(path, start, end, motion, min_confidence, kind))
    if notice := selection.catalogue.notice():
        warnings.warn(notice, stacklevel=2)

    if format in SUBTITLE_FORMATS:
        return _export_subtitles(selection, target, format, overwrite)
    return write(target, TABLE_FORMATS[format](selection.tables()), overwrite)


class _Selection:
    def __init__(self, searcher: Searcher, query: Query | None, filters: Filters):
        self.catalogue = searcher.catalogue()
        self._index, self._filters = searcher.index, self.catalogue.timed(filters)
        self._hits = searcher.find(query, filters) if query else None

    def tables(self) -> Iterator[pa.Table]:
        """The rows, a bounded number at a time, with hits best first. There is always one table, for its columns."""
        if self._hits is None:
            yield from map(self.catalogue.with_timecodes, self._lines())
        else:
            for numbers in np.array_split(self._hits.best(), len(self._hits) // _ROWS_AT_ONCE + 1):
                yield self._hits.table(numbers)

    def cues(self) -> Iterator[pa.Table]:
        """The rows that have text. Those of one video follow each other."""
        if self._hits is None:
            for table in self._lines():
                yield table.select([*CUE_COLUMNS, "text"]).filter(table["text"].is_valid())
        else:
            for numbers in np.array_split(np.arange(len(self._hits)), len(self._hits) // _ROWS_AT_ONCE + 1):
                yield self._hits.table(numbers).select([*CUE_COLUMNS, "caption"])

    def _lines(self) -> Iterator[pa.Table]:
        yield pa.Table.from_batches([], LINES)
        by_path = Filters(self._filters.paths)
        for shard in self._index.shards("lines"):
            # A few videos of a large index should not cost a reading of all of it.
            if not by_path.paths or passing_all(by_path, read_shard(shard, ["path"])).true_count:
                lines = read_lines(shard)
                yield lines.filter(passing_all(self._filters, lines))


def _export_subtitles(selection: _Selection, folder: Path, format: str, overwrite: bool) -> list[Path]:
    if str(folder) == "-" or folder.is_file():
        raise UsageError(f"{format} gives one file for each video, so the output must be a folder, and {folder} is not")
    if folder.exists():  # refuse before the first file is written, not halfway
        for table in selection.cues():
            for source in table.group_by(["path", "programme"]).aggregate([]).to_pylist():
                check_free(subtitle_file(folder, source["path"], source["programme"], format), overwrite)
    written = []
    for path, programme, cues in cues_by_programme(selection.cues()):
        written += write(subtitle_file(folder, path, programme, format), SUBTITLE_FORMATS[format](cues), overwrite)
    return written
