"""`indexer ocr`: read the stored crops, without the videos. It fills columns, and never changes rows or ids."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from indexer.archive.changes import selector
from indexer.errors import IndexerError, UsageError
from indexer.executor import Task, work_through
from indexer.failure import Failure
from indexer.jobs.summary import OcrSummary
from indexer.jobs.tasks import read_images, start_workers
from indexer.progress import Progress, say
from indexer.readings import Reading, better
from indexer.settings import Analysis, Settings, StrPath, load_settings
from indexer.store import Index, Video
from indexer.store.corrections import MARKS, as_machine_read
from indexer.store.reconcile import reconcile
from indexer.store.shards import read_shard, shard_path
from indexer.store.writer import Writer, open_writer
from indexer.versions import engine_version

CROPS_IN_A_TASK = 48
"""About a second of reading."""

HOPELESS_CROPS = 20
"""When this many fail in a row, each tried alone, the engine is at fault."""


class _Crop(NamedTuple):
    line_id: str
    video_id: str
    reading: Reading
    image: bytes = b""


def read_stored(
    index: StrPath | None = None,
    *,
    config: StrPath | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    ocr: str | None = None,
    language: str | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    unreadable: bool = False,
    everything: bool = False,
    replace: bool = False,
    time_limit: float | str | None = None,
    progress: bool = True,
) -> OcrSummary:
    """Read the lines that no engine has tried. The arguments are the options of `indexer ocr`."""
    started = time.time()
    places = {"index": index, "include": include, "exclude": exclude}
    settings = load_settings(
        config, cluster=cluster, workers=workers, ocr=ocr, language=language, time_limit=time_limit, **places
    )
    if ocr == "none":
        raise UsageError("--ocr none reads nothing: name an engine")
    if unreadable and (everything or replace):
        raise UsageError("--unreadable tries only the lines without text, so it does not go with --all or --replace")
    stored = Index(settings.index_folder)
    remembered = settings.analysis_over(stored.manifest.analysis)
    analysis = Analysis(
        ocr=Analysis().ocr if remembered.ocr == "none" else remembered.ocr, language=remembered.language
    )
    engine, selects = engine_version(analysis), selector(settings.include, settings.exclude)

    def wanted(reading: Reading) -> bool:
        if replace:
            return reading.ocr_engine != analysis.engine_name or engine not in reading.engines
        asked_for = everything or (unreadable and reading.text is None)
        return reading.ocr_engine is None or (asked_for and engine not in reading.engines)

    summary = OcrSummary(stored.folder, analysis.engine_name)
    with open_writer(stored.folder) as writer:
        reconcile(writer)
        counts = {
            video.video_id: video.lines if everything or replace else video.unread + video.unreadable * unreadable
            for video in writer.videos.values()
            if selects(video.path)
        }
        read_crops(writer, counts, settings, analysis, summary, started, progress, wanted, insist=replace)
        writer.commit()
        summary.unread = sum(video.unread for video in writer.videos.values())
    summary.seconds = time.time() - started
    return summary


def read_crops(
    writer: Writer,
    counts: dict[str, int],
    settings: Settings,
    analysis: Analysis,
    summary: OcrSummary,
    started: float,
    shown: bool,
    wanted: Callable[[Reading], bool] = lambda reading: reading.ocr_engine is None,
    insist: bool = False,
) -> None:
    """Read the `wanted` lines of some videos. `counts` says, by `video_id`, how many of them each has at most."""
    batches = _batches(writer.folder, [writer.videos[key] for key, lines in counts.items() if lines], wanted)
    if first := next(batches, None):
        settings.refuse_unnamed_engine(analysis)
        total = sum(counts.values())
        with (
            start_workers(settings, analysis, total // CROPS_IN_A_TASK + 1) as executor,
            closing(Progress("Reading", total, shown)) as progress,
        ):
            job = _Reading(chain([first], batches), analysis, insist, writer, summary, progress)
            work_through(executor, job.next_task, lambda last: writer.commit(), settings.deadline(started))


def _batches(index: Path, videos: Collection[Video], wanted: Callable[[Reading], bool]) -> Iterator[list[_Crop]]:
    """The wanted lines with their images, a shard at a time."""
    by_shards = defaultdict(set)
    for video in videos:
        by_shards[video.lines_shard or 0, video.crops_shard or 0].add(video.video_id)
    loaded, lines = None, defaultdict(list)
    for (lines_shard, crops_shard), video_ids in sorted(by_shards.items()):
        if loaded != lines_shard:
            loaded, lines = lines_shard, _by_video(shard_path(index, "lines", lines_shard))
        crops = [crop for video_id in sorted(video_ids) for crop in lines[video_id] if wanted(crop.reading)]
        path = shard_path(index, "crops", crops_shard)
        if crops and path.exists():
            table = read_shard(path, ["line_id", "image"])
            images = dict(zip(table["line_id"].to_pylist(), table["image"], strict=True))
            crops = [crop for crop in crops if crop.line_id in images]
            for first in range(0, len(crops), CROPS_IN_A_TASK):
                yield [crop._replace(image=images[crop.line_id].as_py()) for crop in crops[first:][:CROPS_IN_A_TASK]]


def _by_video(shard: Path) -> defaultdict[str, list[_Crop]]:
    lines = defaultdict(list)
    names = ["line_id", "video_id", *Reading._fields]
    columns = as_machine_read(read_shard(shard, [*names, *MARKS])).select(names).columns if shard.exists() else []
    for line_id, video_id, *reading in zip(*(column.to_pylist() for column in columns), strict=True):
        lines[video_id].append(_Crop(line_id, video_id, Reading(*reading)))
    return lines


class _Reading:
    def __init__(
        self,
        batches: Iterator[list[_Crop]],
        analysis: Analysis,
        insist: bool,
        writer: Writer,
        summary: OcrSummary,
        progress: Progress,
    ) -> None:
        self._batches, self._analysis, self._insist = batches, analysis, insist
        self._writer, self._summary, self._progress = writer, summary, progress
        self._halves: list[list[_Crop]] = []
        self._failed_in_a_row = 0

    def next_task(self, deadline: float) -> Task | None:
        batch = time.time() < deadline and (self._halves.pop() if self._halves else next(self._batches, None))
        if not batch:
            return None
        return Task(read_images, (self._analysis, [crop.image for crop in batch]), partial(self._on_read, batch))

    def _on_read(self, batch: list[_Crop], readings: list[Reading] | Failure) -> None:
        if not isinstance(readings, Failure):
            self._failed_in_a_row = 0
            for crop, reading in zip(batch, readings, strict=True):
                self._store(crop, reading)
        elif len(batch) > 1:  # so that one bad crop costs itself alone
            self._halves += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            return
        else:
            self._fail(self._writer.videos[batch[0].video_id].path, readings.reason)
        done = self._summary.read + self._summary.unreadable
        self._progress.advance(len(batch), f"{done:,} lines, {done / self._progress.elapsed:,.0f} a second")

    def _store(self, crop: _Crop, reading: Reading) -> None:
        kept = better(crop.reading, reading, insist=self._insist)
        self._summary.read += reading.text is not None
        self._summary.unreadable += reading.text is None
        self._summary.kept += reading.text not in (None, kept.text)
        self._writer.fill(crop.video_id, crop.line_id, crop.reading, kept)
        video = self._writer.videos[crop.video_id]
        if video.status == "partial" and video.cause == "ocr" and not video.unread:
            self._writer.update(video._replace(status="ok", error=None, cause=None, traceback=None))

    def _fail(self, path: str, reason: str) -> None:
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= HOPELESS_CROPS:
            raise IndexerError(f"no crop can be read: {reason}")
        if path not in self._summary.failed:
            self._summary.failed[path] = reason
            say(f"Failed: {path}: {reason}")
