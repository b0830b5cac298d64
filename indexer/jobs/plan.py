"""A run's plan: its settings, its work, and the bookkeeping that needs no worker."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from indexer.archive.changes import (
    Comparison,
    Work,
    again,
    merge_copies,
    newest_first,
    retimed,
    selector,
    unindexed,
)
from indexer.archive.listing import Scan, extension_of, scan
from indexer.archive.roots import File, Roots, roots_of
from indexer.archive.safety import compare_safely, need_a_root, within_reach
from indexer.jobs.reach import check_new_roots, note_what_is_out_of_reach, prunable
from indexer.jobs.summary import Summary
from indexer.jobs.unfinished import Begun, Unfinished
from indexer.progress import say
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
    accept_times: bool = False


@dataclass
class Plan:
    analysis: Analysis
    notice: str | None
    """What becomes of the settings that differ from the index's own."""
    manifest: Manifest
    found: Scan
    compared: Comparison
    work: list[Work]
    begun: dict[File, Begun]
    """What earlier runs have left unfinished, and is still of use."""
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
        for video, path in self.compared.merged:
            writer.merge(video.video_id, into=self.compared.present[path].video_id)
        for item in self.work:
            if item.old and item.reason == "redo" and not item.old.redo:
                writer.update(item.old._replace(redo=True))
        for video in self.compared.forgotten + self.pruned:
            writer.remove(video)
        for video_id in list(writer.strays) if self.prunes_strays else []:
            writer.drop_strays(video_id)
        Unfinished(writer.folder).keep_only(list(self.begun))

    def steps(self) -> list[tuple[str, str]]:
        pruned = {video.video_id for video in self.pruned}
        steps = [("move", f"{source} -> {video.path}") for source, video in self.compared.moved]
        steps += [("prune" if video.video_id in pruned else "missing", video.path) for video in self.compared.missing]
        return steps + [(item.reason, item.file.path) for item in self.work]


def survey(
    roots: Roots, index: Path, analysis: Analysis, before: Manifest, known: Collection[Video], trusted: bool = False
) -> tuple[Scan, Comparison]:
    extensions = VIDEO_EXTENSIONS | IMAGE_EXTENSIONS if analysis.still_images else VIDEO_EXTENSIONS
    found = scan(roots, index, extensions, {video.path for video in known})
    compared = compare_safely(found, known, before.places, trusted)
    merge_copies(compared, within_reach(found, compared.missing, before.mounts))
    return found, compared


def plan_run(settings: Settings, requests: Requests, before: Manifest, known: Collection[Video]) -> Plan:
    """Raises if every root, or one that is named anew, is absent, empty or another one."""
    analysis, folder = settings.analysis_over(before.analysis), settings.index_folder
    made_with = describe(analysis)
    found, compared = survey(roots_of(settings, before), folder, analysis, before, known, requests.same_archive)
    need_a_root(found)
    check_new_roots(found, before)

    selects, excluded = selector(settings.include, settings.exclude), matcher(settings.exclude)
    is_whole = not (settings.include or settings.exclude)
    unseen = unindexed(found, compared, requests.accept_times and not requests.redo)
    lacking = [item for item in unseen if not excluded(item.file.path)]
    unwell = [video for video in compared.present.values() if video.status != "ok"]
    selected = [video for video in (compared.present.values() if requests.redo else unwell) if selects(video.path)]
    repeats = again(found, selected, made_with, requests.redo, requests.retry_failed)
    wanted = [item for item in lacking if selects(item.file.path)] + repeats
    work = newest_first(item for item in wanted if requests.retry_failed or item.file.path not in found.cold)
    repeated = {item.file.path for item in repeats}
    partial = [video for video in selected if video.status == "partial" and video.path not in repeated]
    unread = {video.video_id: video.unread for video in partial if video.unread and analysis.ocr != "none"}

    summary = Summary(folder, pending=len(lacking), cold=len(wanted) - len(work))
    _count(summary, found, compared, unwell, work)
    pruned = []
    if requests.prune:
        missing = [video for video in compared.missing if selects(video.path)]
        pruned = missing if requests.yes else prunable(found, missing, known, before.mounts, summary)
    summary.pruned, summary.missing = len(pruned), len(compared.missing) - len(pruned)

    manifest = replace(before, pending=len(lacking), settings=made_with, exclude=list(settings.exclude))
    note_what_is_out_of_reach(found, compared, known, excluded, manifest, summary)
    notice = _remember(analysis, is_whole, manifest, summary)
    begun = {file: each for file, each in Unfinished(folder).begun().items() if _is_of_use(file, found, compared)}
    strays = requests.prune and is_whole and not found.offline
    return Plan(analysis, notice, manifest, found, compared, work, begun, unread, pruned, strays, summary)


def _count(summary: Summary, found: Scan, compared: Comparison, unwell: list[Video], work: list[Work]) -> None:
    silent = Counter(extension_of(video.path) for video in unwell if video.status == "skipped")
    for (reason, extension), files in found.passed_over.items():
        summary.pass_over(reason, extension, files)
    for extension, files in silent.items():
        summary.pass_over("without a picture", extension, files)
    reasons = Counter(item.reason for item in work)
    summary.moved = sum(video.status != "skipped" for _, video in compared.moved)
    summary.redo_left, repeats = reasons["redo"], reasons["redo"] + reasons["retry"]
    summary.unchanged = max(0, len(compared.present) - silent.total() - summary.moved - repeats)
    summary.retimed = retimed(found, (item.old for item in work if item.old and item.reason == "changed"))
    if summary.retimed > 1:
        say(
            f"About {summary.retimed:,} files differ only in their times, as after a copy to new storage. "
            "They will be decoded again, after the new files. To take them as they are, run with --accept-times"
        )


def _is_of_use(file: File, found: Scan, compared: Comparison) -> bool:
    """Whether a file's finished chunks may yet be needed."""
    video = compared.present.get(file.path)
    return found.hides(file.path) or (found.files.get(file.path) == file and (not video or video.retry or video.redo))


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
