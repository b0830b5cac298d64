"""Running clocks and burnt-in timecodes: readings in one place that keep step with the video. A score does not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

from indexer.line import Line
from indexer.pipeline.blocks.cells import box_of, in_one_place

SLACK_SECONDS, DRIFT_SHARE = 0.7, 0.002
"""By how much a clock may be out of step. NTSC timecode that drops no frames loses a thousandth."""
ABUTTING_SECONDS = 0.5
LONGEST_GAP_SECONDS, LONGEST_TIMECODE_GAP_SECONDS = 15, 4 * 3600
"""Between two readings of a clock. Figures that change with every frame are read only now and then."""
LEAST_TICKS = 3
"""For two pairs of figures, which could be a score. Hours, minutes and seconds need one less."""
TICK_SHARE = 0.35
"""By how much the usual tick may be longer or shorter than a second, or a minute."""
MOST_CLOCKS = 32
"""Followed at once. A timetable holds hundreds of times, and none of them runs."""

_TIME = re.compile(r"(?<![\d:])(\d{1,3}) ?[:.：'] ?([0-5]\d)(?: ?[:.：] ?([0-5]\d))?(?: ?[:;.,] ?(\d{1,3}))?(?![\d:])")
_DAY_SECONDS = 86400


class Tick(NamedTuple):
    value: int
    """Seconds; or minutes, for a clock that shows none."""
    has_hours: bool
    has_frames: bool
    figures: str
    """The line's other digits, such as a date or a score."""


def tick_of(text: str | None) -> Tick | None:
    if not text or not (found := max(_TIME.finditer(text), key=lambda m: (":" in m[0], len(m[0])), default=None)):
        return None
    parts = [int(part) for part in found.groups()[:3] if part]
    value = sum(part * 60**place for place, part in enumerate(reversed(parts)))
    figures = "".join(filter(str.isdigit, text[: found.start()] + text[found.end() :]))
    return Tick(value, len(parts) == 3, len(parts) == 3 and bool(found[4]), figures)


@dataclass(eq=False)
class Clock:
    """Lines that may be the ticks of one clock."""

    ticks: list[Line]
    shows: Tick
    paces: set[float]
    """The seconds in one count that fit all of its ticks; negative where it counts down."""
    numbers: list[int] = field(default_factory=list)
    """Of its ticks, and of what was misread between them."""
    doubtful: list[tuple[int, Line]] = field(default_factory=list)
    """Lines in its place since its last tick."""

    @classmethod
    def beginning_with(cls, line: Line, tick: Tick) -> "Clock":
        return cls([line], tick, {1, -1} if tick.has_hours else {1, -1, 60})

    @property
    def runs(self) -> bool:
        durations = [tick.duration for tick in self.ticks]
        if self.shows.has_frames and max(durations) < 1 + TICK_SHARE:
            return True
        if len(durations) < LEAST_TICKS - self.shows.has_hours:
            return False
        usual = median(durations[1:-1] or [min(durations)])
        briefest = 0 if self.shows.has_hours else 1 - TICK_SHARE
        return any(briefest <= usual / abs(pace) <= 1 + TICK_SHARE for pace in self.paces)

    def is_over(self, time: float) -> bool:
        longest = LONGEST_TIMECODE_GAP_SECONDS if self.shows.has_frames else LONGEST_GAP_SECONDS
        return time - self.ticks[-1].end > longest

    def is_ticking(self, time: float) -> bool:
        return len(self.ticks) > 1 and time - self.ticks[-1].end <= LONGEST_GAP_SECONDS

    def lies_under(self, line: Line) -> bool:
        return in_one_place(box_of(self.ticks[-1]), box_of(line))

    def take(self, line: Line, tick: Tick | None) -> bool:
        """Add a line in its place, if it shows what the clock should by then."""
        if not tick or (tick.has_hours, tick.figures) != (self.shows.has_hours, self.shows.figures):
            return False
        if not (paces := {pace for pace in self.paces if self._keeps(pace, line, tick)}):
            return False
        self.ticks.append(line)
        self.shows, self.paces = tick._replace(has_frames=tick.has_frames or self.shows.has_frames), paces
        return True

    def _keeps(self, pace: float, line: Line, tick: Tick) -> bool:
        last, passed = self.ticks[-1], (tick.value - self.shows.value) * pace
        if tick.has_hours or pace == 60:  # past midnight, or past noon on a clock of twelve hours
            passed = (passed + _DAY_SECONDS / 4) % (_DAY_SECONDS / 2) - _DAY_SECONDS / 4
        gap, slack = line.start - last.end, SLACK_SECONDS + DRIFT_SHARE * abs(passed)
        if gap < -ABUTTING_SECONDS or passed < 0 or (passed == 0 and not tick.has_frames and gap > abs(pace)):
            return False
        return gap - abs(pace) - slack <= passed <= gap + abs(pace) + min(last.duration, abs(pace)) + slack


def clocks_among(lines: Sequence[Line]) -> Iterator[Clock]:
    """The clocks whose ticks are rows of their own. The lines are of one programme."""
    followed: list[Clock] = []
    for number, line in sorted(enumerate(lines), key=lambda pair: pair[1].start):
        if line.motion != "static" or line.last_text or not ((tick := tick_of(line.text)) or followed):
            continue
        over = [clock for clock in followed if clock.is_over(line.start)]
        yield from (clock for clock in over if clock.runs)
        followed = [clock for clock in followed if not clock.is_over(line.start)]
        here = sorted((clock for clock in followed if clock.lies_under(line)), key=lambda clock: -len(clock.ticks))
        if clock := next((clock for clock in here if clock.take(line, tick)), None):
            misread = {n for n, other in clock.doubtful if _is_misread_tick(other, line, clock)}
            followed = [other for other in followed if other is clock or misread.isdisjoint(other.numbers)]
            clock.numbers += [*sorted(misread), number]
            clock.doubtful = []
            continue
        for clock in here:
            clock.doubtful.append((number, line))
        if tick:
            followed.append(replace(Clock.beginning_with(line, tick), numbers=[number]))
        if len(followed) > MOST_CLOCKS:
            followed.sort(key=lambda clock: (clock.is_ticking(line.start), clock.ticks[-1].end))
            yield from [clock] if (clock := followed.pop(0)).runs else []
    yield from (clock for clock in followed if clock.runs)


def _is_misread_tick(line: Line, following: Line, clock: Clock) -> bool:
    """A caption that took the clock's place for a moment is none, and nor is another score beside it."""
    letters = [sum(map(str.isalpha, each.text or "")) for each in (line, following)]
    tick = tick_of(line.text)
    return (
        line.end <= following.start + ABUTTING_SECONDS
        and line.duration <= 2 * max(map(abs, clock.paces))
        and letters[0] <= letters[1] + 2
        and (not tick or not clock.shows.figures or tick.figures == clock.shows.figures)
    )


def with_clocks_joined(lines: Sequence[Line]) -> list[Line]:
    """The lines, with each running clock as one: its first tick, lasting until its last."""
    joined: dict[int, Line | None] = {}
    for clock in clocks_among(lines):
        first, last = clock.ticks[0], clock.ticks[-1]
        joined |= dict.fromkeys(clock.numbers)
        joined[clock.numbers[0]] = replace(first, end=last.end, last_text=last.text)
    return [kept for number, line in enumerate(lines) if (kept := joined.get(number, line))]
