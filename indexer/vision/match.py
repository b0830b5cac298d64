"""Whether two views of a line show the same letters, whatever lies behind them.

Views are float32, `VIEW_HEIGHT` rows tall, with the line `LINE_HEIGHT` tall in the middle.
"""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.vision.nets import run_net

LINE_HEIGHT, VIEW_HEIGHT = 16, 24
COLUMN = 4
NOISE_LEVELS = 4
"""Added to a view's spread, so that a flat one is not raised to full contrast."""


class Change(NamedTuple):
    """For each run of `COLUMN` pixels, whether a letter there is in both views, only the first, or only the second.

    A letter that was swapped for another is both lost and gained.
    """

    kept: Array
    lost: Array
    gained: Array
    swapped: Array
    """The log odds of that, where the others are true or false."""


def normalised(before: Array, after: Array) -> Array:
    """The pair as the net takes it. One scale serves both, so that a fade stays a fade."""
    (mean_before, spread_before), (mean_after, spread_after) = cv2.meanStdDev(before), cv2.meanStdDev(after)
    scale = 0.5 / (max(spread_before.item(), spread_after.item()) + NOISE_LEVELS)
    pair = np.array((before - mean_before.item(), after - mean_after.item()))
    pair *= scale
    return pair


def compare(before: Array, after: Array) -> Change:
    odds = run_net("matcher", normalised(before, after))[:, 0]
    kept, lost, gained = odds > 0
    return Change(kept, lost, gained, np.minimum(odds[1], odds[2]))
