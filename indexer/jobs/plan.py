"""A run's plan: its settings, its work, and the bookkeeping that needs no worker."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from indexer.archive.changes import Comparison, Work, again, compare, newest_first, selector, unindexed
from indexer.archive.listing import Scan, folders_above, scan
from indexer.archive.safety import check_archive, offline_shares, prune_doubt
from indexer.errors import IndexerError, UsageError
from indexer.jobs.summary import Summary
from indexer.settings import Analysis, Settings
from indexer.store import Manifest, Video, matcher
from indexer.store.writer import Writer
from indexer.versions import describe
from indexer.video.info import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS


class Requests(NamedTuple):
    """The options that hold for one run only, and so have no place in a config file."""

    redo: bool = False
    retry_failed: bool = False
    prune: bool = False
    yes: bool = False
    same_archive: bool = False


@dataclass
class Plan:
    analysis: Analysis
    notice: str | None
    """What becomes of the settings that differ from the index's own."""
    manifest: Manifest
    compared: Comparison
    work: list[Work]
    unread: dict[str, int]
    """By `video_id`, how many lines the OCR engine failed on in an earlier run."""
    pruned: list[Video]
    prunes_strays: bool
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
        for video_id in list(writer.strays) if self.prunes_strays else []:
            writer.drop_strays(video_id)

    def steps(self) -> list[tuple[str, str]]:
        pruned = {video.video_id for video in self.pruned}
        steps = [("move", f"{source} -> {video.path}") for source, video in self.compared.moved]
        steps += [("prune" if video.video_id in pruned else "missing", video.path) for video in self.compared.missing]
        return steps + [(item.reason, item.file.path) for item in self.work]


def survey(archive: Path, index: Path, analysis: Analysis, known: Collection[Video]) -> tuple[Scan, Comparison]:
    extensions = VIDEO_EXTENSIONS | IMAGE_EXTENSIONS if analysis.still_images else VIDEO_EXTENSIONS
    found = scan(archive, index, extensions, {video.path for video in known})
    return found, compare(found, known)


def plan_run(settings: Settings, requests: Requests, before: Manifest, known: Collection[Video]) -> Plan:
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
    repeated = {item.file.path for item in repeats}
    partial = [video for video in selected if video.status == "partial" and video.path not in repeated]
    unread = {video.video_id: video.unread for video in partial if video.unread and analysis.ocr != "none"}

    skipped = sum(video.status == "skipped" for video in compared.present.values())
    summary = Summary(settings.index_folder, pending=len(lacking), passed_over=found.passed_over + skipped)
    summary.moved = sum(video.status != "skipped" for _, video in compared.moved)
    summary.unchanged = max(0, len(compared.present) - skipped - summary.moved - len(repeats))
    summary.redo_left = sum(item.reason == "redo" for item in repeats)
    pruned = _pruned(
        found, [video for video in compared.missing if selects(video.path)], known, before, requests, summary
    )
    summary.pruned, summary.missing = len(pruned), len(compared.missing) - len(pruned)

    manifest = replace(before, archive=str(archive), pending=len(lacking), settings=made_with)
    manifest.exclude = list(settings.exclude)
    _note_what_is_out_of_reach(found, compared, known, excluded, manifest, summary)
    is_whole = not (settings.include or settings.exclude)
    notice = _remember(analysis, is_whole, manifest, summary)
    return Plan(analysis, notice, manifest, compared, work, unread, pruned, requests.prune and is_whole, summary)


def _pruned(
    found: Scan, missing: list[Video], known: Collection[Video], before: Manifest, requests: Requests, summary: Summary
) -> list[Video]:
    if not (requests.prune and missing):
        return []
    total = sum(video.status != "skipped" for video in known)
    if not requests.yes and (doubt := prune_doubt(found, missing, total, before.mounts)):
        summary.warn(f"Nothing is pruned, because {doubt}. If the files are gone for good, use --prune --yes")
        return []
    return missing


def _note_what_is_out_of_reach(
    found: Scan,
    compared: Comparison,
    known: Collection[Video],
    excluded: Callable[[str], bool],
    manifest: Manifest,
    summary: Summary,
) -> None:
    """Warn on the first night only, and bring the manifest's mounts and unlisted folders up to date."""
    unlisted = {path: reason for path, reason in sorted(found.unlisted.items()) if not excluded(path)}
    for path in sorted(unlisted.keys() - manifest.unlisted.keys()):
        summary.warn(f"Cannot look into {path}: {unlisted[path]}. What the index has from there is kept")
    if summary.missing:
        missed_before = {video.video_id for video in known if video.status == "missing"}
        newly = [video for video in compared.missing if video.video_id not in missed_before]
        for share in offline_shares(found, [video for video in newly if not excluded(video.path)], manifest.mounts):
            summary.warn(f"{share} looks like a share that is not mounted. What the index has from there is kept")
    still_needed = {folder for video in compared.missing for folder in folders_above(video.path)}
    mounts = found.mounts | {mount for mount in manifest.mounts if mount in still_needed or found.hides(mount)}
    manifest.mounts, manifest.unlisted = sorted(mounts), unlisted


def _remember(analysis: Analysis, is_whole: bool, manifest: Manifest, summary: Summary) -> str | None:
    """Put new settings in the manifest, if they were given for the whole archive. Returns what to tell the user."""
    now = analysis.model_dump(mode="json")
    before = Settings().analysis_over(manifest.analysis).model_dump(mode="json")
    changes = {name: value for name, value in now.items() if value != before[name]}
    listed = ", ".join(f"{name} = {json.dumps('' if value is None else value)}" for name, value in changes.items())
    if not is_whole:
        return f"For this run only, as it covers part of the archive: {listed}" if changes else None
    manifest.analysis, summary.remembered = now, changes
    return f"The index remembers from now on: {listed}" if changes else None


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
