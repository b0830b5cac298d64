"""`indexer read`: the text of some videos, with no index. The analysis is a run's."""

import os
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from indexer.archive.fingerprint import video_ids
from indexer.archive.roots import File
from indexer.errors import IndexerError, UsageError
from indexer.executor import work_through
from indexer.export.programmes import Batch
from indexer.export.selection import selected
from indexer.jobs.analysing import Analysing, Outcome, Source, Videos
from indexer.jobs.tasks import start_workers
from indexer.jobs.turns import Turns
from indexer.jobs.unfinished import Unfinished
from indexer.progress import Progress
from indexer.search.query import Filters, parse_filters
from indexer.settings import Settings, StrPath, load_settings
from indexer.store import Video, stored_path
from indexer.store.grouping import with_blocks
from indexer.store.rows import lines_table, warm_up

if TYPE_CHECKING:
    import pandas


class Text(NamedTuple):
    """What one file gave."""

    path: str
    rows: Batch
    problem: str | None
    failed: bool
    """Whether nothing of it could be read."""
    complete: bool
    """Whether all that the file still holds was read."""


def read(
    path: StrPath | Sequence[StrPath],
    *,
    kind: str | Sequence[str] | None = None,
    config: StrPath | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    ocr: str | None = None,
    language: str | None = None,
    progress: bool = False,
) -> "pandas.DataFrame":
    """The lines of a video, or of several, in reading order, with the columns of `lines` and the timecodes.

    Raises an IndexerError for a file that cannot be read, and warns of one that is read only in part.
    """
    settings = load_settings(config, cluster=cluster, workers=workers, ocr=ocr, language=language)
    texts = read_files([path] if isinstance(path, str | os.PathLike) else path, settings, progress, kind)
    for text in texts:
        if text.failed:
            raise IndexerError(f"cannot read {text.path}: {text.problem}")
        if text.problem:
            warnings.warn(f"{text.path} is read only in part: {text.problem}", stacklevel=2)
    return pa.concat_tables(text.rows.lines for text in texts).to_pandas()


def read_files(
    paths: Sequence[StrPath],
    settings: Settings,
    shown: bool,
    kind: str | Sequence[str] | None = None,
    whole_blocks: bool = False,
) -> list[Text]:
    """In the order given, each file once."""
    filters = parse_filters(kind=kind)
    names = list(dict.fromkeys(os.fsdecode(path) for path in paths))
    if not names:
        raise UsageError("name a video to read")
    files = list(map(video_file, names))
    sources = [Source(File(name, file.stat().st_size, 0), file) for name, file in zip(names, files, strict=True)]
    outcomes: dict[int, Outcome] = {}
    with (
        start_workers(settings, settings.analysis, len(sources), [files]) as executor,
        closing(Progress("Reading", sum(source.file.size for source in sources), shown)) as progress,
        tempfile.TemporaryDirectory() as scratch,
    ):
        videos = Videos(len(sources), sources.__getitem__, outcomes.__setitem__)
        turns, unfinished = Turns([""] * len(sources), settings.readers_of), Unfinished(Path(scratch))
        analysing = Analysing(videos, turns, unfinished, settings.analysis, progress, executor.cores)
        work_through(executor, analysing.next_task, lambda last: warm_up())
    return [_text(stored_path(name), files[n], outcomes[n], filters, whole_blocks) for n, name in enumerate(names)]


def video_file(path: StrPath) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise UsageError(f"{path} is a folder: name its videos, or index it with `indexer run --archive`")
    if not file.exists():
        raise UsageError(f"there is no file {path}")
    return file.absolute()


def _text(path: str, file: Path, outcome: Outcome, filters: Filters, whole_blocks: bool) -> Text:
    result, video_id = outcome.result, next(video_ids(outcome.fingerprint, path))
    video = outcome.described(Video(video_id, path, "ok"))
    grouped = with_blocks(lines_table(video_id, path, result.lines), result.blocks)
    grouped = grouped._replace(lines=grouped.lines.sort_by("reading_order"))
    rows = Batch(*selected(grouped, [video], filters, whole_blocks), {video_id: (video, file)})
    complete = all(failure.cause == "damage" for failure in result.failures)
    return Text(path, rows, result.problem, result.failed, complete)
