"""What a job did, for Python callers and for the end of the command's output."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indexer.progress import say
from indexer.store import Video


@dataclass
class Summary:
    """Counts are of files, except for `lines`."""

    index: Path
    indexed: int = 0
    lines: int = 0
    video_seconds: float = 0.0
    unchanged: int = 0
    moved: int = 0
    missing: int = 0
    pruned: int = 0
    passed_over: int = 0
    """Files and folders that are not videos: sidecars, sound files, hidden folders and so on."""
    passed_over_by: dict[str, dict[str, int]] = field(default_factory=dict)
    """The same, by reason and then by extension."""
    pending: int = 0
    """New or changed, and still to be indexed."""
    unfinished: int = 0
    """Begun, with their finished chunks kept for the next run."""
    cold: int = 0
    """Not indexed, because they lie in cold storage."""
    retimed: int = 0
    """About how many differed only in their times, and were not accepted as they are."""
    accepted: int = 0
    offline: dict[str, str] = field(default_factory=dict)
    """By name, why a root was left alone. The first root's name is ""."""
    deferred: int = 0
    """Tried and left for a later run, mostly because they changed meanwhile."""
    redo_left: int = 0
    failed_again: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """The reason for each new failure, by path."""
    partial: dict[str, str] = field(default_factory=dict)
    needs_attention: list[str] = field(default_factory=list)
    """Those of `partial` that are new, and due to more than damage in the file."""
    remembered: dict[str, Any] = field(default_factory=dict)
    """The settings that the index remembers from this run on."""
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    cpu: dict[str, float] = field(default_factory=dict)
    """The workers' CPU seconds, by stage."""
    planned: list[tuple[str, str]] = field(default_factory=list)
    """For a dry run: what would be done, and to which file."""

    def __post_init__(self) -> None:
        self._engine_has_failed = False  # one that is broken fails on every video, and one message is enough

    @property
    def ok(self) -> bool:
        """Whether nothing new needs a person's attention."""
        return not (self.failed or self.needs_attention or self.warnings)

    def count(self, video: Video, lines: int, is_news: bool = True) -> None:
        if video.error:
            told = video.cause == "ocr" and self._engine_has_failed
            (self.failed if video.status == "failed" else self.partial)[video.path] = video.error
            if video.status == "partial" and video.cause != "damage" and is_news:
                self.needs_attention.append(video.path)
            if not told:
                say(f"{video.status.capitalize()}: {video.path}: {video.error}")
            if video.cause == "bug" and video.traceback:
                say("Please report it, with this traceback, which the videos table keeps too:")
                for line in video.traceback.splitlines():
                    say(line)
            self._engine_has_failed |= video.cause == "ocr"
        if video.status != "failed":
            self.indexed += 1
            self.lines += lines
            self.video_seconds += video.duration or 0.0

    def pass_over(self, reason: str, extension: str, files: int = 1) -> None:
        self.passed_over += files
        counts = self.passed_over_by.setdefault(reason, {})
        counts[extension] = counts.get(extension, 0) + files

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        say(message)


@dataclass
class OcrSummary:
    """Counts are of lines."""

    index: Path
    engine: str
    read: int = 0
    kept: int = 0
    """Read otherwise than before, but the earlier reading is the better one and stays."""
    unreadable: int = 0
    """Tried, with no text found. Such a line keeps an earlier reading, if it has one."""
    unread: int = 0
    """Still in the index with no engine having tried them."""
    failed: dict[str, str] = field(default_factory=dict)
    """By path, why some of a video's lines could not be tried."""
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return not self.failed
