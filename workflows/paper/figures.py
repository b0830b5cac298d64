"""The paper's Figures 1 and 2, drawn by our own localizer and features."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
from skimage import data

from indexer.arrays import Array, Grey
from indexer.training.captions import captioned_frame
from indexer.training.lettering import Style, letter, paint
from indexer.vision import edges, features

ZOOM = 3
PHOTOGRAPH = cv2.cvtColor(data.coffee(), cv2.COLOR_RGB2GRAY)
"""By Rachel Michetti, CC0; it ships with scikit-image."""


def candidates_figure(fonts: Sequence[Path]) -> Array:
    """A frame, the meeting of its dilated edges, and its candidate lines."""
    random = Random(1)
    frame, captions = captioned_frame(random, PHOTOGRAPH, fonts)
    while len(frame) > 288 or len(captions) < 3:
        frame, captions = captioned_frame(random, PHOTOGRAPH, fonts)
    _, regions = edges.text_regions(*cv2.spatialGradient(frame), edges.CANNY_LEVELS[0])
    panels = [cv2.cvtColor(panel, cv2.COLOR_GRAY2BGR) for panel in (frame, 255 * regions, frame)]
    for left, top, right, bottom, *_ in edges.find_lines(frame):
        cv2.rectangle(panels[2], (round(left), round(top)), (round(right), round(bottom)), (0, 200, 255))
    return np.hstack([np.pad(panel, ((4, 4), (4, 4), (0, 0)), constant_values=255) for panel in panels])


def features_figure(font: Path) -> Array:
    """One line in four greys: the strip, its derivatives, its distance map and its CGV, each column on one scale."""
    backdrop = cv2.normalize(cv2.resize(PHOTOGRAPH, (400, 300))[140:180, :230], None, 85, 150, cv2.NORM_MINMAX)
    rows = []
    for grey in (255, 175, 60, 0):
        ink, box = letter("GREY LEVELS", style := Style(font, 22, grey))
        canvas = backdrop.astype(np.float32)
        paint(canvas, ink, -round(box.left) + 4, -round(box.top) + 8, style)
        strip = features.to_strip(canvas[8:30, 4 : 4 + round(box.width)])
        derivative, distance, cgv = (
            _joined(features.FEATURES[name](strip)) for name in ("derivative", "distance", "cgv")
        )
        panels = (strip, 2 * derivative, 80 * distance, 128 + 60 * cgv)
        rows.append(np.hstack([_enlarged(panel) for panel in panels]))
    titles = np.full((24, rows[0].shape[1]), 255, np.uint8)
    for column, title in enumerate(("Line", "Derivatives", "Distance map", "CGV")):
        at = (4 + column * titles.shape[1] // 4, 17)
        cv2.putText(titles, title, at, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 0, 1, cv2.LINE_AA)
    return np.vstack([titles, *rows])


def _joined(windows: Array) -> Array:
    """The strip that overlapping windows were cut from."""
    first, *others = windows.reshape(-1, features.WINDOW, features.WINDOW)
    return np.hstack([first, *(window[:, -features.STEP :] for window in others)])


def _enlarged(panel: Array) -> Grey:
    return np.pad(panel.clip(0, 255).astype(np.uint8).repeat(ZOOM, 0).repeat(ZOOM, 1), 4, constant_values=255)
