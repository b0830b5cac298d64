"""Deinterlacing that leaves still text at full resolution and gives moving text from one field."""

import cv2
import numpy as np

from indexer.arrays import Array, Grey

_NOISE = 12
_REACH = np.ones((3, 9), np.uint8)


def deinterlace(picture: Array, neighbour: Array | None) -> Array:
    """Interpolate the odd rows from the even ones, wherever they comb and have changed since `neighbour`.

    Both are uint8, grey or colour. Without a neighbour, whatever combs is taken to move.
    """
    if len(picture) < 4:
        return picture
    above, odd, below = picture[:-2:2], picture[1:-1:2], picture[2::2]
    combed = _above(_overshoot(above, odd, below), _NOISE)
    if neighbour is None:
        mask = cv2.dilate(cv2.erode(combed, np.ones((3, 1), np.uint8)), _REACH)
    else:
        change = cv2.absdiff(picture, neighbour)
        moved = _above(cv2.max(change[1:-1:2], cv2.max(change[:-2:2], change[2::2])), _NOISE)
        # A crawl's strokes land on one another by chance, so a pixel that combs near movement counts as moving.
        mask = cv2.min(cv2.dilate(cv2.min(combed, moved), _REACH), cv2.max(combed, moved))
    result = picture.copy()
    result[1:-1:2] = cv2.copyTo(cv2.addWeighted(above, 0.5, below, 0.5, 0), mask, odd.copy())
    return result


def looks_interlaced(grey: Grey) -> bool:
    """Whether many places alternate between light and dark over eight rows, as fields do and print does not."""
    columns = np.ascontiguousarray(grey[:, ::8])
    zigzag = _above(_overshoot(columns[:-2], columns[1:-1], columns[2:]), 2 * _NOISE)
    return cv2.countNonZero(cv2.erode(zigzag, np.ones((8, 1), np.uint8), borderValue=(0,))) >= 40


def _overshoot(above: Array, row: Array, below: Array) -> Array:
    """How far each pixel lies outside the range of the two next to it."""
    return cv2.max(cv2.subtract(row, cv2.max(above, below)), cv2.subtract(cv2.min(above, below), row))


def _above(values: Array, limit: int) -> Array:
    return cv2.threshold(values, limit, 255, cv2.THRESH_BINARY)[1]
