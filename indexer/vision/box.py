"""Where a line is in a picture."""

from typing import NamedTuple


class Box(NamedTuple):
    """The ink of one line, in pixels, and the localizer's score for it, from 0 to 1."""

    left: float
    top: float
    right: float
    bottom: float
    score: float = 1.0

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top
