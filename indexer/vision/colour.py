"""Text that differs from what is behind it in colour, and hardly in brightness, such as red on green.

Such a line is followed by a second tracker, in pictures that show that colour difference as grey. It is idle until
some stretch of a frame has far more fine detail in its colours than in its greys, which scenery seldom has.
"""

import weakref
from dataclasses import dataclass, replace
from functools import cached_property, partial

import cv2
import numpy as np

from indexer.arrays import Grey
from indexer.vision import trace
from indexer.vision.attention import FLAT, dense_rows, fine_detail
from indexer.vision.box import Box
from indexer.vision.samples import Frame, Sample
from indexer.vision.sighting import Sighting
from indexer.vision.tracker import Localizer, Tracker
from indexer.vision.views import clarity, view

CHECK_SAMPLES = 3
"""The idle tracker checks one sample in so many."""
DETAIL_LEVELS, DETAIL_SHARE, GREY_WEIGHT = 5, 0.3, 1.5
"""Colour detail must exceed the grey detail, so weighted, by these levels in this share of a stretch's pixels."""
CLEARER_TIMES = 1.1
"""A line must be this much clearer in colour than in grey."""
SHORTEST_SIDE_PIXELS = 64
CONTEXT_SHARE = 0.06
"""Of the frame's height, above and below the rows with such detail."""

Tint = tuple[float, float]
"""The weights of the two colour differences."""


class GreyAndColour:
    """Both trackers as one. Stitching joins a line that stands still and is found by both."""

    def __init__(self, localize: Localizer, frame_height: int) -> None:
        self._localize, self._frame_height = localize, frame_height
        self._grey, self._colour = Tracker(localize, frame_height), self._colour_tracker()
        self._tint: Tint = (0, 0)
        self._band: Box | None = None
        self._frame: Frame
        self._checked = -1

    @property
    def too_dense(self) -> list[float]:
        return self._grey.too_dense

    def step(self, sample: Sample) -> list[Sighting]:
        sightings, self._frame, self._band = self._grey.step(sample), sample.frame, None
        if self._colour.idle:
            due = sample.tick // CHECK_SAMPLES > self._checked or sample.held or sample.is_end
            self._checked = sample.tick // CHECK_SAMPLES
            if not due or not (found := colour_detail(sample.frame)):
                return sightings
            (self._tint, self._band), self._colour = found, self._colour_tracker()
        return sightings + self._colour.step(self._tinted(sample))

    def step_crawls(self, sample: Sample) -> list[Sighting]:
        return self._grey.step_crawls(sample) + self._colour.step_crawls(self._tinted(sample))

    def crawls_since(self) -> float:
        return min(self._grey.crawls_since(), self._colour.crawls_since())

    def end_tracks(self, time: float) -> list[Sighting]:
        return self._grey.end_tracks(time) + self._colour.end_tracks(time)

    def end_crawls(self, time: float) -> list[Sighting]:
        return self._grey.end_crawls(time) + self._colour.end_crawls(time)

    def _colour_tracker(self) -> Tracker:
        # A cycle would keep the last frame, and with it all of the decoder's buffers, until a full collection.
        return Tracker(partial(GreyAndColour._in_colour, weakref.proxy(self)), self._frame_height)

    def _tinted(self, sample: Sample) -> Sample:
        return replace(sample, frames=[_Tinted(frame, self._tint) for frame in sample.frames])

    def _in_colour(self, tinted: Grey, region: Box) -> list[Box]:
        return [box for box in self._localize(tinted, self._band or region) if self._needs_colour(tinted, box)]

    def _needs_colour(self, tinted: Grey, box: Box) -> bool:
        if any(map(box.overlap, self._grey.moving_boxes())):
            return False
        in_colour, in_grey = view(tinted, box), view(self._frame.grey, box)
        times = clarity(in_colour, in_colour) / max(clarity(in_grey, in_grey), 1e-3)
        return trace.reaches(box, "in colour, its clarity against that in grey", times, CLEARER_TIMES)


def colour_detail(frame: Frame) -> tuple[Tint, Box] | None:
    """The tint in which it shows best, and the band that holds it, if there is fine detail in colour alone."""
    if min(frame.size) < SHORTEST_SIDE_PIXELS:
        return None
    blue, red = map(fine_detail, frame.chroma)
    strength = cv2.max(cv2.absdiff(blue, FLAT), cv2.absdiff(red, FLAT))
    grey = cv2.absdiff(fine_detail(cv2.resize(frame.grey, blue.shape[::-1])), FLAT)
    excess = cv2.addWeighted(strength, 1, cv2.dilate(grey, np.ones((3, 3), np.uint8)), -GREY_WEIGHT, 0)
    rows = dense_rows(excess, DETAIL_LEVELS, DETAIL_SHARE)
    if not rows.any():
        return None
    strong = excess > DETAIL_LEVELS
    details = np.stack([blue[strong], red[strong]]) - 128.0
    one, other = np.linalg.eigh(details @ details.T).eigenvectors[:, -1].tolist()
    (width, height), (first, last) = frame.size, np.flatnonzero(rows)[[0, -1]] / len(rows)
    return (one, other), Box(0, first * height, width, last * height).grown(0, CONTEXT_SHARE * height)


@dataclass
class _Tinted:
    frame: Frame
    tint: Tint

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def size(self) -> tuple[int, int]:
        return self.frame.size

    @property
    def chroma(self) -> tuple[Grey, Grey]:
        return self.frame.chroma

    @cached_property
    def grey(self) -> Grey:
        (blue, red), (one, other) = self.chroma, self.tint
        mixed = cv2.addWeighted(blue, one, red, other, 128 * (1 - one - other))
        return cv2.resize(mixed, self.size, interpolation=cv2.INTER_CUBIC)
