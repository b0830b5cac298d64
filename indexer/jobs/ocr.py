"""`indexer ocr`: read the stored crops, without the videos. It fills columns, and never changes rows or ids."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from indexer.errors import IndexerError, UsageError
from indexer.executor.child import Failure
from indexer.executor.loop import work_through
from indexer.executor.on_dask import Task, start_workers
from indexer.jobs.tasks import read_images
from indexer.progress import Progress, say
from indexer.settings import Analysis, StrPath, load_settings
from indexer.store import Index, Video
from indexer.store.index import read_shard, shard_path
from indexer.store.reconcile import reconcile
from indexer.store.writer import Writer, open_writer

_BATCH = 48
"""About a second of reading."""

_HOPELESS = 20
"""When this many crops fail in a row, each tried alone, the engine is at fault."""


@dataclass
class OcrSummary:
    """Counts are of lines."""

    index: Path
    engine: str
    read: int = 0
    unreadable: int = 0
    """Tried, with no text found. Such a line keeps an earlier reading, if it has one."""
    unread: int = 0
    """Still in the index with no engine having tried them."""
    failed: dict[str, str] = field(default_factory=dict)
    """By path, why some of a video's lines could not be tried."""
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return not self.failed


class _Crop(NamedTuple):
    line_id: str
    video_id: str
    unread: bool
    has_text: bool


def read_stored(
    index: StrPath | None = None,
    *,
    config: StrPath | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    ocr: str | None = None,
    language: str | None = None,
    everything: bool = False,
    time_limit: float | str | None = None,
    progress: bool = True,
) -> OcrSummary:
    """Read the lines that no engine has tried; with `everything`, all that this engine has not read."""
    started = time.time()
    settings = load_settings(
        config, index=index, cluster=cluster, workers=workers, ocr=ocr, language=language, time_limit=time_limit
    )
    if ocr == "none":
        raise UsageError("--ocr none reads nothing: name an engine")
    stored = Index(settings.index_folder)
    remembered = settings.analysis_over(stored.manifest.analysis)
    engine = Analysis().ocr if remembered.ocr == "none" else remembered.ocr
    analysis = Analysis(ocr=engine, language=remembered.language)
    summary = OcrSummary(stored.folder, analysis.engine_name)
    with open_writer(stored.folder) as writer:
        reconcile(writer)
        videos = [video for video in writer.videos.values() if (video.lines if everything else video.unread)]
        total = sum(video.lines if everything else video.unread for video in videos)
        batches = _batches(stored, videos, summary.engine if everything else None)
        if first := next(batches, None):
            with (
                start_workers(settings, analysis, total // _BATCH + 1) as started_workers,
                closing(Progress("Reading", total, progress)) as bar,
            ):
                job = _Reading(chain([first], batches), writer, summary, bar)
                work_through(job, started_workers, started, settings.time_limit)
        summary.unread = sum(video.unread for video in writer.videos.values())
    summary.seconds = time.time() - started
    return summary


def _batches(index: Index, videos: list[Video], engine: str | None) -> Iterator[list[tuple[_Crop, bytes]]]:
    """The unread lines with their images; or, given an engine, the lines that it has not read. A shard at a time."""
    by_shards = defaultdict(set)
    for video in videos:
        by_shards[video.lines_shard or 0, video.crops_shard or 0].add(video.video_id)
    loaded, lines = None, defaultdict(list)
    for (lines_shard, crops_shard), video_ids in sorted(by_shards.items()):
        if loaded != lines_shard:
            loaded, lines = lines_shard, _wanted(shard_path(index.folder, "lines", lines_shard), engine)
        wanted = [crop for video_id in sorted(video_ids) for crop in lines[video_id]]
        path = shard_path(index.folder, "crops", crops_shard)
        if wanted and path.exists():
            table = read_shard(path, ["line_id", "image"])
            images = dict(zip(table["line_id"].to_pylist(), table["image"], strict=True))
            wanted = [crop for crop in wanted if crop.line_id in images]
            for first in range(0, len(wanted), _BATCH):
                yield [(crop, images[crop.line_id].as_py()) for crop in wanted[first : first + _BATCH]]


def _wanted(shard: Path, engine: str | None) -> defaultdict[str, list[_Crop]]:
    lines = defaultdict(list)
    columns = read_shard(shard, ["line_id", "video_id", "ocr_engine", "text"]).columns if shard.exists() else []
    for line_id, video_id, tried_by, text in zip(*(column.to_pylist() for column in columns), strict=True):
        if tried_by is None or engine not in (None, tried_by):
            lines[video_id].append(_Crop(line_id, video_id, tried_by is None, text is not None))
    return lines


class _Reading:
    def __init__(
        self, batches: Iterator[list[tuple[_Crop, bytes]]], writer: Writer, summary: OcrSummary, progress: Progress
    ) -> None:
        self._batches, self._writer, self._summary, self._progress = batches, writer, summary, progress
        self._halves: list[list[tuple[_Crop, bytes]]] = []
        self._failed_in_a_row = 0

    def next_task(self, deadline: float) -> Task | None:
        batch = time.time() < deadline and (self._halves.pop() if self._halves else next(self._batches, None))
        return Task(read_images, ([image for _, image in batch],), partial(self._on_read, batch)) if batch else None

    def commit(self, last: bool) -> None:
        self._writer.commit()

    def _on_read(
        self, batch: list[tuple[_Crop, bytes]], result: list[tuple[str | None, float | None]] | Failure
    ) -> None:
        summary = self._summary
        if not isinstance(result, Failure):
            self._failed_in_a_row = 0
            for (crop, _), (text, confidence) in zip(batch, result, strict=True):
                summary.read += text is not None
                summary.unreadable += text is None
                if text is not None or not crop.has_text:
                    self._writer.fill(crop.video_id, {crop.line_id: (text, confidence, summary.engine)}, crop.unread)
        elif len(batch) > 1:  # so that one bad crop costs itself alone
            self._halves += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            return
        else:
            self._fail(self._writer.videos[batch[0][0].video_id].path, result.reason)
        done = summary.read + summary.unreadable
        self._progress.advance(len(batch), f"{done:,} lines, {done / self._progress.elapsed:,.0f} a second")

    def _fail(self, path: str, reason: str) -> None:
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= _HOPELESS:
            raise IndexerError(f"the OCR engine {self._summary.engine} fails on every crop: {reason}")
        if path not in self._summary.failed:
            self._summary.failed[path] = reason
            say(f"Failed: {path}: {reason}")
