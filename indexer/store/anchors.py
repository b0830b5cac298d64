"""Finding a line again among its video's rows, after a redo has changed their ids, times, boxes or readings."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz

from indexer.arrays import Array
from indexer.words import keywords

SAME_TIME_SECONDS, SAME_ITEM_SECONDS = 0.25, 0.5
"""For a still line, and for a ticker's item. Lines of a roll may differ by the time in which they move half a line."""
SAME_WIDTH_SHARE, NEAR_WIDTH_SHARE, LEVEL_SHARE = 0.8, 0.6, 0.5
ALIKE_PERCENT = 80


class Anchor(NamedTuple):
    """When and where a line was seen."""

    programme: int | None
    motion: str
    start: float
    end: float
    left: float
    top: float
    width: float
    height: float


class Finder:
    """Some lines of one video. In doubt it finds none: a neighbour in a roll or a ticker differs very little."""

    def __init__(self, lines: pa.Table) -> None:
        self._ids, self._texts = lines["line_id"].to_pylist(), lines["text"].to_pylist()
        self._motions = np.array(lines["motion"].to_pylist(), object)
        self._columns = np.array([lines[name].to_pylist() for name in ("programme", *Anchor._fields[2:])], float)

    def find(self, anchor: Anchor, readings: Collection[str | None], line_id: str | None, trusted: bool) -> int | None:
        """The row of the line that was at `anchor`, had one of `readings`, and perhaps still has `line_id`.

        A line in just that time and place may read any way, if the footage is `trusted` to be the same. One that is
        only near must read alike.
        """
        programme, start, end = self._columns[:3]
        # An index of format 1 knows no programmes.
        may_be = np.isnan(programme) | (programme == anchor.programme) | (anchor.programme is None)
        rows = np.flatnonzero(may_be & (start <= anchor.end) & (end >= anchor.start))
        same, near, misfit = _compared(anchor, self._motions[rows], *self._columns[1:, rows])
        found = []
        for n in np.flatnonzero(same | near):
            row = int(rows[n])
            likeness = max(_likeness(self._texts[row], reading) for reading in readings)
            if likeness == 100 or (trusted and (same[n] or likeness >= ALIKE_PERCENT)):
                found.append((round(misfit[n], 2), -likeness, self._ids[row] != line_id, row))
        return min(found)[-1] if found else None


def _compared(
    anchor: Anchor, motion: Array, start: Array, end: Array, left: Array, top: Array, width: Array, height: Array
) -> tuple[Array, Array, Array]:
    """For each line: whether it is in just the anchor's time and place, whether it is near, and how far off it is."""
    early, late, seconds = abs(start - anchor.start), abs(end - anchor.end), anchor.end - anchor.start
    across, level = _share(anchor.left, anchor.width, left, width), _share(anchor.top, anchor.height, top, height)
    is_level = level >= LEVEL_SHARE
    if anchor.motion == "roll":
        slack = anchor.height * seconds / 2
        same = (np.maximum(early, late) <= slack) & is_level
        near = (early <= slack) & (is_level | (late <= slack))
    elif anchor.motion == "crawl":
        same = (np.maximum(early, late) <= SAME_ITEM_SECONDS) & is_level
        near = (np.minimum(early, late) <= SAME_ITEM_SECONDS) & is_level
    else:
        same = (np.maximum(early, late) <= min(SAME_TIME_SECONDS, seconds / 4)) & is_level
        shared = np.minimum(end, anchor.end) - np.maximum(start, anchor.start)
        near = (shared > np.minimum(end - start, seconds) / 2) & is_level
    moves_alike = motion == anchor.motion
    misfit = (early + late) / max(seconds, 1e-3) + 2 - across - level
    return same & moves_alike & (across >= SAME_WIDTH_SHARE), near & moves_alike & (across >= NEAR_WIDTH_SHARE), misfit


def _share(first: float, length: float, firsts: Array, lengths: Array) -> Array:
    """How much of their joint extent one stretch shares with each of some others."""
    common = np.minimum(first + length, firsts + lengths) - np.maximum(first, firsts)
    return (common + 1e-6) / (length + lengths - common + 1e-6)


def _likeness(text: str | None, other: str | None) -> float:
    """From 0 to 100. Numbers must agree, or one score would pass for the next."""
    first, second = ("".join(keywords(each)) for each in (text, other))
    return fuzz.ratio(first, second) if first and re.findall(r"\d+", first) == re.findall(r"\d+", second) else 0
