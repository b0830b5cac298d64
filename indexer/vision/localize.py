"""Find lines of text: a small net says which pixels lie on a line's centre band, and these are grouped."""

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.vision.box import Box
from indexer.vision.nets import run_net

CELL_HEIGHT, CELL_WIDTH = 2, 4
TYPICAL_HEIGHT = 16
WORKING_SIDES = (560, 960)
"""A picture is scaled so that its long side lies in this range."""
SMALL, LARGE = 9, 48
"""Lines of other heights, in the net's pixels, are better seen at another scale."""
FAINT, WORTH_A_LOOK, LIKELY = 0.3, 0.4, 0.55
_BLOCK = 32


def find_lines(grey: Grey, region: Box | None = None) -> list[Box]:
    """The lines in a picture, or in one region of it, from 5 pixels to a third of the picture high."""
    region = region or Box(0, 0, *grey.shape[::-1])
    scale = min(max(max(grey.shape), WORKING_SIDES[0]), WORKING_SIDES[1]) / max(grey.shape)
    boxes = [box for box in lines_at_scale(grey, region, scale) if box.score >= WORTH_A_LOOK]
    for patch in _patches([box.grown(32 / scale, 12 / scale) for box in boxes if box.height * scale < SMALL]):
        small = [box for box in boxes if box.height * scale < SMALL and box.overlap(patch)]
        closer = lines_at_scale(grey, patch, min(2 * scale, 2))
        closer = [box for box in closer if any(box.overlap(other) for other in small) or box.height * scale < SMALL]
        missed = [box for box in small if sum(map(box.overlap, closer)) < 0.3 * box.area and box.score > 0.75]
        boxes = _without_repeats([box for box in boxes if box not in small] + missed, closer)
    afar = lines_at_scale(grey, region, scale / 4) if region.height * scale > 1.3 * LARGE else []
    large = [box for box in afar if box.height * scale > LARGE and not _is_block(box, boxes)]
    return [box for box in _without_repeats(large, boxes) if box.score >= LIKELY]


def lines_at_scale(grey: Array, region: Box, scale: float) -> list[Box]:
    """One pass of the net over `region`, enlarged by `scale`."""
    piece = region.cut(grey)
    width, height = round(piece.shape[1] * scale), round(piece.shape[0] * scale)
    if min(width, height) < 4:
        return []
    across, down = piece.shape[1] / width, piece.shape[0] / height
    padded = cv2.copyMakeBorder(
        resized(piece, width, height), 0, -height % _BLOCK, 0, -width % _BLOCK, cv2.BORDER_REPLICATE
    )
    cells = run_net("localizer", cv2.addWeighted(padded, 1 / 127.5, padded, 0, -1, dtype=cv2.CV_32F)[None])
    left, top = max(int(region.left), 0), max(int(region.top), 0)
    return [
        box._replace(right=min(box.right, width)).scaled(across, down).moved(left, top)
        for box in group(cells)
        if box.left < width - 2 and box.top + box.height / 2 < height
    ]


def resized(picture: Array, width: int, height: int) -> Array:
    """Scale without aliasing. Halving and then interpolating is several times as fast as OpenCV's area method."""
    while picture.shape[0] >= 1.7 * height and min(picture.shape) >= 2:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR)
    return picture if picture.shape == (height, width) else cv2.resize(picture, (width, height))


def group(cells: Array) -> list[Box]:
    """Boxes, in the net's pixels, from its (16, rows, columns) answer; `training.nets.localizer` has the layout."""
    _, rows, columns = cells.shape
    on = cells[:8] > np.log(FAINT / (1 - FAINT))
    if not on.any():
        return []
    mask = on.reshape(4, 2, rows, columns).transpose(2, 0, 3, 1).reshape(rows * 4, columns * 2)
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    y, x = np.divmod(np.flatnonzero(mask), mask.shape[1])
    label, row, part, column = labels[y, x] - 1, y // 4, y % 4, x // 2
    chance = 1 / (1 + np.exp(-cells[part * 2 + x % 2, row, column]))
    height = TYPICAL_HEIGHT * np.exp(cells[8 + part, row, column])
    centre = (y + 0.5) * CELL_HEIGHT + cells[12 + part, row, column] * height
    order = np.argsort(label, kind="stable")
    pieces = []
    for members in np.split(order, np.cumsum(np.bincount(label, minlength=count - 1))[:-1]):
        if len(members) >= 3:
            pieces += _boxes(x[members], centre[members], height[members], chance[members])
    return _joined(pieces)


def _boxes(x: Array, centre: Array, height: Array, chance: Array) -> list[Box]:
    """The line that a patch of cells makes, or the lines, where close print has run together."""
    weight = chance / chance.sum()
    tall, middle = float(weight @ height), float(weight @ centre)
    spread = float(weight @ (centre - middle) ** 2) ** 0.5
    if spread > 0.25 * tall:
        upper = centre < middle
        if len(np.intersect1d(x[upper], x[~upper])) > 0.4 * min(len(set(x[upper])), len(set(x[~upper]))):
            halves = [half for half in (upper, ~upper) if half.sum() >= 3]
            return [box for half in halves for box in _boxes(x[half], centre[half], height[half], chance[half])]
    left, right = int(x.min()) * CELL_WIDTH, (int(x.max()) + 1) * CELL_WIDTH
    # A true band fills its line; a scrap of one scores less.
    filled = len(x) * CELL_WIDTH * CELL_HEIGHT / (max(right - left, 0.5 * tall) * 0.35 * tall)
    reach = tall / 2 + max(0.0, 1.7 * spread - 0.15 * tall)  # A slanted line needs a taller box.
    return [Box(left, middle - reach, right, middle + reach, float(weight @ chance) * min(1, filled) ** 0.5)]


def _one_line(a: Box, b: Box) -> bool:
    """Words of one size may stand a full-width space apart; those of two sizes must be closer."""
    level = a.shared_height(b) / max(a.height, b.height)
    return level > 0.62 and -a.shared_width(b) < (1.15 if level > 0.85 else 0.7) * min(a.height, b.height)


def _joined(pieces: list[Box]) -> list[Box]:
    """Join the words of a line, but not columns."""
    lines: list[Box] = []
    for piece in sorted(pieces):
        for n, line in enumerate(lines):
            if _one_line(line, piece):
                share = piece.width / (piece.width + line.width)
                _, top, _, bottom, score = (a + share * (b - a) for a, b in zip(line, piece, strict=True))
                lines[n] = Box(line.left, top, max(line.right, piece.right), bottom, score)
                break
        else:
            lines.append(piece)
    return lines


def _is_block(large: Box, boxes: list[Box]) -> bool:
    """Whether what looks like one tall line from afar holds plain lines of smaller print."""
    inside = [box for box in boxes if box.overlap(large) > 0.7 * box.area and box.height < 0.55 * large.height]
    return any(box.score > large.score - 0.05 and box.width > 2.5 * box.height for box in inside)


def _patches(boxes: list[Box]) -> list[Box]:
    """Regions that cover `boxes` and don't touch each other."""
    patches: list[Box] = []
    for box in boxes:
        while touching := next((patch for patch in patches if patch.overlap(box)), None):
            patches.remove(touching)
            box = box.joined(touching)
        patches.append(box)
    return patches


def _without_repeats(first: list[Box], second: list[Box]) -> list[Box]:
    """Boxes from two scales. Where they cover the same text, the fuller and surer one stays."""
    kept: list[Box] = []
    for box in sorted(first + second, key=lambda box: -(box.score**4) * box.width):
        if sum(box.overlap(other) for other in kept) < 0.4 * box.area:
            kept.append(box)
    return kept
