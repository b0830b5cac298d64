"""A plan's files, from the workers' start to the last commit."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache

from indexer.archive.changes import Work
from indexer.archive.roots import File
from indexer.errors import Stopped, counted
from indexer.executor import work_through
from indexer.jobs.analysing import Analysing, Source, Videos
from indexer.jobs.history import PastRun, note_run
from indexer.jobs.plan import Plan
from indexer.jobs.storing import Storing
from indexer.jobs.tasks import landmarks_among, start_workers
from indexer.jobs.turns import Turns
from indexer.jobs.unfinished import Begun, Unfinished
from indexer.progress import Progress, say
from indexer.settings import Settings
from indexer.store.rows import warm_up
from indexer.store.writer import Writer
from indexer.versions import installation

LAST_FILES_A_WORKER = 16
"""These go largest first: a run that ends on its small files keeps every worker busy to the last."""


def index_files(plan: Plan, settings: Settings, writer: Writer, started: float, shown: bool) -> None:
    settings.refuse_unnamed_engine(plan.analysis)
    roots, summary = plan.found.roots.for_workers(settings), plan.summary
    unfinished = Unfinished(writer.folder, cache(lambda: f"{plan.manifest.settings} {installation(plan.analysis)}"))
    with start_workers(settings, plan.analysis, max(1, len(plan.work)), landmarks_among(plan.work, roots)) as executor:
        size = sum(item.file.size for item in plan.work)
        if plan.notice:
            say(plan.notice)
        if shown and (files := len(plan.work)):
            say(f"Indexing {counted(files, 'file')} ({size / 1e6:,.0f} MB) into {writer.folder}")
        tail = 0 if executor.slots < 2 or settings.time_limit else LAST_FILES_A_WORKER * executor.slots
        work = _in_order(plan.work, plan.begun, tail)
        names = [roots.name_of(item.file.path) for item in work]
        _say_if_held_back(set(names), settings, executor.slots)
        resumed = {n for n, item in enumerate(work) if item.file in plan.begun and plan.begun[item.file].records}
        turns = Turns(names, settings.readers_of, resumed)
        storing = Storing(work, plan.found, writer, unfinished, summary, turns.drop)

        def source(number: int) -> Source:
            file, reason, old = work[number]
            return Source(file, roots.file(file), old.fingerprint if old and reason == "accept" else None)

        with closing(Progress("Indexing", size, shown)) as progress, _recorded(plan, started) as record:
            videos = Videos(len(work), source, storing.add, storing.label)
            analysing = Analysing(videos, turns, unfinished, plan.analysis, progress, executor.cores)

            def commit(last: bool) -> None:
                warm_up()
                storing.commit(last)
                record.workers, record.video_seconds = max(record.workers, executor.slots), analysing.video_seconds
                _note(plan, record, started)

            work_through(executor, analysing.next_task, commit, settings.deadline(started))
            record.ending = "out of time" if storing.left and time.time() > settings.deadline(started) else "done"
    summary.unfinished = sum(bool(begun.records) for begun in unfinished.begun().values())
    unfinished.tidy()


def _in_order(work: list[Work], begun: dict[File, Begun], tail: int) -> list[Work]:
    """A file that cannot be cut, and that a run was stopped in, goes last: it may not fit into a night."""
    stuck = {file for file, each in begun.items() if each.header.chunks == 1 and not each.records}
    first = max(len(work) - tail, 0)
    work = work[:first] + sorted(work[first:], key=lambda item: -item.file.size)
    return sorted(work, key=lambda item: item.file in stuck)


def _say_if_held_back(roots: set[str], settings: Settings, slots: int) -> None:
    if 0 < (readers := sum(map(settings.readers_of, roots))) < slots:
        say(f"Only {readers:,} of the {slots:,} workers read at a time. If the storage can feed more, raise `readers`")


@contextmanager
def _recorded(plan: Plan, started: float) -> Iterator[PastRun]:
    record = PastRun(datetime.fromtimestamp(started, UTC).isoformat(timespec="milliseconds"))
    try:
        yield record
    except BaseException as error:
        record.ending = "stopped" if isinstance(error, Stopped | KeyboardInterrupt) else "could not go on"
        raise
    finally:
        _note(plan, record, started)


def _note(plan: Plan, record: PastRun, started: float) -> None:
    record.seconds = round(time.time() - started, 3)
    record.indexed, record.failed = plan.summary.indexed, len(plan.summary.failed)
    if plan.work:
        note_run(plan.summary.index, record)
