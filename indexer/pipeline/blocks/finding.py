"""The steps from lines to blocks: clocks and tickers first, then stacks, their kinds and their fields."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from indexer.block import Block, Field, Kind
from indexer.line import Line
from indexer.pipeline.blocks.cells import Cell, box_of, cell_of, steadied
from indexer.pipeline.blocks.clocks import clocks_among
from indexer.pipeline.blocks.fields import Entry, entries_of, name_fields, told
from indexer.pipeline.blocks.kinds import WHOLE_CARDS, Card, cards_of, kinds_of
from indexer.pipeline.blocks.model import Model, shipped_model
from indexer.pipeline.blocks.rolls import rolls_of
from indexer.pipeline.blocks.stacks import Stack, shared_out, stacks_of
from indexer.vision.box import Box

TOGETHER_SECONDS = 0.25
"""Blocks that start this close together are read from the top down."""
BUILT_UP_SECONDS = 0.6
"""Cards of a slate or of credits that end this close together are one."""


class Unit(NamedTuple):
    """A block, before it is measured."""

    kind: Kind
    cells: list[Cell]
    texts: list[str]
    fields: Sequence[Field] = ()


def find_blocks(lines: Sequence[Line]) -> list[Block]:
    """A video's blocks, by programme and then in reading order. Every line is in exactly one."""
    programmes = defaultdict(list)
    for number, line in enumerate(lines):
        programmes[line.programme or 0].append(number)
    blocks: list[Block] = []
    for _, numbers in sorted(programmes.items()):
        own = [lines[number] for number in numbers]
        blocks += _in_reading_order(_blocks(_units(own, shipped_model()), numbers, own))
    return blocks


def _units(lines: Sequence[Line], model: Model) -> Iterator[Unit]:
    ticks: set[int] = set()
    for clock in clocks_among(lines):
        ticks.update(clock.numbers)
        yield _clock([cell_of(n, lines[n]) for n in clock.numbers], clock.ticks[0].text, clock.ticks[-1].text)
    for number, line in enumerate(lines):
        if line.last_text:
            yield _clock([cell_of(number, line)], line.text, line.last_text)
        elif line.motion == "crawl":
            yield Unit("ticker", [item := cell_of(number, line)], [item.text])
    cards = laid_out(lines, ticks)
    kinds = kinds_of(cards, model)
    pages: dict[Kind, list[list[Stack]]] = {kind: [] for kind in WHOLE_CARDS}
    for card in cards:
        by_kind = defaultdict(list)
        for stack in card.stacks:
            by_kind[kinds[stack]].append(stack)
        for kind, stacks in by_kind.items():
            if card.rolling and kind == "credits":
                yield from _stretches(stacks, model)
            elif kind in pages:
                _add_to_page(pages[kind], stacks)
            elif kind == "subtitle":
                yield _plain(kind, sorted(stacks, key=lambda stack: stack.box.top))
            else:
                yield from (_name(stack, model) if kind == "name" else _plain(kind, [stack]) for stack in stacks)
    for kind, of_kind in pages.items():
        for stacks in of_kind:
            yield from _page(kind, stacks, model)


def laid_out(lines: Sequence[Line], ticks: Container[int] = ()) -> list[Card]:
    """The still and the rolling lines, but for clocks, as cards in the order of their starts."""
    cells: defaultdict[str, list[Cell]] = defaultdict(list)
    for number, line in enumerate(lines):
        if number not in ticks and not line.last_text:
            cells[line.motion].append(cell_of(number, line))
    cards = cards_of(stacks_of(shared_out(steadied(cells["static"]))))
    cards += [Card(stacks_of(roll, rolling=True), rolling=True) for roll in rolls_of(cells["roll"])]
    return sorted(cards, key=lambda card: card.stacks[0].start)


def _add_to_page(pages: list[list[Stack]], stacks: list[Stack]) -> None:
    """A slate or a card that is typed or built up comes as several cards, each beside what is there already."""
    start, end = min(stack.start for stack in stacks), max(stack.end for stack in stacks)
    if pages and abs(pages[-1][0].end - end) < min(end - start, BUILT_UP_SECONDS):
        pages[-1] += stacks
    else:
        pages.append(stacks)


def _stretches(stacks: list[Stack], model: Model) -> Iterator[Unit]:
    """A roll is cut between its entries, so that each credit has its own time."""
    entries, texts = entries_of(_read(stacks), "credits", model), _as_read(stacks)
    last = {cell.lines[0]: n for n, entry in enumerate(entries) for cell in entry.cells}
    first = reach = 0
    for n, entry in enumerate(entries):
        reach = max(reach, *(last[cell.lines[0]] for cell in entry.cells))
        if n == reach:  # no line is shared with an entry to come
            yield _listing("credits", entries[first : n + 1], texts)
            first = n + 1
    yield from (Unit("other", [cell], []) for cell in _unread(stacks))


def _page(kind: Kind, stacks: list[Stack], model: Model) -> Iterator[Unit]:
    unit = _listing(kind, entries_of(_read(stacks), kind, model), _as_read(stacks))
    if kind == "credits" and (not unit.fields or len(unit.cells) < 2):  # it credits nobody with anything
        yield from (_plain("other", [stack]) for stack in stacks)
    else:
        yield unit._replace(cells=unit.cells + _unread(stacks))


def _listing(kind: Kind, entries: Sequence[Entry], untold: dict[int, str]) -> Unit:
    cells = [cell for entry in entries for cell in entry.cells]
    return Unit(kind, cells, told(entries, kind, untold), [field for entry in entries for field in entry.fields(kind)])


def _name(stack: Stack, model: Model) -> Unit:
    return _plain("name", [stack])._replace(fields=name_fields(_read([stack]), model))


def _plain(kind: Kind, stacks: Sequence[Stack]) -> Unit:
    cells = [cell for stack in stacks for cell in stack.cells]
    return Unit(kind, cells, [text for stack in stacks for text in stack.texts])


def _read(stacks: Sequence[Stack]) -> list[Cell]:
    return [cell for stack in stacks for cell in stack.cells if cell.text]


def _as_read(stacks: Sequence[Stack]) -> dict[int, str]:
    return {cell.lines[0]: cell.text for cell in _read(stacks)}


def _unread(stacks: Sequence[Stack]) -> list[Cell]:
    return [cell for stack in stacks for cell in stack.cells if not cell.text]


def _clock(ticks: list[Cell], first: str | None, last: str | None) -> Unit:
    return Unit("clock", ticks, [first or ""], [("first", first or ""), ("last", last or "")])


def _blocks(units: Iterable[Unit], numbers: list[int], lines: Sequence[Line]) -> Iterator[Block]:
    """`numbers` are those of a programme's `lines` among the video's."""
    for kind, cells, texts, fields in units:
        if own := list(dict.fromkeys(n for cell in cells if not cell.borrowed for n in cell.lines)):
            box = reduce(Box.joined, (box_of(lines[n]) for cell in cells for n in cell.lines))
            times = min(cell.start for cell in cells), max(cell.end for cell in cells)
            place, first = (box.left, box.top, box.width, box.height), lines[own[0]]
            text, held = "\n".join(texts) or None, [numbers[n] for n in own]
            yield Block(*times, *place, kind, text, list(fields), first.motion, first.programme, held)


def _in_reading_order(blocks: Iterable[Block]) -> list[Block]:
    """By time. Those that appear together go from the top down, and if level, from left to right.

    Moving text that appears together goes in the order in which it leaves.
    """
    blocks = sorted(blocks, key=lambda block: block.start)
    turns = _runs([block.start for block in blocks], [TOGETHER_SECONDS] * len(blocks))
    placed = sorted(zip(turns, blocks, strict=True), key=lambda pair: (pair[0], pair[1].top))
    bands = _runs([10 * turn + block.top for turn, block in placed], [_half_line(block) for _, block in placed])

    def place(n: int) -> tuple[float, ...]:
        turn, block = placed[n]
        moving = (0.0, 0.0) if block.motion == "static" else (block.end, block.start)  # its box says little
        return turn, *moving, bands[n], block.left

    return [placed[n][1] for n in sorted(range(len(placed)), key=place)]


def _half_line(block: Block) -> float:
    return block.height / len(block.lines) / 2


def _runs(values: list[float], reaches: list[float]) -> list[int]:
    """For rising values, the number of each one's run. A run holds all within the reach of its first."""
    firsts = [0] if values else []
    for before, number in pairwise(range(len(values))):
        first = firsts[before]
        firsts.append(first if values[number] - values[first] <= reaches[first] else number)
    return firsts
