"""A ticker: its frames are joined into one strip, which is cut into items as they leave the screen.

All positions are in view pixels, mirrored if need be so that the text runs to the left. A letter at `x` on screen
lies at `x + offset` in the strip.
"""

import math

import cv2
import numpy as np

from indexer.arrays import Array, Grey, runs
from indexer.vision import trace
from indexer.vision.box import Box
from indexer.vision.match import COLUMN, LINE_HEIGHT, VIEW_HEIGHT, compare
from indexer.vision.samples import PERIOD_SECONDS, Sample
from indexer.vision.sighting import Ending, Sighting
from indexer.vision.ticker_items import LONGEST_ITEM_HEIGHTS, items
from indexer.vision.views import SLACK_VIEW_PIXELS, best_shift, resample, strokes

DETAIL = 2
"""Strip pixels for each view pixel."""
AVERAGED_FRAMES = 4
"""How many frames are averaged for each letter."""
LONGEST_PAUSE_SECONDS = 2.0
UNDER_WAY_SECONDS, UNDER_WAY_HEIGHTS = 2.5 * PERIOD_SECONDS, 4
"""A caption that slides into place has stopped before it has run this long and this far."""
BAD_FRAME_SECONDS = 1.5 * PERIOD_SECONDS
BRIEF_SECONDS = 5
"""A crawl that is over sooner may be a sign that the camera passed."""
SPEED_SLACK_SECONDS = 0.07
"""The letters are first sought within the distance that they run in this time."""
SPEED_UPDATE_SHARE = 0.3
MATCHED_HEIGHTS, MATCH_LIKENESS = 24, 0.3
FADE_IN_HEIGHTS, LEAST_WEIGHT = 0.5, 0.01
ITEM_CLEARANCE_HEIGHTS = 4
"""How much of the strip must follow an item before it is sure to have ended."""
SHORTEST_ITEM_HEIGHTS = 2.4
OWN_EDGE_VIEW_PIXELS = 2 * COLUMN
"""A window that begins further in than this does not begin at the frame's edge."""
KEPT_SAMPLES = 4


class Crawl:
    def __init__(self, sample: Sample, box: Box, velocity: float, start: float) -> None:
        self.box, self.start, self.end = box, start, math.inf
        self._step = box.height / LINE_HEIGHT
        self._direction = 1 if velocity < 0 else -1
        self._speed = abs(velocity) / self._step
        self._frame_width = sample.frame.grey.shape[1]
        self._width = 2 * round(self._frame_width / self._step / 2)  # the matcher takes no odd width
        self._times, self._offsets, self._born, self._moved_at = [sample.time], [0.0], sample.time, sample.time
        self._first: Grey | None = sample.frame.grey
        self._last = self._band(sample.frame.grey, 0, self._width)
        self._letters = sorted(self._mirrored(x) for x in (box.left, box.right))
        self._window = [math.inf, -math.inf]
        self._origin, self._dealt_with, self._look_at = 0, -1, 0.0
        self._total, self._weight = np.zeros((DETAIL * VIEW_HEIGHT, 0), np.float32), np.zeros(0, np.float32)

    @property
    def pending_since(self) -> float:
        """When the oldest text that has not yet been handed on came on screen."""
        return self._time_at(self._origin / DETAIL - self._window[1]) if self._weight.size else self.start

    @property
    def _under_way(self) -> bool:
        """Whether it has run for longer than a caption that slides into place does."""
        return self._moved_at - self._born > UNDER_WAY_SECONDS and self._offsets[-1] >= UNDER_WAY_HEIGHTS * LINE_HEIGHT

    def follow(self, sample: Sample) -> bool:
        """Add the sample to the strip. False, with the end set, if the ticker has gone."""
        band, elapsed = self._band(sample.frame.grey, 0, self._width), sample.time - self._times[-1]
        expected = self._speed * elapsed
        shift = self._shift(band, expected, SLACK_VIEW_PIXELS + SPEED_SLACK_SECONDS * self._speed)
        shift = self._shift(band, expected, expected + SLACK_VIEW_PIXELS) if shift is None else shift
        if shift is None and self._under_way and elapsed < BAD_FRAME_SECONDS and not sample.is_end:
            return True  # one bad frame
        if shift is None or (shift < 1 and sample.time - self._moved_at > LONGEST_PAUSE_SECONDS * self._under_way):
            self.end = self._times[-1] + PERIOD_SECONDS / 2
            return False
        if shift >= 1:
            self._speed += (shift / elapsed - self._speed) * (SPEED_UPDATE_SHARE if self._weight.size else 1)
            self._moved_at = sample.time
        if self._first is not None:
            self._origin = DETAIL * max(0, int(self._window[0] - LINE_HEIGHT))
            self._paste(self._first, 0)
        self._times.append(sample.time)
        self._offsets.append(self._offsets[-1] + max(shift, 0))
        self._paste(sample.frame.grey, self._offsets[-1], AVERAGED_FRAMES * shift)
        self._last, self._first = band, None
        return True

    def _shift(self, band: Array, expected: float, slack: float) -> float | None:
        """How far the letters have run, if they are found within `slack` of `expected`. Widens the window."""
        least, most = math.floor(expected - slack), math.ceil(expected + slack)
        stop = min(int(self._letters[1]) + COLUMN, self._width + min(least, 0))
        start = max(int(self._letters[0]), most, stop - MATCHED_HEIGHTS * LINE_HEIGHT, 0)
        if stop - start < LINE_HEIGHT:
            return None
        across, _, fit = best_shift(strokes(self._last[:, start:stop]), strokes(band[:, start - most : stop - least]))
        shift = (least + most) / 2 - across
        if fit < MATCH_LIKENESS:
            return None
        before = cv2.getRectSubPix(self._last, band.shape[::-1], ((self._width - 1) / 2 + shift, (len(band) - 1) / 2))
        kept = runs(compare(before, band).kept) * COLUMN
        kept = kept[kept[:, 1] - kept[:, 0] >= LINE_HEIGHT]
        if not len(kept):
            return None
        if shift >= 1:  # Standing still, the ticker's label would pass for part of it.
            self._window = [
                min(self._window[0], kept.min()),
                min(max(self._window[1], kept.max() + shift), self._width),
            ]
            self._letters = [float(kept.min()), min(kept.max() + shift, self._width)]
            left, right = sorted(self._on_screen(x) for x in self._window)
            self.box = self.box._replace(left=left, right=right)
        return shift

    def _paste(self, grey: Grey, offset: float, overlap: float = 0) -> None:
        """Add what has come in, and `overlap` of what came before."""
        filled = self._origin + len(self._weight)
        start = max(self._origin, math.ceil(DETAIL * max(filled / DETAIL - overlap, offset + self._window[0])))
        start, stop = min(start, filled), int(DETAIL * (offset + self._window[1]))
        if stop <= start:
            return
        grow = max(0, stop - filled)
        self._total, self._weight = np.pad(self._total, ((0, 0), (0, grow))), np.pad(self._weight, (0, grow))
        # Letters fade or are cut where they come in.
        weight = np.clip(
            np.arange(stop - start, 0, -1, dtype=np.float32) / (DETAIL * LINE_HEIGHT) - FADE_IN_HEIGHTS, LEAST_WEIGHT, 1
        )
        columns = slice(start - self._origin, stop - self._origin)
        self._total[:, columns] += self._band(grey, start / DETAIL - offset, stop - start, DETAIL) * weight
        self._weight[columns] += weight

    def take_items(self) -> list[Sighting]:
        """The items that have left the screen, or all of them once the ticker has ended."""
        over = self.end < math.inf
        if not self._under_way:
            if over:
                life = trace.Life(self.start, self.end, lambda _: self.box)
                reason = "it ran sideways for {:.1f} s and {:.1f} line heights, and a ticker needs {:.1f} s and {}"
                ran = self._moved_at - self._born, self._offsets[-1] / LINE_HEIGHT
                trace.dropped(life, reason, *ran, UNDER_WAY_SECONDS, UNDER_WAY_HEIGHTS)
            return []
        gone = DETAIL * (self._offsets[-1] + self._window[0]) - self._origin
        if not over and (gone <= 0 or self._offsets[-1] < self._look_at):
            return []
        height, strip = DETAIL * LINE_HEIGHT, self._total / self._weight
        # Where a ticker runs under something, its edge is known only to within a letter or two.
        edge = self._window[0] + (LINE_HEIGHT if self._window[0] > OWN_EDGE_VIEW_PIXELS else COLUMN)
        found = items(strip, height, max(DETAIL * edge, self._dealt_with) - self._origin)
        done = [item for item in found if over or item[1] < min(gone, strip.shape[1] - ITEM_CLEARANCE_HEIGHTS * height)]
        sightings = [
            sighting
            for first, last in done
            if trace.reaches(
                (sighting := self._sighting(strip, first, last)).life,
                "a ticker's item, and its length in line heights",
                (last - first) / height,
                SHORTEST_ITEM_HEIGHTS,
            )
        ]
        waiting = found[len(done) :]
        self._look_at = self._offsets[-1] + max(
            (waiting[0][1] - gone) / DETAIL if waiting else 0, ITEM_CLEARANCE_HEIGHTS * LINE_HEIGHT
        )
        # Keep only what is still to come, and never more than two items' worth.
        dealt_with = int(max(min(waiting[0][0] if waiting else gone, gone), gone - 2 * LONGEST_ITEM_HEIGHTS * height))
        self._dealt_with, used = self._origin + dealt_with - 2 * COLUMN, max(0, dealt_with - height // 2)
        self._total, self._weight, self._origin = self._total[:, used:], self._weight[used:], self._origin + used
        known = max(0, int(np.searchsorted(self._offsets, self._origin / DETAIL - self._width)) - KEPT_SAMPLES)
        del self._times[:known], self._offsets[:known]
        return sightings

    def _sighting(self, strip: Array, first: int, last: int) -> Sighting:
        head, tail = (self._origin + first) / DETAIL, (self._origin + last) / DETAIL
        start = max(self._time_at(head - self._window[1]), self.start)
        end = max(min(self._time_at(tail - self._window[0]), self.end), start + PERIOD_SECONDS)
        margin, height, band = DETAIL * LINE_HEIGHT // 4, DETAIL * LINE_HEIGHT, self.box
        picture = strip[:, max(first - margin, 0) : last + margin][:, :: self._direction]
        box = Box(margin, margin, picture.shape[1] - margin, margin + height, band.score)
        return Sighting(
            start,
            end,
            "crawl",
            lambda _: band,
            self.end - self.start < BRIEF_SECONDS,
            picture,
            lambda: picture,
            box,
            Ending.LEFT_FRAME,
        )

    def _time_at(self, offset: float) -> float:
        beyond = offset - min(max(offset, self._offsets[0]), self._offsets[-1])
        return float(np.interp(offset, self._offsets, self._times)) + beyond / self._speed

    def _band(self, grey: Grey, left: float, width: int, detail: int = 1) -> Array:
        centre = (self._on_screen(left + width / detail / 2), self.box.centre[1])
        method = cv2.INTER_CUBIC if detail > 1 else cv2.INTER_LINEAR
        band = resample(grey, centre, self._step / detail, (width, detail * VIEW_HEIGHT), method=method)
        return band if self._direction > 0 else cv2.flip(band, 1)

    def _on_screen(self, x: float) -> float:
        return x * self._step if self._direction > 0 else self._frame_width - x * self._step

    def _mirrored(self, x: float) -> float:
        return (x if self._direction > 0 else self._frame_width - x) / self._step
