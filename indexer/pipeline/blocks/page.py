"""The cells of a slate, a name caption or some credits, with each one's neighbours."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from indexer.arrays import Array
from indexer.pipeline.blocks.cells import Cell, is_right_to_left

LEVEL_HEIGHTS = 0.45
ROWS_UP = 4
"""How far up the cell above another is looked for."""
NEAR_CELLS = 16
"""How many cells before and after each show what the page's style is."""
SIDES = ("left", "right", "above", "before", "after")
"""`above` is in the same column. `before` and `after` are the nearest in the next row up and down."""


class Page:
    """Cells row by row, from the left."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        rows = _rows(cells)
        self.cells = [cell for row in rows for cell in row]
        self.boxes = np.array([cell.box[:4] for cell in self.cells])
        self.letter = np.array([cell.letter_width for cell in self.cells])
        firsts = np.cumsum([0, *map(len, rows)]).tolist()
        numbered = [range(first, stop) for first, stop in pairwise(firsts)]
        self.neighbours = np.array([self._sides(numbered, r, n) for r, row in enumerate(numbered) for n in row])
        """For each cell and each of `SIDES`, the number of a cell, or -1."""
        tops = self.boxes[firsts[:-1], 1]
        self.pitch = max(float(np.quantile(np.diff(tops), 0.3)), 1e-3) if len(rows) > 1 else 1.0
        """The usual distance from one row to the next."""
        self.row_sizes = np.repeat(np.diff(firsts), np.diff(firsts))

    def near(self) -> tuple[Array, Array]:
        """For each cell, the numbers of some others around it, and which of those numbers count."""
        reach = min(NEAR_CELLS, len(self.cells))
        near = np.arange(len(self.cells))[:, None] + np.delete(np.arange(-reach, reach + 1), reach)
        return near.clip(0, len(self.cells) - 1), (near >= 0) & (near < len(self.cells))

    def _sides(self, rows: list[range], row: int, number: int) -> list[int]:
        box = self.cells[number].box

        def shared(other: int) -> float:
            return box.shared_width(self.cells[other].box)

        upwards = [max(others, key=shared) for others in reversed(rows[max(row - ROWS_UP, 0) : row])]
        above = next((other for other in upwards if shared(other) > 0), -1)
        after = max(rows[row + 1], key=shared) if row + 1 < len(rows) else -1
        left, right = (other if other in rows[row] else -1 for other in (number - 1, number + 1))
        return [left, right, above, upwards[0] if upwards else -1, after]


def page_of(cells: Sequence[Cell]) -> Page:
    """A page in a right-to-left script is mirrored, so that reading starts on the left."""
    if is_right_to_left(cells):
        cells = [replace(c, box=c.box._replace(left=1 - c.box.right, right=1 - c.box.left)) for c in cells]
    return Page([cell for row in _rows(cells) for cell in _said_once(row)])


def _rows(cells: Sequence[Cell]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda cell: cell.box.centre[1]):
        first = rows[-1][0].box if rows else None
        if first and cell.box.centre[1] - first.centre[1] < LEVEL_HEIGHTS * max(first.height, cell.box.height):
            rows[-1].append(cell)
        else:
            rows.append([cell])
    return [sorted(row, key=lambda cell: cell.box.left) for row in rows]


def _said_once(row: list[Cell]) -> list[Cell]:
    """Where two boxes overlap, the left one may end in the first letters of the right one."""
    kept = []
    for cell, following in pairwise(row):
        text, _, last = cell.text.rpartition(" ")
        if text and cell.box.right > following.box.left and following.text.startswith(last):
            right = max(following.box.left - cell.letter_width, cell.box.left + cell.letter_width)
            cell = replace(cell, text=text, box=cell.box._replace(right=right))
        kept.append(cell)
    return [*kept, row[-1]]
