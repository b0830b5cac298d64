"""Which lines stand one under the other as a caption, so that a phrase can run from one into the next."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.search.columns import run_starts, stable_order

WIDEST_GAP = 1.5
"""Between the lines of a caption, in line heights."""

_NEIGHBOURS = 96
"""How many of the lines that appear next are tried as a line's partner."""


class Places(NamedTuple):
    """When and where some lines were shown, sorted by video and then by start."""

    video: Array
    start: Array
    end: Array
    left: Array
    top: Array
    width: Array
    height: Array
    still: Array
    rolling: Array


def caption_order(lines: Places) -> tuple[Array, Array]:
    """An order of the lines in which each caption reads from top to bottom, and the caption of each in that order."""
    head = _line_above(lines)
    depth = (head != np.arange(len(head))).astype(np.int32)
    for _ in range(len(head).bit_length()):  # each pass doubles how far up `head` points
        if np.array_equal(head[head], head):
            break
        depth, head = depth + depth[head], head[head]
    by_depth = stable_order(depth)
    order = by_depth[stable_order(head[by_depth])]
    return order, head[order]


def _line_above(lines: Places) -> Array:
    """For each line, the one that it continues, or itself. No line is continued twice."""
    above = np.arange(len(lines.start), dtype=np.int32)
    upper, lower, distance = _stacked_pairs(lines)
    kept = np.argsort(distance, kind="stable")
    for side in (lower, upper):
        by_line = stable_order(side[kept])
        kept = kept[np.sort(by_line[run_starts(side[kept[by_line]])])]
    above[lower[kept]] = upper[kept]
    return above


def _stacked_pairs(lines: Places) -> tuple[Array, Array, Array]:
    """Every upper and lower line that could be neighbours in a caption, and how poorly they fit."""
    found = []
    a = np.flatnonzero(lines.still | lines.rolling)
    for step in range(1, _NEIGHBOURS):
        a = a[a + step < len(lines.start)]
        a = a[(lines.start[a + step] < lines.end[a]) & (lines.video[a + step] == lines.video[a])]
        found.append(_stacked(lines, a, a + step))
        if not len(a):
            break
    upper, lower, distance = map(np.concatenate, zip(*found, strict=True))
    return upper, lower, distance


def _stacked(lines: Places, a: Array, b: Array) -> tuple[Array, Array, Array]:
    """The same for some pairs of lines that share the screen, of which `a` appears first."""
    left, width, start, end = lines.left, lines.width, lines.start, lines.end
    in_column = (left[a] < left[b] + width[b]) & (left[b] < left[a] + width[a])
    alike = in_column & np.where(lines.still[a], lines.still[b], lines.rolling[b])
    a, b = a[alike], b[alike]

    shown_a, shown_b = end[a] - start[a], end[b] - start[b]
    longer = np.maximum(shown_a, shown_b) + 1e-6
    shared = np.minimum(end[a], end[b]) - start[b]
    # A rolling line's box is any place where it was seen. It crosses the frame in its time, which gives the distance.
    delay = np.maximum(start[b] - start[a], np.abs(end[b] - end[a])) * np.sign(start[b] + end[b] - start[a] - end[a])
    drop = np.where(lines.still[a], lines.top[b] - lines.top[a], delay / longer)
    upper, lower = np.where(drop > 0, a, b), np.where(drop > 0, b, a)
    gap = (np.abs(drop) - lines.height[upper]) / (np.maximum(lines.height[a], lines.height[b]) + 1e-6)

    stacked = (gap <= WIDEST_GAP) & (np.abs(drop) > lines.height[upper] / 2)
    stacked &= shared >= np.minimum(shown_a, shown_b) / 2
    distance = gap + lines.still[a] * (1 - shared / longer)
    return upper[stacked], lower[stacked], distance[stacked]
