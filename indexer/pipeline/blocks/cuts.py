"""Where one line holds a role and a name, a label and its value, or several names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.block import CATALOGUED, Kind
from indexer.pipeline.blocks.cells import Cell
from indexer.pipeline.blocks.model import Evidence, Model
from indexer.pipeline.blocks.page import Page
from indexer.pipeline.blocks.wording import BRIEF, Wording
from indexer.words import UNSPACED

_SEPARATORS = {
    "leader": r" ?(?:[.·_] ?){2,}| ?…+ ?",
    "colon": r"(?<!\d) ?[:：] ?| ?[:：] ",
    "bullet": r" ?[•·|、] ?",
    "dash": r" [-–—/] ",
    "and": r" [&+] ",
    "comma": r"[,;] |[，،] ?",
    "space": r" ",
}
_SEPARATOR = re.compile("|".join(f"({pattern})" for pattern in _SEPARATORS.values()))
_NARROW, _WIDE = frozenset(" iIjlft.,:;'!|()/-"), frozenset("mwMW")
ALIGNED_LETTERS = 1.5
"""How near to other lines' edges a word must start, to stand in their column."""
NEAR_GAPS = 48


class Gap(NamedTuple):
    """A place where a cell could be cut: the span of its separator in the text, and across the frame."""

    cell: int
    start: int
    stop: int
    separator: int
    left: float
    right: float


def advance(character: str) -> float:
    """About how wide a character is, in line heights."""
    if character in _NARROW:
        return 0.28
    if UNSPACED.match(character) or "가" <= character <= "힣":
        return 0.95
    return (0.66 if character.isupper() else 0.52) + 0.25 * (character in _WIDE)


def gaps_of(page: Page) -> list[Gap]:
    gaps = []
    for number, cell in enumerate(page.cells):
        widths = [0, *accumulate(map(advance, cell.text))]
        for found in _SEPARATOR.finditer(cell.text):
            if found.start() > 0 and found.end() < len(cell.text):
                sides = (cell.box.left + cell.box.width * widths[at] / widths[-1] for at in found.span())
                gaps.append(Gap(number, *found.span(), (found.lastindex or 1) - 1, *sides))
    return gaps


def cut(page: Page, kind: Kind, model: Model) -> Page:
    """The page with a cell for each label, value, role or name."""
    if not (gaps := gaps_of(page)):
        return page
    is_cut = model.decide("cuts", cut_evidence(page, gaps, kind, model.wording)).argmax(axis=1)
    chosen = [gap for gap, yes in zip(gaps, is_cut, strict=True) if yes]
    return Page([piece for pieces in pieces_of(page, chosen) for piece in pieces]) if chosen else page


def pieces_of(page: Page, gaps: Sequence[Gap]) -> list[list[Cell]]:
    """Each cell's pieces. A label keeps its colon."""
    pieces = [[cell] for cell in page.cells]
    for gap in reversed(gaps):
        whole = pieces[gap.cell][0]
        colon = ":" * (list(_SEPARATORS)[gap.separator] == "colon")
        pieces[gap.cell][:1] = [
            replace(whole, text=whole.text[: gap.start] + colon, box=whole.box._replace(right=gap.left)),
            replace(whole, text=whole.text[gap.stop :], box=whole.box._replace(left=gap.right)),
        ]
    return [[piece for piece in own if piece.text] for own in pieces]


def cut_evidence(page: Page, gaps: Sequence[Gap], kind: Kind, wording: Wording) -> Evidence:
    """A row for each gap."""
    cell, _, _, separator, left, right = (np.array(column) for column in zip(*gaps, strict=True))
    words = np.array([_words_around(page.cells[gap.cell].text, gap, wording) for gap in gaps])
    boxes, letter, middle = page.boxes, page.letter[cell], (left + right) / 2
    near, counts = (each[cell] for each in page.near())
    others = np.maximum(counts.sum(axis=1), 1)

    def aligned(places: Array, at: Array) -> Array:
        distances = (places[near] - at[:, None]) / letter[:, None] / ALIGNED_LETTERS
        return (np.exp(-(distances**2)) * counts).sum(axis=1)

    has_left, has_right = (page.neighbours[:, side] >= 0 for side in (0, 1))
    starts = aligned(np.where(has_left, boxes[:, 0], -1), right + letter / 2)
    ends = aligned(np.where(has_right, boxes[:, 2], -1), left - letter / 2)
    crossed = ((boxes[near, 0] < middle[:, None]) & (boxes[near, 2] > middle[:, None]) & counts).sum(axis=1)
    spaces = _in_other_rows(np.ones(len(gaps)), cell, middle, letter) / others
    central = -np.minimum(np.abs(middle - 0.5) / letter, 12) / 4
    scores = np.column_stack([np.log1p(starts), np.log1p(ends), spaces, central, aligned(boxes[:, 0], right) / others])
    centres = (boxes[:, 0] + boxes[:, 2]) / 2
    setting = [aligned(centres, centres[cell]) / others, aligned(boxes[:, 0], boxes[cell, 0]) / others]
    row = [has_left[cell], has_right[cell], ((has_left | has_right)[near] * counts).sum(axis=1) / others]
    brief = np.array([wording.of(each.text)[:BRIEF] for each in page.cells])
    style = (brief[near] * counts[..., None]).sum(axis=1) / others[:, None]
    signs = np.column_stack([np.eye(len(_SEPARATORS))[separator], np.tile(kind_flags(kind), (len(gaps), 1))])
    layout = [scores, _below_the_best(scores, cell), crossed / others, *setting, *row, np.log(others)]
    features = np.column_stack([words, signs, style, *layout])
    return Evidence(features, partial(_cuts_around, cell=cell, middle=middle, letter=letter, separator=separator))


def _cuts_around(shares: Array, cell: Array, middle: Array, letter: Array, separator: Array) -> Array:
    """The cuts that are guessed in the same cell, in the same column, and at the same separator elsewhere."""
    cuts = shares[:, 1]
    own, running = np.bincount(cell, cuts), np.cumsum(cuts) - cuts
    before = running - running[cell.searchsorted(cell)]
    scores = np.column_stack([cuts, np.log1p(_in_other_rows(cuts, cell, middle, letter))])
    alike = (np.bincount(separator, cuts)[separator] - cuts) / np.bincount(separator)[separator]
    usual = (np.minimum(own, 1).sum() - np.minimum(own, 1)[cell]) / len(own)
    return np.column_stack([scores, _below_the_best(scores, cell), before, own[cell] - before - cuts, alike, usual])


def _in_other_rows(weights: Array, cell: Array, middle: Array, letter: Array) -> Array:
    """The weight of other cells' gaps in each gap's place. Where rows were read whole, this shows the gutter."""
    reach = min(NEAR_GAPS, len(cell))
    near = np.arange(len(cell))[:, None] + np.arange(-reach, reach + 1)
    other = near.clip(0, len(cell) - 1)
    closeness = np.exp(-(((middle[other] - middle[:, None]) / letter[:, None]) ** 2))
    return (weights[other] * closeness * (near == other) * (cell[other] != cell[:, None])).sum(axis=1)


def _below_the_best(scores: Array, cell: Array) -> Array:
    """By how much each gap's scores fall short of the best in its cell."""
    best = np.full((cell.max() + 1, scores.shape[1]), -np.inf)
    np.maximum.at(best, cell, scores)
    return best[cell] - scores


def kind_flags(kind: Kind) -> list[bool]:
    return [kind == each for each in CATALOGUED]


def _words_around(text: str, gap: Gap, wording: Wording) -> Array:
    before, after = text[: gap.start], text[gap.stop :]
    ending, beginning = before.split()[::-1], after.split()
    single = [" ".join(words[n : n + 1]) for n in (0, 1) for words in (ending, beginning)]
    return np.concatenate([wording.of(before), wording.of(after), *(wording.of(word)[:BRIEF] for word in single)])
