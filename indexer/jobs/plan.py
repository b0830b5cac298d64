"""One run's whole plan: its settings, its work, and the bookkeeping that needs no worker."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from indexer.archive.changes import Comparison, Work, again, compare, newest_first, selector, unindexed
from indexer.archive.listing import Scan, folders_above, scan
from indexer.archive.safety import check_archive, prune_doubt
from indexer.errors import IndexerError, UsageError
from indexer.jobs.summary import Summary
from indexer.jobs.versions import describe
from indexer.settings import Analysis, Settings
from indexer.store import Manifest, Video, matcher
from indexer.store.writer import Writer
from indexer.video.info import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS


class Requests(NamedTuple):
    """The options that hold for one run only, and so have no place in a config file."""

    redo: bool = False
    retry_failed: bool = False
    prune: bool = False
    yes: bool = False
    same_archive: bool = False


@dataclass
class Night:
    analysis: Analysis
    has_new_analysis: bool
    """New settings are tried on a worker before they are remembered, even with no file to index."""
    manifest: Manifest
    compared: Comparison
    work: list[Work]
    pruned: list[Video]
    summary: Summary

    def apply(self, writer: Writer) -> None:
        """Note the moves, losses and returns, for the writer's next commit."""
        writer.manifest = self.manifest
        for video in [*self.compared.present.values(), *self.compared.missing]:
            if video is not writer.videos[video.video_id]:
                writer.update(video)
        for item in self.work:
            if item.old and item.reason == "redo" and not item.old.redo:
                writer.update(item.old._replace(redo=True))
        for video in self.compared.forgotten + self.pruned:
            writer.remove(video)

    def steps(self) -> list[tuple[str, str]]:
        pruned = {video.video_id for video in self.pruned}
        steps = [("move", f"{source} -> {video.path}") for source, video in self.compared.moved]
        steps += [("prune" if video.video_id in pruned else "missing", video.path) for video in self.compared.missing]
        return steps + [(item.reason, item.file.path) for item in self.work]


def survey(archive: Path, index: Path, analysis: Analysis, known: Collection[Video]) -> tuple[Scan, Comparison]:
    extensions = VIDEO_EXTENSIONS | IMAGE_EXTENSIONS if analysis.still_images else VIDEO_EXTENSIONS
    found = scan(archive, index, extensions, {video.path for video in known})
    return found, compare(found, known)


def plan_night(settings: Settings, requests: Requests, before: Manifest, known: Collection[Video]) -> Night:
    """Raises if the archive is absent, empty or another one."""
    archive = _archive(settings, before)
    analysis = settings.analysis_over(before.analysis)
    made_with = describe(analysis)
    found, compared = survey(archive, settings.index_folder, analysis, known)
    check_archive(found, compared, known, before.archive, requests.same_archive)

    selects, excluded = selector(settings.include, settings.exclude), matcher(settings.exclude)
    lacking = [item for item in unindexed(found, compared) if not excluded(item.file.path)]
    selected = [video for video in compared.present.values() if selects(video.path)]
    repeats = again(found, selected, made_with, requests.redo, requests.retry_failed)
    work = newest_first([item for item in lacking if selects(item.file.path)] + repeats)

    skipped = sum(video.status == "skipped" for video in compared.present.values())
    summary = Summary(settings.index_folder, pending=len(lacking), passed_over=found.passed_over + skipped)
    summary.moved = sum(video.status != "skipped" for _, video in compared.moved)
    summary.unchanged = max(0, len(compared.present) - skipped - summary.moved - len(repeats))
    summary.redo_left = sum(item.reason == "redo" for item in repeats)

    pruned = [video for video in compared.missing if requests.prune and selects(video.path)]
    total = sum(video.status != "skipped" for video in known)
    if pruned and not requests.yes and (doubt := prune_doubt(found, pruned, total, before.mounts)):
        summary.warn(f"Nothing is pruned, because {doubt}. If the files are gone for good, use --prune --yes")
        pruned = []
    summary.pruned, summary.missing = len(pruned), len(compared.missing) - len(pruned)

    unlisted = {path: reason for path, reason in sorted(found.unlisted.items()) if not excluded(path)}
    for path, reason in unlisted.items():
        if path not in before.unlisted:
            summary.warn(f"Cannot look into {path}: {reason}. What the index has from there is kept")

    still_needed = {folder for video in compared.missing for folder in folders_above(video.path)}
    mounts = found.mounts | {mount for mount in before.mounts if mount in still_needed or found.hides(mount)}
    manifest = replace(before, archive=str(archive), mounts=sorted(mounts), unlisted=unlisted, pending=len(lacking))
    manifest = replace(manifest, analysis=analysis.model_dump(mode="json"), settings=made_with)
    manifest.exclude = list(settings.exclude)
    has_new_analysis = analysis != Settings().analysis_over(before.analysis)
    return Night(analysis, has_new_analysis, manifest, compared, work, pruned, summary)


def _archive(settings: Settings, before: Manifest) -> Path:
    if not settings.archive and not before.archive:
        raise UsageError(f"there is no index in {settings.index_folder} yet: name the folder of videos with --archive")
    archive = settings.archive or Path(before.archive)
    if archive.is_file():
        raise UsageError(f"the archive {archive} is a file: name the folder that holds the videos")
    if not archive.exists():
        if str(archive) == before.archive:
            raise IndexerError(f"the archive {archive} is not there: is it mounted?")
        raise UsageError(f"the archive {archive} does not exist")
    return archive
