"""A line's picture, averaged over its frames, so that noise and whatever moves behind it fade away."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.vision.box import Box
from indexer.vision.views import resample, surroundings

SURROUNDING_HEIGHTS = (1.45, 0.6)
"""What is kept around a line, across and down. Its box is found again in there."""
LINE_PIXELS = (20, 36)
"""Smaller lines are enlarged to this range, and larger ones reduced."""
LEAST_CLARITY_LEVELS = 0.1
THINNING = 3
"""The nth frame to be taken is the (n² / THINNING)th to be offered."""
CLEARER_TIMES = 2
MOST_WAITING = 2


class _Place(NamedTuple):
    """Where the line stood for a while, and the pixels around it there."""

    box: Box
    centre: tuple[float, float]
    pixels: Array


class Average:
    """Scaling is dear, and most lines stand still, so the frames of one place are added up first and scaled once."""

    _clearest: _Place

    def __init__(self, box: Box) -> None:
        height = min(max(box.height, LINE_PIXELS[0]), LINE_PIXELS[1])
        across, down = (margin * height for margin in SURROUNDING_HEIGHTS)
        self.line = Box(0, 0, box.width / box.height * height, height).moved(across, down)
        self._size = (round(self.line.right + across), round(self.line.bottom + down))
        self._total, self._waiting = np.zeros(self._size[::-1], np.float32), list[_Place]()
        self._weight = self._best = 0.0
        self._offered = self._taken = 0

    def add(self, grey: Grey, box: Box, clarity: float) -> None:
        """Offer a frame. Every one is taken at first, then ever fewer, and always one much clearer than any before."""
        # A line that fades or zooms in, or that stands on white for a while, counts most where it shows best.
        weight = max(clarity, LEAST_CLARITY_LEVELS) ** 2 * box.height**3
        self._offered += 1
        if self._offered < self._taken**2 / THINNING and weight <= CLEARER_TIMES * self._best:
            return
        piece, centre = surroundings(grey, box.centre, box.height / self.line.height, self._size, box.angle)
        place = _Place(box, centre, piece * np.float32(weight))
        self._weight, self._taken = self._weight + weight, self._taken + 1
        if weight > self._best:
            self._clearest, self._best = place._replace(pixels=piece.copy()), weight
        if self._waiting and self._waiting[-1].box == box:
            self._waiting[-1].pixels[:] += place.pixels
        else:
            self._waiting.append(place)
        if len(self._waiting) > MOST_WAITING:
            self._total += self._scaled(self._waiting.pop(0))

    def mean(self) -> Array:
        return sum(map(self._scaled, self._waiting), self._total) / self._weight

    def clearest(self) -> Array:
        """The clearest single frame."""
        return self._scaled(self._clearest)

    def _scaled(self, place: _Place) -> Array:
        step = place.box.height / self.line.height
        return resample(place.pixels, place.centre, step, self._size, place.box.angle, cv2.INTER_CUBIC)
