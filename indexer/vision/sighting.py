"""What tracking hands on: one appearance of a line, with its crop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from indexer.arrays import Array, Grey
from indexer.line import Motion
from indexer.vision.box import Box

CROP_MARGINS, WIDE_MARGINS = (0.22, 0.27), (0.45, 0.42)
"""Room left across and down around a line in its crop, in line heights; and for a second reading."""


@dataclass
class Sighting:
    start: float
    end: float
    motion: Motion
    place: Callable[[float], Box]
    """The line's box in the frame at any time of its life."""
    wanders: bool
    """Whether it moves with the camera or by a whim, so may be lost and found again elsewhere."""
    pictures: list[Array]
    """The line and its surroundings: first averaged over its frames, then from a single one."""
    box: Box
    """Where the line lies in `pictures`, with the localizer's score for all of its life."""

    def crop(self, picture: int = 0, margins: tuple[float, float] = CROP_MARGINS) -> Grey:
        piece = self.box.grown(*(margin * self.box.height for margin in margins)).cut(self.pictures[picture])
        return piece.round().clip(0, 255).astype(np.uint8)
