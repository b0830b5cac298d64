"""What part each cell of a page plays: a key (a label or a role), a value of some key, or neither."""

from functools import partial
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.block import Kind
from indexer.pipeline.blocks.cuts import kind_flags
from indexer.pipeline.blocks.model import Evidence, Model
from indexer.pipeline.blocks.page import SIDES, Page
from indexer.pipeline.blocks.wording import BRIEF, PERSON, TITLED, UPPER, Wording

PARTS = (
    *(f"value {side}" for side in SIDES),  # it has the key on that side, or the same key as the value there
    "value alone",
    "more left",  # it carries on the cell on that side
    "more above",
    "key",
    "neither",
)
SAME_SIZE_SHARE, SAME_CASE_SHARE = 0.12, 0.4


class Part(NamedTuple):
    what: str
    """`value`, `more`, `key` or `neither`."""
    towards: int
    """The number of the cell that it leans on, or -1."""
    value_share: float


def parts_of(page: Page, kind: Kind, model: Model) -> list[Part]:
    shares = model.decide("parts", part_evidence(page, kind, model.wording))
    whats, _, sides = zip(*(part.partition(" ") for part in PARTS), strict=True)
    is_value, parts = np.array(whats) == "value", []
    for own, neighbours in zip(shares, page.neighbours.tolist(), strict=True):
        towards = [neighbours[SIDES.index(side)] if side in SIDES else -1 for side in sides]
        own = own * [side not in SIDES or other >= 0 for side, other in zip(sides, towards, strict=True)]
        value_share = float(own @ is_value)
        best = int((own * (is_value if value_share > (own * ~is_value).max() else ~is_value)).argmax())
        parts.append(Part(whats[best], towards[best], value_share))
    return _in_two_columns(parts, page)


def _in_two_columns(parts: list[Part], page: Page) -> list[Part]:
    """Under a key with its value beside it, a pair is the same again, though both be names, as in a cast."""
    for number, (left, right, _, before, _) in enumerate(page.neighbours.tolist()):
        if parts[number].what == "value" and left < 0 <= right and page.row_sizes[number] == 2 and before >= 0:
            key = before if page.neighbours[before, 0] < 0 else before - 1
            paired = page.row_sizes[key] == 2 and parts[key + 1][:2] == ("value", key) and parts[key].what == "key"
            if paired and page.boxes[number, 0] < page.boxes[key, 2]:
                parts[number] = parts[key]
                parts[right] = parts[key + 1]._replace(towards=number)
    return parts


def part_evidence(page: Page, kind: Kind, wording: Wording) -> Evidence:
    """A row for each cell."""
    words = np.array([wording.of(cell.text) for cell in page.cells])
    left, top, right, bottom = page.boxes.T
    size, edges = np.log(bottom - top), np.column_stack([left, (left + right) / 2, right])
    near, counts = page.near()
    others = np.maximum(counts.sum(axis=1), 1)

    larger = size[:, None] - size[near]
    case = np.abs(words[:, None, [UPPER, TITLED]] - words[:, [UPPER, TITLED]][near]).max(axis=2) < SAME_CASE_SHARE
    alike = case & (np.abs(larger) < SAME_SIZE_SHARE)
    in_line = np.abs(edges[:, None] - edges[near]) < page.letter[:, None, None]
    groups = np.dstack([alike, ~alike, in_line]) & counts[..., None]
    peers = [groups.sum(axis=1) / others[:, None], _among(groups, near, words[:, [PERSON]])]
    style = _among(counts[..., None], near, words[:, :BRIEF])
    offset = ((edges[:, 1, None] - edges[near, 1]) * counts).sum(axis=1) / others
    own = [(larger * counts).sum(axis=1) / others, offset, edges[:, 1], np.log(np.minimum(page.row_sizes, 4))]
    seen = np.column_stack([words[:, :BRIEF], peers[0][:, 0], peers[1][:, 0], own[-1]])
    sides = []
    for other in page.neighbours.T:
        across = np.column_stack([edges[other] - edges, left[other] - right, left - right[other]])
        down = np.maximum(top - bottom[other], top[other] - bottom) / (bottom - top)
        apart = [_squashed(across / page.letter[:, None]), np.abs(across[:, :3]) < page.letter[:, None]]
        apart.append(np.minimum(np.abs(top[other] - top) / page.pitch, 4))
        side = np.column_stack([np.ones(len(other)), seen[other], size[other] - size, *apart, np.clip(down, -1, 4)])
        sides.append(side * (other >= 0)[:, None])
    flags = np.tile(kind_flags(kind), (len(words), 1))
    features = np.column_stack([words, *peers, style, *own, np.log(others), *sides, flags])
    return Evidence(features, partial(_parts_around, page=page, groups=groups))


def _parts_around(shares: Array, page: Page, groups: Array) -> Array:
    """What is guessed of each cell's neighbours, and of the cells that are set as it is."""
    beside = shares[page.neighbours] * (page.neighbours >= 0)[..., None]
    telling = shares[:, [PARTS.index(part) for part in ("key", "value left", "neither")]]
    return np.column_stack([beside.reshape(len(shares), -1), _among(groups, page.near()[0], telling)])


def _among(groups: Array, near: Array, values: Array) -> Array:
    """For each cell, the means of `values` over each group of the cells near it."""
    sums = groups.transpose(0, 2, 1) @ values[near]
    return (sums / np.maximum(groups.sum(axis=1), 1)[..., None]).reshape(len(near), -1)


def _squashed(letters: Array) -> Array:
    return np.sign(letters) * np.log1p(np.abs(letters)) / 2
