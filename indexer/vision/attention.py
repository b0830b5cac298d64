"""Where the localizer has to look. It is the dearest step, and most of most frames holds nothing new."""

import cv2

from indexer.arrays import Array
from indexer.vision.box import Box
from indexer.vision.localize import resized
from indexer.vision.moments import Moment

SIDE = 480


class Attention:
    def __init__(self) -> None:
        self._seen: Array | None = None

    def regions(self, moment: Moment, known: list[Box], urgent: list[Box]) -> list[Box]:
        grey = moment.frame.grey
        whole = Box(0, 0, *grey.shape[::-1])
        small = resized(grey, grey.shape[1] // 4, grey.shape[0] // 4)
        if self._seen is not None and not urgent and cv2.norm(small, self._seen, cv2.NORM_INF) < 10:
            return []
        self._seen = small
        return [whole]
