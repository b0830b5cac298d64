"""Where the localizer has to look. Looking costs much time, and little of a frame is new.

New text brings fine detail that was not there before and then stays put, while the detail of a scene is either old
or moving. Rows with such detail are looked at in every sample; rows with any other change, in every third.
"""

import math

import cv2
import numpy as np

from indexer.arrays import Array, Grey, runs
from indexer.vision.box import Box
from indexer.vision.samples import Sample

SWEEP_SAMPLES = 3
LONGEST_SIDE_PIXELS = 639
FAINT_LEVELS, FAINT_SHARE = 5, 0.1
"""The least change that counts at all, in this share of the pixels of a stretch."""
CLEAR_LEVELS, CLEAR_SHARE = 10, 0.15
"""The least that counts between the sweeps of a busy picture."""
BUSY_ROWS_SHARE = 0.1
KNOWN_MARGIN_HEIGHTS = 0.2
CONTEXT_SHARE = 0.018
"""What the localizer needs to see above and below a line, as a share of the frame's long side."""
DRIFT_WEIGHT, OLD_DETAIL_WEIGHT = 5, 2
"""New detail counts by how much it exceeds this many times its own movement, or the detail that was there."""
DETAIL_PIXELS, SHAKE_PIXELS = (5, 3), (9, 5)
"""Across and down: the size of what counts as fine detail, and of a tape's shaking."""
STRETCH_CELLS = 4
"""About two letters."""
_CELL = 4


class Attention:
    def __init__(self) -> None:
        self._seen: Array | None = None
        self._tick = 0

    def regions(self, sample: Sample, known: list[Box], urgent: list[Box]) -> list[Box]:
        """Bands of the frame to look at. Change within `known` boxes is no reason to; `urgent` boxes are."""
        height, width = sample.frame.grey.shape
        detail = fine_detail(sample.frame.grey)
        sweep = sample.tick // SWEEP_SAMPLES > self._tick // SWEEP_SAMPLES or sample.is_end or sample.held
        self._tick = sample.tick
        if self._seen is None or min(detail.shape) < STRETCH_CELLS * _CELL:
            self._seen = detail
            return [Box(0, 0, width, height)]
        scale = len(detail) / height
        changed = cv2.absdiff(detail, self._seen)
        for box in known:
            box.grown(0, KNOWN_MARGIN_HEIGHTS * box.height).envelope.scaled(scale, scale).cut(changed)[:] = 0
        rows = dense_rows(changed, FAINT_LEVELS, FAINT_SHARE)
        if rows.mean() > BUSY_ROWS_SHARE and not sweep:
            rows &= self._staying(sample, detail, self._seen, changed)
        for box in (box.envelope for box in urgent):
            rows[max(int(box.top * scale / _CELL), 0) : max(int(box.bottom * scale / _CELL) + 1, 0)] = True
        reach = round(CONTEXT_SHARE * max(detail.shape) / _CELL + 0.5)
        context = np.ones((2 * reach + 1, 1), np.uint8)
        rows = cv2.dilate(rows.view(np.uint8)[:, None], context)  # OpenCV 4 and 5 lay a flat array different ways
        # Each band has a fixed cost, so narrow gaps are not worth leaving.
        bands = runs(cv2.morphologyEx(rows, cv2.MORPH_CLOSE, context).ravel() > 0) * _CELL
        for top, bottom in bands:
            self._seen[top:bottom] = detail[top:bottom]
        return [
            Box(0, top / scale, width, bottom / scale if bottom < len(detail) - _CELL else height)
            for top, bottom in bands.tolist()
        ]

    def _staying(self, sample: Sample, detail: Array, seen: Array, changed: Array) -> Array:
        """Rows where changed detail is also in a nearby frame, or is far stronger than before, as on shaky tape."""
        strength = cv2.absdiff(detail, FLAT)
        drifts = [cv2.absdiff(detail, fine_detail(frame.grey)) for frame in (sample.later, sample.earlier) if frame]
        drift = cv2.min(drifts[0], drifts[-1]) if drifts else strength
        steady = cv2.addWeighted(cv2.min(strength, changed), 1, drift, -DRIFT_WEIGHT, 0)
        before = cv2.dilate(cv2.absdiff(seen, FLAT), np.ones(SHAKE_PIXELS[::-1], np.uint8))
        sudden = cv2.min(cv2.addWeighted(strength, 1, before, -OLD_DETAIL_WEIGHT, 0), changed)
        return dense_rows(cv2.max(steady, sudden), CLEAR_LEVELS, CLEAR_SHARE)


FLAT = np.array([128.0, 0, 0, 0])


def fine_detail(grey: Grey) -> Grey:
    """The finest detail of a small copy, about a middle grey."""
    if (step := 2 ** math.ceil(math.log2(max(grey.shape) / LONGEST_SIDE_PIXELS))) > 1:
        grey = cv2.resize(grey, (max(grey.shape[1] // step, 1), max(grey.shape[0] // step, 1)))
    return cv2.addWeighted(grey, 1, cv2.blur(grey, DETAIL_PIXELS), -1, 128)


def dense_rows(strength: Grey, least: int, share: float) -> Array:
    """For each row of cells, whether some stretch of it has this share of strong pixels."""
    rows, columns = strength.shape[0] // _CELL, strength.shape[1] // _CELL
    _, strong = cv2.threshold(strength[: rows * _CELL, : columns * _CELL], least, 255, cv2.THRESH_BINARY)
    cells = cv2.resize(cv2.resize(strong, (2 * columns, 2 * rows)), (columns, rows))  # halving is OpenCV's fast case
    return cv2.blur(cells, (STRETCH_CELLS, 1)).max(axis=1) > 255 * share
