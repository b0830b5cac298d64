"""Scaling a whole picture, by the routes that OpenCV is fastest at."""

import cv2
import numpy as np

from indexer.arrays import Array

HALVING_SCALE = 1.7
"""A picture that shrinks by more than this is halved first, against aliasing."""


def resized(picture: Array, width: int, height: int) -> Array:
    """Halving and then warping is several times as fast as `cv2.resize` at an odd scale."""
    while picture.shape[0] >= HALVING_SCALE * height and min(picture.shape[:2]) >= 2:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    if picture.shape[:2] == (height, width):
        return picture
    across, down = picture.shape[1] / width, picture.shape[0] / height
    grid = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    method = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, grid, (width, height), flags=method, borderMode=cv2.BORDER_REPLICATE)
