"""What a run has to do, from what the archive holds and what the index knows. Nothing here changes either."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from indexer.archive.fingerprint import fingerprint, same_time
from indexer.archive.listing import Scan
from indexer.archive.roots import File, Roots
from indexer.store import Video, matcher

Reason = Literal["new", "changed", "accept", "retry", "redo"]
"""`accept`: changed, and to be taken as it is if only its time has."""

_AT_ONCE = 8
_SAMPLE = 20
_MADE_ALIKE = ("status", "settings", "lines", "unread", "unreadable")
_Answer = TypeVar("_Answer")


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
    merged: list[tuple[Video, str]] = field(default_factory=list)
    """Given up for the video with the same content that is present at this path."""


def compare(found: Scan, known: Iterable[Video]) -> Comparison:
    result, unsettled = Comparison(), []
    for video in known:
        file = found.files.get(video.path)
        if file and _looks_like(file, video):
            result.present[video.path] = _back(video)
        elif file or not found.hides(video.path):
            unsettled.append(video)
    moves = _moves(found, _arrivals(found, result), unsettled) if unsettled else {}
    taken = set(moves.values())
    for video in unsettled:
        if new_path := moves.get(video.video_id):
            result.present[new_path] = as_moved(video, found.files[new_path])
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


def _arrivals(found: Scan, compared: Comparison) -> list[File]:
    is_quiet = len(compared.present) == len(found.files)
    return [] if is_quiet else [file for path, file in found.files.items() if path not in compared.present]


def _looks_like(file: File, video: Video) -> bool:
    return file.size == video.size and (file.mtime_ns == video.mtime_ns or same_time(file.mtime_ns, video.mtime_ns))


def _back(video: Video) -> Video:
    return video._replace(status=video.last_status, last_status=None) if video.last_status else video


def _moves(found: Scan, arrivals: list[File], departed: list[Video]) -> dict[str, str]:
    """New paths by `video_id`. Only a file with a departed one's size, and its time or its name, is opened."""
    stamps = {(video.size, video.mtime_ns // 10**9) for video in departed}
    gone = [video for video in departed if video.path not in found.files]
    names = {(video.size, _name(video)) for video in gone}
    suspects = sorted(
        file for file in arrivals if (file.size, file.mtime_ns // 10**9) in stamps or (file.size, _name(file)) in names
    )
    hashed = list(zip(suspects, fingerprints(found.roots, suspects), strict=True))
    moves: dict[str, str] = {}
    claimed: set[str] = set()
    # Of identical copies that move together, each goes to the one with most of its path. A file that is copied and
    # then deleted has a new time, and so has to keep its name.
    for timed, depth in (True, 2), (True, 1), (True, 0), (False, 2), (False, 1):
        candidates = defaultdict(list)
        for video in sorted(departed if timed else gone, reverse=True, key=lambda video: video.path):
            if video.fingerprint and video.video_id not in moves:
                candidates[video.fingerprint, timed and video.mtime_ns // 10**9, _name(video, depth)].append(video)
        for file, content in hashed:
            alike = candidates[content or "", timed and file.mtime_ns // 10**9, _name(file, depth)]
            match = next((at for at in reversed(range(len(alike))) if not timed or _looks_like(file, alike[at])), None)
            if match is not None and file.path not in claimed:
                moves[alike.pop(match).video_id] = file.path
                claimed.add(file.path)
    return moves


def _name(file: File | Video, depth: int = 1) -> str:
    """The last `depth` parts of its path."""
    return "/".join(file.path.rsplit("/", depth)[-depth:]) if depth else ""


def merge_copies(compared: Comparison, gone: list[Video]) -> None:
    """Make one video of each of `gone` and the copy of it that was indexed before it was deleted."""
    contents = {video.fingerprint for video in gone} - {None}
    copies = {
        (video.fingerprint, _name(video)): video
        for video in (compared.present.values() if contents else ())
        if video.fingerprint in contents and video.status == "ok"
    }
    settled = set()
    for video in gone:
        if key := copies.get((video.fingerprint, _name(video))):
            copy, original = compared.present[key.path], _back(video)
            alike = all(getattr(original, name) == getattr(copy, name) for name in _MADE_ALIKE)
            if alike and (original.indexed_at or 0) < (copy.indexed_at or 0):  # links to the older ids go on working
                compared.present[copy.path] = original._replace(path=copy.path, mtime_ns=copy.mtime_ns)
            compared.merged.append((copy if compared.present[copy.path] is not copy else video, copy.path))
            compared.moved.append((video.path, compared.present[copy.path]))
            settled.add(video.video_id)
    compared.missing = [video for video in compared.missing if video.video_id not in settled]


def retimed(found: Scan, changed: Iterable[Video]) -> int:
    """About how many of the changed files differ only in their time, as after a copy that did not keep it."""
    alike = [video for video in changed if may_be_retimed(found.files[video.path], video)]
    sample = alike[:: len(alike) // _SAMPLE + 1]
    contents = fingerprints(found.roots, [found.files[video.path] for video in sample])
    same = sum(content == video.fingerprint for content, video in zip(contents, sample, strict=True))
    return len(alike) * same // max(1, len(sample))


def may_be_retimed(file: File, old: Video) -> bool:
    return file.size == old.size and bool(old.fingerprint)


def as_moved(video: Video, file: File) -> Video:
    """The row of a video that turns out to be this file."""
    return _back(video)._replace(path=file.path, mtime_ns=file.mtime_ns)


def fingerprints(roots: Roots, files: list[File]) -> list[str | None]:
    """None for a file that cannot be read."""

    def attempt(file: File) -> str | None:
        try:
            return fingerprint(roots.file(file))
        except OSError:
            return None

    return side_by_side(attempt, files)


def side_by_side(ask: Callable[[File], _Answer], files: list[File]) -> list[_Answer]:
    """Several files are asked about at once, because a share or a store is slow to answer."""
    step = min(16, len(files) // _AT_ONCE + 1)
    batches = [files[first : first + step] for first in range(0, len(files), step)]
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return [answer for batch in threads.map(lambda batch: list(map(ask, batch)), batches) for answer in batch]


def selector(include: Collection[str], exclude: Collection[str]) -> Callable[[str], bool]:
    included, excluded = matcher(include), matcher(exclude)
    return lambda path: (not include or included(path)) and not excluded(path)


def unindexed(found: Scan, compared: Comparison, accept_times: bool = False) -> list[Work]:
    """The files that are new or have changed."""

    def reason(file: File, old: Video | None) -> Reason:
        return "new" if old is None else "accept" if accept_times and may_be_retimed(file, old) else "changed"

    olds = ((file, compared.changed.get(file.path)) for file in _arrivals(found, compared))
    return [Work(file, reason(file, old), old) for file, old in olds]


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

    def rank(item: Work) -> int:
        if item.reason == "changed" and item.old and may_be_retimed(item.file, item.old):
            return 2  # after a copy to new storage, these would all pass for the newest
        return {"accept": -1, "new": 0, "changed": 0, "retry": 1, "redo": 3}[item.reason]

    return sorted(work, key=lambda item: (rank(item), -item.file.mtime_ns, item.file.path))
