"""Where a line is in a picture."""

from math import ceil, cos, floor, pi, sin
from typing import NamedTuple

from indexer.arrays import Array

DOWNWARDS = pi / 2
"""The angle of a column of Chinese or Japanese."""
PARALLEL_RADIANS = 0.2


class Box(NamedTuple):
    """One line, from its capitals to just below its baseline, in pixels, and the localizer's score, from 0 to 1.

    The line lies turned by `angle` about the centre, clockwise, in radians. The sides are those before that turn.
    """

    left: float
    top: float
    right: float
    bottom: float
    score: float = 1.0
    angle: float = 0.0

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

    @property
    def envelope(self) -> "Box":
        """The smallest level box around it."""
        if not self.angle:
            return self
        along, up = abs(cos(self.angle)) - 1, abs(sin(self.angle))
        width, height = self.width, self.height
        return self.grown((width * along + height * up) / 2, (height * along + width * up) / 2)._replace(angle=0.0)

    def zoomed(self, factor: float) -> "Box":
        """The box enlarged about its centre."""
        return self.grown(self.width * (factor - 1) / 2, self.height * (factor - 1) / 2)

    def moved(self, across: float, down: float) -> "Box":
        return Box(self.left + across, self.top + down, self.right + across, self.bottom + down, *self[4:])

    def slid(self, forwards: float, down: float) -> "Box":
        """Moved as the line's own reader would see it."""
        return self.moved(*rotated(forwards, down, self.angle))

    def turned(self, angle: float, about: tuple[float, float]) -> "Box":
        across, down = self.centre[0] - about[0], self.centre[1] - about[1]
        x, y = rotated(across, down, angle)
        return self.moved(x - across, y - down)._replace(angle=self.angle + angle)

    def grown(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down, *self[4:])

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.left * across, self.top * down, self.right * across, self.bottom * down, *self[4:])

    def joined(self, other: "Box") -> "Box":
        """The smallest level box around both."""
        a, b = self.envelope, other.envelope
        return Box(min(a.left, b.left), min(a.top, b.top), max(a.right, b.right), max(a.bottom, b.bottom), a.score)

    def relative(self, other: "Box") -> "Box":
        """Where `other` lies when the picture is turned so that this line is level."""
        return other.turned(-self.angle, self.centre)._replace(angle=0.0) if self.angle else other

    def shared_width(self, other: "Box") -> float:
        """The width that two parallel lines both span; negative, it is the gap between them."""
        other = self.relative(other)
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: "Box") -> float:
        other = self.relative(other)
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def parallel_to(self, other: "Box") -> bool:
        return abs(self.angle - other.angle) < PARALLEL_RADIANS

    def level_with(self, other: "Box") -> bool:
        """Whether both could be parts of one line."""
        return self.shared_height(other) > max(self.height, other.height) / 2 and self.parallel_to(other)

    def overlap(self, other: "Box") -> float:
        """The area that both cover."""
        if self.angle or other.angle:
            from indexer.vision.turning import shared_area  # the process that only hands out work loads no OpenCV

            return shared_area(self, other)
        down = self.shared_height(other)
        return down * max(self.shared_width(other), 0) if down > 0 else 0.0

    def corners(self) -> list[tuple[float, float]]:
        (x, y), across, down = self.centre, self.width / 2, self.height / 2
        turned = (rotated(a * across, b * down, self.angle) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return [(x + a, y + b) for a, b in turned]

    def cut(self, picture: Array) -> Array:
        """A view of the pixels of `picture` that a level box touches."""
        rows = slice(max(floor(self.top), 0), max(ceil(self.bottom), 0))
        return picture[rows, max(floor(self.left), 0) : max(ceil(self.right), 0)]


def rotated(across: float, down: float, angle: float) -> tuple[float, float]:
    return across * cos(angle) - down * sin(angle), across * sin(angle) + down * cos(angle)
