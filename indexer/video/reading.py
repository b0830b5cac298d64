"""The frames of a stretch of a recording, through all of its parts."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, pairwise
from typing import Self

from indexer.remote import Location
from indexer.video.decoding import PartReader
from indexer.video.frame import Frame
from indexer.video.info import VideoInfo
from indexer.video.skipping import thinned
from indexer.video.stills import read_still

MAX_RATE = 32
MAX_RATE_ABOVE_HD = 12
"""Frames delivered a second. Each one above HD has to be scaled down."""
MAX_FAITHFUL_RATE = 64


def read_frames(
    path: Location,
    info: VideoInfo,
    start: float = 0.0,
    end: float = math.inf,
    *,
    faithful: bool = False,
    threads: int = 1,
) -> "Frames":
    """The frames that are on screen from `start` until `end`, in order. Iterate once, inside `with`.

    `faithful` decodes every frame in full and always in colour, for people to watch.
    More `threads` give the same frames sooner, but what they make of damage depends on their timing.
    """
    return Frames(path, info, start, end, faithful, threads)


class Frames:
    """Frames in presentation order, at most 0.17 s apart unless the video's own are."""

    def __init__(self, path: Location, info: VideoInfo, start: float, end: float, faithful: bool, threads: int) -> None:
        self.end = start
        """When the last frame read leaves the screen."""
        self._path, self._info, self._faithful, self._threads = path, info, faithful, threads
        self._readers: list[PartReader] = []
        self._frames = self._between(start, end)

    @property
    def damage(self) -> str | None:
        """The first damage met so far. Reading goes on past it."""
        return next((reader.damage for reader in self._readers if reader.damage), None)

    def __iter__(self) -> Iterator[Frame]:
        return self._frames

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._frames.close()

    def _between(self, start: float, end: float) -> Generator[Frame, None, None]:
        large = self._info.width * self._info.height > 2 * 1920 * 1080
        with closing(self._from(start)) as decoded:
            rate = MAX_FAITHFUL_RATE if self._faithful else MAX_RATE_ABOVE_HD if large else MAX_RATE
            frames = thinned(decoded, lambda frame: frame.time, rate)
            frame = next(frames, None)
            while frame and frame.time < end:
                following = next(frames, None)
                leaves = following.time if following else self._end_of_video()
                if leaves > start:
                    self.end = leaves
                    yield frame
                frame = following

    def _from(self, start: float) -> Generator[Frame, None, None]:
        """Frames from `start` or earlier."""
        if self._info.still:
            yield read_still(self._path)
            return
        for part, following in pairwise(chain(self._info.parts_from(start), [None])):
            assert part is not None
            self._readers.append(reader := PartReader(self._path, part, self._faithful, self._threads))
            first = round(part.start, 6)
            with closing(reader.frames(max(start, first))) as frames:
                # A track that takes over from another may have begun earlier, and one that gives way may go on.
                earlier = None
                for frame in frames:
                    if frame.time <= first:
                        earlier, frame.time = frame, first
                        continue
                    if following and frame.time >= following.start:
                        break
                    yield from [earlier, frame] if earlier else [frame]
                    earlier = None
                if earlier:
                    yield earlier

    def _end_of_video(self) -> float:
        """When the last frame leaves the screen."""
        ends = [reader.until for reader in self._readers if reader.until is not None]
        return round(ends[-1], 6) if ends else self._info.duration
