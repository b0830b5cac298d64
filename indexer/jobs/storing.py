"""A run's finished videos on their way into the index."""

import time
from collections.abc import Sequence
from pathlib import Path

from indexer.archive.changes import Work, fingerprints
from indexer.archive.fingerprint import video_ids
from indexer.errors import IndexerError
from indexer.jobs.analysing import Outcome
from indexer.jobs.earlier import EarlierRows
from indexer.jobs.summary import Summary
from indexer.pipeline.records import Result
from indexer.progress import say
from indexer.store import Video, real_path
from indexer.store.writer import Writer

QUIET_SECONDS = 2
"""A file is stored only once it has gone this long without a write: a copy pauses now and then."""

_MAY_PASS = ("passing", "hang", "killed")


class Storing:
    def __init__(self, work: Sequence[Work], writer: Writer, summary: Summary) -> None:
        self._work, self._writer, self._summary = work, writer, summary
        self._archive = Path(writer.manifest.archive)
        self._earlier = EarlierRows(writer)
        self._finished: list[tuple[Work, Outcome]] = []

    def add(self, number: int, outcome: Outcome) -> None:
        self._finished.append((self._work[number], outcome))
        for stage, seconds in outcome.result.cpu.items():
            self._summary.cpu[stage] = self._summary.cpu.get(stage, 0.0) + seconds

    def commit(self, last: bool) -> None:
        finished, self._finished = self._finished, []
        if last:
            time.sleep(max((_unsettled_for(work) for work, _ in finished), default=0))
        vanished = False
        for work, outcome in finished:
            if not last and _unsettled_for(work):
                self._finished.append((work, outcome))
            elif self._is_unchanged(work):
                self._store(work, outcome)
            else:
                vanished = True
                self._summary.deferred += 1
                say(f"Left for a later run, because it changed meanwhile: {work.file.path}")
        self._writer.manifest.pending = self._summary.pending
        self._writer.commit()
        if vanished and not (self._archive.is_dir() and any(self._archive.iterdir())):
            raise IndexerError(f"the archive {self._archive} went away during the run: is it still mounted?")

    def _store(self, work: Work, outcome: Outcome) -> None:
        result, old = outcome.result, work.old
        gravest = result.failures[0] if result.failures else None
        if gravest and gravest.cause == "lost":
            self._summary.deferred += 1
            self._summary.warn(f"Left for a later run, because {gravest.reason}: {work.file.path}")
            return
        self._summary.pending -= work.reason in ("new", "changed")
        self._summary.redo_left -= work.reason == "redo"
        row = self._row(work, outcome)
        if gravest and gravest.cause == "no video" and not (old and old.lines):
            self._writer.put(row._replace(status="skipped"), [], replaces=old)
            self._summary.passed_over += 1
        elif result.failed:
            self._store_failure(row, work)
        else:
            tried_twice = old is not None and old.status == "partial" and work.reason == "retry"
            row = row._replace(status="partial" if gravest else "ok", duration=result.duration)
            row = row._replace(retry=row.retry and not tried_twice)  # or most of it would be decoded every night
            lines = self._earlier.kept_with(result.lines, row, old)
            as_found = [line.text for line in lines] == [line.text for line in result.lines]
            self._writer.put(row, lines, replaces=old, blocks=result.blocks if as_found else None)
            self._summary.count(row, len(lines), is_news=not tried_twice)

    def _store_failure(self, row: Video, work: Work) -> None:
        old = work.old
        if old and old.lines:  # they stay until there is something to take their place
            now = {name: getattr(row, name) for name in ("error", "cause", "traceback", "retry", "size", "mtime_ns")}
            self._writer.update(old._replace(status="failed", redo=False, last_status=None, **now))
        else:
            self._writer.put(row, [], replaces=old)
        if old and old.status == "failed" and old.cause == row.cause and work.reason != "changed":
            self._summary.failed_again += 1
        else:
            self._summary.count(row, 0)

    def _row(self, work: Work, outcome: Outcome) -> Video:
        """What is known of the file, whether it was indexed or not."""
        file = work.file
        content = outcome.fingerprint or fingerprints(self._archive, [file])[0]
        row = Video(self._identify(work, content), file.path, "failed", fingerprint=content)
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

    def _is_unchanged(self, work: Work) -> bool:
        try:
            now = real_path(self._archive, work.file.path).stat()
        except OSError:
            return False
        return (now.st_size, now.st_mtime_ns) == (work.file.size, work.file.mtime_ns)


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
