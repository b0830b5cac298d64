"""Lines as the layout sees them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from indexer.line import Line
from indexer.scripts import RIGHT_TO_LEFT, script_of
from indexer.vision.box import Box

FLICKER_SECONDS = 0.4
"""A line that is back within this time, in its place, is laid out once."""
MOST_ALIKE_LINES = 16
SAME_AREA_SHARE = 0.5
LEAST_SIZE_SHARE = 1e-3


@dataclass(eq=False, slots=True)
class Cell:
    """A line, or a part of one. The box is in fractions of the frame; in a roll, it is on the unrolled page."""

    text: str
    box: Box
    start: float
    end: float
    lines: list[int]
    wanders: bool = False
    borrowed: bool = False
    """Its lines belong to an earlier block, and stayed on screen to be read with this one too."""

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def letter_width(self) -> float:
        """The unit for distances across, since a line does not say what shape its frame has."""
        return self.box.width / len(self.text) if self.text else self.box.height / 3


def box_of(line: Line) -> Box:
    width, height = max(line.width, LEAST_SIZE_SHARE), max(line.height, LEAST_SIZE_SHARE)
    return Box(line.left, line.top, line.left + width, line.top + height)


def cell_of(number: int, line: Line) -> Cell:
    text = " ".join((line.text or "").split())
    return Cell(text, box_of(line), line.start, max(line.end, line.start + 1e-3), [number], bool(line.wanders))


def around(cells: Iterable[Cell]) -> Box:
    return reduce(Box.joined, (cell.box for cell in cells))


def in_one_place(a: Box, b: Box) -> bool:
    return a.overlap(b) > SAME_AREA_SHARE * min(a.area, b.area)


def is_right_to_left(cells: Iterable[Cell]) -> bool:
    text = "".join(cell.text for cell in cells)
    return not text.isascii() and script_of(text) in RIGHT_TO_LEFT


def steadied(cells: Sequence[Cell]) -> list[Cell]:
    """The cells by their starts, with those of a line that flickered made one."""
    steady: list[Cell] = []
    recent: dict[tuple[str, int], list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: cell.start):
        band = round(cell.box.top * 10)
        near = (other for n in (band - 1, band, band + 1) for other in recent.get((cell.text, n), ()))
        same = (o for o in near if cell.start - o.end <= FLICKER_SECONDS and in_one_place(o.box, cell.box))
        if earlier := next(same, None):
            earlier.end = max(earlier.end, cell.end)
            earlier.lines += cell.lines
            continue
        steady.append(cell)
        if cell.text:
            shown = [other for other in recent.get((cell.text, band), ()) if cell.start - other.end <= FLICKER_SECONDS]
            recent[cell.text, band] = [*shown[-MOST_ALIKE_LINES:], cell]
    return steady
