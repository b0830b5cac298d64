"""A run's files on their way from the plan to the index: opened, cut into chunks, stitched and stored."""

import hashlib
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

from indexer.archive.changes import Work, fingerprints
from indexer.errors import IndexerError
from indexer.executor.child import Failure, failure_of
from indexer.executor.on_dask import Task
from indexer.jobs.summary import Summary
from indexer.jobs.tasks import Opened, index_span, open_video, spans
from indexer.pipeline.stitch import Chunk, stitch
from indexer.progress import Progress, say
from indexer.store import Video, real_path
from indexer.store.writer import Writer

_QUIET_SECONDS = 2
"""A file is stored only once it has gone this long without a write: a copy pauses now and then."""

_SLOW_SHARE = 5e6
"""Bytes a second. Probing a stream that has no index reads all of it, which must not look like a hang."""


@dataclass
class _Begun:
    work: Work
    rank: int
    file: Path
    opened: Opened | None = None
    spans: deque[tuple[float, float]] = field(default_factory=deque)
    """The chunks not yet handed out."""
    parts: int = 1
    chunks: dict[float, Chunk] = field(default_factory=dict)
    failure: Failure | None = None


class Backlog:
    def __init__(
        self, work: Sequence[Work], archive: Path, writer: Writer, summary: Summary, progress: Progress
    ) -> None:
        self._waiting = enumerate(work)
        self._archive, self._writer, self._summary, self._progress = archive, writer, summary, progress
        self._long: deque[_Begun] = deque()
        self._finished: list[_Begun] = []
        self._total, self._done, self._seconds = len(work), 0, 0.0

    def next_task(self, deadline: float) -> Task | None:
        """Chunks of the videos already opened go first, so that few videos are ever half done."""
        may_begin = time.time() < deadline
        while self._long:
            video = self._long[0]
            untouched = len(video.spans) == video.parts
            if video.opened and video.spans and not video.failure and (may_begin or not untouched):
                start, end = video.spans.popleft()
                arguments = video.file, video.opened.info, start, end
                return Task(index_span, arguments, partial(self._on_chunk, video, start), video.rank)
            self._long.popleft()
        if may_begin and (following := next(self._waiting, None)):
            rank, work = following
            video = _Begun(work, rank, real_path(self._archive, work.file.path))
            grace = work.file.size / _SLOW_SHARE
            return Task(open_video, (video.file,), partial(self._on_opened, video), rank, grace, deadline)
        return None

    def commit(self, last: bool) -> None:
        finished, self._finished = self._finished, []
        unsettled = max((_unsettled_for(video) for video in finished), default=0)
        if last:
            time.sleep(unsettled)
        vanished = False
        for video in finished:
            if not last and _unsettled_for(video):
                self._finished.append(video)
            elif _is_unchanged(video):
                self._store(video)
            else:
                vanished = True
                self._summary.deferred += 1
                say(f"Left for a later run, because it changed meanwhile: {video.work.file.path}")
        self._writer.manifest.pending = self._summary.pending
        self._writer.commit()
        if vanished and not (self._archive.is_dir() and any(self._archive.iterdir())):
            raise IndexerError(f"the archive {self._archive} went away during the run: is it still mounted?")

    def _on_opened(self, video: _Begun, result: Opened | Failure) -> None:
        if isinstance(result, Failure):
            self._on_chunk(video, 0.0, result)
            return
        video.opened = result
        if result.chunk:
            self._on_chunk(video, 0.0, result.chunk)
        else:
            video.spans = deque(spans(result.info))
            video.parts = len(video.spans)
            self._long.append(video)

    def _on_chunk(self, video: _Begun, start: float, result: Chunk | Failure) -> None:
        if video.failure:
            return
        if isinstance(result, Failure):
            video.failure, parts = result, video.parts - len(video.chunks)
        else:
            video.chunks[start], parts = result, 1
            self._seconds += max(0.0, result.end - start)
            for stage, seconds in result.cpu.items():
                self._summary.cpu[stage] = self._summary.cpu.get(stage, 0.0) + seconds
        if video.failure or len(video.chunks) == video.parts:
            self._finished.append(video)
            self._done += 1
        note = f"{self._done:,} of {self._total:,} files, {self._seconds / self._progress.elapsed:,.0f}x real time"
        self._progress.advance(video.work.file.size * parts / video.parts, note)

    def _store(self, video: _Begun) -> None:
        old, failure = video.work.old, video.failure
        chunks = [video.chunks[start] for start in sorted(video.chunks)]
        try:
            lines = [] if failure else stitch(chunks)
        except Exception as error:  # or one odd video would end every night's run
            failure = failure_of(error)
        if failure and failure.cause == "lost":
            self._summary.deferred += 1
            self._summary.warn(f"Left for a later run, because {failure.reason}: {video.work.file.path}")
            return
        self._summary.pending -= video.work.reason in ("new", "changed")
        self._summary.redo_left -= video.work.reason == "redo"
        row = self._row(video)
        if failure and failure.cause == "no video":
            self._writer.put(row._replace(status="skipped", error=failure.reason), [], replaces=old)
            self._summary.passed_over += 1
        elif failure:
            self._store_failure(row, failure, video.work)
        else:
            damage = next((chunk.damage for chunk in chunks if chunk.damage), None)
            # A file that was cut declares more than it has, and the chunks past its end are empty.
            duration = max((chunk.end for start, chunk in video.chunks.items() if chunk.end > start), default=0.0)
            row = row._replace(status="partial" if damage else "ok", error=damage, duration=duration)
            self._writer.put(row, lines, replaces=old)
            self._summary.count(row, len(lines))

    def _store_failure(self, row: Video, failure: Failure, work: Work) -> None:
        retry = failure.cause not in ("undecodable", "crash")
        row, old = row._replace(error=failure.reason, retry=retry), work.old
        if old and old.lines:  # they stay until there is something to take their place
            kept = {"size": row.size, "mtime_ns": row.mtime_ns, "fingerprint": row.fingerprint or old.fingerprint}
            failed = old._replace(status="failed", error=row.error, retry=retry, redo=False, last_status=None)
            self._writer.update(failed._replace(**kept))  # type: ignore[arg-type]
        else:
            self._writer.put(row, [], replaces=old)
        if old and old.status == "failed" and work.reason != "changed":
            self._summary.failed_again += 1
        else:
            self._summary.count(row, 0)

    def _row(self, video: _Begun) -> Video:
        """What is known of the file, whether it was indexed or not."""
        file, opened = video.work.file, video.opened
        content = opened.fingerprint if opened else fingerprints(self._archive, [file])[0]
        row = Video(self._identify(video.work, content), file.path, "failed", fingerprint=content)
        row = row._replace(size=file.size, mtime_ns=file.mtime_ns, settings=self._writer.manifest.settings)
        if opened:
            info = opened.info
            row = row._replace(duration=info.duration, width=info.width, height=info.height, codec=info.codec)
            row = row._replace(frame_rate=info.frame_rate, timecode=info.timecode)
        return row._replace(indexed_at=time.time_ns() // 1000)

    def _identify(self, work: Work, content: str | None) -> str:
        """An id comes from a file's content and its first path, and stays for as long as the content does."""
        if work.old and work.old.fingerprint == content:
            return work.old.video_id
        # The first choice is taken if the same file lay here before, and has moved.
        ids = (hashlib.sha256(f"{content}/{n}/{work.file.path}".encode()).hexdigest()[:16] for n in count())
        return next(key for key in ids if key not in self._writer.videos)


def _unsettled_for(video: _Begun) -> float:
    age = time.time() - video.work.file.mtime_ns / 1e9
    return _QUIET_SECONDS - age if 0 <= age < _QUIET_SECONDS else 0.0


def _is_unchanged(video: _Begun) -> bool:
    try:
        now = video.file.stat()
    except OSError:
        return False
    return (now.st_size, now.st_mtime_ns) == (video.work.file.size, video.work.file.mtime_ns)
