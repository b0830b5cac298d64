"""Cut the strip of a ticker into items, by its ink alone, so that it works in any script and without OCR."""

from itertools import pairwise

import cv2
import numpy as np

from indexer.arrays import Array, runs

LONGEST_ITEM = 100
"""In line heights: about 160 letters. A longer run is cut at its widest gap."""
_LONGEST_WORD = 10  # Longer, it is a script without spaces, and too much to leave out.


def words(line: Array) -> list[tuple[int, int]]:
    """The columns of each word or lone sign, told by edges, which shadows and glass panels don't confuse."""
    across, down = cv2.Sobel(line, cv2.CV_32F, 1, 0), cv2.Sobel(line, cv2.CV_32F, 0, 1)
    down -= np.median(down[:, ::3], axis=1, keepdims=True).clip(-40, 40)  # the band's own shading
    edges = cv2.magnitude(across, down).max(axis=0)
    strong, weak = np.quantile(edges, [0.9, 0.08])
    found: list[tuple[int, int]] = []
    last_width = 0
    for start, stop in runs(edges > max(0.3 * strong, min(1.5 * weak, 0.55 * strong))).tolist():
        lone_signs, last_width = max(last_width, stop - start) < 0.9 * len(line), stop - start
        if found and start - found[-1][1] < (0.24 if lone_signs else 0.15) * len(line):
            start = found.pop()[0]
        found.append((start, stop))
    return found


def ink(line: Array, start: int, stop: int) -> Array:
    """Which pixels of a lone sign stand out from the band on either side of it."""
    behind = (line[:, [max(start - 2, 0)]] + line[:, [min(stop + 1, line.shape[1] - 1)]]) / 2
    contrast = abs(line[:, start:stop] - behind)
    mask = contrast >= 0.5 * contrast.max()
    columns = np.flatnonzero(mask.any(axis=0))
    return mask[:, columns[0] : columns[-1] + 1]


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
    signs = np.diff(runs(mask.max(axis=0)))
    clear_of_baseline = rows[-1] < 0.8 * height or mask.mean(axis=1).max() > 2.8 * body.mean()
    return bool(2 <= len(signs) <= 5 and np.ptp(signs) <= 0.08 * height and tall < 0.7 * height and clear_of_baseline)


def items(strip: Array, height: int, hidden: float) -> list[tuple[int, int]]:
    """The columns of each item. A word that begins by column `hidden`, or touches the far end, is cut and left out."""
    line = strip[(len(strip) - height) // 2 :][:height]
    found = words(line)
    if not found:
        return []
    gaps = [after[0] - before[1] for before, after in pairwise(found)]
    space = min(float(np.quantile(gaps, 0.4)), 0.7 * height) if len(gaps) > 3 else 0.35 * height
    wide = max(0.8 * height, 1.8 * space + 0.25 * height)
    for (start, stop), (following, _), gap in zip(found[:3], found[1:], gaps, strict=False):
        if start <= hidden and stop - start < height and gap < 0.22 * height:  # a letter of the same word
            hidden = max(hidden, following)
    groups: list[list[tuple[int, int]]] = [[]]
    for (start, stop), before, after in zip(found, [0, *gaps], [*gaps, 0], strict=True):
        set_apart = stop - start < 1.2 * height and min(before, after) > max(0.5 * height, 1.5 * space + 0.1 * height)
        if set_apart or (stop - start < 3 * height and is_separator(ink(line, start, stop))):
            groups.append([])
        elif (hidden < start and stop < line.shape[1] - 0.15 * height) or stop - start > _LONGEST_WORD * height:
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
