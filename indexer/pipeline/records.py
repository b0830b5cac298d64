"""How a video is cut into chunks, and what comes of them. Light enough for the process that only hands out work."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from indexer.block import Block
from indexer.failure import Failure
from indexer.line import Line
from indexer.video.info import VideoInfo
from indexer.vision.box import Box
from indexer.vision.sighting import Ending

CHUNK_SECONDS = 120
LONGEST_BELIEVED_SECONDS = 7 * 86400
"""A header that declares more is wrong, and its file is read as one chunk."""


class Span(NamedTuple):
    """The stretch of one programme that a chunk covers."""

    info: VideoInfo
    start: float = 0.0
    end: float = math.inf


@dataclass(kw_only=True)
class Piece(Line):
    """A line as one chunk saw it. Its boxes, in fractions of the frame, are from its first and last time there."""

    first: Box
    last: Box
    wanders: bool = False
    ending: Ending = Ending.LOST


@dataclass
class Chunk:
    span: Span
    lines: list[Piece] = field(default_factory=list)
    end: float = 0.0
    """When the last frame that was read leaves the screen; 0 if there was none."""
    failures: list[Failure] = field(default_factory=list)
    """Why something in it is missing."""
    cpu: dict[str, float] = field(default_factory=dict)


@dataclass
class Result:
    """All that a video gives."""

    lines: list[Line] = field(default_factory=list)
    duration: float = 0.0
    """0 if nothing could be read."""
    failures: list[Failure] = field(default_factory=list)
    """The first of each cause, the gravest first."""
    cpu: dict[str, float] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return bool(self.failures) and not self.duration

    @property
    def problem(self) -> str | None:
        return "; ".join(failure.reason for failure in self.failures) or None


def left_out(failure: Failure, span: Span) -> Failure:
    """The failure of a chunk, saying which stretch it costs."""
    if (span.start, span.end) == (0, math.inf):
        return failure
    end = min(span.end, span.info.duration)
    return replace(failure, reason=f"{span.start:.1f} s to {end:.1f} s left out: {failure.reason}")


def spans(programmes: Iterable[VideoInfo]) -> list[Span]:
    """A video's chunks. They depend on the video alone, so that the rows do not depend on the workers."""
    found: list[Span] = []
    for info in programmes:
        divisible = info.seekable and info.duration < LONGEST_BELIEVED_SECONDS
        count = max(1, round(info.duration / CHUNK_SECONDS)) if divisible else 1
        starts = [float(CHUNK_SECONDS * n) for n in range(count)]
        found += [Span(info, start, end) for start, end in zip(starts, [*starts[1:], math.inf], strict=True)]
    return found
