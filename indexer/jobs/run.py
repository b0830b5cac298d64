"""`indexer run`: bring an index up to date with its archive."""

import time
from collections.abc import Mapping, Sequence

from indexer.jobs.indexing import index_files
from indexer.jobs.ocr import read_crops
from indexer.jobs.plan import Requests, plan_run
from indexer.jobs.summary import OcrSummary, Summary
from indexer.progress import log
from indexer.settings import Settings, StrPath, load_settings
from indexer.store import Index, Manifest
from indexer.store.index import MANIFEST
from indexer.store.reconcile import reconcile
from indexer.store.rows import as_videos
from indexer.store.writer import open_writer


def run(
    archive: StrPath | Sequence[StrPath] | Mapping[str, StrPath] | None = None,
    index: StrPath | None = None,
    *,
    config: StrPath | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    dashboard: int | None = None,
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
    accept_times: bool = False,
    dry_run: bool = False,
    progress: bool = True,
) -> Summary:
    """Index the archive's new and changed videos. The arguments are the options of `indexer run`.

    A file that fails is reported in the summary and the `videos` table. IndexerError means that the run could
    not go on; what it had finished is in the index.
    """
    started = time.time()
    places = {"archive": archive, "index": index, "include": include, "exclude": exclude}
    machines = {"cluster": cluster, "workers": workers, "dashboard": dashboard}
    settings = load_settings(config, ocr=ocr, language=language, time_limit=time_limit, **places, **machines)
    requests = Requests(redo, retry_failed, prune, yes, same_archive, accept_times)
    if dry_run:
        return _rehearse(settings, requests)
    with open_writer(settings.index_folder) as writer:
        reconcile(writer)
        plan = plan_run(settings, requests, writer.manifest, writer.videos.values())
        plan.apply(writer)
        if progress:
            log(f"Listed {len(plan.found.files):,} files in {time.time() - started:.1f} s")
        if plan.work or plan.summary.remembered:  # new settings are tried on a worker before they are remembered
            index_files(plan, settings, writer, started, progress)
        if plan.unread:
            reading = OcrSummary(writer.folder, plan.analysis.engine_name)
            read_crops(writer, plan.unread, settings, plan.analysis, reading, started, progress)
        writer.commit()
    plan.summary.seconds = time.time() - started
    return plan.summary


def _rehearse(settings: Settings, requests: Requests) -> Summary:
    manifest, known = Manifest(), []
    if (settings.index_folder / MANIFEST).exists():
        index = Index(settings.index_folder)
        manifest, known = index.manifest, index.videos() + as_videos(index.table("skipped"))
    plan = plan_run(settings, requests, manifest, known)
    plan.summary.planned = plan.steps()
    return plan.summary
