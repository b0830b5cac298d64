"""Samples of a video, each with the frames around it, which date what happened between samples."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from indexer.arrays import Grey

PERIOD_SECONDS = 0.4
"""Between samples, so that half a second of text holds at least one."""
MEMORY_SECONDS = 1.7
NEAR_SECONDS = 0.11
"""How far off the frames lie that show whether something stays, and how it moves."""
HELD_SECONDS = 3 * NEAR_SECONDS
LONGEST_SKIP_SECONDS = 0.18
"""A longer gap between two frames is the video's own, and not the decoder's skipping."""
OLD_FRAME_GAP_SECONDS = 0.1
STRIDE_FRAMES = 4


class Frame(Protocol):
    @property
    def time(self) -> float: ...

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def grey(self) -> Grey: ...

    @property
    def chroma(self) -> tuple[Grey, Grey]: ...


@dataclass(frozen=True)
class Sample:
    """`frames[index]` is the sample. `frames` reach back about `MEMORY_SECONDS`, and a little ahead."""

    frames: list[Frame]
    index: int
    frame_duration: float
    tick: int
    """The last multiple of `PERIOD_SECONDS` at which the sample is on screen."""
    is_end: bool
    """Whether this is the first or the last frame, where text may be cut off after a single frame."""

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def held(self) -> bool:
        """Whether the sample stays on screen for long, as a slide does in a video of variable rate."""
        following = self.frames[self.index + 1 : self.index + 2]
        return bool(following) and following[0].time - self.time > HELD_SECONDS

    @property
    def later(self) -> Frame | None:
        return next((frame for frame in self.frames[self.index :] if frame.time - self.time >= NEAR_SECONDS), None)

    @property
    def earlier(self) -> Frame | None:
        return next((frame for frame in self.frames[self.index :: -1] if self.time - frame.time >= NEAR_SECONDS), None)

    def frame_at(self, time: float) -> Frame:
        """The frame that was on screen at `time`, or the oldest that is remembered."""
        return next((frame for frame in reversed(self.frames) if frame.time <= time), self.frames[0])

    def when(self, happened: Callable[[Frame], bool], since: float) -> float:
        """The time after `since` from which `happened` holds, given that it holds for the sample."""
        first = next(n for n, frame in enumerate(self.frames) if frame.time > since or n == self.index)
        low, high = first - 1, self.index
        # Go back in small steps before halving: an older frame may show another line that looks the same.
        while high - low > 1:
            middle = max(high - STRIDE_FRAMES, (low + high) // 2)
            low, high = (low, middle) if happened(self.frames[middle]) else (middle, high)
        after = self.frames[high].time
        gap = after - self.frames[high - 1].time if high else 0
        # Frames that the decoder skipped may hide the very one; split the difference.
        return after - max(0, gap - self.frame_duration) / 2 if gap <= LONGEST_SKIP_SECONDS else after


def samples(frames: Iterable[Frame], frame_duration: float) -> Iterator[Sample]:
    """The frames that are on screen at each multiple of `PERIOD_SECONDS`, with the first and the last."""
    recent: list[Frame] = []
    source, index = iter(frames), 0
    while True:
        while index >= len(recent) or recent[-1].time < recent[index].time + NEAR_SECONDS:
            if (frame := next(source, None)) is None:
                break
            recent.append(frame)
        if index >= len(recent):
            return
        time, last = recent[index].time, index + 1 == len(recent)
        tick = _ticks_before(time + frame_duration if last else recent[index + 1].time) - 1
        is_end = last or index == 0
        if is_end or tick >= _ticks_before(time):
            yield Sample(recent, index, frame_duration, tick, is_end)
            past = _thinned(recent[:index], time)
            recent, index = past + recent[index:], len(past)
        index += 1


def _ticks_before(time: float) -> int:
    return math.ceil(time / PERIOD_SECONDS - 1e-4)


def _thinned(frames: list[Frame], now: float) -> list[Frame]:
    """What the next sample needs of the frames before this one: all of the newest, and some of the older."""
    kept: list[Frame] = []
    for frame in reversed(frames):
        needed = not kept or kept[-1].time > now + PERIOD_SECONDS - MEMORY_SECONDS
        if needed and (
            not kept or frame.time > now - PERIOD_SECONDS or kept[-1].time - frame.time > OLD_FRAME_GAP_SECONDS
        ):
            kept.append(frame)
    return kept[::-1]
