"""The contrast features of Chen and Odobez, IDIAP-RR 02-16, sections 2 and 3.2.

A line is scaled into a strip 16 pixels high. Each feature turns that into one vector for each 16x16 window.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from indexer.arrays import Array, Grey

WINDOW = 16
STEP = 4
NEIGHBOURHOOD = 9
SQUEEZE = 0.6
"""Lines are narrowed so that a window holds about two letters. One letter alone looks like many things."""
FLAT = 0.1
"""The share of the global variance that is added to the local one, so that flat regions stay flat."""
FAINT = 8.0
"""Grey levels. A line whose gradient deviates by less is not raised to full contrast, or any ripple would be."""
CANNY_SIGMA_PIXELS, CANNY_LEVELS = 0.7, (40, 80)


def to_strip(line: Grey, squeeze: float = SQUEEZE) -> Array:
    """`line` as float32, 16 pixels high and a whole number of steps wide. Narrow lines are widened to one window."""
    height, width = line.shape
    steps = max(WINDOW // STEP, round(squeeze * width * WINDOW / height / STEP))
    # One side at a time: OpenCV averages areas only when neither side grows.
    narrowed = cv2.resize(line.astype(np.float32), (steps * STEP, height), interpolation=_method(width, steps * STEP))
    return cv2.resize(narrowed, (steps * STEP, WINDOW), interpolation=_method(height, WINDOW))


def _method(before: int, after: int) -> int:
    return cv2.INTER_AREA if before > after else cv2.INTER_LINEAR


def gradient(image: Array) -> Array:
    """g(x, y): the magnitude of the derivatives by a 2x2 operator. The last row and column are repeated."""
    padded = cv2.copyMakeBorder(image, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    falling, rising = padded[1:, 1:] - padded[:-1, :-1], padded[:-1, 1:] - padded[1:, :-1]
    return np.sqrt((falling**2 + rising**2) / 2)


def constant_gradient_variance(g: Array, flat: float = FLAT) -> Array:
    """Eq. 4 of the gradient image `g`. The local variance is Eq. 3 over |S|, which Eq. 5 needs."""
    size, g = (NEIGHBOURHOOD, NEIGHBOURHOOD), g.astype(np.float64)
    local_mean = cv2.blur(g, size)
    local_variance = np.maximum(cv2.blur(g * g, size) - local_mean**2, 0)
    global_variance = g.var()
    return (g - local_mean) * np.sqrt(global_variance / (local_variance + flat * global_variance + 1e-9))


def distance_map(edges: Array) -> Array:
    """Eq. 1: each pixel's Euclidean distance to the nearest of `edges`, a boolean image. At most a window's side."""
    distances = cv2.distanceTransform((~edges).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.minimum(distances, WINDOW)


def windows(strip: Array) -> Array:
    """The windows of a strip from left to right, of shape (count, 256)."""
    views = sliding_window_view(strip, (WINDOW, WINDOW))[0, ::STEP]
    return views.reshape(len(views), -1).astype(np.float32)


def cgv_feature(strip: Array) -> Array:
    """CGV in units of the global deviation: Eq. 4 by itself still scales with the line's contrast."""
    g = gradient(strip)
    return windows(constant_gradient_variance(g) / np.hypot(g.std(), FAINT))


def derivative_feature(strip: Array) -> Array:
    return windows(gradient(strip))


def distance_feature(strip: Array) -> Array:
    from skimage.feature import canny  # slow to import, and the default feature does without

    # Canny marks no edge on an image's outermost pixels, where a tight line has many.
    edges = canny(np.pad(strip, 1, mode="edge"), CANNY_SIGMA_PIXELS, *CANNY_LEVELS, mode="nearest")
    return windows(distance_map(edges[1:-1, 1:-1]))


def dct_feature(strip: Array) -> Array:
    """Each window's DCT coefficients, with zero in place of the mean."""
    coefficients = np.stack([cv2.dct(window.reshape(WINDOW, WINDOW)).ravel() for window in windows(strip)])
    coefficients[:, 0] = 0
    return coefficients


def fused_feature(strip: Array) -> Array:
    return np.hstack([part(strip) for part in (distance_feature, derivative_feature, cgv_feature, dct_feature)])


FEATURES: dict[str, Callable[[Array], Array]] = {
    "distance": distance_feature,
    "derivative": derivative_feature,
    "cgv": cgv_feature,
    "dct": dct_feature,
    "fusion": fused_feature,
}
