"""Pixels and areas under boxes that may be turned."""

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.vision.box import Box, rotated


def shared_area(a: Box, b: Box) -> float:
    return cv2.intersectConvexConvex(np.array(a.corners(), np.float32), np.array(b.corners(), np.float32))[0]


def levelled(picture: Array, box: Box) -> Array:
    """What `box` holds, with its line level."""
    size = max(1, round(box.width)), max(1, round(box.height))
    return sampled(picture, box.centre, 1, size, box.angle) if box.angle else box.cut(picture)


def sampled(
    picture: Array,
    centre: tuple[float, float],
    step: float,
    size: tuple[int, int],
    angle: float,
    method: int = cv2.INTER_LINEAR,
) -> Array:
    """A picture of `size` (width, height) around `centre`, each of its pixels `step` of `picture`'s, along `angle`."""
    along, up = rotated(step, 0, angle)
    x, y = rotated((size[0] - 1) / 2 * step, (size[1] - 1) / 2 * step, angle)
    grid = np.array([[along, -up, centre[0] - 0.5 - x], [up, along, centre[1] - 0.5 - y]])
    return cv2.warpAffine(picture, grid, size, flags=method | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)
