"""Features and right answers for the perceptrons, taken from made-up programmes by the pipeline's own code."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from indexer.block import CATALOGUED, Kind
from indexer.pipeline.blocks.cells import Cell
from indexer.pipeline.blocks.cuts import cut_evidence, gaps_of, pieces_of
from indexer.pipeline.blocks.finding import laid_out
from indexer.pipeline.blocks.kinds import CLASSES, kind_evidence
from indexer.pipeline.blocks.model import Evidence
from indexer.pipeline.blocks.page import SIDES, Page, page_of
from indexer.pipeline.blocks.parts import PARTS, part_evidence
from indexer.pipeline.blocks.wording import Wording
from indexer.training.blocks.sheet import Mark, Piece, line_of

Examples = tuple[str, Evidence, list[int]]
"""A question, what is known of some things, and the class of each."""


def examples_of(marks: Sequence[Mark], wording: Wording) -> Iterator[Examples]:
    if not (cards := laid_out([line_of(mark) for mark in marks])):
        return
    stacks = [stack for card in cards for stack in card.stacks]
    kinds = [Counter(marks[cell.lines[0]].kind for cell in stack.cells).most_common(1)[0][0] for stack in stacks]
    yield "kinds", kind_evidence(cards, wording), [CLASSES.index(kind) for kind in kinds]
    pages = defaultdict(list)
    for cell in (cell for stack in stacks for cell in stack.cells if cell.text and not cell.borrowed):
        if (mark := marks[cell.lines[0]]).kind in CATALOGUED:
            pages[mark.kind, mark.page].append(cell)
    for (kind, _), cells in pages.items():
        yield from _of_a_page(cells, kind, marks, wording)


def _of_a_page(cells: list[Cell], kind: Kind, marks: Sequence[Mark], wording: Wording) -> Iterator[Examples]:
    page = page_of(cells)
    own = [marks[cell.lines[0]] for cell in page.cells]
    joints = [_joints(mark) for mark in own]
    gaps = gaps_of(page)
    is_cut = [any(gap.start <= at < gap.stop for at in joints[gap.cell]) for gap in gaps]
    pieces = pieces_of(page, [gap for gap, yes in zip(gaps, is_cut, strict=True) if yes])
    if any(len(cut) != len(mark.pieces) for cut, mark in zip(pieces, own, strict=True)):
        return
    if gaps:
        yield "cuts", cut_evidence(page, gaps, kind, wording), list(map(int, is_cut))
    truth = {
        cell: piece for cut, mark in zip(pieces, own, strict=True) for cell, piece in zip(cut, mark.pieces, strict=True)
    }
    page = Page(list(truth))
    played = [truth[cell] for cell in page.cells]
    parts = [_part(n, dict(zip(SIDES, sides, strict=True)), played) for n, sides in enumerate(page.neighbours.tolist())]
    yield "parts", part_evidence(page, kind, wording), [PARTS.index(part) for part in parts]


def _joints(mark: Mark) -> list[int]:
    """Where in its text each joint's last character is."""
    lengths = (len(piece.text) + len(joint) for piece, joint in zip(mark.pieces, mark.joints, strict=False))
    return [stop - 1 for stop in accumulate(lengths)]


def _part(number: int, sides: dict[str, int], played: list[Piece]) -> str:
    own = played[number]
    if own.what == "neither":
        return "neither"
    mates = {side: played[other] for side, other in sides.items() if other >= 0 and played[other].entry == own.entry}
    if side := next((side for side in ("left", "above") if side in mates and mates[side].item == own.item), None):
        return f"more {side}"
    if own.what == "key":
        return "key"
    keys = [side for side in SIDES if side in mates and mates[side].what == "key"]
    has_key = any(piece.what == "key" and piece.entry == own.entry for piece in played)
    earlier = [side for side in ("above", "before", "left", "after")[: 3 + has_key] if side in mates]
    return f"value {next(iter(keys + earlier), 'alone')}"
