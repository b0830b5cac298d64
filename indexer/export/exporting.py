"""Writing an index, some of its videos or the hits of a query to files that other programs open."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.errors import IndexerError, UsageError
from indexer.export.formats import as_csv, as_jsonl, as_srt, as_vtt
from indexer.search.filtering import passing_all
from indexer.search.query import Filters, Query, parse_filters, parse_query
from indexer.search.searcher import Searcher
from indexer.store import real_path
from indexer.store.index import read_shard
from indexer.store.schema import LINES, TABLES

_TABLE_FORMATS = {"csv": as_csv, "jsonl": as_jsonl}
_SUBTITLE_FORMATS = {"srt": as_srt, "vtt": as_vtt}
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
    overwrite: bool = False,
) -> list[Path]:
    """Write the lines that pass the filters, or the hits of `query` among them. Returns the files written.

    For `csv` and `jsonl`, `output` is a file, or `-` for standard output; its extension is the default format.
    For `srt` and `vtt` it is a folder, in which `news/a.mxf` becomes `news/a.mxf.srt`.
    """
    target = Path(output).expanduser()
    format = (format or target.suffix[1:]).lower()
    if format not in _TABLE_FORMATS | _SUBTITLE_FORMATS:
        raise UsageError(f"cannot export as {format!r}: give the format as csv, jsonl, srt or vtt")
    searcher = Searcher(index)
    if any(target.resolve().is_relative_to((searcher.index.folder / table).resolve()) for table in TABLES):
        raise UsageError(f"{target} is inside a table of the index, which must hold nothing but Parquet")
    asked = None if query is None else parse_query(query, exact)
    selection = _Selection(searcher, asked, parse_filters(path, start, end, motion, min_confidence))
    if notice := selection.catalogue.notice():
        warnings.warn(notice, stacklevel=2)

    if format in _SUBTITLE_FORMATS:
        return _export_subtitles(selection, target, format, overwrite)
    content = _TABLE_FORMATS[format](selection.tables())
    if str(output) == "-":
        sys.stdout.buffer.writelines(content)
        return []
    _check_free(target, overwrite)
    return [_write(target, content)]


class _Selection:
    def __init__(self, searcher: Searcher, query: Query | None, filters: Filters):
        self._index, self._filters = searcher.index, filters
        self.catalogue = searcher.catalogue()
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
                yield table.select(["path", "start", "top", "left", "end", "text"]).drop_null()
        else:
            for numbers in np.array_split(np.arange(len(self._hits)), len(self._hits) // _ROWS_AT_ONCE + 1):
                yield self._hits.table(numbers).select(["path", "start", "top", "left", "end", "caption"])

    def _lines(self) -> Iterator[pa.Table]:
        yield pa.Table.from_batches([], LINES)
        by_path = Filters(self._filters.paths)
        for shard in self._index.shards("lines"):
            # A few videos of a large index should not cost a reading of all of it.
            if not by_path.paths or passing_all(by_path, read_shard(shard, ["path"])).true_count:
                lines = read_shard(shard, LINES.names)
                yield lines.filter(passing_all(self._filters, lines))


def _export_subtitles(selection: _Selection, folder: Path, format: str, overwrite: bool) -> list[Path]:
    if str(folder) == "-" or folder.is_file():
        raise UsageError(f"{format} gives one file for each video, so the output must be a folder, and {folder} is not")

    def file_for(path: str) -> Path:
        if PurePath(path).anchor or ".." in PurePath(path).parts:
            raise IndexerError(f"the index holds a path that leads out of its archive: {path}")
        return real_path(folder, f"{path}.{format}")

    if folder.exists():  # refuse before the first file is written, not halfway
        for table in selection.cues():
            for path in pc.unique(table["path"]).to_pylist():
                _check_free(file_for(path), overwrite)
    written = []
    rows = (row for table in selection.cues() for row in zip(*table.to_pydict().values(), strict=True))
    for path, lines in groupby(rows, itemgetter(0)):
        cues = [(start, end, text) for _, start, _, _, end, text in sorted(lines)]
        _check_free(file_for(path), overwrite)  # where names ignore case, two videos may want one file
        written.append(_write(file_for(path), _SUBTITLE_FORMATS[format](cues)))
    return written


def _check_free(file: Path, overwrite: bool) -> None:
    if file.is_dir():
        raise UsageError(f"{file} is a folder: name a file to write")
    if file.is_file() and not overwrite:
        raise UsageError(f"{file} exists already: choose another output, or replace it with --overwrite")


def _write(file: Path, content: Iterable[bytes]) -> Path:
    """The file appears whole or not at all."""
    if file.exists() and not file.is_file():  # a pipe or a device, such as /dev/stdout
        with file.open("wb") as stream:
            stream.writelines(content)
        return file
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.resolve().with_name(f".indexer-{os.urandom(8).hex()}")
    try:
        with unfinished.open("xb") as stream:
            stream.writelines(content)
        unfinished.replace(file.resolve())
    except OSError as error:
        raise IndexerError(f"cannot write {file}: {error.strerror or error}") from error
    finally:
        unfinished.unlink(missing_ok=True)
    return file
