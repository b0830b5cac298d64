"""What a run did, for Python callers and for the end of the command's output."""

from dataclasses import dataclass, field
from pathlib import Path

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
    pending: int = 0
    """New or changed, and still to be indexed."""
    deferred: int = 0
    """Tried and left for a later run, mostly because they changed meanwhile."""
    redo_left: int = 0
    failed_again: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """The reason for each new failure, by path."""
    partial: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    cpu: dict[str, float] = field(default_factory=dict)
    """The workers' CPU seconds, by stage."""
    planned: list[tuple[str, str]] = field(default_factory=list)
    """For a dry run: what would be done, and to which file."""

    @property
    def ok(self) -> bool:
        """Whether nothing new needs a person's attention."""
        return not self.failed and not self.warnings

    def count(self, video: Video, lines: int) -> None:
        if video.error:
            (self.failed if video.status == "failed" else self.partial)[video.path] = video.error
            say(f"{video.status.capitalize()}: {video.path}: {video.error}")
        if video.status != "failed":
            self.indexed += 1
            self.lines += lines
            self.video_seconds += video.duration or 0.0

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        say(message)
