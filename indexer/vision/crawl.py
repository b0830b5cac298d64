"""A ticker: its frames are joined into one strip, which is cut into items as they leave the screen.

All positions are in view pixels, mirrored if need be so that the text runs to the left. A letter at `x` on screen
lies at `x + offset` in the strip.
"""

import math

import cv2
import numpy as np

from indexer.arrays import Array, Grey, runs
from indexer.vision.box import Box
from indexer.vision.match import COLUMN, LINE_HEIGHT, VIEW_HEIGHT, compare
from indexer.vision.samples import PERIOD, Sample
from indexer.vision.sighting import Sighting
from indexer.vision.ticker_items import LONGEST_ITEM, items
from indexer.vision.views import best_shift, resample, strokes

DETAIL = 2
"""Strip pixels for each view pixel."""
VIEWS = 4
"""How many frames are averaged for each letter."""
LONGEST_PAUSE = 2.0


class Crawl:
    def __init__(self, sample: Sample, box: Box, velocity: float, start: float) -> None:
        self.box, self.start, self.end = box, start, math.inf
        self._step = box.height / LINE_HEIGHT
        self._direction = 1 if velocity < 0 else -1
        self._speed = abs(velocity) / self._step
        self._frame_width = sample.frame.grey.shape[1]
        self._width = int(self._frame_width / self._step)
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
        return self._moved_at - self._born > 2.5 * PERIOD and self._offsets[-1] >= 4 * LINE_HEIGHT

    def follow(self, sample: Sample) -> bool:
        """Add the sample to the strip. False, with the end set, if the ticker has gone."""
        band, elapsed = self._band(sample.frame.grey, 0, self._width), sample.time - self._times[-1]
        expected = self._speed * elapsed
        shift = self._shift(band, expected, 3 + 0.07 * self._speed)
        shift = self._shift(band, expected, expected + 3) if shift is None else shift
        if shift is None and self._under_way and elapsed < 1.5 * PERIOD and not sample.is_end:
            return True  # one bad frame
        if shift is None or (shift < 1 and sample.time - self._moved_at > LONGEST_PAUSE * self._under_way):
            self.end = self._times[-1] + PERIOD / 2
            return False
        if shift >= 1:
            self._speed += (shift / elapsed - self._speed) * (0.3 if self._weight.size else 1)
            self._moved_at = sample.time
        if self._first is not None:
            self._origin = DETAIL * max(0, int(self._window[0] - LINE_HEIGHT))
            self._paste(self._first, 0)
        self._times.append(sample.time)
        self._offsets.append(self._offsets[-1] + max(shift, 0))
        self._paste(sample.frame.grey, self._offsets[-1], VIEWS * shift)
        self._last, self._first = band, None
        return True

    def _shift(self, band: Array, expected: float, slack: float) -> float | None:
        """How far the letters have run, if they are found within `slack` of `expected`. Widens the window."""
        least, most = math.floor(expected - slack), math.ceil(expected + slack)
        stop = min(int(self._letters[1]) + COLUMN, self._width + min(least, 0))
        start = max(int(self._letters[0]), most, stop - 24 * LINE_HEIGHT, 0)
        if stop - start < LINE_HEIGHT:
            return None
        across, _, fit = best_shift(strokes(self._last[:, start:stop]), strokes(band[:, start - most : stop - least]))
        shift = (least + most) / 2 - across
        if fit < 0.3:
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
        weight = np.clip(np.arange(stop - start, 0, -1, dtype=np.float32) / (DETAIL * LINE_HEIGHT) - 0.5, 0.01, 1)
        columns = slice(start - self._origin, stop - self._origin)
        self._total[:, columns] += self._band(grey, start / DETAIL - offset, stop - start, DETAIL) * weight
        self._weight[columns] += weight

    def take_items(self) -> list[Sighting]:
        """The items that have left the screen, or all of them once the ticker has ended."""
        over = self.end < math.inf
        if not self._under_way:
            return []
        gone = DETAIL * (self._offsets[-1] + self._window[0]) - self._origin
        if not over and (gone <= 0 or self._offsets[-1] < self._look_at):
            return []
        height, strip = DETAIL * LINE_HEIGHT, self._total / self._weight
        # Where a ticker runs under something, its edge is known only to within a letter or two.
        edge = self._window[0] + (LINE_HEIGHT if self._window[0] > 2 * COLUMN else COLUMN)
        found = items(strip, height, max(DETAIL * edge, self._dealt_with) - self._origin)
        done = [item for item in found if over or item[1] < min(gone, strip.shape[1] - 4 * height)]
        sightings = [self._sighting(strip, *item) for item in done if item[1] - item[0] > 2.4 * height]
        waiting = found[len(done) :]
        self._look_at = self._offsets[-1] + max((waiting[0][1] - gone) / DETAIL if waiting else 0, 4 * LINE_HEIGHT)
        # Keep only what is still to come, and never more than two items' worth.
        dealt_with = int(max(min(waiting[0][0] if waiting else gone, gone), gone - 2 * LONGEST_ITEM * height))
        self._dealt_with, used = self._origin + dealt_with - 2 * COLUMN, max(0, dealt_with - height // 2)
        self._total, self._weight, self._origin = self._total[:, used:], self._weight[used:], self._origin + used
        known = max(0, int(np.searchsorted(self._offsets, self._origin / DETAIL - self._width)) - 4)
        del self._times[:known], self._offsets[:known]
        return sightings

    def _sighting(self, strip: Array, first: int, last: int) -> Sighting:
        head, tail = (self._origin + first) / DETAIL, (self._origin + last) / DETAIL
        start = max(self._time_at(head - self._window[1]), self.start)
        end = max(min(self._time_at(tail - self._window[0]), self.end), start + PERIOD)
        margin, height, band = DETAIL * LINE_HEIGHT // 4, DETAIL * LINE_HEIGHT, self.box
        picture = strip[:, max(first - margin, 0) : last + margin][:, :: self._direction]
        box = Box(margin, margin, picture.shape[1] - margin, margin + height, band.score)
        return Sighting(start, end, "crawl", lambda _: band, self.end - self.start < 5, [picture], box)

    def _time_at(self, offset: float) -> float:
        beyond = offset - min(max(offset, self._offsets[0]), self._offsets[-1])
        return float(np.interp(offset, self._offsets, self._times)) + beyond / self._speed

    def _band(self, grey: Grey, left: float, width: int, detail: int = 1) -> Array:
        centre = (self._on_screen(left + width / detail / 2), self.box.centre[1])
        method = cv2.INTER_CUBIC if detail > 1 else cv2.INTER_LINEAR
        band = resample(grey, centre, self._step / detail, (width, detail * VIEW_HEIGHT), method)
        return band if self._direction > 0 else cv2.flip(band, 1)

    def _on_screen(self, x: float) -> float:
        return x * self._step if self._direction > 0 else self._frame_width - x * self._step

    def _mirrored(self, x: float) -> float:
        return (x if self._direction > 0 else self._frame_width - x) / self._step
