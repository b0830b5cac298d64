"""One line, followed from sample to sample while it stands still, drifts, zooms or rolls."""

import math
from enum import Enum
from statistics import fmean

import cv2
import numpy as np

from indexer.arrays import Grey
from indexer.vision.average import Average
from indexer.vision.box import Box
from indexer.vision.comparison import INSIDE, NO_CHANGE_CONTRASTS, Seen, difference, ink_change, is_rewritten, seen
from indexer.vision.match import compare
from indexer.vision.path import Path, sighting_of
from indexer.vision.samples import PERIOD_SECONDS, Frame, Sample
from indexer.vision.sighting import Ending, Sighting
from indexer.vision.views import SLACK_VIEW_PIXELS, View, aligned, clarity, likeness, view

LONGEST_WIPE_SECONDS, LONGEST_DROPOUT_SECONDS = 1.0, 0.3
MOVING_HEIGHTS_A_SECOND = 0.3
IN_PLACE_LIKENESS = 0.85
"""Below this, the line is searched for around where it should be."""
NO_LIKENESS = 0.12
UNLIKE_LIKENESS, MOSTLY_THERE_LIKENESS = 0.5, 0.7
SETTLED_SAMPLES = 5
"""From then on, every other sample gets only a quick look."""
PASSING_SAMPLES = 2
"""A moving line that is seen no more often than this was only passing by."""
OFF_FRAME_HEIGHTS = 0.1
ROUNDING_SECONDS = 0.001
LEAST_TEMPLATE_UPDATE_SHARE = 0.1
ALTERED_CONTRASTS, ALTERED_TIMES_UNREST = 0.04, 3
"""A change of ink counts if it is this large, and this much larger than the line's changes have lately been."""
SURELY_ALTERED_CONTRASTS = 0.1
UNREST_MEMORY_SHARE = 0.9
LEAST_STRETCH_HEIGHTS, STEADY_LIKENESS = 0.1, 0.9

WIPE_STEP_HEIGHTS, WIPE_OVERLAP_SHARE = 0.7, 0.7
WIPE_EDGE_COLUMNS, SHORTEST_WIPED_COLUMNS = 4, 7

REACH_HEIGHTS, TRAVELLING_REACH_HEIGHTS = 0.6, 10
"""How far from where it was expected a lost line may turn up."""
STEP_UP_HEIGHTS = 2.5
"""Live subtitles jump up by a line or two."""
NO_ZOOM_SHARE = 0.06

Velocity = tuple[float, float]
STILL: Velocity = (0, 0)


class State(Enum):
    WHOLE = "it is as it was found"
    GROWING = "letters have been added beside it"
    SHRINKING = "some of its letters have gone"
    ENDED = "it is over, and `ending` says why"


_STATES = {Seen.SAME: State.WHOLE, Seen.UNSURE: State.WHOLE, Seen.MORE: State.GROWING, Seen.PART: State.SHRINKING}


class Track:
    def __init__(self, sample: Sample, box: Box, velocity: Velocity, since: float, whole_only: bool = False) -> None:
        """Start at `sample`, and look back as far as `since` for the first frame with the line, or a part of it."""
        self.box, self.velocity = box, velocity
        self.time = self.born = self._whole_at = sample.time
        self.path: Path = [(sample.time, box)]
        self.scores = [box.score]
        self.samples = 1
        self.state, self.end, self.ending = State.WHOLE, math.inf, Ending.CUT_OFF
        self.is_sequel = False
        """Whether it goes on from a track that was only a little altered."""
        self._shrinking_since = math.inf
        self._unrest: float | None = None
        """How much its ink has lately changed by noise alone; unknown until it has been seen twice."""
        self._template = view(sample.frame.grey, box)
        self._average = Average(box)
        self._average.add(sample.frame.grey, box, clarity(self._template, self._template))
        shows = (lambda frame: self._seen_in(frame) is Seen.SAME) if whole_only else self._resembles
        self.start = max(sample.when(shows, since - ROUNDING_SECONDS), min(since, sample.time))

    @property
    def moving(self) -> bool:
        return math.hypot(*self.velocity) > MOVING_HEIGHTS_A_SECOND * self.box.height

    def expected(self, time: float) -> Box:
        return self.box.moved(self.velocity[0] * (time - self.time), self.velocity[1] * (time - self.time))

    def finish(self, time: float, ending: Ending) -> None:
        self.state, self.end, self.ending = State.ENDED, time, ending

    def take_over(self, part: "Track") -> None:
        """Carry on the life of a part of this line."""
        self.start, self.samples = part.start, part.samples
        self.path[:0] = [(time, self.box.moved(0, old.top - part.box.top)) for time, old in part.path[:-1]]

    def sighting(self, frame_height: int) -> Sighting:
        return sighting_of(
            self.path, self.start, self.end, self.ending, self.samples, self.scores, self._average, frame_height
        )

    def follow(self, sample: Sample) -> "Track | None":
        """Move on to the next sample, or end. If the line is only a little altered, returns its next track."""
        box = self.expected(sample.time)
        if self._runs_off(box, len(sample.frame.grey)):
            self.finish(sample.time, Ending.LEFT_FRAME)
        elif self._passes_quick_look(sample, box):
            if self.moving:
                self._move(sample.time, box)
        elif self._accepts((found := self._find(sample.frame.grey, box))[0], sample.time):
            if change := self._alteration(sample, *found):
                return self._split(sample, change)
            self._update(sample.frame, *found)
        elif sample.later and not sample.held and self._accepts(self._seen_in(sample.later), sample.time):
            self._move(sample.time, box)  # this frame is a dropout, a flash or damaged
        elif self.state is State.SHRINKING and sample.time - self._whole_at > LONGEST_WIPE_SECONDS:
            self.finish(self._shrinking_since, Ending.SHORTENED)
        else:
            now = view(sample.frame.grey, box)
            shows = self._resembles if likeness(self._template, now) < UNLIKE_LIKENESS else self._shows
            end = sample.when(lambda frame: not shows(frame), self.time)
            changed = found[0] is Seen.SWAPPED or is_rewritten(self._template, now)
            self.finish(end, Ending.CHANGED if changed else Ending.LOST)
        return None

    def _runs_off(self, box: Box, frame_height: int) -> bool:
        margin = OFF_FRAME_HEIGHTS * box.height
        inside = -margin < box.envelope.top and box.envelope.bottom < frame_height + margin
        return self.moving and self.samples > PASSING_SAMPLES and not inside

    def _passes_quick_look(self, sample: Sample, box: Box) -> bool:
        """A changed digit that this misses is found by the next sample, and dated by looking back."""
        settled = self.samples >= SETTLED_SAMPLES and self.state is State.WHOLE
        if not settled or sample.tick % 2 == 0 or sample.held or sample.is_end:
            return False
        return likeness(self._template, view(sample.frame.grey, box)) > MOSTLY_THERE_LIKENESS

    def _alteration(self, sample: Sample, what: Seen, box: Box, now: View) -> float:
        """By how much the ink of a steady line has changed for good; 0 if by no more than noise."""
        change, unrest = 0.0, self._unrest
        if not self.moving and self.state is State.WHOLE and difference(self._template, now) > ALTERED_CONTRASTS:
            later = now if sample.held or not sample.later else view(sample.later.grey, box)
            stays = difference(now, later) < NO_CHANGE_CONTRASTS
            if stays or _STATES[what] is State.WHOLE:  # else it is being typed or wiped
                change = ink_change(self._template, now, later)
            if not change and self._is_suspect(what, box) and likeness(now, later) > STEADY_LIKENESS:
                return ALTERED_CONTRASTS
        altered = unrest is not None and change > max(ALTERED_CONTRASTS, ALTERED_TIMES_UNREST * unrest)
        self._unrest = max(change / (ALTERED_TIMES_UNREST if altered else 1), UNREST_MEMORY_SHARE * (unrest or 0))
        return change * altered

    def _is_suspect(self, what: Seen, box: Box) -> bool:
        """Whether a line that has never moved may have another letter, or fits only if it is stretched.

        A centred caption that loses a point or gains a sign looks like the same one, a little zoomed.
        """
        stretched = abs(box.width - self.box.width) > LEAST_STRETCH_HEIGHTS * box.height
        return len(self.path) == 1 and self.samples > 1 and (what is Seen.UNSURE or stretched)

    def _split(self, sample: Sample, change: float) -> "Track":
        """End here, and begin again. Stitching joins the two if they read the same."""
        sure = change > SURELY_ALTERED_CONTRASTS and is_rewritten(self._template, view(sample.frame.grey, self.box))
        self.finish(self._altered_at(sample), Ending.CHANGED if sure else Ending.ALTERED)
        track = Track(sample, self.box, STILL, since=sample.time)
        track.start, track.scores, track._unrest = self.end, [fmean(self.scores)], self._unrest
        track.is_sequel = self.ending is Ending.ALTERED
        return track

    def _altered_at(self, sample: Sample) -> float:
        """When the frames begin to be more like the sample than like the template, where those two differ most."""
        now = view(sample.frame.grey, self.box)
        change = now.strokes - self._template.strokes
        weights = change * change * change
        halfway = np.vdot(weights, now.strokes + self._template.strokes) / 2
        return sample.when(lambda f: bool(np.vdot(weights, view(f.grey, self.box).strokes) > halfway), self._whole_at)

    def _accepts(self, what: Seen, time: float) -> bool:
        """Part of a line passes for the line while it may be being wiped off."""
        return what.is_there and (what is not Seen.PART or time - self._whole_at <= LONGEST_WIPE_SECONDS)

    def _update(self, frame: Frame, what: Seen, box: Box, now: View) -> None:
        if what is not Seen.PART:
            self._whole_at, self._shrinking_since = frame.time, math.inf
        elif self._shrinking_since == math.inf:
            self._shrinking_since = (self.time + frame.time) / 2
        (x, y), (old_x, old_y), elapsed = box.centre, self.box.centre, frame.time - self.time
        self.velocity = ((x - old_x) / elapsed, (y - old_y) / elapsed)
        if not self.moving:
            self.velocity = STILL
        self._move(frame.time, box)
        self.state, self.end = _STATES[what], math.inf
        if self.state is State.WHOLE:
            self.samples += 1
            self._average.add(frame.grey, box, clarity(self._template, now))
            share = max(1 / self.samples, LEAST_TEMPLATE_UPDATE_SHARE)
            self._template = View(cv2.accumulateWeighted(now.pixels, self._template.pixels, share))

    def _move(self, time: float, box: Box) -> None:
        if box != self.box:
            if self.path[-1][0] != self.time:  # it has stood still until now
                self.path.append((self.time, self.box))
            self.path.append((time, box))
        self.box, self.time = box, time

    def _find(self, grey: Grey, box: Box, extra_slack: int = 0) -> tuple[Seen, Box, View]:
        """What is seen of the line at about `box`, where exactly, and the view there."""
        return self._judged(grey, box, view(grey, box), extra_slack)

    def _judged(self, grey: Grey, box: Box, now: View, extra_slack: int = 0) -> tuple[Seen, Box, View]:
        fit = likeness(self._template, now)
        if fit < IN_PLACE_LIKENESS:
            moved = aligned(self._template, grey, box, SLACK_VIEW_PIXELS * (1 + self.moving) + extra_slack)
            if moved != box and (better := likeness(self._template, there := view(grey, moved))) > fit:
                box, now, fit = moved, there, better
        return Seen.GONE if fit < NO_LIKENESS else seen(self._template, now), box, now

    def _seen_in(self, frame: Frame) -> Seen:
        return self._find(frame.grey, self.expected(frame.time))[0]

    def _shows(self, frame: Frame) -> bool:
        return self._seen_in(frame).is_there

    def _resembles(self, frame: Frame) -> bool:
        """For dating a line's coming or going. Over a busy picture, the matcher errs on a frame now and then."""
        now = view(frame.grey, box := self.expected(frame.time))
        return likeness(self._template, now) > IN_PLACE_LIKENESS or self._judged(frame.grey, box, now)[0].is_there

    def grew_into(self, sample: Sample, box: Box) -> bool:
        """Whether `box` is this line further wiped on. The matcher takes half a letter and all of it for two."""
        if self.time > self.born or box.width < self.box.width + WIPE_STEP_HEIGHTS * box.height:
            return False
        swapped = compare(self._template.pixels, view(sample.frame.grey, self.box).pixels).swapped[INSIDE]
        overlaps = self.box.overlap(box) > WIPE_OVERLAP_SHARE * self.box.area
        return overlaps and len(swapped) >= SHORTEST_WIPED_COLUMNS and swapped[:-WIPE_EDGE_COLUMNS].max() < 0

    def resume(self, sample: Sample, box: Box, velocity: Velocity) -> bool:
        """Carry on, if the newly found `box` is this line, lost a moment ago by a dropout or a change of pace."""
        if not self._could_be(sample, box, velocity):
            return False
        (x, y), (old_x, old_y) = box.centre, self.box.centre
        there = self.box.moved(x - old_x, y - old_y)
        for guess in (there, there.zoomed(box.width / self.box.width)):
            found = self._find(sample.frame.grey, guess, SLACK_VIEW_PIXELS)
            if self._accepts(found[0], sample.time):
                self._update(sample.frame, *found)
                self.velocity = velocity
                return True
        return False

    def _could_be(self, sample: Sample, box: Box, velocity: Velocity) -> bool:
        """The tests of time and place, the cheapest first."""
        if not self.time < sample.time < self.end + PERIOD_SECONDS + LONGEST_DROPOUT_SECONDS:
            return False
        travels = self.moving or any(velocity) or self._stepped_up(box)
        reach = TRAVELLING_REACH_HEIGHTS if travels else REACH_HEIGHTS
        if math.dist(self.expected(sample.time).centre, box.centre) >= reach * box.height:
            return False
        if self._changed_in_place(sample):
            return False
        # A line that stands where it stood has come back as a new appearance, unless it was only away for a moment.
        slack = max(NO_ZOOM_SHARE * self.box.width, REACH_HEIGHTS * self.box.height)
        stands = not travels and abs(box.width - self.box.width) < slack
        return not (stands and self._was_long_away(sample))

    def _stepped_up(self, box: Box) -> bool:
        (x, y), (old_x, old_y) = box.centre, self.box.centre
        return abs(x - old_x) < box.height / 2 and box.height / 2 < old_y - y < STEP_UP_HEIGHTS * box.height

    def _changed_in_place(self, sample: Sample) -> bool:
        """Whether most of the line is where it should be, yet it is not the same. Then it has not merely moved."""
        now = view(sample.frame.grey, self.expected(sample.time))
        return likeness(self._template, now) > MOSTLY_THERE_LIKENESS and not seen(self._template, now).is_there

    def _was_long_away(self, sample: Sample) -> bool:
        return len(self.path) == 1 and sample.when(self._shows, self.end) - self.end > LONGEST_DROPOUT_SECONDS
