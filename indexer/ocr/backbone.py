"""PP-OCRv6 small, in the 8-bit form that `workflows/slim_recogniser.py` makes: its input and its outputs."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.vision.nets import load_net

HEIGHT_PIXELS, STEP_PIXELS = 48, 8
MOST_STEPS = 400
NARROW, WIDE, WIDEST = 0.87, 1.2, 1.4
"""Stretches of a crop. Latin and Chinese type reads as well narrow, and the cost goes with the width."""


class Seen(NamedTuple):
    logits: Array
    """(steps, characters), over PP-OCR's own alphabet."""
    features: Array
    """(2 * steps, 2304): the last two stages of the backbone, every row of a column side by side."""


def look(crop: Grey, stretch: float) -> Seen:
    logits, *stages = load_net("recogniser").run(None, {"x": _prepared(crop, stretch)})
    return Seen(logits[0], np.hstack([row for stage in stages for row in stage[0]]))


def _prepared(crop: Grey, stretch: float) -> Array:
    steps = min(max(2, round(stretch * crop.shape[1] * HEIGHT_PIXELS / crop.shape[0] / STEP_PIXELS)), MOST_STEPS)
    method = cv2.INTER_AREA if len(crop) > 1.5 * HEIGHT_PIXELS else cv2.INTER_CUBIC
    picture = cv2.resize(crop, (steps * STEP_PIXELS, HEIGHT_PIXELS), interpolation=method).astype(np.float32)
    darkest, brightest, _, _ = cv2.minMaxLoc(picture)
    return ((picture - (darkest + brightest) / 2) * (1.8 / max(brightest - darkest, 30)))[None, None]
