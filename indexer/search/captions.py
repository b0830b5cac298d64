"""Which lines make up one caption, and in what order, so that a phrase can run from one into the next."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.search.columns import run_starts, stable_order

WIDEST_GAP = 1.5
"""Between the stacked lines of a caption, in line heights."""

WIDEST_SPACE = 2.0
"""Between the pieces of a line that was stored in several, in line heights, taking the frame to be 16:9."""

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
    """An order of the lines in which each caption is in reading order, and the caption of each in that order."""
    head = _line_before(lines)
    depth = (head != np.arange(len(head))).astype(np.int32)
    for _ in range(len(head).bit_length()):  # each pass doubles how far up `head` points
        if np.array_equal(head[head], head):
            break
        depth, head = depth + depth[head], head[head]
    by_depth = stable_order(depth)
    order = by_depth[stable_order(head[by_depth])]
    return order, head[order]


class _Links(NamedTuple):
    """Pairs of lines of which the second could continue the first, and how poorly each pair fits."""

    first: Array
    second: Array
    misfit: Array

    def where(self, rows: Array) -> "_Links":
        return _Links(*(values[rows] for values in self))


def _line_before(lines: Places) -> Array:
    """For each line, the one that it continues, or itself. No line is continued twice."""
    crossing = _crossing_times(lines)
    pairs = [(_beside(lines, a, b), _stacked(lines, a, b, crossing)) for a, b in _sharing_the_screen(lines)]
    beside, stacked = (_Links(*map(np.concatenate, zip(*links, strict=True))) for links in zip(*pairs, strict=True))
    beside = _best(beside)
    stacked = _best(stacked.where(~np.isin(stacked.first, beside.first) & ~np.isin(stacked.second, beside.second)))
    before = np.arange(len(lines.start), dtype=np.int32)
    for links in (beside, stacked):
        before[links.second] = links.first
    return before


def _best(links: _Links) -> _Links:
    """At most one link into each line and one out of it."""
    kept = np.argsort(links.misfit, kind="stable")
    for side in (links.second, links.first):
        by_line = stable_order(side[kept])
        kept = kept[np.sort(by_line[run_starts(side[kept[by_line]])])]
    return links.where(kept)


def _sharing_the_screen(lines: Places) -> Iterator[tuple[Array, Array]]:
    """Batches of pairs of lines that move alike and share half the time of the briefer. `a` appears first."""
    start, end = lines.start, lines.end
    near = np.flatnonzero(lines.still | lines.rolling)
    for step in range(1, _NEIGHBOURS):
        near = near[near + step < len(start)]
        near = near[(start[near + step] < end[near]) & (lines.video[near + step] == lines.video[near])]
        a, b = near, near + step
        shared = np.minimum(end[a], end[b]) - start[b]
        together = 2 * shared >= np.minimum(end[a] - start[a], end[b] - start[b])
        together &= np.where(lines.still[a], lines.still[b], lines.rolling[b])
        yield a[together], b[together]
        if not len(near):
            break


def _crossing_times(lines: Places) -> Array:
    """How long each line's roll takes to cross the frame. A cut shortens some lines' times, so the longest tells."""
    shown = lines.end - lines.start
    longest = shown.copy()
    for a, b in _sharing_the_screen(lines._replace(still=np.zeros_like(lines.still))):
        longest[a] = np.maximum(longest[a], shown[b])
        longest[b] = np.maximum(longest[b], shown[a])
    return longest


def _beside(lines: Places, a: Array, b: Array) -> _Links:
    top, height = lines.top, lines.height
    level = np.maximum(np.abs(top[a] - top[b]), np.abs(height[a] - height[b])) < np.minimum(height[a], height[b]) * 0.4
    a, b = (side[level & lines.still[a]] for side in (a, b))
    left, right = np.where(lines.left[a] < lines.left[b], [a, b], [b, a])
    ends = [lines.left[side] + lines.width[side] for side in (left, right)]
    space = (lines.left[right] - ends[0]) * (16 / 9) / height[left]
    fits = (space <= WIDEST_SPACE) & (lines.left[left] < lines.left[right]) & (ends[0] < ends[1])
    return _Links(left, right, np.abs(space)).where(fits & (_time_apart(lines, a, b) < 0.5))


def _stacked(lines: Places, a: Array, b: Array, crossing: Array) -> _Links:
    left, width, height, start, end = lines.left, lines.width, lines.height, lines.start, lines.end
    in_column = (left[a] < left[b] + width[b]) & (left[b] < left[a] + width[a])
    a, b = a[in_column], b[in_column]
    apart = _time_apart(lines, a, b)
    # A rolling line's box is any place where it was seen, so the distance comes from how far it lags behind.
    lag = np.where(start[b] - start[a] > np.abs(end[b] - end[a]), start[b] - start[a], end[b] - end[a])
    rolled = lag / (crossing[a] + 1e-6)
    drop = np.where(lines.still[a], lines.top[b] - lines.top[a], rolled)
    upper, lower = np.where(drop > 0, [a, b], [b, a])
    gap = (np.abs(drop) - height[upper]) / (np.maximum(height[a], height[b]) + 1e-6)
    return _Links(upper, lower, gap + apart).where((gap <= WIDEST_GAP) & (np.abs(drop) > height[upper] / 2))


def _time_apart(lines: Places, a: Array, b: Array) -> Array:
    """How far the starts or the ends of two lines differ, as a share of the longer one's time."""
    start, end = lines.start, lines.end
    longer = np.maximum(end[a] - start[a], end[b] - start[b])
    return np.maximum(start[b] - start[a], np.abs(end[b] - end[a])) / (longer + 1e-6)
