"""Finding some words of a moving line in a frame, by their part of the line's crop. It runs in a decoding process."""

import cv2
import numpy as np

from indexer.arrays import Grey
from indexer.ocr import crops
from indexer.remote import Location
from indexer.video import read_frames
from indexer.video.info import VideoInfo
from indexer.web.courses import CROP_HEIGHTS, Course, Wanted

SURE_SCORE, SAME_SCORE = 0.75, 0.04
SCALES = np.geomspace(0.72, 1.2, 12)
"""Of the size that the line's box suggests. A ticker's band may be higher than its letters."""
PATCH_HEIGHTS = (2.0, 3.5)
"""The least and the most of the crop that is compared on each side of the words' middle."""
CROP_PIXELS = 28
LATER_TRIES_SHARES = (0.5, 0.25, 0.75, 0.08, 0.92)
"""Where in the line's time to look if the words are not where its course says."""


def spot(path: Location, info: VideoInfo, wanted: Wanted, image: bytes) -> tuple[float, Course]:
    """A time at which the words are on screen, and their box then. If they are not found, what the course says."""
    crop, line = crops.decode(image), wanted.line
    for time in [wanted.moment, *(line["start"] + (line["end"] - line["start"]) * x for x in LATER_TRIES_SHARES)]:
        with read_frames(path, info, time, time + 0.001, faithful=True) as frames:
            frame = next(iter(frames), None)
            if frame and (box := _found(frame.grey, crop, wanted, wanted.box_at(frame.time))):
                return time, box
    return wanted.moment, wanted.box_at(wanted.moment)


def _found(grey: Grey, crop: Grey, wanted: Wanted, expected: Course) -> Course | None:
    line, (first, last) = wanted.line, np.multiply(wanted.shares, crop.shape[1])
    reach = np.clip((last - first) / 2, *np.multiply(PATCH_HEIGHTS, len(crop)))
    cut = max(round((first + last) / 2 - reach), 0)
    patch = crop[:, cut : round((first + last) / 2 + reach)]

    zoom = min(CROP_PIXELS / (line["height"] * CROP_HEIGHTS * len(grey)), 2)
    grey = np.asarray(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    (height, width), rim = grey.shape, CROP_PIXELS
    left, top, right, bottom = 0, 0, width, height
    if line["motion"] == "crawl":
        top, bottom = round(line["top"] * height), round((line["top"] + line["height"]) * height)
    else:
        left, right = round(line["left"] * width), round((line["left"] + line["width"]) * width)
    padded = cv2.copyMakeBorder(grey, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
    way = padded[top : bottom + 2 * rim, left : right + 2 * rim]

    peaks = []
    for scale in SCALES * line["height"] * CROP_HEIGHTS * height / len(crop):
        sized = cv2.resize(patch, (max(round(patch.shape[1] * scale), 1), max(round(len(patch) * scale), 1)))
        if len(sized) <= len(way) and sized.shape[1] <= way.shape[1]:
            scores = cv2.matchTemplate(way, sized, cv2.TM_CCOEFF_NORMED)
            for y, x in np.argwhere(scores >= max(SURE_SCORE, scores.max() - SAME_SCORE))[:200]:
                across = (left - rim + x + (first - cut) * scale) / width
                down = (top - rim + y + len(sized) / 2) / height - line["height"] / 2
                peaks.append(
                    (
                        scores[y, x],
                        Course(float(across), float(down), float((last - first) * scale / width), line["height"]),
                    )
                )
    # A roll may show the same words twice.
    best = max((score for score, _ in peaks), default=0)
    alike = [box for score, box in peaks if score >= best - SAME_SCORE]
    return min(alike, key=lambda box: abs(box.left - expected.left) + abs(box.top - expected.top), default=None)
