"""What has become of a line: the matcher's answer for each column, turned into one for the whole."""

from enum import Enum

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.vision.match import COLUMN, compare
from indexer.vision.views import VIEW_MARGIN, likeness, strokes

SURE_SWAP = 4.0
"""Log odds of a changed letter."""
INSIDE = slice(VIEW_MARGIN // COLUMN, -VIEW_MARGIN // COLUMN)
"""The matcher's columns without a view's margins."""


class Seen(Enum):
    SAME = "the same letters"
    MORE = "the same letters, and new ones"
    PART = "some of the letters"
    GONE = "other letters, or none"


def seen(template: Array, now: Array) -> Seen:
    """What has become of the line in `template`."""
    darkest, brightest, _, _ = cv2.minMaxLoc(template)
    contrast = brightest - darkest + 1
    if cv2.blur(cv2.absdiff(template, now), (3, 3)).max() < 0.11 * contrast:
        return Seen.SAME
    change = compare(template, now)
    kept, swapped = np.count_nonzero(change.kept[INSIDE]), change.swapped[INSIDE]
    if kept < 0.25 * len(swapped):
        return Seen.GONE
    if (swapped.max() > -1 or change.lost.any()) and likeness(template, now) < 0.25:
        return Seen.GONE
    if swapped.max() > SURE_SWAP or np.count_nonzero(swapped > 0) > 0.25 * len(swapped):
        return Seen.GONE
    if swapped.max() > -SURE_SWAP and _swap_stands_out(template, now, swapped, contrast):
        return Seen.GONE
    lost, gained = change.lost & (change.swapped <= 0), change.gained & (change.swapped <= 0)
    if np.count_nonzero(lost[INSIDE]) >= 2:
        return Seen.GONE if np.count_nonzero(gained[INSIDE]) >= 3 else Seen.PART
    return Seen.MORE if np.count_nonzero(gained) >= 2 else Seen.SAME


def _swap_stands_out(template: Array, now: Array, odds: Array, contrast: float) -> bool:
    """Settle a doubt, as between a 5 and a 6: whether the spot differs far more than noise and scenery do elsewhere."""
    difference = cv2.blur(abs(strokes(template - now)), (3, 3))[4:-4]
    peaks = difference.max(axis=0).reshape(-1, COLUMN).max(axis=1)[INSIDE]
    usual = np.quantile(peaks, 0.4)
    suspects = odds > (-SURE_SWAP if usual < 0.07 * contrast else 0)
    return bool((peaks[suspects] > max(0.1 * contrast, 2.6 * usual)).any())
