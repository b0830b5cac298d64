"""The steps from lines to blocks: clocks and tickers first, then stacks, their kinds and their fields."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from indexer.block import Block, Field, Kind
from indexer.line import Line
from indexer.pipeline.blocks.cells import Cell, box_of, cell_of, steadied
from indexer.pipeline.blocks.clocks import clocks_among
from indexer.pipeline.blocks.rolls import rolls_of
from indexer.pipeline.blocks.stacks import stacks_of
from indexer.vision.box import Box

TOGETHER_SECONDS = 0.25
"""Blocks that start this close together are read from the top down."""


class Unit(NamedTuple):
    """A block, before it is measured."""

    kind: Kind
    lines: list[int]
    texts: list[str]
    fields: Sequence[Field] = ()


def find_blocks(lines: Sequence[Line]) -> list[Block]:
    """A video's blocks, by programme and then in reading order. Every line is in exactly one."""
    programmes = defaultdict(list)
    for number, line in enumerate(lines):
        programmes[line.programme or 0].append(number)
    blocks: list[Block] = []
    for _, numbers in sorted(programmes.items()):
        units = _units([lines[number] for number in numbers])
        blocks += _in_reading_order([_block(unit, [numbers[n] for n in unit.lines], lines) for unit in units])
    return blocks


def _units(lines: Sequence[Line]) -> Iterator[Unit]:
    ticks: set[int] = set()
    for clock in clocks_among(lines):
        ticks.update(clock.numbers)
        yield _clock(clock.numbers, clock.ticks[0].text, clock.ticks[-1].text)
    cells: dict[str, list[Cell]] = {"static": [], "roll": []}
    for number, line in enumerate(lines):
        if line.last_text:
            yield _clock([number], line.text, line.last_text)
        elif line.motion == "crawl":
            yield Unit("ticker", [number], [cell_of(number, line).text])
        elif number not in ticks:
            cells[line.motion].append(cell_of(number, line))
    stacks = stacks_of(steadied(cells["static"]))
    stacks += [stack for roll in rolls_of(cells["roll"]) for stack in stacks_of(roll, rolling=True)]
    for stack in stacks:
        yield Unit("other", [number for cell in stack.cells for number in cell.lines], stack.texts)


def _clock(numbers: list[int], first: str | None, last: str | None) -> Unit:
    return Unit("clock", numbers, [first or ""], [("first", first or ""), ("last", last or "")])


def _block(unit: Unit, numbers: list[int], lines: Sequence[Line]) -> Block:
    own = [lines[number] for number in numbers]
    box = reduce(Box.joined, map(box_of, own))
    times = min(line.start for line in own), max(line.end for line in own)
    text, first = "\n".join(unit.texts) or None, own[0]
    place = box.left, box.top, box.width, box.height
    return Block(*times, *place, unit.kind, text, list(unit.fields), first.motion, first.programme, numbers)


def _in_reading_order(blocks: list[Block]) -> list[Block]:
    """By time. Those that appear together go from the top down, and if level, from left to right."""
    blocks = sorted(blocks, key=lambda block: block.start)
    turns = _runs([block.start for block in blocks], [TOGETHER_SECONDS] * len(blocks))
    placed = sorted(zip(turns, blocks, strict=True), key=lambda pair: (pair[0], pair[1].top))
    bands = _runs([10 * turn + block.top for turn, block in placed], [_half_line(block) for _, block in placed])
    return [block for _, (_, block) in sorted(zip(bands, placed, strict=True), key=lambda p: (p[0], p[1][1].left))]


def _half_line(block: Block) -> float:
    return block.height / len(block.lines) / 2


def _runs(values: list[float], reaches: list[float]) -> list[int]:
    """For rising values, the number of each one's run. A run holds all within the reach of its first."""
    firsts = [0] if values else []
    for before, number in pairwise(range(len(values))):
        first = firsts[before]
        firsts.append(first if values[number] - values[first] <= reaches[first] else number)
    return firsts
