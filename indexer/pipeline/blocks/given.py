"""Blocks where a person has had a say: lines that are not text stand alone, and a given kind overrules the model."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from functools import reduce

from indexer.block import Block, Kind
from indexer.line import Line
from indexer.pipeline.blocks.cells import box_of, cell_of
from indexer.pipeline.blocks.fields import entries_of, name_fields, told
from indexer.pipeline.blocks.finding import find_blocks, laid_out
from indexer.pipeline.blocks.kinds import WHOLE_CARDS
from indexer.pipeline.blocks.model import shipped_model
from indexer.vision.box import Box


def corrected_blocks(lines: Sequence[Line], kinds: Mapping[int, Kind], not_text: Collection[int]) -> list[Block]:
    """As `find_blocks`. `kinds` has, by the number of a line, the kind of the block that holds it."""
    numbers = [number for number in range(len(lines)) if number not in not_text]
    found = find_blocks([lines[number] for number in numbers])
    blocks = [block._replace(lines=[numbers[n] for n in block.lines]) for block in found]
    for number, kind in kinds.items():
        place = next((n for n, block in enumerate(blocks) if number in block.lines), None)
        if place is not None and blocks[place].kind != kind:
            # The model cuts a card that it does not know for one into pieces, which come together as they are named.
            parts = [n for n, other in enumerate(blocks) if n == place or _on_one_card(blocks[place], other, kind)]
            blocks[parts[0]] = _as_kind([blocks[n] for n in parts], kind, lines)
            blocks = [block for n, block in enumerate(blocks) if n not in parts[1:]]
    for number in sorted(not_text):
        line = lines[number]
        place = bisect_right(blocks, (line.programme or 0, line.start), key=lambda b: (b.programme or 0, b.start))
        blocks.insert(place, _holding([number], "other", lines))
    return blocks


def _on_one_card(block: Block, other: Block, kind: Kind) -> bool:
    shared = min(block.end, other.end) - max(block.start, other.start)
    together = 2 * shared > max(block.end - block.start, other.end - other.start) and block.programme == other.programme
    return together and kind in WHOLE_CARDS and other.kind == kind and block.motion == other.motion == "static"


def _as_kind(parts: list[Block], kind: Kind, lines: Sequence[Line]) -> Block:
    numbers = [number for part in parts for number in part.lines]
    own = [lines[number] for number in numbers]
    block = _holding(numbers, kind, lines)._replace(text="\n".join(part.text for part in parts if part.text) or None)
    cells = [cell for card in laid_out(own) for stack in card.stacks for cell in stack.cells if cell.text]
    cells = cells or [cell_of(n, line) for n, line in enumerate(own) if line.text]
    if not cells:
        return block
    if kind == "name":
        return block._replace(fields=name_fields(cells, shipped_model()))
    if kind == "clock":
        return block._replace(fields=[("first", cells[0].text), ("last", own[-1].last_text or cells[-1].text)])
    if kind not in WHOLE_CARDS:
        return block
    entries = entries_of(cells, kind, shipped_model())
    in_order = [numbers[n] for entry in entries for cell in entry.cells for n in cell.lines]
    return block._replace(
        text="\n".join(told(entries, kind, {cell.lines[0]: cell.text for cell in cells})),
        fields=[field for entry in entries for field in entry.fields(kind)],
        lines=list(dict.fromkeys(in_order + numbers)),
    )


def _holding(numbers: list[int], kind: Kind, lines: Sequence[Line]) -> Block:
    own = [lines[number] for number in numbers]
    box, times = reduce(Box.joined, map(box_of, own)), (min(each.start for each in own), max(each.end for each in own))
    return Block(
        *times, box.left, box.top, box.width, box.height, kind, None, [], own[0].motion, own[0].programme, numbers
    )
