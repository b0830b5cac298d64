"""Find lines of text: a small net says which pixels lie on a line's centre band, and these are grouped."""

import cv2
import numpy as np

from indexer.arrays import Array, Grey, runs
from indexer.scaling import resized
from indexer.vision import trace
from indexer.vision.bands import group
from indexer.vision.box import Box
from indexer.vision.grid import Grid
from indexer.vision.nets import run_net

WORKING_SIDE_PIXELS = (560, 960)
"""A picture is scaled so that its long side lies in this range."""
SMALL_PIXELS, LARGE_PIXELS = 9, 48
"""Lines of other heights, in the net's pixels, are better seen at another scale."""
CLOSER_SCALE, FURTHER_SCALE = 2, 1 / 4
CLOSER_MARGIN_PIXELS = (32, 12)
LEAST_BAND_FOR_LARGE_PIXELS = 1.3 * LARGE_PIXELS
SUSPICION_SCORE, FAINT_SCORE, WORTH_A_LOOK_SCORE, LIKELY_SCORE = 0.03, 0.3, 0.4, 0.55
REPEAT_SHARE, CROSSING_TIMES = 0.4, 2.5
"""A box that others cover by this share is a repeat. Those that lie at another angle count several times."""
SCORE_POWER = 4
"""Of two boxes on the same text, the one with the greater width times this power of its score stays."""

INSIDE_SHARE, SMALLER_PRINT_SHARE, BLOCK_SCORE_SLACK, BLOCK_LINE_HEIGHTS = 0.7, 0.55, 0.05, 2.5
SHORTEST_PARTED_HEIGHTS, COLUMN_GAP_HEIGHTS, BLANK_SHARE = 5, 1.3, 0.2
"""A column of pixels is blank if its contrast is below this share of the line's strongest."""
WORD_HEIGHTS, CLOSE_INK_SHARE = 1.5, 0.62
"""Words in ordinary type are this long, and have ink in this share of their columns."""
CELL_SCORE, FEWEST_CELLS = 0.85, 3
_BLOCK = 32


def find_lines(grey: Grey, region: Box | None = None) -> list[Box]:
    """The lines in a picture, or in one region of it, from 5 pixels to a third of the picture high."""
    region = region or Box(0, 0, *grey.shape[::-1])
    scale = _working_scale(grey)
    boxes = _scoring(lines_at_scale(grey, region, scale), WORTH_A_LOOK_SCORE)
    closer: list[Box] = []
    margin = [pixels / scale for pixels in CLOSER_MARGIN_PIXELS]
    for patch in _patches([box.envelope.grown(*margin) for box in boxes if box.height * scale < SMALL_PIXELS]):
        closer += lines_at_scale(grey, patch, min(CLOSER_SCALE * scale, CLOSER_SCALE))
    cells = Grid((box, box) for box in closer if box.score > CELL_SCORE)
    boxes = [box for box in boxes if not _is_row_of_cells(box, cells)] + closer
    boxes = _without_repeats([part for box in boxes for part in _parted(grey, box)])
    large = []
    if region.height * scale > LEAST_BAND_FOR_LARGE_PIXELS:
        afar = lines_at_scale(grey, region, scale * FURTHER_SCALE)
        large = [box for box in afar if box.height * scale > LARGE_PIXELS and not _is_block(box, boxes)]
    return _scoring(_without_repeats(large + boxes), LIKELY_SCORE)


def faint_lines(grey: Grey) -> list[Box]:
    """Where the net has the least suspicion of text. No run looks at these; they explain a miss."""
    return lines_at_scale(grey, Box(0, 0, *grey.shape[::-1]), _working_scale(grey), SUSPICION_SCORE)


def _working_scale(grey: Grey) -> float:
    return min(max(max(grey.shape), WORKING_SIDE_PIXELS[0]), WORKING_SIDE_PIXELS[1]) / max(grey.shape)


def fullest_first(boxes: list[Box]) -> list[Box]:
    return sorted(boxes, key=lambda box: -(box.score**SCORE_POWER) * box.width)


def _scoring(boxes: list[Box], least: float) -> list[Box]:
    return [box for box in boxes if trace.reaches(box, "the localizer's score", box.score, least)]


def lines_at_scale(grey: Array, region: Box, scale: float, least: float = FAINT_SCORE) -> list[Box]:
    """One pass of the net over `region`, enlarged by `scale`."""
    piece = region.cut(grey)
    width, height = round(piece.shape[1] * scale), round(piece.shape[0] * scale)
    if min(width, height) < 4:
        return []
    across, down = piece.shape[1] / width, piece.shape[0] / height
    padded = cv2.copyMakeBorder(
        resized(piece, width, height), 0, -height % _BLOCK, 0, -width % _BLOCK, cv2.BORDER_REPLICATE
    )
    cells = run_net("localizer", padded[..., None])
    left, top = max(int(region.left), 0), max(int(region.top), 0)
    return [
        (box if box.angle else box._replace(right=min(box.right, width))).scaled(across, down).moved(left, top)
        for box in group(cells, least)
        if box.envelope.left < width - 2 and box.centre[1] < height
    ]


def _is_row_of_cells(box: Box, cells: Grid[Box]) -> bool:
    """Whether a closer look finds several lines side by side in it. From afar, a table's cells pass for letters."""
    inside = [cell for cell in cells.near(box).values() if box.overlap(cell) > INSIDE_SHARE * cell.area]
    if is_row := sum(cell.width > BLOCK_LINE_HEIGHTS * cell.height for cell in inside) >= FEWEST_CELLS:
        trace.dropped(box, "a closer look finds {} lines in it", len(inside))
    return is_row


def _parted(grey: Grey, box: Box) -> list[Box]:
    """A line, or the columns that the net has run together as if they were the letters of a spaced title."""
    if box.angle or box.width < SHORTEST_PARTED_HEIGHTS * box.height or not (piece := box.cut(grey)).size:
        return [box]
    contrast = np.ptp(piece, axis=0)
    ink = contrast > BLANK_SHARE * contrast.max()
    blank = runs(~ink)
    gaps = blank[blank[:, 1] - blank[:, 0] > COLUMN_GAP_HEIGHTS * box.height]
    spans = [(a, b) for a, b in zip([0, *gaps[:, 1]], [*gaps[:, 0], len(ink)], strict=True) if b > a]
    worded = sum(b - a for a, b in spans if b - a > WORD_HEIGHTS * box.height and ink[a:b].mean() > CLOSE_INK_SHARE)
    if len(spans) < 2 or worded < sum(b - a for a, b in spans) / 2:
        return [box]
    left = max(int(box.left), 0)
    return [box._replace(left=float(left + a - 1), right=float(left + b + 1)) for a, b in spans]


def _is_block(large: Box, boxes: list[Box]) -> bool:
    """Whether what looks like one tall line from afar holds plain lines of smaller print."""
    is_block = any(
        box.overlap(large) > INSIDE_SHARE * box.area
        and box.height < SMALLER_PRINT_SHARE * large.height
        and box.score > large.score - BLOCK_SCORE_SLACK
        and box.width > BLOCK_LINE_HEIGHTS * box.height
        for box in boxes
    )
    if is_block:
        trace.dropped(large, "it is a block of smaller lines")
    return is_block


def _patches(boxes: list[Box]) -> list[Box]:
    """Regions that cover `boxes` and don't touch each other."""
    patches: list[Box] = []
    for box in boxes:
        while touching := next((patch for patch in patches if patch.overlap(box)), None):
            patches.remove(touching)
            box = box.joined(touching)
        patches.append(box)
    return patches


def _without_repeats(boxes: list[Box]) -> list[Box]:
    """Where boxes from two scales cover the same text, the fuller and surer one stays."""
    kept: Grid[Box] = Grid()
    for box in fullest_first(boxes):
        if (covered := _covered(box, kept)) < REPEAT_SHARE:
            kept.add(box, box)
        else:
            trace.dropped(box, "a fuller or surer box covers {:.0%} of it, over {:.0%}", covered, REPEAT_SHARE)
    return list(kept)


def _covered(box: Box, others: Grid[Box]) -> float:
    shares = (box.overlap(o) * (1 if box.parallel_to(o) else CROSSING_TIMES) for o in others.near(box).values())
    return sum(shares) / box.area
