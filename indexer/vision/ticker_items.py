"""Cut the strip of a ticker into items, by its ink alone, so that it works in any script and without OCR."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, runs

LONGEST_ITEM_HEIGHTS = 100
"""About 160 letters. A longer run is cut at its widest gap."""
LONGEST_WORD_HEIGHTS = 10
"""Anything longer is a script without spaces, and too much to leave out where the ticker's end cuts it."""

SHADING_LEVELS = 40
STRONG_QUANTILE, WEAK_QUANTILE = 0.9, 0.08
INK_OF_STRONG_SHARES, INK_TIMES_WEAK = (0.3, 0.55), 1.5
"""A column has ink if its edges exceed the band's own by this factor, kept within these shares of the letters'."""
LETTER_HEIGHTS = 0.9
LETTER_GAP_HEIGHTS, LONE_SIGN_GAP_HEIGHTS = 0.15, 0.24

BULLET_FILL_SHARE, BULLET_CORE_SHARE, BULLET_LOPSIDED_SHARE = 0.45, 0.95, 0.2
BULLET_ASPECTS, BULLET_LEAST_HEIGHTS, BULLET_OFF_CENTRE_HEIGHTS = (0.55, 1.6), 0.15, 0.2
CROSS_COUNTS, CROSS_UNEVENNESS_HEIGHTS, CROSS_HEIGHTS = (2, 5), 0.08, 0.7
BASELINE_HEIGHTS, CROSS_BAR_TIMES = 0.8, 2.8
WIDEST_SIGN_HEIGHTS, WIDEST_SEPARATOR_HEIGHTS = 1.2, 3

SPACE_QUANTILE, LEAST_GAPS = 0.4, 4
USUAL_SPACE_HEIGHTS, WIDEST_SPACE_HEIGHTS = 0.35, 0.7
FAR_END_HEIGHTS = 0.15


class Gap(NamedTuple):
    """A gap that is wider than a space: so many spaces and line heights, and never less than the least."""

    spaces: float
    heights: float
    least_heights: float

    def width(self, space: float, height: int) -> float:
        return max(self.least_heights * height, self.spaces * space + self.heights * height)


BETWEEN_ITEMS, AROUND_A_SIGN = Gap(1.8, 0.25, 0.8), Gap(1.5, 0.1, 0.5)


def words(line: Array) -> list[tuple[int, int]]:
    """The columns of each word or lone sign, told by edges, which shadows and glass panels don't confuse."""
    across, down = cv2.Sobel(line, cv2.CV_32F, 1, 0), cv2.Sobel(line, cv2.CV_32F, 0, 1)
    down -= np.median(down[:, ::3], axis=1, keepdims=True).clip(
        -SHADING_LEVELS, SHADING_LEVELS
    )  # the band's own shading
    edges = cv2.magnitude(across, down).max(axis=0)
    strong, weak = np.quantile(edges, [STRONG_QUANTILE, WEAK_QUANTILE])
    least_ink = np.clip(INK_TIMES_WEAK * weak, *(share * strong for share in INK_OF_STRONG_SHARES))
    found: list[tuple[int, int]] = []
    last_width = 0
    for start, stop in runs(edges > least_ink).tolist():
        lone_signs, last_width = max(last_width, stop - start) < LETTER_HEIGHTS * len(line), stop - start
        if found and start - found[-1][1] < (LONE_SIGN_GAP_HEIGHTS if lone_signs else LETTER_GAP_HEIGHTS) * len(line):
            start = found.pop()[0]
        found.append((start, stop))
    return found


def ink(line: Array, start: int, stop: int) -> Array:
    """Which pixels of a lone sign stand out from the band on either side of it."""
    behind = (line[:, [max(start - 2, 0)]] + line[:, [min(stop + 1, line.shape[1] - 1)]]) / 2
    contrast = abs(line[:, start:stop] - behind)
    mask = contrast >= contrast.max() / 2
    columns = np.flatnonzero(mask.any(axis=0))
    return mask[:, columns[0] : columns[-1] + 1]


def is_separator(mask: Array) -> bool:
    """Whether a lone sign is a bullet or a row of crosses or stars, and so no letter, digit or dash."""
    height = len(mask)
    rows = np.flatnonzero(mask.any(axis=1))
    body = mask[rows[0] : rows[-1] + 1]
    return _is_bullet(body, rows, height) or _is_crosses(body, rows, height)


def _is_bullet(body: Array, rows: Array, height: int) -> bool:
    tall, width = body.shape
    core = body[tall // 3 : tall - tall // 3, width // 3 : width - width // 3]
    return bool(
        body.mean() > BULLET_FILL_SHARE
        and core.mean() > BULLET_CORE_SHARE
        and (body != body[::-1]).mean() < BULLET_LOPSIDED_SHARE
        and BULLET_ASPECTS[0] < width / tall < BULLET_ASPECTS[1]
        and tall > BULLET_LEAST_HEIGHTS * height
        and abs(rows.mean() / height - 1 / 2) < BULLET_OFF_CENTRE_HEIGHTS
    )


def _is_crosses(body: Array, rows: Array, height: int) -> bool:
    """A few small signs of one width. Unlike letters they float above the baseline, or have a bar across."""
    widths = np.diff(runs(body.max(axis=0)))
    return bool(
        CROSS_COUNTS[0] <= len(widths) <= CROSS_COUNTS[1]
        and np.ptp(widths) <= CROSS_UNEVENNESS_HEIGHTS * height
        and len(body) < CROSS_HEIGHTS * height
        and (rows[-1] < BASELINE_HEIGHTS * height or body.mean(axis=1).max() > CROSS_BAR_TIMES * body.mean())
    )


def items(strip: Array, height: int, hidden: float) -> list[tuple[int, int]]:
    """The columns of each item. A word that begins by column `hidden`, or touches the far end, is cut and left out."""
    line = strip[(len(strip) - height) // 2 :][:height]
    found = words(line)
    if not found:
        return []
    gaps = [after[0] - before[1] for before, after in pairwise(found)]
    space = USUAL_SPACE_HEIGHTS * height
    if len(gaps) >= LEAST_GAPS:
        space = min(float(np.quantile(gaps, SPACE_QUANTILE)), WIDEST_SPACE_HEIGHTS * height)
    groups: list[list[tuple[int, int]]] = [[]]
    for (start, stop), before, after in zip(found, [0, *gaps], [*gaps, 0], strict=True):
        set_apart = stop - start < WIDEST_SIGN_HEIGHTS * height and min(before, after) > AROUND_A_SIGN.width(
            space, height
        )
        if set_apart or (stop - start < WIDEST_SEPARATOR_HEIGHTS * height and is_separator(ink(line, start, stop))):
            groups.append([])
        elif (
            hidden < start and stop < line.shape[1] - FAR_END_HEIGHTS * height
        ) or stop - start > LONGEST_WORD_HEIGHTS * height:
            groups += [[]] * (before > BETWEEN_ITEMS.width(space, height))
            groups[-1].append((start, stop))
    return [item for group in groups if group for item in _shortened(group, height)]


def _shortened(group: list[tuple[int, int]], height: int) -> list[tuple[int, int]]:
    start, stop = group[0][0], group[-1][1]
    choices = [n for n in range(1, len(group)) if 1 / 2 < (group[n][0] - start) / (LONGEST_ITEM_HEIGHTS * height) < 1]
    if stop - start <= LONGEST_ITEM_HEIGHTS * height or not choices:
        return [(start, stop)]
    cut = max(choices, key=lambda n: group[n][0] - group[n - 1][1])
    return [(start, group[cut - 1][1]), *_shortened(group[cut:], height)]
