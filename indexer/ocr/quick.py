"""The quick reader: a small net for Latin type, which reads a line for a fraction of PP-OCR's cost."""

import string

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.ocr.glyphs import ACCENTS, UNKNOWN

HEIGHT_PIXELS, COLUMN_PIXELS = 32, 4
GLYPHS = ["", " ", UNKNOWN, *string.digits, *string.ascii_letters, *string.punctuation, *"ß«»—·•€£°", *ACCENTS]
"""The net's classes. The first is CTC's blank, and `UNKNOWN` stands for a run of anything that is not listed."""


def prepared(crop: Grey, stretch: float = 1.0) -> Array:
    """The crop as the net takes it: an even number of columns wide, from about -1 to 1."""
    pairs = max(2, round(stretch * crop.shape[1] * HEIGHT_PIXELS / len(crop) / COLUMN_PIXELS / 2))
    method = cv2.INTER_AREA if len(crop) > 1.3 * HEIGHT_PIXELS else cv2.INTER_LINEAR
    picture = cv2.resize(crop, (2 * pairs * COLUMN_PIXELS, HEIGHT_PIXELS), interpolation=method)
    mean, spread = (value.item() for value in cv2.meanStdDev(picture))
    return (picture - np.float32(mean)) * np.float32(0.7 / (spread + 3))
