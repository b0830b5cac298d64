"""One line, followed from sample to sample while it stands still, drifts, zooms or rolls."""

import math

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.vision.average import Average
from indexer.vision.box import Box
from indexer.vision.comparison import INSIDE, Seen, seen
from indexer.vision.match import compare
from indexer.vision.samples import PERIOD, Frame, Sample
from indexer.vision.sighting import Sighting
from indexer.vision.views import aligned, clarity, likeness, view

LONGEST_WIPE, LONGEST_DROPOUT = 1.0, 0.3
SCENE_DOUBT = 0.2
"""Taken off the score of what moves with the camera, as nearly all false alarms do and captions don't."""
Velocity = tuple[float, float]
STILL: Velocity = (0, 0)


class Track:
    def __init__(self, sample: Sample, box: Box, velocity: Velocity, since: float, whole_only: bool = False) -> None:
        """Start at `moment`, and look back as far as `since` for the first frame with the line, or a part of it."""
        self.box, self.velocity = box, velocity
        self.time = self.born = self.whole_at = sample.time
        self.path = [(sample.time, box)]
        self.scores = [box.score]
        self.samples = 1
        self.end = math.inf
        self.state, self._wiped_at = Seen.SAME, math.inf
        self.template = view(sample.frame.grey, box)
        self._average = Average(box)
        self._average.add(sample.frame.grey, box, clarity(self.template, self.template))
        enough = (Seen.SAME,) if whole_only else (Seen.SAME, Seen.MORE, Seen.PART)
        self.start = max(sample.when(lambda frame: self._in(frame) in enough, since - 1e-3), min(since, sample.time))
        if self.moving and self.start < self.time:
            self.path.insert(0, (self.start, self.expected(self.start)))

    def take_over(self, part: "Track") -> None:
        """Carry on the life of a part of this line."""
        self.start, self.samples = part.start, part.samples
        self.path[:0] = [(time, self.box.moved(0, old.top - part.box.top)) for time, old in part.path[:-1]]

    @property
    def moving(self) -> bool:
        return math.hypot(*self.velocity) > 0.3 * self.box.height

    @property
    def _settled(self) -> bool:
        return self.samples > 4 and self.state is Seen.SAME

    def expected(self, time: float) -> Box:
        return self.box.moved(self.velocity[0] * (time - self.time), self.velocity[1] * (time - self.time))

    def follow(self, sample: Sample) -> bool:
        """Whether the line is still there; if not, its end is set."""
        box, grey = self.expected(sample.time), sample.frame.grey
        if self.moving and self.samples > 2 and not -0.1 * box.height < box.top < len(grey) - 0.9 * box.height:
            self.end = sample.time  # It is running off the frame, where there is nothing to compare.
            return False
        # A glance will do: a changed digit that it misses is found by the next sample, and dated by looking back.
        glance = self._settled and sample.tick % 2 and not (sample.held or sample.is_end)
        if glance and likeness(self.template, view(grey, box)) > 0.7:
            if self.moving:
                self._go(sample.time, box)
            return True
        if self._look(sample.frame, box):
            return True
        if sample.later and not sample.held and self._shows(sample.later):  # a dropout, a flash or a bad frame
            self._go(sample.time, box)
            return True
        if self.state is Seen.PART and sample.time - self.whole_at > LONGEST_WIPE:
            self.end = self._wiped_at
        else:
            self.end = sample.when(lambda frame: not self._shows(frame), self.time)
        return False

    def _look(self, frame: Frame, box: Box, slack: int = 3) -> bool:
        """Look for the line at about `box`, and move there if it is found."""
        state, box, now = self._find(frame.grey, box, slack + 3 * self.moving)
        if state is Seen.GONE or (state is Seen.PART and frame.time - self.whole_at > LONGEST_WIPE):
            return False
        if state is Seen.PART and self.state is not Seen.PART:
            self._wiped_at = (self.time + frame.time) / 2
        (x, y), (old_x, old_y), elapsed = box.centre, self.box.centre, frame.time - self.time
        self.velocity = ((x - old_x) / elapsed, (y - old_y) / elapsed)
        if not self.moving or math.hypot(x - old_x, y - old_y) < 0.2 * box.height:  # jitter foretells nothing
            self.velocity = STILL
        self._go(frame.time, box)
        self.state, self.end = state, math.inf
        if state is not Seen.PART:
            self.whole_at = frame.time
        if state is Seen.SAME:
            self.samples += 1
            if self.samples == 2 and self.moving:  # At first it may have been half hidden.
                self._average = Average(box)
            self._average.add(frame.grey, box, clarity(self.template, now))
            cv2.accumulateWeighted(now, self.template, max(1 / self.samples, 0.1))
        return True

    def _go(self, time: float, box: Box) -> None:
        if box != self.box:
            self.path += [(self.time, self.box), (time, box)][self.path[-1][0] == self.time :]
        self.box, self.time = box, time

    def _find(self, grey: Grey, box: Box, slack: int) -> tuple[Seen, Box, Array]:
        now = view(grey, box)
        if (fit := likeness(self.template, now)) < (0.97 if self.moving else 0.85):
            moved = aligned(self.template, grey, box, slack)
            if moved != box and (better := likeness(self.template, there := view(grey, moved))) > fit:
                box, now, fit = moved, there, better
        return Seen.GONE if fit < 0.12 else seen(self.template, now), box, now

    def _in(self, frame: Frame) -> Seen:
        return self._find(frame.grey, self.expected(frame.time), 3 + 3 * self.moving)[0]

    def _shows(self, frame: Frame) -> bool:
        return self._in(frame) is not Seen.GONE

    def grew_into(self, sample: Sample, box: Box) -> bool:
        """Whether `box` is this line further wiped on. Half a letter and the whole of it pass for different ones."""
        if self.time > self.born or box.width < self.box.width + 0.7 * box.height:
            return False
        swapped = compare(self.template, view(sample.frame.grey, self.box)).swapped[INSIDE]
        return self.box.overlap(box) > 0.7 * self.box.area and len(swapped) > 6 and swapped[:-4].max() < 0

    def resume(self, sample: Sample, box: Box, velocity: Velocity) -> bool:
        """Carry on, if `box` is this line, which was lost a moment ago by a dropout or by a change of pace."""
        zoom, (x, y), (old_x, old_y) = box.width / self.box.width, box.centre, self.box.centre
        stepped_up = abs(x - old_x) < box.height / 2 and 0 < old_y - y < 2.5 * box.height  # as live subtitles do
        travels = self.moving or any(velocity) or stepped_up
        recent = self.time < sample.time < self.end + PERIOD + LONGEST_DROPOUT
        near = math.dist(self.expected(sample.time).centre, box.centre) < (10 if travels else 0.6) * box.height
        same_shape = 0.6 < zoom < 1.6 and 0.7 < zoom * self.box.height / box.height < 1.4
        if not (recent and near and same_shape) or self._changed_in_place(sample):
            return False
        if not travels and abs(zoom - 1) < 0.06 and (self.state is Seen.PART or self._was_long_away(sample)):
            return False
        there = self.box.moved(x - old_x, y - old_y)
        if found := self._look(sample.frame, there, 6) or self._look(sample.frame, there.zoomed(zoom), 6):
            self.velocity = velocity
        return found

    def _changed_in_place(self, sample: Sample) -> bool:
        """Whether most of the line is where it should be, yet it is not the same. Then it has not merely moved."""
        now = view(sample.frame.grey, self.expected(sample.time))
        return likeness(self.template, now) > 0.7 and seen(self.template, now) is Seen.GONE

    def _was_long_away(self, sample: Sample) -> bool:
        return len(self.path) == 1 and sample.when(self._shows, self.end) - self.end > LONGEST_DROPOUT

    def sighting(self, frame_height: int) -> Sighting:
        path, start, end = list(self.path), self.start, self.end
        (born, first), (moved, last), height = path[0], path[-1], self.box.height
        across, down = (b - a for a, b in zip(first.centre, last.centre, strict=True))
        rolls = abs(down) > max(1.5 * height, 3 * abs(across))
        if rolls:  # It entered and left a little before and after it could be seen whole.
            speed = down / (moved - born)
            entrance, way_out = (-height / 2, frame_height + height / 2)[:: 1 if down > 0 else -1]
            entered, left = born + (entrance - first.centre[1]) / speed, moved + (way_out - last.centre[1]) / speed
            reach = 2.5 * height / abs(speed) + PERIOD
            if abs(start - entered) < reach and entered < born:
                start, path = max(entered, 0), [(entered, first.moved(0, entrance - first.centre[1])), *path]
            if abs(left - end) < reach and left > moved:
                end, path = left, [*path, (left, last.moved(0, way_out - last.centre[1]))]
        times, boxes = np.array([time for time, _ in path]), np.array([box for _, box in path])
        strays = np.ptp(boxes[:, :4], axis=0).max() > 0.6 * height
        wanders = bool(strays and not rolls and len(self.path) > self.samples / 2)
        return Sighting(
            start,
            end,
            "roll" if rolls else "static",
            lambda time: Box(*(float(np.interp(time, times, side)) for side in boxes.T)),
            wanders,
            self._average.pictures(),
            self._average.line._replace(score=float(np.mean(self.scores)) - SCENE_DOUBT * wanders),
        )
