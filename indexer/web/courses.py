"""Where a line is at any time. The index has one box for it, so the course of moving text is worked out from its times.

A line that crosses the whole of its way takes as long as that way and its own length call for, which gives the speed.
One that a cut shortens is given the speed of its neighbours.
"""

from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import Any, NamedTuple

from indexer.line import BOX_AFTER_SECONDS
from indexer.scripts import RIGHT_TO_LEFT

CROP_HEIGHTS = 1.3
"""A crop is this many times as high as its line's box."""
SAME_SPEED_TIMES = 1.05
TOGETHER_SECONDS = 0.5
HIGH_IN_THE_FRAME_SHARE = 0.3
"""A rolling line that is above this just after it has entered is on its way down."""

_WIDTHS = dict.fromkeys(" .,:;'!|iIljftr-", 0.55) | dict.fromkeys("mwMW", 1.6)
"""Beside the width of a small letter."""

Row = Mapping[str, Any]


class Course(NamedTuple):
    """A line's box at its start, and how far it goes across and down in a second. All are fractions of the frame."""

    left: float
    top: float
    width: float
    height: float
    across: float = 0.0
    down: float = 0.0


def course(line: Row, others: Sequence[Row], lengths: Mapping[str, float]) -> Course:
    """`others` are the moving lines around it in time. `lengths` has the width of each ticker item, by `line_id`."""
    box = Course(line["left"], line["top"], line["width"], line["height"])
    if line["motion"] == "static":
        return box
    fellows = [line, *(other for other in others if _move_together(line, other))]
    if line["motion"] == "roll":
        return _rolling(line, box, fellows)
    return _crawling(line, box, fellows, lengths)


def item_length(line: Row, crop_size: tuple[int, int], frame_aspect: float) -> float:
    return crop_size[0] / crop_size[1] * CROP_HEIGHTS * line["height"] / frame_aspect


def _crawling(line: Row, band: Course, fellows: list[Row], lengths: Mapping[str, float]) -> Course:
    if not (length := lengths.get(line["line_id"])):
        return band
    speeds = [(each["width"] + lengths.get(each["line_id"], length)) / _seconds(each) for each in fellows]
    speed, head = _speed(speeds), 0.0
    if speed != speeds[0] and not _follows_another(line, fellows):  # it was on screen when the ticker came
        head = band.width + length - speed * _seconds(line)
    if line["script"] in RIGHT_TO_LEFT:
        return band._replace(left=band.left + head - length, width=length, across=speed)
    return band._replace(left=band.left + band.width - head, width=length, across=-speed)


def _rolling(line: Row, box: Course, fellows: list[Row]) -> Course:
    speeds = [(1 + each["height"]) / _seconds(each) for each in fellows]
    speed = _speed(speeds)
    falls = max(each["top"] for each in fellows) < HIGH_IN_THE_FRAME_SHARE
    down = speed if falls else -speed
    if speed == speeds[0] and _follows_another(line, fellows):
        return box._replace(top=-box.height if falls else 1.0, down=down)
    return box._replace(top=box.top - down * min(BOX_AFTER_SECONDS, _seconds(line) / 2), down=down)


def _speed(speeds: list[float]) -> float:
    """The first, unless it is clearly faster than the slow ones, which crossed whole."""
    whole = median_low(speed for speed in speeds if speed <= SAME_SPEED_TIMES * min(speeds))
    return speeds[0] if speeds[0] <= SAME_SPEED_TIMES * whole else whole


def _follows_another(line: Row, fellows: list[Row]) -> bool:
    return any(each["start"] < line["start"] - TOGETHER_SECONDS for each in fellows)


def _move_together(line: Row, other: Row) -> bool:
    level = line["motion"] == "roll" or abs(line["top"] - other["top"]) < line["height"] / 2
    return level and other["motion"] == line["motion"] and other["start"] < line["end"] and other["end"] > line["start"]


def _seconds(line: Row) -> float:
    return max(line["end"] - line["start"], 1e-3)


class Wanted(NamedTuple):
    """Some words of a moving line."""

    line: Row
    course: Course
    shares: tuple[float, float]
    """Where they start and end, in shares of the line's width from its left."""

    def box_at(self, time: float) -> Course:
        (left, top, width, height, across, down), since = self.course, time - self.line["start"]
        first, last = self.shares
        return Course(left + across * since + first * width, top + down * since, (last - first) * width, height)

    @property
    def moment(self) -> float:
        """When they are nearest to the middle of their way."""
        line, box, way = self.line, self.box_at(self.line["start"]), self.course
        since = _seconds(line) / 2
        if way.across:
            since = (line["left"] + line["width"] / 2 - box.left - box.width / 2) / way.across
        elif way.down:
            since = (0.5 - box.top) / way.down
        margin = min(TOGETHER_SECONDS, _seconds(line) / 2)
        return line["start"] + min(max(since, margin), _seconds(line) - margin)


def shares_of(line: Row, first: int, stop: int) -> tuple[float, float]:
    """Roughly where the characters from `first` up to `stop` lie in a line, in shares of its width from the left."""
    widths = [_WIDTHS.get(character, 1.25 if character.isupper() else 1.0) for character in line["text"] or " "]
    start, end = (sum(widths[:place]) / sum(widths) for place in (max(first - 1, 0), max(stop, first) + 1))
    return (1 - end, 1 - start) if line["script"] in RIGHT_TO_LEFT else (start, end)


def around(boxes: Sequence[Course]) -> Course:
    """The part of the frame that holds them all."""
    left, top = max(min(box.left for box in boxes), 0), max(min(box.top for box in boxes), 0)
    right, bottom = (
        min(max(box.left + box.width for box in boxes), 1),
        min(max(box.top + box.height for box in boxes), 1),
    )
    return Course(left, top, max(right - left, 0), max(bottom - top, 0))
