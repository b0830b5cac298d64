"""What tracking hands on: one appearance of a line, with its crop."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from indexer.arrays import Array, Grey, to_bytes
from indexer.line import Motion
from indexer.vision.box import Box
from indexer.vision.trace import Life

CROP_MARGIN_HEIGHTS, WIDE_MARGIN_HEIGHTS = (0.22, 0.27), (0.45, 0.42)
"""Room left across and down around a line in its crop; and for a second reading."""


class Ending(Enum):
    """Why a track ended. Stitching joins what was lost, and never what was seen to change."""

    LOST = "its letters could no longer be found"
    CHANGED = "other letters were seen to take the place of some"
    ALTERED = "a small spot differs, which may be an accent or a sign"
    LENGTHENED = "a longer line took its place"
    SHORTENED = "only a part of it stayed"
    LEFT_FRAME = "it moved out of the frame"
    CUT_OFF = "the chunk or the video ended"


@dataclass
class Sighting:
    start: float
    end: float
    motion: Motion
    place: Callable[[float], Box]
    """The line's box in the frame at any time of its life."""
    wanders: bool
    """Whether it moves with the camera or in no steady way, so may be lost and found again elsewhere."""
    picture: Array
    """The line and its surroundings, averaged over its frames."""
    clearest: Callable[[], Array]
    """Makes the same from a single frame."""
    box: Box
    """Where the line lies in its pictures, with the localizer's score for all of its life."""
    ending: Ending

    @property
    def life(self) -> Life:
        return Life(self.start, self.end, self.place)

    def crop(self, margins: tuple[float, float] = CROP_MARGIN_HEIGHTS) -> Grey:
        return self._cut(self.picture, margins)

    def second_crop(self) -> Grey:
        return self._cut(self.clearest(), WIDE_MARGIN_HEIGHTS)

    def _cut(self, picture: Array, margins: tuple[float, float]) -> Grey:
        return to_bytes(self.box.grown(*(margin * self.box.height for margin in margins)).cut(picture))
