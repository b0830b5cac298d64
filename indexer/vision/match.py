"""Whether two views of a line show the same letters, whatever lies behind them.

Views are float32, `VIEW_HEIGHT` rows tall, with the line `LINE_HEIGHT` tall in the middle.
"""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.vision.nets import MIDDLE_LEVEL, run_net

LINE_HEIGHT, VIEW_HEIGHT = 16, 24
COLUMN = 4
LEVELS_A_SPREAD, NOISE_LEVELS = 25, 4
"""The second is added to a view's spread, so that a flat one is not raised to full contrast."""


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
    """The pair as the net takes it, in bytes. One scale serves both, so that a fade stays a fade."""
    (mean_before, spread_before), (mean_after, spread_after) = cv2.meanStdDev(before), cv2.meanStdDev(after)
    scale = LEVELS_A_SPREAD / (max(spread_before.item(), spread_after.item()) + NOISE_LEVELS)
    views = (before, mean_before.item()), (after, mean_after.item())
    return cv2.merge(
        [cv2.addWeighted(v, scale, v, 0, MIDDLE_LEVEL - scale * mean, dtype=cv2.CV_8U) for v, mean in views]
    )


def compare(before: Array, after: Array) -> Change:
    odds = run_net("matcher", normalised(before, after))[0].T
    kept, lost, gained = odds > 0
    return Change(kept, lost, gained, np.minimum(odds[1], odds[2]))
