"""The edge localizer of Chen and Odobez, IDIAP-RR 02-16, section 3.1. It leaves its false alarms to the verifier.

The operators are OpenCV's: scikit-image's Canny is too slow to run on every sampled frame.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from indexer.arrays import Array, Grey, runs
from indexer.vision.box import Box

LONGEST_SIDE_PIXELS = 1280
CANNY_LEVELS = (120, 270)
"""The lower finds faint text; the higher lifts bold text out of clutter."""
LINE_PIXELS = (6, 22)
"""The lines, in pixels, that one scale looks for. Each scale halves the picture."""
MIN_FILL_SHARE = 0.6
MIN_ASPECT = 1.2
MAX_LINES = 200
MIN_SHARPNESS = 0.2
HYSTERESIS_SHARE = 0.9
SMALLEST_PICTURE_PIXELS = 4 * LINE_PIXELS[0]
LEVEL_SHARE = 0.65
CAPITAL_HEIGHTS, DESCENDER_HEIGHTS, DILATION_PIXELS = 0.4, 0.1, 2
SURROUNDING_HEIGHTS, SURROUNDING_PIXELS = 0.25, 2
LENGTH_POWER = 0.3
"""Of candidates for one line, the one with the greatest score times this power of its aspect goes first."""
TOUCH_SHARE, REPEAT_SHARE = 0.1, 0.4
COMPLETE_SCORE_SHARE, COMPLETE_LEVEL_SHARE = 0.75, 0.75

_ALONG = np.ones((1, 7), np.uint8)
_ACROSS = np.ones((13, 7), np.uint8)
_GAP = np.ones((1, 5), np.uint8)
_SOLID = np.ones((3, 15), np.uint8)
_THINNEST_PIXELS = 4
_BASELINE_SHARE = 0.7
_CAPITAL_SHARE = 0.18


def find_lines(grey: Grey, region: Box | None = None) -> list[Box]:
    """Candidate lines of any size in a picture, or in one region of it. A score is the sharpness of the baselines."""
    region = region or Box(0, 0, *grey.shape[::-1])
    picture = region.cut(grey)
    height, width = picture.shape
    boxes: list[Box] = []
    scale = min(1.0, LONGEST_SIDE_PIXELS / max(grey.shape))
    while min(height, width) * scale >= SMALLEST_PICTURE_PIXELS:
        size = round(width * scale), round(height * scale)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        boxes += [box.scaled(width / size[0], height / size[1]) for box in _lines_at_one_scale(picture)]
        scale /= 2
    return [box.moved(max(int(region.left), 0), max(int(region.top), 0)) for box in _best(boxes)]


def text_regions(dx: Array, dy: Array, threshold: float) -> tuple[Array, Array]:
    """Canny's vertical edges, and where their horizontal dilation meets the horizontal edges' vertical one. 0 or 1."""
    edges = cv2.Canny(dx, dy, HYSTERESIS_SHARE * threshold, threshold, L2gradient=True) > 0
    across, down = np.abs(dx), np.abs(dy)
    # A diagonal edge counts as both kinds.
    vertical, horizontal = (edges & (2 * across > down)).view(np.uint8), (edges & (2 * down > across)).view(np.uint8)
    return vertical, cv2.min(cv2.dilate(vertical, _ALONG), cv2.dilate(horizontal, _ACROSS))


def _lines_at_one_scale(grey: Grey) -> Iterator[Box]:
    dx, dy = cv2.spatialGradient(grey)
    strokes = np.abs(dx)
    for threshold in CANNY_LEVELS:
        vertical, regions = text_regions(dx, dy, threshold)
        for piece in _joined(list(_pieces(regions))):
            if piece.height > LINE_PIXELS[1] or piece.cut(regions).mean() < MIN_FILL_SHARE:
                continue
            box = _fitted(piece, vertical)
            if box.height >= LINE_PIXELS[0] and box.width >= MIN_ASPECT * box.height:
                yield box._replace(score=_sharpness(box, strokes))


def _pieces(regions: Array) -> Iterator[Box]:
    # Letters join, and the thin bridges from a line to the clutter behind it break.
    solid = cv2.morphologyEx(cv2.morphologyEx(regions, cv2.MORPH_CLOSE, _GAP), cv2.MORPH_OPEN, _SOLID)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    for label, (left, top, width, height, _) in enumerate(stats.tolist()):
        if label and height >= _THINNEST_PIXELS:
            yield from _split(labels[top : top + height, left : left + width] == label, left, top)


def _split(mask: Array, left: int, top: int) -> Iterator[Box]:
    """Cut a region at its baselines, where its rows become much shorter, and then at its empty columns."""
    lengths = mask.sum(axis=1)
    long = lengths >= _BASELINE_SHARE * lengths.max()
    for first, last in runs(long).tolist():
        for start, stop in (
            runs(mask[first:last].mean(axis=0) >= 1 / 2).tolist() if last - first >= _THINNEST_PIXELS else []
        ):
            if (last - first, stop - start) == mask.shape:
                yield Box(left, top, left + stop, top + last)
            elif stop - start >= LINE_PIXELS[0]:
                yield from _split(mask[first:last, start:stop], left + start, top + first)
    for first, last in runs(~long & (lengths > 0)).tolist():  # shorter lines may lie above or below the longest one
        if last - first >= LINE_PIXELS[0]:
            yield from _split(mask[first:last], left, top + first)


def _joined(pieces: list[Box]) -> list[Box]:
    """Join the words of a line: pieces on the same baselines, less than their height apart."""
    lines: list[Box] = []
    for piece in sorted(pieces):
        for index, line in enumerate(lines):
            if piece.left - line.right < line.height and (
                line.shared_height(piece) >= LEVEL_SHARE * max(line.height, piece.height)
            ):
                lines[index] = line.joined(piece)
                break
        else:
            lines.append(piece)
    return lines


def _fitted(piece: Box, vertical: Array) -> Box:
    """Undo the dilation at the ends, and take in the capitals above the body of the lower case."""
    reach = min(round(CAPITAL_HEIGHTS * piece.height), int(piece.top))
    counts = piece._replace(top=piece.top - reach).cut(vertical).sum(axis=1)
    body = np.median(counts[reach:])
    rise = int(np.cumprod(counts[:reach][::-1] >= _CAPITAL_SHARE * body).sum())
    return Box(
        piece.left + DILATION_PIXELS,
        piece.top - rise,
        piece.right - DILATION_PIXELS,
        piece.bottom + DESCENDER_HEIGHTS * piece.height,
    )


def _sharpness(box: Box, strokes: Array) -> float:
    """From 0 to 1: how much weaker the vertical strokes are just above and below the box than in it."""
    reach, inside = max(SURROUNDING_PIXELS, SURROUNDING_HEIGHTS * box.height), box.cut(strokes).mean()
    bands = box._replace(top=box.top - reach, bottom=box.top), box._replace(top=box.bottom, bottom=box.bottom + reach)
    outside = max((cut.mean() for band in bands if (cut := band.cut(strokes)).size), default=0)
    return float(max(0, 1 - outside / inside))


def _best(boxes: list[Box]) -> list[Box]:
    """Of the candidates that several scales and thresholds give for one line, the sharpest and most complete."""
    kept: list[Box] = []
    for box in sorted(boxes, key=lambda box: -box.score * (box.width / box.height) ** LENGTH_POWER):
        if box.score < MIN_SHARPNESS or len(kept) == MAX_LINES:
            continue
        touched = [other for other in kept if box.overlap(other) > TOUCH_SHARE * min(box.area, other.area)]
        if touched and all(_completes(box, other) for other in touched):
            kept = [*(other for other in kept if other not in touched), box]
        elif sum(box.overlap(other) for other in touched) < REPEAT_SHARE * box.area:
            kept.append(box)
    return kept


def _completes(box: Box, piece: Box) -> bool:
    """A high threshold finds only the boldest words of a line, and these look the sharpest."""
    return (
        box.width > piece.width + box.height
        and box.score > COMPLETE_SCORE_SHARE * piece.score
        and box.shared_height(piece) > COMPLETE_LEVEL_SHARE * max(box.height, piece.height)
    )
