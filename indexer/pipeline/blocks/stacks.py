"""Which lines stand together: pieces side by side make a row, and rows one under the other a stack."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import pairwise

from indexer.pipeline.blocks.cells import Cell, around, is_right_to_left
from indexer.vision.box import Box
from indexer.vision.grid import Grid

WIDEST_GAP_HEIGHTS, WIDEST_SPACE_LETTERS = 1.3, 3.5
LEVEL_HEIGHTS = 0.4
"""By how much the pieces of a row may differ, in their tops and in their heights."""
MOST_HEIGHT_RATIO = 3.0
TOGETHER_SHARE = 0.5
"""Lines are shown together if they share this much of their joint time."""
BUILT_UP_SHARE, SAME_END_SECONDS = 0.2, 0.3
"""Or this much, if they leave together: a caption may be built up line by line."""
MOST_TURNS, TURN_GAP_SECONDS = 6, 0.6
"""A line is shared by at most this many others that take turns beside it, and that follow each other this closely."""
CELL_SHARES, ROOMY_LINES = (0.3, 0.15), 50
"""Of the grid in which neighbours are found. It is finer where more lines than this share the screen."""

Misfit = Callable[[Cell, Cell], float | None]
"""How poorly the second cell continues the first; None if it cannot."""


@dataclass(eq=False, slots=True)
class Stack:
    rows: list[list[Cell]]
    """In reading order."""
    cells: list[Cell]
    box: Box
    start: float
    end: float

    @classmethod
    def of(cls, rows: list[list[Cell]]) -> "Stack":
        cells = [cell for row in rows for cell in row]
        return cls(rows, cells, around(cells), min(cell.start for cell in cells), max(cell.end for cell in cells))

    @property
    def texts(self) -> list[str]:
        """Of each row that has any."""
        return [text for row in self.rows if (text := _text_of(row))]


def stacks_of(cells: Sequence[Cell], rolling: bool = False) -> list[Stack]:
    """By their starts. On a roll's page, only the places count."""
    rows = {}
    for row in _chains(cells, _beside, rolling):
        row = row[::-1] if len(row) > 1 and is_right_to_left(row) else row
        whole = Cell(_text_of(row), around(row), min(c.start for c in row), max(c.end for c in row), [], row[0].wanders)
        rows[whole] = row
    stacks = [Stack.of([rows[whole] for whole in chain]) for chain in _chains(list(rows), _under, rolling)]
    return sorted(stacks, key=lambda stack: stack.start)


def shared_out(cells: Sequence[Cell]) -> list[Cell]:
    """A role may stay while its names change, or one line of a subtitle. Each turn gets a copy of what stays."""
    beside: defaultdict[tuple[Cell, bool], list[Cell]] = defaultdict(list)
    for pair in _near_pairs(cells, rolling=False):
        brief, lasting = sorted(pair, key=lambda cell: cell.duration)
        if brief.text and lasting.text and lasting.duration - brief.duration > TURN_GAP_SECONDS:
            for below, (upper, lower) in enumerate([(brief, lasting), (lasting, brief)]):
                if _under(upper, lower) is not None:
                    beside[lasting, bool(below)].append(brief)
    copies = {}
    for (cell, _), turns in beside.items():
        turns.sort(key=lambda turn: turn.start)
        times = [cell.start, *(time for turn in turns for time in (turn.start, turn.end)), cell.end]
        gaps = list(pairwise(times))[::2]
        if 1 < len(turns) <= MOST_TURNS and all(abs(b - a) <= TURN_GAP_SECONDS for a, b in gaps):
            copies[cell] = [replace(cell, start=t.start, end=t.end, borrowed=t is not turns[0]) for t in turns]
    return [copy for cell in cells for copy in copies.get(cell, [cell])]


def time_in_common(a: Cell | Stack, b: Cell | Stack) -> float:
    """As a share of their joint time."""
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))


def _text_of(row: Sequence[Cell]) -> str:
    return " ".join(cell.text for cell in row if cell.text)


def _chains(cells: Sequence[Cell], misfit: Misfit, rolling: bool) -> Iterator[list[Cell]]:
    """Each cell continues at most one other, and is continued by at most one. The best fits are taken first."""
    links = []
    for a, b in _near_pairs(cells, rolling):
        common = 1.0 if rolling else time_in_common(a, b)
        if common >= (BUILT_UP_SHARE if abs(a.end - b.end) <= SAME_END_SECONDS else TOGETHER_SHARE):
            fits = ((misfit(first, second), first, second) for first, second in ((a, b), (b, a)))
            links += [(poorly + 1 - common, first, second) for poorly, first, second in fits if poorly is not None]
    following: dict[Cell, Cell] = {}
    continuing: set[Cell] = set()
    for _, first, second in sorted(links, key=lambda link: link[0]):
        if first not in following and second not in continuing:
            following[first] = second
            continuing.add(second)
    for cell in cells:
        if cell not in continuing:
            chain = [cell]
            while chain[-1] in following:
                chain.append(following[chain[-1]])
            yield chain


def _near_pairs(cells: Sequence[Cell], rolling: bool) -> Iterator[tuple[Cell, Cell]]:
    """The pairs that are on screen at once and close enough to matter."""
    starts, ends = sorted(cell.start for cell in cells), sorted(cell.end for cell in cells)
    most = max((n - bisect_right(ends, start) for n, start in enumerate(starts)), default=0)
    finer = math.sqrt(max(most / ROOMY_LINES, 1))
    shown: Grid[Cell] = Grid(cell=(CELL_SHARES[0] / finer, CELL_SHARES[1] / finer))
    leaving: list[tuple[float, int]] = []
    for key, cell in enumerate(sorted(cells, key=lambda cell: cell.start)):
        while not rolling and leaving and leaving[0][0] <= cell.start:
            shown.remove(heappop(leaving)[1])
        reach = cell.box.grown(min(WIDEST_SPACE_LETTERS * cell.letter_width, 1), WIDEST_GAP_HEIGHTS * cell.box.height)
        yield from ((other, cell) for other in shown.near(reach).values())
        shown.add(reach, cell, key)
        heappush(leaving, (cell.end, key))


def _beside(left: Cell, right: Cell) -> float | None:
    a, b = left.box, right.box
    if not (a.left < b.left and a.right < b.right):
        return None
    level = max(abs(a.top - b.top), abs(a.height - b.height)) < LEVEL_HEIGHTS * min(a.height, b.height)
    space = (b.left - a.right) / min(left.letter_width, right.letter_width)
    return abs(space) if level and space <= WIDEST_SPACE_LETTERS else None


def _under(upper: Cell, lower: Cell) -> float | None:
    a, b = upper.box, lower.box
    if b.top - a.top <= a.height / 2 or a.shared_width(b) <= 0:
        return None
    smaller, larger = sorted((a.height, b.height))
    gap = (b.top - a.bottom) / larger
    return gap if gap <= WIDEST_GAP_HEIGHTS and larger <= MOST_HEIGHT_RATIO * smaller else None
