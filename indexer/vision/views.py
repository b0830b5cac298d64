"""Cut a line out of a frame at a standard size, and find it again when it has moved."""

import math

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.vision.box import Box, rotated
from indexer.vision.match import COLUMN, LINE_HEIGHT, VIEW_HEIGHT
from indexer.vision.turning import sampled

VIEW_MARGIN = 2 * COLUMN
SLACK_VIEW_PIXELS = 3
HALVING_SCALE = 1.7
"""A picture that shrinks by more than this is halved first, against aliasing."""
STROKE_VIEW_PIXELS = 7
FIT_LIKENESS = 0.55
LEAST_SHIFT_VIEW_PIXELS, LEAST_STRETCH_VIEW_PIXELS = 0.3, 0.5
END_VIEW_PIXELS = 6 * LINE_HEIGHT
"""A longer line is aligned by its two ends, each at most this long, which also tells how it has zoomed."""
TRIM_VIEW_PIXELS = 2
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
    (x, y), along, up = centre, abs(math.cos(angle)), abs(math.sin(angle))
    across, down = (((a * along + b * up) / 2 + 2) * step for a, b in (size, size[::-1]))
    left, top = min(max(int(x - across), 0), grey.shape[1] - 1), min(max(int(y - down), 0), grey.shape[0] - 1)
    bottom, right = int(y + down) + 2, int(x + across) + 2
    piece, x, y = grey[top : max(bottom, top + 1), left : max(right, left + 1)], x - left, y - top
    while step >= HALVING_SCALE and min(piece.shape) >= 2:
        rows, columns = piece.shape[0] // 2, piece.shape[1] // 2
        piece, x, y, step = cv2.resize(piece[: 2 * rows, : 2 * columns], (columns, rows)), x / 2, y / 2, step / 2
    return sampled(piece, (x, y), step, size, angle, method).astype(np.float32)


def view(grey: Grey, box: Box, slack: tuple[int, int] = (0, 0)) -> Array:
    """The line as `match.compare` takes it, with `slack` more pixels on each side to search in."""
    step = box.height / LINE_HEIGHT
    width = COLUMN * max(1, round(box.width / step / COLUMN + 1e-4)) + 2 * VIEW_MARGIN
    return resample(grey, box.centre, step, (width + 2 * slack[0], VIEW_HEIGHT + 2 * slack[1]), box.angle)


def strokes(picture: Array) -> Array:
    """Fine detail only, so that light and panels behind a line don't sway a match."""
    return picture - cv2.blur(picture, (STROKE_VIEW_PIXELS, STROKE_VIEW_PIXELS))


def likeness(a: Array, b: Array) -> float:
    """The correlation of two views' strokes, where they lie."""
    a, b = strokes(a).ravel(), strokes(b).ravel()
    return float(a @ b) / (float(a @ a) * float(b @ b) + 1e-6) ** 0.5


def clarity(template: Array, now: Array) -> float:
    """How strongly the strokes of `template` show in `now`, in grey levels."""
    pattern = strokes(template).ravel()
    return float(pattern @ strokes(now).ravel()) / (float(pattern @ pattern) * pattern.size + 1e-6) ** 0.5


def best_shift(template: Array, area: Array) -> tuple[float, float, float]:
    """How far from the middle of `area` the `template` fits best, across and down, and the correlation there."""
    fit = cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED)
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


def aligned(template: Array, grey: Grey, box: Box, slack: int = SLACK_VIEW_PIXELS) -> Box:
    """`box`, moved and zoomed by up to `slack` view pixels to where `template` lies; as it was if that is nowhere."""
    rows = slice(TRIM_VIEW_PIXELS, -TRIM_VIEW_PIXELS)
    area, template = strokes(view(grey, box, (slack, slack)))[rows], strokes(template)[rows]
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
