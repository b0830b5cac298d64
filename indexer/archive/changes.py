"""What a run has to do, from what the archive holds and what the index knows. Nothing here changes either."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from indexer.archive.fingerprint import fingerprint, same_time
from indexer.archive.listing import File, Scan
from indexer.store import Video, matcher, real_path

Reason = Literal["new", "changed", "retry", "redo"]


class Work(NamedTuple):
    file: File
    reason: Reason
    old: Video | None


@dataclass
class Comparison:
    """How the known files have fared. Each list holds rows as they are to be."""

    present: dict[str, Video] = field(default_factory=dict)
    """By path, the rows whose file is as it was, there or elsewhere."""
    changed: dict[str, Video] = field(default_factory=dict)
    moved: list[tuple[str, Video]] = field(default_factory=list)
    """With the path that each had."""
    missing: list[Video] = field(default_factory=list)
    forgotten: list[Video] = field(default_factory=list)
    """Overwritten by another known file, or gone and never a video."""


def compare(found: Scan, known: Iterable[Video]) -> Comparison:
    result, unsettled = Comparison(), []
    for video in known:
        file = found.files.get(video.path)
        if file and _looks_like(file, video):
            result.present[video.path] = _back(video)
        elif file or not found.hides(video.path):
            unsettled.append(video)
    arrivals = [file for file in found.files.values() if file.path not in result.present]
    moves = _moves(found.archive, arrivals, unsettled)
    taken = set(moves.values())
    for video in unsettled:
        if new_path := moves.get(video.video_id):
            result.present[new_path] = _back(video)._replace(path=new_path)
            result.moved.append((video.path, result.present[new_path]))
        elif video.path in found.files and video.path not in taken:
            result.changed[video.path] = video
        elif video.path in taken or video.status == "skipped":
            result.forgotten.append(video)
        elif video.status == "missing":
            result.missing.append(video)
        else:
            result.missing.append(video._replace(status="missing", last_status=video.status))
    return result


def _looks_like(file: File, video: Video) -> bool:
    return file.size == video.size and (file.mtime_ns == video.mtime_ns or same_time(file.mtime_ns, video.mtime_ns))


def _back(video: Video) -> Video:
    return video._replace(status=video.last_status, last_status=None) if video.last_status else video


def _moves(archive: Path, arrivals: list[File], departed: list[Video]) -> dict[str, str]:
    """New paths by `video_id`. Only a file with a departed one's size and time is opened."""
    stamps = {(video.size, video.mtime_ns // 10**9) for video in departed}
    suspects = sorted(file for file in arrivals if (file.size, file.mtime_ns // 10**9) in stamps)
    hashed = list(zip(suspects, fingerprints(archive, suspects), strict=True))
    moves: dict[str, str] = {}
    claimed: set[str] = set()
    # Of identical copies that move together, each goes to the one with its own name, where there is one.
    for name in (lambda path: PurePosixPath(path).name, lambda path: ""):
        candidates = defaultdict(list)
        for video in sorted(departed, reverse=True, key=lambda video: video.path):
            if video.fingerprint and video.video_id not in moves:
                candidates[video.fingerprint, video.mtime_ns // 10**9, name(video.path)].append(video)
        for file, content in hashed:
            alike = candidates[content or "", file.mtime_ns // 10**9, name(file.path)]
            match = next((at for at in reversed(range(len(alike))) if _looks_like(file, alike[at])), None)
            if match is not None and file.path not in claimed:
                moves[alike.pop(match).video_id] = file.path
                claimed.add(file.path)
    return moves


def fingerprints(archive: Path, files: list[File]) -> list[str | None]:
    """None for a file that cannot be read. Several are read at once, because a network share is slow to answer."""

    def attempt(file: File) -> str | None:
        try:
            return fingerprint(real_path(archive, file.path))
        except OSError:
            return None

    with ThreadPoolExecutor(8) as threads:
        batches = [files[first : first + 16] for first in range(0, len(files), 16)]
        return [content for batch in threads.map(lambda batch: list(map(attempt, batch)), batches) for content in batch]


def selector(include: Collection[str], exclude: Collection[str]) -> Callable[[str], bool]:
    included, excluded = matcher(include), matcher(exclude)
    return lambda path: (not include or included(path)) and not excluded(path)


def unindexed(found: Scan, compared: Comparison) -> list[Work]:
    """The files that are new or have changed."""
    return [
        Work(file, "changed" if path in compared.changed else "new", compared.changed.get(path))
        for path, file in found.files.items()
        if path not in compared.present
    ]


def again(found: Scan, selected: list[Video], settings: str, redo: bool, retry_failed: bool) -> list[Work]:
    """The unchanged files that are to be indexed once more.

    A redo takes every selected file, unless an earlier one was cut short: then it takes what that one left.
    """
    resuming = redo and any(video.redo for video in selected)
    work = []
    for video in selected:
        outdated = video.settings != settings and video.status in ("ok", "partial")
        if redo and video.status != "skipped" and (not resuming or video.redo or outdated):
            work.append(Work(found.files[video.path], "redo", video))
        elif _worth_another_try(video, settings, retry_failed):
            work.append(Work(found.files[video.path], "retry", video))
    return work


def _worth_another_try(video: Video, settings: str, asked: bool) -> bool:
    lacks_some = video.status == "failed" or (video.status == "partial" and video.cause not in ("damage", "ocr"))
    return lacks_some and (asked or video.retry or (video.cause == "bug" and video.settings != settings))


def newest_first(work: Iterable[Work]) -> list[Work]:
    """Files that the index lacks come before those that it only does again."""
    rank = {"new": 0, "changed": 0, "retry": 1, "redo": 2}
    return sorted(work, key=lambda item: (rank[item.reason], -item.file.mtime_ns, item.file.path))
