"""Cut a line out of a frame at a standard size, and find it again when it has moved."""

import math
from functools import cached_property

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.scaling import HALVING_SCALE
from indexer.vision.box import Box, rotated
from indexer.vision.match import COLUMN, LINE_HEIGHT, VIEW_HEIGHT
from indexer.vision.turning import sampled

VIEW_MARGIN = 2 * COLUMN
SLACK_VIEW_PIXELS = 3
STROKE_VIEW_PIXELS = 7
FIT_LIKENESS = 0.55
LEAST_SHIFT_VIEW_PIXELS, LEAST_STRETCH_VIEW_PIXELS = 0.3, 0.5
END_VIEW_PIXELS = 6 * LINE_HEIGHT
"""A longer line is aligned by its two ends, each at most this long, which also tells how it has zoomed."""
TRIM_VIEW_PIXELS = 2
MOST_DIRECT_SHIFTS = 200
"""For a wider search, OpenCV's Fourier transforms pay."""
COARSE_LINE_PIXELS, COARSE_VIEW_PIXELS = 8, (96, 12)
COARSE_DOWN_SHARE = 5 / 8
"""The coarse search goes this much less far down and up than across."""


def resample(
    grey: Grey,
    centre: tuple[float, float],
    step: float,
    size: tuple[int, int],
    angle: float = 0.0,
    method: int = cv2.INTER_LINEAR,
) -> Array:
    """`turning.sampled` as float32, without aliasing."""
    piece, centre = surroundings(grey, centre, step, size, angle)
    while step >= HALVING_SCALE and min(piece.shape) >= 2:
        rows, columns = piece.shape[0] // 2, piece.shape[1] // 2
        piece = cv2.resize(piece[: 2 * rows, : 2 * columns], (columns, rows))
        centre, step = (centre[0] / 2, centre[1] / 2), step / 2
    return sampled(piece, centre, step, size, angle, method).astype(np.float32, copy=False)


def surroundings(
    grey: Grey, centre: tuple[float, float], step: float, size: tuple[int, int], angle: float
) -> tuple[Grey, tuple[float, float]]:
    """The pixels that `resample` draws on, and where the centre lies in them."""
    (x, y), (width, height), along, up = centre, size, abs(math.cos(angle)), abs(math.sin(angle))
    across, down = ((width * along + height * up) / 2 + 2) * step, ((height * along + width * up) / 2 + 2) * step
    left, top = min(max(int(x - across), 0), grey.shape[1] - 1), min(max(int(y - down), 0), grey.shape[0] - 1)
    return grey[top : max(int(y + down) + 2, top + 1), left : max(int(x + across) + 2, left + 1)], (x - left, y - top)


class View:
    """A line as `match.compare` takes it. What comparisons derive from the pixels is worked out once."""

    def __init__(self, pixels: Array) -> None:
        self.pixels, self.strokes = pixels, strokes(pixels)
        self.energy = float(np.vdot(self.strokes, self.strokes)) + 1e-3

    @cached_property
    def contrast(self) -> float:
        darkest, brightest, _, _ = cv2.minMaxLoc(self.pixels)
        return brightest - darkest + 1


def view(grey: Grey, box: Box, slack: int = 0) -> View:
    """With `slack` more pixels on each side to search in."""
    step = box.height / LINE_HEIGHT
    width = COLUMN * max(1, round(box.width / step / COLUMN + 1e-4)) + 2 * VIEW_MARGIN
    return View(resample(grey, box.centre, step, (width + 2 * slack, VIEW_HEIGHT + 2 * slack), box.angle))


def strokes(picture: Array) -> Array:
    """Fine detail only, so that light and panels behind a line don't sway a match."""
    return picture - cv2.blur(picture, (STROKE_VIEW_PIXELS, STROKE_VIEW_PIXELS))


def likeness(a: View, b: View) -> float:
    """The correlation of two views' strokes, where they lie."""
    return float(np.vdot(a.strokes, b.strokes)) / (a.energy * b.energy) ** 0.5


def clarity(template: View, now: View) -> float:
    """How strongly the strokes of `template` show in `now`, in grey levels."""
    return float(np.vdot(template.strokes, now.strokes)) / (template.energy * template.strokes.size) ** 0.5


def best_shift(template: Array, area: Array) -> tuple[float, float, float]:
    """How far from the middle of `area` the `template` fits best, across and down, and the correlation there."""
    height, width = template.shape
    rows, columns = len(area) - height + 1, area.shape[1] - width + 1
    if rows * columns > MOST_DIRECT_SHIFTS:
        return _best_of(cv2.matchTemplate(area, template, cv2.TM_CCORR_NORMED))
    # With the template padded to the area's width, each shift is one dot product of flat arrays.
    padded = np.zeros((2, height, area.shape[1]), np.float32)
    padded[0, :, :width], padded[1, :, :width] = template, 1
    pattern = padded.reshape(2, 1, 1, -1)[..., : padded[0].size - columns + 1]
    both = np.array((area, area * area))
    shifted = np.ndarray(
        (2, rows, columns, pattern.shape[-1]), np.float32, both, strides=(*both.strides, both.itemsize)
    )
    products, energies = np.vecdot(shifted, pattern)
    return _best_of(products / np.sqrt(energies * np.vdot(template, template) + 1e-3))


def _best_of(fit: Array) -> tuple[float, float, float]:
    rows, columns = fit.shape
    _, best, _, (x, y) = cv2.minMaxLoc(fit)
    across = x + _peak(fit[y, x - 1 : x + 2]) - (columns - 1) / 2
    return across, y + _peak(fit[y - 1 : y + 2, x]) - (rows - 1) / 2, best


def _peak(three: Array) -> float:
    """Where the parabola through three neighbouring values peaks."""
    if len(three) < 3:
        return 0.0
    before, at, after = three.tolist()
    return (after - before) / (4 * at - 2 * before - 2 * after + 1e-9)


def aligned(line: View, grey: Grey, box: Box, slack: int = SLACK_VIEW_PIXELS) -> Box:
    """`box`, moved and zoomed by up to `slack` view pixels to where `line` lies; as it was if that is nowhere."""
    rows = slice(TRIM_VIEW_PIXELS, -TRIM_VIEW_PIXELS)
    area, template = view(grey, box, slack).strokes[rows], line.strokes[rows]
    width = template.shape[1]
    ends = [(0, min(width // 2, END_VIEW_PIXELS)), (max(width // 2, width - END_VIEW_PIXELS), width)]
    cuts = [(0, width)] if width < END_VIEW_PIXELS else ends
    fits = [best_shift(template[:, a:b], area[:, a : b + 2 * slack]) for a, b in cuts]
    fits = [fit for fit in fits if fit[2] > FIT_LIKENESS]
    if all(max(abs(across), abs(down)) < LEAST_SHIFT_VIEW_PIXELS for across, down, _ in fits):
        return box
    step = box.height / LINE_HEIGHT
    (left, high, _), (right, low, _) = fits[0], fits[-1]
    stretch = (right - left) / (width - cuts[0][1]) if abs(right - left) > LEAST_STRETCH_VIEW_PIXELS else 0
    return box.slid((left + right) / 2 * step, (high + low) / 2 * step).zoomed(1 + stretch)


def displacement(grey: Grey, box: Box, other: Grey, reach: float) -> tuple[float, float]:
    """Where the middle of the line lies in `other`, within `reach` line heights, as a shift in pixels."""
    step, (widest, height) = box.height / COARSE_LINE_PIXELS, COARSE_VIEW_PIXELS
    width = max(COARSE_LINE_PIXELS, min(widest, round(box.width / step)))
    template = strokes(resample(grey, box.centre, step, (width, height), box.angle))
    wider, taller = (2 * round(COARSE_LINE_PIXELS * reach * share) for share in (1, COARSE_DOWN_SHARE))
    area = resample(other, box.centre, step, (width + wider, height + taller), box.angle)
    across, down, _ = best_shift(template, strokes(area))
    return rotated(across * step, down * step, box.angle)
