"""`indexer run`: bring an index up to date with its archive."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from indexer.archive.changes import Work
from indexer.executor.loop import work_through
from indexer.executor.on_dask import start_workers
from indexer.jobs.indexing import Backlog
from indexer.jobs.plan import Night, Requests, plan_night
from indexer.jobs.summary import Summary
from indexer.progress import Progress, say
from indexer.settings import Settings, StrPath, load_settings
from indexer.store import Index, Manifest, real_path
from indexer.store.index import MANIFEST, as_videos
from indexer.store.reconcile import reconcile
from indexer.store.writer import Writer, open_writer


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
        night = plan_night(settings, requests, writer.manifest, writer.videos.values())
        night.apply(writer)
        if night.work or night.has_new_analysis:
            _index(night, settings, writer, started, progress)
        else:
            writer.commit()
    night.summary.seconds = time.time() - started
    return night.summary


def _index(night: Night, settings: Settings, writer: Writer, started: float, shown: bool) -> None:
    work, archive = night.work, Path(night.manifest.archive)
    landmarks = [real_path(archive, item.file.path) for item in work[:: len(work) // 10 + 1]]
    with start_workers(settings, night.analysis, max(1, len(work)), landmarks) as workers:
        size = sum(item.file.size for item in work)
        if shown and work:
            say(f"Indexing {len(work):,} file{'s' * (len(work) > 1)} ({size / 1e6:,.0f} MB) into {writer.folder}")
        if workers.slots > 1 and not settings.time_limit:
            work = _largest_first_at_the_end(work, 16 * workers.slots)
        with closing(Progress("Indexing", size, shown)) as progress:
            work_through(Backlog(work, archive, writer, night.summary, progress), workers, started, settings.time_limit)


def _largest_first_at_the_end(work: list[Work], tail: int) -> list[Work]:
    """A run that ends on its small files keeps every worker busy to the last."""
    return work[:-tail] + sorted(work[-tail:], key=lambda item: -item.file.size)


def _rehearse(settings: Settings, requests: Requests) -> Summary:
    manifest, known = Manifest(), []
    if (settings.index_folder / MANIFEST).exists():
        index = Index(settings.index_folder)
        manifest, known = index.manifest, index.videos() + as_videos(index.table("skipped"))
    night = plan_night(settings, requests, manifest, known)
    night.summary.planned = night.steps()
    return night.summary
