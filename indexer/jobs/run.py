"""`indexer run`: bring an index up to date with its archive."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from indexer.archive.changes import Work
from indexer.executor import work_through
from indexer.jobs.analysing import Analysing, Source
from indexer.jobs.ocr import read_crops
from indexer.jobs.plan import Plan, Requests, plan_run
from indexer.jobs.storing import Storing
from indexer.jobs.summary import OcrSummary, Summary
from indexer.jobs.tasks import start_workers
from indexer.progress import Progress, say
from indexer.settings import Settings, StrPath, load_settings
from indexer.store import Index, Manifest, real_path
from indexer.store.index import MANIFEST
from indexer.store.reconcile import reconcile
from indexer.store.rows import as_videos
from indexer.store.writer import Writer, open_writer

LAST_FILES_A_WORKER = 16
"""These go largest first: a run that ends on its small files keeps every worker busy to the last."""


def run(
    archive: StrPath | None = None,
    index: StrPath | None = None,
    *,
    config: StrPath | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    ocr: str | None = None,
    language: str | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    time_limit: float | str | None = None,
    redo: bool = False,
    retry_failed: bool = False,
    prune: bool = False,
    yes: bool = False,
    same_archive: bool = False,
    dry_run: bool = False,
    progress: bool = True,
) -> Summary:
    """Index the archive's new and changed videos. The arguments are the options of `indexer run`.

    A file that fails is reported in the summary and the `videos` table. IndexerError means that the run could
    not go on; what it had finished is in the index.
    """
    started = time.time()
    places = {"archive": archive, "index": index, "include": include, "exclude": exclude}
    settings = load_settings(
        config, cluster=cluster, workers=workers, ocr=ocr, language=language, time_limit=time_limit, **places
    )
    requests = Requests(redo, retry_failed, prune, yes, same_archive)
    if dry_run:
        return _rehearse(settings, requests)
    with open_writer(settings.index_folder) as writer:
        reconcile(writer)
        plan = plan_run(settings, requests, writer.manifest, writer.videos.values())
        plan.apply(writer)
        if plan.work or plan.summary.remembered:  # new settings are tried on a worker before they are remembered
            _index(plan, settings, writer, started, progress)
        if plan.unread:
            reading = OcrSummary(writer.folder, plan.analysis.engine_name)
            read_crops(writer, plan.unread, settings, plan.analysis, reading, started, progress)
        writer.commit()
    plan.summary.seconds = time.time() - started
    return plan.summary


def _index(plan: Plan, settings: Settings, writer: Writer, started: float, shown: bool) -> None:
    settings.refuse_unnamed_engine(plan.analysis)
    archive, work = Path(plan.manifest.archive), plan.work
    files = {item.file.path: real_path(archive, item.file.path) for item in work}
    with start_workers(settings, plan.analysis, max(1, len(work)), list(files.values())) as executor:
        size = sum(item.file.size for item in work)
        if plan.notice:
            say(plan.notice)
        if shown and work:
            say(f"Indexing {len(work):,} file{'s' * (len(work) > 1)} ({size / 1e6:,.0f} MB) into {writer.folder}")
        if executor.slots > 1 and not settings.time_limit:
            work = _largest_first_at_the_end(work, LAST_FILES_A_WORKER * executor.slots)
        with closing(Progress("Indexing", size, shown)) as progress:
            storing = Storing(work, writer, plan.summary)
            sources = [Source(files[item.file.path], item.file.size) for item in work]
            analysing = Analysing(sources, plan.analysis, progress, storing.add)
            work_through(executor, analysing.next_task, storing.commit, settings.deadline(started))


def _largest_first_at_the_end(work: list[Work], tail: int) -> list[Work]:
    return work[:-tail] + sorted(work[-tail:], key=lambda item: -item.file.size)


def _rehearse(settings: Settings, requests: Requests) -> Summary:
    manifest, known = Manifest(), []
    if (settings.index_folder / MANIFEST).exists():
        index = Index(settings.index_folder)
        manifest, known = index.manifest, index.videos() + as_videos(index.table("skipped"))
    plan = plan_run(settings, requests, manifest, known)
    plan.summary.planned = plan.steps()
    return plan.summary
