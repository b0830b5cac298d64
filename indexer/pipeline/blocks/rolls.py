"""Rolling lines, laid out on the long page that the roll was."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from indexer.line import BOX_AFTER_SECONDS
from indexer.pipeline.blocks.cells import Cell

CUT_SECONDS = 0.25
"""A line that starts or ends this close to its roll's start or end may not have crossed the whole frame."""
SLOWEST_FRAMES_A_SECOND, FASTEST_FRAMES_A_SECOND = 0.005, 5.0
DOWNWARDS_SHARE = 0.35
"""A roll runs down the frame if its lines are above this soon after they enter."""


def rolls_of(cells: Sequence[Cell]) -> Iterator[list[Cell]]:
    """Each roll's cells, with their boxes on its page. A roll lasts as long as any of its lines is on screen."""
    roll: list[Cell] = []
    end = 0.0
    for cell in sorted(cells, key=lambda cell: cell.start):
        if roll and cell.start > end:
            yield _unrolled(roll)
            roll = []
        roll.append(cell)
        end = max(end, cell.end)
    if roll:
        yield _unrolled(roll)


def _unrolled(roll: list[Cell]) -> list[Cell]:
    """A line's start, its end and its box each tell its place. Any one may be off, so the middle one counts."""
    first, last = roll[0].start, max(cell.end for cell in roll)
    entering = [cell for cell in roll if cell.start > first + CUT_SECONDS]
    leaving = [cell for cell in roll if cell.end < last - CUT_SECONDS]
    downwards = bool(entering) and median(cell.box.top for cell in entering) < DOWNWARDS_SHARE

    def ahead(cell: Cell) -> float:
        """How far it had still to go from where its box is."""
        return 1 - cell.box.top if downwards else cell.box.bottom

    if leaving or not entering:
        speed = median(ahead(cell) / (cell.end - _boxed_at(cell)) for cell in leaving or roll)
    else:
        speed = median((1 + cell.box.height - ahead(cell)) / (_boxed_at(cell) - cell.start) for cell in entering)
    speed = min(max(speed, SLOWEST_FRAMES_A_SECOND), FASTEST_FRAMES_A_SECOND) * (-1 if downwards else 1)

    def by_box(cell: Cell) -> float:
        return cell.box.centre[1] + speed * (_boxed_at(cell) - first)

    entry = median(by_box(cell) - speed * cell.start for cell in entering or roll)
    leave = median(by_box(cell) - speed * cell.end for cell in leaving or roll)
    places = (median((by_box(cell), entry + speed * cell.start, leave + speed * cell.end)) for cell in roll)
    return [replace(c, box=c.box.moved(0, place - c.box.centre[1])) for c, place in zip(roll, places, strict=True)]


def _boxed_at(cell: Cell) -> float:
    return cell.start + min(BOX_AFTER_SECONDS, cell.duration / 2)
