"""`indexer status`: what an index holds and what it lacks. It takes no lock, so it works during a run."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from indexer.archive.changes import retimed, unindexed
from indexer.archive.roots import Roots
from indexer.jobs.backlog import seconds_waiting
from indexer.jobs.history import PastRun, measured_rate, past_runs
from indexer.jobs.plan import survey
from indexer.jobs.unfinished import Unfinished
from indexer.places import is_url
from indexer.remote.stores import COLD
from indexer.settings import Settings, StrPath, load_settings
from indexer.store import Index, Video, inbox, matcher
from indexer.store.corrections import read_corrections, unplaced
from indexer.store.rows import as_videos


@dataclass
class Problem:
    path: str
    status: str
    """`failed`, `partial` or `missing`; `cold`; or `unlisted`, for a folder that cannot be listed."""
    reason: str
    retry: bool
    """Whether the next run tries it again unasked."""


@dataclass
class RootStatus:
    name: str
    """The first root's is ""."""
    place: str
    videos: int
    offline: str | None
    """Why a run would leave it alone."""


@dataclass
class Backlog:
    """The new and changed files in the roots that are online."""

    files: int
    bytes: int
    hours: float | None
    """An estimate, for which some video must have been indexed."""
    seconds_to_index: float | None
    """At the rate of the latest runs."""
    unfinished: int
    retimed: int
    """About how many differ only in their times."""


@dataclass
class Status:
    index: Path
    archive: Path | str | None
    """The first root."""
    archive_online: bool
    """Whether every root is."""
    roots: list[RootStatus]
    videos: dict[str, int]
    """How many have each status."""
    hours: float
    lines: int
    unread: int
    """Lines that no OCR engine has tried."""
    unreadable: int
    """Lines in which no engine has found text."""
    pending: int
    """New and changed files; as the latest run counted them, if no root is online."""
    backlog: Backlog
    outdated: int
    """Videos made with other settings, models or another release than the latest run used."""
    redo_left: int
    last_indexed: datetime | None
    runs: list[PastRun]
    problems: list[Problem]
    corrections: int
    """Those that are on a line."""
    unplaced_corrections: int
    """Those that find no line since their video was indexed again."""
    waiting_corrections: int
    """Those that the next commit takes in."""


def status(index: StrPath | None = None, *, config: StrPath | None = None) -> Status:
    """Report on an index, and look through its archive for files that wait."""
    stored = Index(load_settings(config, index=index).index_folder)
    manifest, videos = stored.manifest, stored.videos()
    indexed = [video for video in videos if (video.last_status or video.status) in ("ok", "partial")]
    latest = max((video.indexed_at or 0 for video in indexed), default=0)
    runs = past_runs(stored.folder)
    roots, backlog, cold = _look_through(stored, videos, measured_rate(runs))
    counts = Counter(video.status for video in videos)
    problems = [_problem(video) for video in videos if video.status != "ok"]
    problems += [Problem(path, "unlisted", reason, True) for path, reason in manifest.unlisted.items()]
    problems += [Problem(path, "cold", COLD, False) for path in cold]
    corrections = read_corrections(stored.folder)
    return Status(
        index=stored.folder,
        archive=manifest.archive if is_url(manifest.archive) else Path(manifest.archive) if manifest.archive else None,
        archive_online=not any(root.offline for root in roots),
        roots=roots,
        videos={name: counts[name] for name in ("ok", "partial", "failed", "missing")},
        hours=sum(video.duration or 0.0 for video in indexed) / 3600,
        lines=sum(video.lines for video in videos),
        unread=sum(video.unread for video in videos),
        unreadable=sum(video.unreadable for video in videos),
        pending=manifest.pending if all(root.offline for root in roots) else backlog.files,
        backlog=backlog,
        outdated=sum(video.settings != manifest.settings for video in indexed if video.status != "missing"),
        redo_left=sum(video.redo for video in videos if video.status != "missing"),
        last_indexed=datetime.fromtimestamp(latest // 10**6, UTC) if latest else None,
        runs=runs,
        problems=sorted(problems, key=lambda problem: (problem.status, problem.path)),
        corrections=sum(bool(each.line_id) and each.replaced_at is None for each in corrections),
        unplaced_corrections=len(unplaced(corrections, videos)),
        waiting_corrections=sum(map(len, inbox.waiting(stored.folder).values())),
    )


def _look_through(index: Index, videos: list[Video], rate: float | None) -> tuple[list[RootStatus], Backlog, list[str]]:
    """The roots, what waits in them, and which of that lies in cold storage."""
    manifest, roots = index.manifest, Roots(index.manifest.places)
    known = videos + as_videos(index.table("skipped"))
    found, compared = survey(roots, index.folder, Settings().analysis_over(manifest.analysis), manifest, known)
    excluded, held = matcher(manifest.exclude), roots.grouped(videos)
    lacking = [item for item in unindexed(found, compared) if not excluded(item.file.path)]
    files, begun = [item.file for item in lacking], Unfinished(index.folder).begun()
    seconds = seconds_waiting(files, videos, begun)
    backlog = Backlog(
        files=len(files),
        bytes=sum(file.size for file in files),
        hours=None if seconds is None else seconds / 3600,
        seconds_to_index=seconds / rate if rate and seconds is not None else None,
        unfinished=sum(file in begun and begun[file].records > 0 for file in files),
        retimed=retimed(found, (item.old for item in lacking if item.old)),
    )
    named = ((name, place) for name, place in roots.places.items() if place)
    statuses = [RootStatus(name, place, len(held[name]), found.offline.get(name)) for name, place in named]
    return statuses, backlog, [file.path for file in files if file.path in found.cold]


def _problem(video: Video) -> Problem:
    if video.status == "missing":
        return Problem(video.path, "missing", "not found in the archive", False)
    return Problem(video.path, video.status, video.error or "", video.retry or video.cause == "ocr")
