"""`indexer status`: what an index holds and what it lacks. It takes no lock, so it works during a run."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from indexer.archive.changes import unindexed
from indexer.archive.safety import check_archive
from indexer.errors import IndexerError
from indexer.jobs.plan import survey
from indexer.settings import Settings, StrPath, load_settings
from indexer.store import Index, Video, inbox, matcher
from indexer.store.corrections import read_corrections, unplaced
from indexer.store.rows import as_videos


@dataclass
class Problem:
    path: str
    status: str
    """`failed`, `partial` or `missing`; or `unlisted`, for a folder that cannot be listed."""
    reason: str
    retry: bool
    """Whether the next run tries it again unasked."""


@dataclass
class Status:
    index: Path
    archive: Path
    archive_online: bool
    videos: dict[str, int]
    """How many have each status."""
    hours: float
    lines: int
    unread: int
    """Lines that no OCR engine has tried."""
    unreadable: int
    """Lines in which no engine has found text."""
    pending: int
    """New and changed files; as the latest run counted them, if the archive is not online."""
    outdated: int
    """Videos made with other settings, models or another release than the latest run used."""
    redo_left: int
    last_indexed: datetime | None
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
    pending = _pending(stored, videos)
    counts = Counter(video.status for video in videos)
    problems = [_problem(video) for video in videos if video.status != "ok"]
    problems += [Problem(path, "unlisted", reason, True) for path, reason in manifest.unlisted.items()]
    corrections = read_corrections(stored.folder)
    return Status(
        index=stored.folder,
        archive=stored.archive,
        archive_online=pending is not None,
        videos={name: counts[name] for name in ("ok", "partial", "failed", "missing")},
        hours=sum(video.duration or 0.0 for video in indexed) / 3600,
        lines=sum(video.lines for video in videos),
        unread=sum(video.unread for video in videos),
        unreadable=sum(video.unreadable for video in videos),
        pending=manifest.pending if pending is None else pending,
        outdated=sum(video.settings != manifest.settings for video in indexed if video.status != "missing"),
        redo_left=sum(video.redo for video in videos if video.status != "missing"),
        last_indexed=datetime.fromtimestamp(latest // 10**6, UTC) if latest else None,
        problems=sorted(problems, key=lambda problem: (problem.status, problem.path)),
        corrections=sum(bool(each.line_id) and each.replaced_at is None for each in corrections),
        unplaced_corrections=len(unplaced(corrections, videos)),
        waiting_corrections=sum(map(len, inbox.waiting(stored.folder).values())),
    )


def _pending(index: Index, videos: list[Video]) -> int | None:
    known = videos + as_videos(index.table("skipped"))
    analysis = Settings().analysis_over(index.manifest.analysis)
    with suppress(IndexerError):
        found, compared = survey(index.archive, index.folder, analysis, known)
        check_archive(found, compared, known, index.manifest.archive, trusted=False)
        excluded = matcher(index.manifest.exclude)
        return sum(not excluded(item.file.path) for item in unindexed(found, compared))
    return None


def _problem(video: Video) -> Problem:
    if video.status == "missing":
        return Problem(video.path, "missing", "not found in the archive", False)
    return Problem(video.path, video.status, video.error or "", video.retry or video.cause == "ocr")
