"""Videos on their way through the workers: each is opened, analysed chunk by chunk, and finished."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from indexer.archive.roots import File
from indexer.executor import Task
from indexer.failure import Failure
from indexer.jobs.packing import Packed, pack
from indexer.jobs.tasks import Finished, Label, Opened, analyse_span, finish_video, open_video
from indexer.jobs.turns import Turns
from indexer.jobs.unfinished import Chunks, Unfinished
from indexer.pipeline.records import Chunk, Result, Span, left_out, spans
from indexer.progress import Progress
from indexer.remote import Location
from indexer.settings import Analysis
from indexer.store import Video
from indexer.video.info import SLOW_SHARE_BYTES_A_SECOND, VideoInfo

if TYPE_CHECKING:
    from indexer.store.grouping import Grouped

_PROBED = ("duration", "width", "height", "codec", "frame_rate", "timecode", "timecode_rate", "title", "recorded_at")


class Source(NamedTuple):
    file: File
    location: Location
    """As the workers see it."""
    known_as: str | None = None
    """With this fingerprint, it is not decoded."""


class Outcome(NamedTuple):
    """`fingerprint` and `programmes` are unknown for a file that would not open."""

    result: Result
    fingerprint: str | None = None
    programmes: Sequence[VideoInfo] = ()
    rows: "Grouped | None" = None
    """Where a worker has made them, in place of the result's lines and blocks."""
    images: Sequence[bytes] = ()
    """The crops of `rows`."""

    def described(self, video: Video) -> Video:
        """A row of `videos` with what the probe has learnt, of the first programme."""
        return video._replace(**{name: getattr(info, name) for info in self.programmes[:1] for name in _PROBED})


class Videos(NamedTuple):
    """What is to be analysed, and what becomes of it. Each video is known by its number."""

    total: int
    source: Callable[[int], Source]
    done: Callable[[int, Outcome], None]
    label: Callable[[int, str], Label | None] = lambda number, fingerprint: None
    """What to call a video in its rows, if a worker may make those."""


@dataclass
class _Begun:
    """A video that takes more than one task."""

    number: int
    source: Source
    opened: Opened
    spans: list[Span]
    chunks: Chunks
    waiting: deque[int]


class Analysing:
    """Gives out the tasks for some videos."""

    def __init__(
        self, videos: Videos, turns: Turns, unfinished: Unfinished, analysis: Analysis, progress: Progress, cores: int
    ) -> None:
        """Where there are fewer tasks than `cores`, each has several."""
        self.video_seconds = 0.0
        """Analysed so far."""
        self._videos, self._turns, self._unfinished = videos, turns, unfinished
        self._analysis, self._progress = analysis, progress
        self._begun: dict[int, _Begun] = {}
        self._to_finish: deque[Task] = deque()
        self._files_done, self._cores = 0, max(1, cores // max(1, videos.total))

    def next_task(self, deadline: float) -> Task | None:
        """After the deadline no file is opened and no chunk begun."""
        if self._to_finish:
            return self._to_finish.popleft()
        if time.time() >= deadline or (number := self._turns.take()) is None:
            return None
        if video := self._begun.get(number):
            return self._chunk_task(video, deadline)
        source = self._videos.source(number)
        arguments, then = (
            (self._analysis, source.location, source.known_as, self._cores),
            partial(self._on_opened, number, source),
        )
        return Task(open_video, arguments, then, number, source.file.size / SLOW_SHARE_BYTES_A_SECOND, deadline)

    def _chunk_task(self, video: _Begun, deadline: float) -> Task:
        chunk = video.waiting.popleft()
        arguments = self._analysis, video.source.location, video.spans[chunk], max(1, self._cores // len(video.spans))
        return Task(analyse_span, arguments, partial(self._on_chunk, video, chunk), video.number, expires=deadline)

    def _on_opened(self, number: int, source: Source, opened: Opened | Failure) -> None:
        if isinstance(opened, Failure):
            outcome = Outcome(Result(failures=[opened]))
        elif opened.result:
            outcome = Outcome(opened.result, opened.fingerprint, opened.programmes)
        else:
            self._begin(number, source, opened)
            return
        self._turns.give_back(number)
        self._advance(source.file.size, outcome.result.duration, files=1)
        self._videos.done(number, outcome)

    def _begin(self, number: int, source: Source, opened: Opened) -> None:
        cuts = spans(opened.programmes)
        seconds = sum(info.duration for info in opened.programmes)
        chunks = self._unfinished.chunks_of(source.file, opened.fingerprint, len(cuts), seconds)
        waiting = deque(chunk for chunk in range(len(cuts)) if chunk not in chunks.texts)
        video = self._begun[number] = _Begun(number, source, opened, cuts, chunks, waiting)
        self._progress.skip(source.file.size * len(chunks.texts) / len(cuts))
        if len(cuts) == len(waiting) == 1:  # it cannot be cut, so it keeps its turn, and the deadline does not hold
            chunks.begin()
            self._to_finish.append(self._chunk_task(video, math.inf))
            return
        self._turns.give_back(number)
        self._turns.add(number, len(waiting))
        self._finish_if_whole(video)

    def _on_chunk(self, video: _Begun, number: int, chunk: Packed | Failure) -> None:
        span = video.spans[number]
        if isinstance(chunk, Failure):
            chunk = pack(Chunk(span, failures=[left_out(chunk, span)]))
        self._turns.give_back(video.number)
        video.chunks.add(number, chunk)
        files = self._finish_if_whole(video)
        self._advance(video.source.file.size / len(video.spans), max(0, chunk.end - span.start), files)

    def _finish_if_whole(self, video: _Begun) -> bool:
        if len(video.chunks.texts) < len(video.spans):
            return False
        texts = [text for _, text in sorted(self._begun.pop(video.number).chunks.texts.items())]
        arguments = video.spans, texts, self._videos.label(video.number, video.opened.fingerprint)
        self._to_finish.append(Task(finish_video, arguments, partial(self._on_finished, video), video.number))
        return True

    def _on_finished(self, video: _Begun, finished: Finished | Failure) -> None:
        result, rows, crops = Finished(Result(failures=[finished])) if isinstance(finished, Failure) else finished
        every = [image for images in video.chunks.images() for image in images]
        images = [every[crop] for crop in crops]
        for line, image in zip(result.lines, images, strict=False):
            line.image = image
        opened = video.opened
        self._videos.done(video.number, Outcome(result, opened.fingerprint, opened.programmes, rows, images))

    def _advance(self, size: float, seconds: float, files: int) -> None:
        self._files_done += files
        self.video_seconds += seconds
        speed = self.video_seconds / self._progress.elapsed
        self._progress.advance(size, f"{self._files_done:,} of {self._videos.total:,} files, {speed:,.0f}x real time")
