"""Where a line is in a picture."""

from math import ceil, floor
from typing import NamedTuple

from indexer.arrays import Array


class Box(NamedTuple):
    """One line, from its capitals to just below its baseline, in pixels, and the localizer's score, from 0 to 1."""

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

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def zoomed(self, factor: float) -> "Box":
        """The box enlarged about its centre."""
        return self.grown(self.width * (factor - 1) / 2, self.height * (factor - 1) / 2)

    def moved(self, across: float, down: float) -> "Box":
        return Box(self.left + across, self.top + down, self.right + across, self.bottom + down, self.score)

    def grown(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down, self.score)

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.left * across, self.top * down, self.right * across, self.bottom * down, self.score)

    def joined(self, other: "Box") -> "Box":
        """The smallest box around both."""
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Box(left, top, max(self.right, other.right), max(self.bottom, other.bottom), self.score)

    def shared_width(self, other: "Box") -> float:
        """The width that both span; negative, it is the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: "Box") -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def level_with(self, other: "Box") -> bool:
        """Whether both could be parts of one line."""
        return self.shared_height(other) > max(self.height, other.height) / 2

    def overlap(self, other: "Box") -> float:
        """The area that both cover."""
        down = self.shared_height(other)
        return down * max(self.shared_width(other), 0) if down > 0 else 0.0

    def cut(self, picture: Array) -> Array:
        """A view of the pixels of `picture` that the box touches."""
        rows = slice(max(floor(self.top), 0), max(ceil(self.bottom), 0))
        return picture[rows, max(floor(self.left), 0) : max(ceil(self.right), 0)]
