"""Videos on their way through the workers: each is opened, analysed chunk by chunk, and finished."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from indexer.executor import Task
from indexer.failure import Failure
from indexer.jobs.tasks import Opened, analyse_span, finish_video, open_video
from indexer.pipeline.records import Chunk, Result, Span, left_out, spans
from indexer.progress import Progress
from indexer.settings import Analysis
from indexer.store import Video
from indexer.video.info import VideoInfo

SLOW_SHARE_BYTES_A_SECOND = 5e6
"""Probing a stream that has no index reads all of it, which must not look like a hang."""


class Source(NamedTuple):
    file: Path
    size: int


class Outcome(NamedTuple):
    """`fingerprint` and `programmes` are unknown for a file that would not open."""

    result: Result
    fingerprint: str | None = None
    programmes: Sequence[VideoInfo] = ()

    def described(self, video: Video) -> Video:
        """A row of `videos` with what the probe has learnt, of the first programme."""
        names = (
            "duration",
            "width",
            "height",
            "codec",
            "frame_rate",
            "timecode",
            "timecode_rate",
            "title",
            "recorded_at",
        )
        return video._replace(**{name: getattr(info, name) for info in self.programmes[:1] for name in names})


@dataclass
class _Begun:
    """A video of several chunks."""

    number: int
    opened: Opened
    spans: list[Span]
    handed_out: int = 0
    chunks: dict[Span, Chunk] = field(default_factory=dict)


class Analysing:
    """Gives out the tasks for some videos, and calls `done` with the number and the outcome of each."""

    def __init__(
        self, sources: Sequence[Source], analysis: Analysis, progress: Progress, done: Callable[[int, Outcome], None]
    ) -> None:
        self._sources, self._analysis, self._progress, self._done = sources, analysis, progress, done
        self._unopened = iter(range(len(sources)))
        self._begun: deque[_Begun] = deque()
        self._to_finish: deque[Task] = deque()
        self._files_done, self._seconds_done = 0, 0.0

    def next_task(self, deadline: float) -> Task | None:
        """Videos that are already open go first, so that few are ever half done."""
        if self._to_finish:
            return self._to_finish.popleft()
        may_begin = time.time() < deadline
        while self._begun:
            video = self._begun[0]
            if video.handed_out < len(video.spans) and (may_begin or video.handed_out):
                span = video.spans[video.handed_out]
                video.handed_out += 1
                arguments = self._analysis, self._sources[video.number].file, span
                return Task(analyse_span, arguments, partial(self._on_chunk, video, span), video.number)
            self._begun.popleft()
        if may_begin and (number := next(self._unopened, None)) is not None:
            file, size = self._sources[number]
            then, grace = partial(self._on_opened, number), size / SLOW_SHARE_BYTES_A_SECOND
            return Task(open_video, (self._analysis, file), then, number, grace, deadline)
        return None

    def _on_opened(self, number: int, opened: Opened | Failure) -> None:
        if isinstance(opened, Failure):
            outcome = Outcome(Result(failures=[opened]))
        elif opened.result:
            outcome = Outcome(opened.result, opened.fingerprint, opened.programmes)
        else:
            self._begun.append(_Begun(number, opened, spans(opened.programmes)))
            return
        self._advance(self._sources[number].size, outcome.result.duration, files=1)
        self._done(number, outcome)

    def _on_chunk(self, video: _Begun, span: Span, chunk: Chunk | Failure) -> None:
        if isinstance(chunk, Failure):
            chunk = Chunk(span, failures=[left_out(chunk, span)])
        video.chunks[span] = chunk
        complete = len(video.chunks) == len(video.spans)
        self._advance(self._sources[video.number].size / len(video.spans), max(0, chunk.end - span.start), complete)
        if complete:
            chunks = [video.chunks[span] for span in video.spans]
            then = partial(self._on_finished, video, _take_images(chunks))
            self._to_finish.append(Task(finish_video, (chunks,), then, video.number))

    def _on_finished(self, video: _Begun, images: dict[bytes, bytes], result: Result | Failure) -> None:
        if isinstance(result, Failure):
            result = Result(failures=[result])
        for line in result.lines:
            line.image = images[line.image]
        self._done(video.number, Outcome(result, video.opened.fingerprint, video.opened.programmes))

    def _advance(self, size: float, seconds: float, files: int) -> None:
        self._files_done += files
        self._seconds_done += seconds
        speed = self._seconds_done / self._progress.elapsed
        self._progress.advance(size, f"{self._files_done:,} of {len(self._sources):,} files, {speed:,.0f}x real time")


def _take_images(chunks: list[Chunk]) -> dict[bytes, bytes]:
    """Swap each crop for a short key, so that the crops need not travel to a worker and back."""
    images: dict[bytes, bytes] = {}
    for line in (line for chunk in chunks for line in chunk.lines):
        key = b"%d" % len(images)
        images[key], line.image = line.image, key
    return images
