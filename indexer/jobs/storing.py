"""A run's finished videos on their way into the index."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

from indexer.archive.changes import Work, as_moved, fingerprints, side_by_side
from indexer.archive.fingerprint import video_ids
from indexer.archive.listing import Scan, extension_of
from indexer.archive.roots import File
from indexer.archive.safety import need_a_root, why_offline
from indexer.jobs.analysing import Outcome
from indexer.jobs.earlier import EarlierRows
from indexer.jobs.summary import Summary
from indexer.jobs.tasks import Label
from indexer.jobs.unfinished import Unfinished
from indexer.pipeline.records import Result
from indexer.progress import say
from indexer.store import Video
from indexer.store.writer import Writer

QUIET_SECONDS = 2
"""A file is stored only once it has gone this long without a write: a copy pauses now and then."""
MOST_WAITING_BYTES = 96 << 20
"""Crops that wait for a commit. With this many, it comes early."""

_MAY_PASS = ("passing", "hang", "killed")


class Storing:
    def __init__(
        self,
        work: Sequence[Work],
        found: Scan,
        writer: Writer,
        unfinished: Unfinished,
        summary: Summary,
        on_offline: Callable[[str], None],
    ) -> None:
        self.left = len(work)
        """Videos that have not come back from the workers."""
        self._work, self._found, self._writer, self._summary = work, found, writer, summary
        self._unfinished, self._on_offline = unfinished, on_offline
        self._earlier = EarlierRows(writer)
        self._finished: list[tuple[Work, Outcome]] = []
        self._waiting_bytes = 0

    def label(self, number: int, content: str) -> Label | None:
        """None where earlier rows have a say in the video's own."""
        work = self._work[number]
        if self._earlier.source_of(content, work.old or self._gone.get(content)):
            return None
        return Label(self._identify(work, content), work.file.path)

    def add(self, number: int, outcome: Outcome) -> None:
        self.left -= 1
        self._finished.append((self._work[number], outcome))
        self._waiting_bytes += sum(map(len, outcome.images or [line.image for line in outcome.result.lines]))
        for stage, seconds in outcome.result.cpu.items():
            self._summary.cpu[stage] = self._summary.cpu.get(stage, 0.0) + seconds
        if self._waiting_bytes > MOST_WAITING_BYTES:
            self.commit(last=False)

    def commit(self, last: bool) -> None:
        if last:
            time.sleep(max((_unsettled_for(work) for work, _ in self._finished), default=0))
        waits = [not last and _unsettled_for(work) > 0 for work, _ in self._finished]
        settled = deque(each for each, wait in zip(self._finished, waits, strict=True) if not wait)
        self._finished, self._waiting_bytes = list(compress(self._finished, waits)), 0
        files = [work.file for work, _ in settled]
        unchanged = side_by_side(self._is_unchanged, files)
        self._check_roots([file for file, same in zip(files, unchanged, strict=True) if not same])
        done_with = []
        for same in unchanged:
            work, outcome = settled.popleft()  # so that its crops are not held twice
            if same or (same is None and not outcome.result.failures):
                done_with += [work.file] * self._store(work, outcome)
                continue
            self._summary.deferred += 1
            if not self._found.hides(work.file.path):
                why = "it changed meanwhile" if same is False else outcome.result.problem
                (say if same is False else self._summary.warn)(f"Left for a later run, because {why}: {work.file.path}")
        self._writer.manifest.pending = self._summary.pending
        self._writer.commit()
        for file in done_with:
            self._unfinished.forget(file)
        need_a_root(self._found)

    def _check_roots(self, vanished: list[File]) -> None:
        """Go on without a root that has gone away, and blame none of its files."""
        roots = self._found.roots
        for name in {roots.name_of(file.path) for file in vanished} - self._found.offline.keys():
            if why := why_offline(roots.places[name]):
                reason = f"{roots.title(name)} went away during the run: {why}"
                self._found.offline[name] = self._summary.offline[name] = reason
                self._summary.warn(f"Left alone: {reason}")
                self._on_offline(name)

    def _store(self, work: Work, outcome: Outcome) -> bool:
        """Whether its chunks are needed no more."""
        result, content = outcome.result, outcome.fingerprint
        gravest = result.failures[0] if result.failures else None
        if gravest and gravest.cause == "lost":
            self._summary.deferred += 1
            self._summary.warn(f"Left for a later run, because {gravest.reason}: {work.file.path}")
            return False
        self._summary.pending -= work.reason in ("new", "changed", "accept")
        self._summary.redo_left -= work.reason == "redo"
        if work.old and work.reason == "accept" and content == work.old.fingerprint:
            self._writer.update(as_moved(work.old, work.file))
            self._summary.accepted += 1
            return True
        if not (work.old or result.failed or outcome.rows) and (gone := self._gone.pop(content, None)):
            work = work._replace(old=gone)  # copied under another name, and then deleted
            self._summary.missing -= 1
        row, old = self._row(work, outcome), work.old
        if gravest and gravest.cause == "no video" and not (old and old.lines):
            self._writer.put(row._replace(status="skipped"), [], replaces=old)
            self._summary.pass_over("without a picture", extension_of(row.path))
        elif result.failed:
            self._store_failure(row, work)
        else:
            tried_twice = old is not None and old.status == "partial" and work.reason == "retry"
            row = row._replace(status="partial" if gravest else "ok", duration=result.duration)
            row = row._replace(retry=row.retry and not tried_twice)  # or most of it would be decoded every night
            self._put(row, outcome, old)
            self._summary.count(row, self._writer.videos[row.video_id].lines, is_news=not tried_twice)
        return not row.retry

    def _put(self, row: Video, outcome: Outcome, old: Video | None) -> None:
        if outcome.rows:
            self._writer.put_rows(row, outcome.rows, outcome.images, replaces=old)
            return
        result = outcome.result
        lines = self._earlier.kept_with(result.lines, row, old)
        as_found = [line.text for line in lines] == [line.text for line in result.lines]
        self._writer.put(row, lines, replaces=old, blocks=result.blocks if as_found else None)

    @cached_property
    def _gone(self) -> dict[str | None, Video]:
        """The missing videos that have rows, by content."""
        missing = (video for video in self._writer.videos.values() if video.status == "missing")
        reachable = (video for video in missing if not self._found.hides(video.path))
        return {video.fingerprint: video for video in reachable if video.fingerprint and video.lines}

    def _store_failure(self, row: Video, work: Work) -> None:
        old = work.old
        if old and old.lines:  # they stay until there is something to take their place
            now = {name: getattr(row, name) for name in ("error", "cause", "traceback", "retry", "size", "mtime_ns")}
            self._writer.update(old._replace(status="failed", redo=False, last_status=None, **now))
        else:
            self._writer.put(row, [], replaces=old)
        if old and old.status == "failed" and old.cause == row.cause and work.reason in ("retry", "redo"):
            self._summary.failed_again += 1
        else:
            self._summary.count(row, 0)

    def _row(self, work: Work, outcome: Outcome) -> Video:
        """What is known of the file, whether it was indexed or not."""
        file = work.file
        content = outcome.fingerprint or fingerprints(self._found.roots, [file])[0]
        video_id = outcome.rows.lines["video_id"][0].as_py() if outcome.rows else self._identify(work, content)
        row = Video(video_id, file.path, "failed", fingerprint=content)
        row = row._replace(size=file.size, mtime_ns=file.mtime_ns, settings=self._writer.manifest.settings)
        return _with_failures(outcome.described(row), outcome.result)._replace(indexed_at=time.time_ns() // 1000)

    def _identify(self, work: Work, content: str | None) -> str:
        """An id comes from a file's content and its first path, and stays for as long as the content does."""
        old = work.old
        if old and old.fingerprint == content:
            return old.video_id
        # The first choice is taken if the same file lay here before, and has moved.
        ids = video_ids(content, work.file.path)
        return next(key for key in ids if key not in self._writer.videos or (old and key == old.video_id))

    def _is_unchanged(self, file: File) -> bool | None:
        """None if its store cannot say just now."""
        location = self._found.roots.at(file.path)
        try:
            now = location.stat()
        except OSError as error:
            return False if isinstance(error, FileNotFoundError) or isinstance(location, Path) else None
        return (now.st_size, now.st_mtime_ns) == (file.size, file.mtime_ns)


def _with_failures(row: Video, result: Result) -> Video:
    if not (failures := result.failures):
        return row
    return row._replace(
        error=result.problem,
        cause=failures[0].cause,
        traceback=next((failure.traceback for failure in failures if failure.traceback), None),
        retry=failures[0].cause in _MAY_PASS,
    )


def _unsettled_for(work: Work) -> float:
    age = time.time() - work.file.mtime_ns / 1e9
    return QUIET_SECONDS - age if 0 <= age < QUIET_SECONDS else 0.0
