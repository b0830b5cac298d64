"""From the localizer's cells to boxes. The cells of a line's centre band touch, and each says how tall the line is."""

import math
from itertools import pairwise

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.vision.box import DOWNWARDS, Box
from indexer.vision.grid import Grid

CELL_HEIGHT, CELL_WIDTH = 2, 4
TYPICAL_HEIGHT = 16

LEAST_CELLS = 3
TWO_LINES_SPREAD_HEIGHTS, TWO_LINES_SHARE = 0.25, 0.4
LEVEL_SPREAD_HEIGHTS, SLANT_SPREADS = 0.15, 1.7
"""A line that strays from the level by more than the first needs a taller box."""
SLANTED_SPREAD_HEIGHTS, STRAIGHT_SHARE, SHORTEST_SLANTED_HEIGHTS = 0.17, 0.5, 1.5
"""A line is turned if its centre strays this far from the level, and only a share of that from a slanted line."""
LEVEL_SHARE, SAME_SIZE_SHARE = 0.62, 0.85
SPACE_HEIGHTS, SAME_SIZE_SPACE_HEIGHTS = 0.7, 1.15
SHORTEST_COLUMN_HEIGHTS = 1.7


def group(cells: Array, least: float) -> list[Box]:
    """Boxes, in the net's pixels, from its (rows, columns, 32) answer; `training.nets.localizer` has the layout."""
    flags = (cells > math.log(least / (1 - least))).view(np.uint64)  # those of a block's eight cells are one number
    columns = _lines(cells[..., 16:].swapaxes(0, 1), flags[..., 2].T)
    long = [box for box in columns if box.width > SHORTEST_COLUMN_HEIGHTS * box.height]
    return _lines(cells[..., :16], flags[..., 0]) + [transposed(box) for box in long]


def transposed(box: Box) -> Box:
    """The line in the transposed picture, where one that ran across runs down, and the other way round."""
    x, y = box.centre
    return box.moved(y - x, x - y)._replace(angle=DOWNWARDS - box.angle)


def _lines(cells: Array, flags: Array) -> list[Box]:
    rows, columns = np.divmod((flags != 0).ravel().nonzero()[0], flags.shape[1])
    if not len(rows):
        return []
    block, cell = np.divmod(flags[rows, columns].view(bool).nonzero()[0], 8)
    if len(cell) < LEAST_CELLS:
        return []
    numbers, part = cells[rows, columns], cell // 2
    y, x = 4 * rows[block] + part, 2 * columns[block] + cell % 2
    top = 4 * int(rows[0])
    mask = np.zeros((4 * int(rows[-1]) + 4 - top, 2 * flags.shape[1]), np.uint8)
    mask[y - top, x] = 1
    label = cv2.connectedComponents(mask, connectivity=4)[1][y - top, x]
    chance = 1 / (1 + np.exp(-numbers[block, cell]))
    height = TYPICAL_HEIGHT * np.exp(numbers[block, 8 + part])
    centre = (y + 0.5) * CELL_HEIGHT + numbers[block, 12 + part] * height
    order = label.argsort(kind="stable")
    x, centre, height, chance = x[order], centre[order], height[order], chance[order]
    patches = [slice(a, b) for a, b in pairwise(np.bincount(label).cumsum().tolist()) if b - a >= LEAST_CELLS]
    return _joined([box for at in patches for box in _boxes(x[at], centre[at], height[at], chance[at])])


def _boxes(x: Array, centre: Array, height: Array, chance: Array) -> list[Box]:
    """The line that a patch of cells makes, or the lines, where close print has run together."""
    weight = chance / chance.sum()
    tall, middle, score = float(weight @ height), float(weight @ centre), float(weight @ chance)
    left, right = int(x.min()) * CELL_WIDTH, (int(x.max()) + 1) * CELL_WIDTH
    spread = float(weight @ (centre - middle) ** 2) ** 0.5
    if spread > SLANTED_SPREAD_HEIGHTS * tall and right - left > SHORTEST_SLANTED_HEIGHTS * tall:
        along = (x + 0.5) * CELL_WIDTH - (left + right) / 2
        slope, level = np.polyfit(along, centre, 1, w=weight**0.5).tolist()
        if weight @ (centre - level - slope * along) ** 2 < (STRAIGHT_SHARE * spread) ** 2:
            box = Box(left, level, right, level, score, math.atan(slope))
            return [box.grown(box.width * (math.hypot(1, slope) - 1) / 2, tall / 2)]
    if spread > TWO_LINES_SPREAD_HEIGHTS * tall:
        upper = centre < middle
        if len(np.intersect1d(x[upper], x[~upper])) > TWO_LINES_SHARE * min(len(set(x[upper])), len(set(x[~upper]))):
            halves = [half for half in (upper, ~upper) if half.sum() >= LEAST_CELLS]
            return [box for half in halves for box in _boxes(x[half], centre[half], height[half], chance[half])]
    reach = tall / 2 + max(0.0, SLANT_SPREADS * spread - LEVEL_SPREAD_HEIGHTS * tall)
    return [Box(left, middle - reach, right, middle + reach, score)]


def _one_line(a: Box, b: Box) -> bool:
    """Words of one size may stand a full-width space apart; those of two sizes must be closer."""
    level = a.shared_height(b) / max(a.height, b.height)
    space = SAME_SIZE_SPACE_HEIGHTS if level > SAME_SIZE_SHARE else SPACE_HEIGHTS
    return level > LEVEL_SHARE and -a.shared_width(b) < space * min(a.height, b.height) and a.parallel_to(b)


def _joined(pieces: list[Box]) -> list[Box]:
    """Join the words of a line, but not columns."""
    if len(pieces) < 2:
        return pieces
    lines: Grid[Box] = Grid()
    for piece in sorted(pieces):
        for key, line in lines.near(piece.grown(SAME_SIZE_SPACE_HEIGHTS * piece.height, 0)).items():
            if _one_line(line, piece):
                longer = _both(line, piece)
                lines.add(longer, longer, key)
                break
        else:
            lines.add(piece, piece)
    return list(lines)


def _both(line: Box, piece: Box) -> Box:
    share, beside = piece.width / (piece.width + line.width), line.relative(piece)
    _, top, _, bottom, score, _ = (a + share * (b - a) for a, b in zip(line, beside, strict=True))
    return Box(line.left, top, max(line.right, beside.right), bottom, score).turned(line.angle, line.centre)
