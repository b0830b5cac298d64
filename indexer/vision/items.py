"""Cut the strip of a ticker into items, by its ink alone, so that it works in any script and without OCR."""

from itertools import pairwise

import cv2
import numpy as np

from indexer.arrays import Array

LONGEST_ITEM = 100
"""In line heights: about 160 letters. A longer run is cut at its widest gap."""


def runs(mask: Array) -> Array:
    """The (start, stop) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def ink(strip: Array, height: int) -> Array:
    """Which pixels of the line's own rows differ from the band behind it."""
    margin = (len(strip) - height) // 2
    rows = strip[margin : margin + height]
    edges = cv2.blur(abs(np.diff(rows, axis=1, prepend=rows[:, :1])).max(axis=0, keepdims=True), (3, 1))[0]
    calm = cv2.dilate(edges[None], np.ones((1, 3), np.uint8))[0]
    behind = np.median(rows[:, calm <= np.quantile(calm, 0.15)], axis=1, keepdims=True)
    # Light that changes slowly along the band, as through a glass panel, is no ink.
    contrast, sweep = rows - behind, np.ones((1, height | 1), np.uint8)
    lighter = cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, sweep)
    darker = cv2.morphologyEx(contrast, cv2.MORPH_BLACKHAT, sweep)
    detail = lighter if np.quantile(contrast, 0.99) > -np.quantile(contrast, 0.01) else darker
    return detail > 0.3 * np.quantile(detail.max(axis=0), 0.9)


def words(mask: Array) -> list[tuple[int, int]]:
    """The columns of each word or lone sign."""
    found: list[tuple[int, int]] = []
    for start, stop in runs(mask.any(axis=0)).tolist():
        if found and start - found[-1][1] < 0.22 * len(mask):
            start = found.pop()[0]
        found.append((start, stop))
    return found


def is_separator(mask: Array) -> bool:
    """Whether a lone sign is a bullet, a bar or a row of crosses or stars, and so no letter, digit or dash."""
    height, width = mask.shape
    rows = np.flatnonzero(mask.any(axis=1))
    tall, off_centre = np.ptp(rows) + 1, abs(rows.mean() / height - 0.5)
    body = mask[rows[0] : rows[-1] + 1]
    middle = body[tall // 3 : tall - tall // 3, width // 3 : width - width // 3]
    solid = body.mean() > 0.45 and middle.mean() > 0.95 and (body != body[::-1]).mean() < 0.2
    if solid and 0.55 < width / tall < 1.6 and tall > 0.15 * height and off_centre < 0.2:
        return True
    if tall >= 0.98 * height and width < 0.2 * height:
        return True
    signs = np.diff(runs(mask.any(axis=0)))
    clear_of_baseline = rows[-1] < 0.8 * height or mask.mean(axis=1).max() > 2.8 * body.mean()
    return bool(2 <= len(signs) <= 5 and np.ptp(signs) <= 0.08 * height and tall < 0.7 * height and clear_of_baseline)


def items(strip: Array, height: int, hidden: float) -> list[tuple[int, int]]:
    """The columns of each item. A word that begins by column `hidden`, or touches the far end, is cut and left out."""
    mask = ink(strip, height)
    found = words(mask)
    if not found:
        return []
    gaps = [after[0] - before[1] for before, after in pairwise(found)]
    space = min(float(np.quantile(gaps, 0.4)), 0.75 * height) if len(gaps) > 3 else 0.45 * height
    wide = max(0.8 * height, 2.1 * space)
    groups: list[list[tuple[int, int]]] = [[]]
    for (start, stop), before, after in zip(found, [0, *gaps], [*gaps, 0], strict=True):
        set_apart = stop - start < 1.2 * height and min(before, after) > max(0.55 * height, 1.6 * space)
        if set_apart or (stop - start < 3 * height and is_separator(mask[:, start:stop])):
            groups.append([])
        elif not (start <= hidden or stop > mask.shape[1] - 0.15 * height):
            groups += [[]] * (before > wide)
            groups[-1].append((start, stop))
    return [item for group in groups if group for item in _shortened(group, height)]


def _shortened(group: list[tuple[int, int]], height: int) -> list[tuple[int, int]]:
    start, stop = group[0][0], group[-1][1]
    choices = [n for n in range(1, len(group)) if 0.5 < (group[n][0] - start) / (LONGEST_ITEM * height) < 1]
    if stop - start <= LONGEST_ITEM * height or not choices:
        return [(start, stop)]
    cut = max(choices, key=lambda n: group[n][0] - group[n - 1][1])
    return [(start, group[cut - 1][1]), *_shortened(group[cut:], height)]
