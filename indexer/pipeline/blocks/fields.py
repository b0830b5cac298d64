"""A page as entries: each key with its values, in reading order."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from indexer.block import Field, Kind
from indexer.pipeline.blocks.cells import Cell
from indexer.pipeline.blocks.cuts import cut
from indexer.pipeline.blocks.model import Model
from indexer.pipeline.blocks.page import Page, page_of
from indexer.pipeline.blocks.parts import Part, parts_of

_TRIMMINGS = re.compile(r"^(?:[\s:：•·|…_]|\.(?=[. ])|(?<=\.)\.)+|(?:[\s:：•·|…_,&]|(?<=[. ])\.|\.(?=\.| \.))+$")
_YEAR = re.compile(r"^(?:©|\([Cc]\))? ?(?:19|20)\d\d (?=\D)")
"""It may stand before the holder of a right, and is no part of the name."""
LONGEST_TRIMMED_LETTERS = 200

Item = list[Cell]
"""A key or a value, which may run over several cells."""


class Entry(NamedTuple):
    """A key with its values; values that have no key; or, with no values, text that is in no field."""

    key: Item
    values: list[Item]

    @property
    def cells(self) -> list[Cell]:
        return [cell for item in (self.key, *self.values) for cell in item]

    def rows(self, kind: Kind) -> list[Item]:
        """Of its block's text. A slate's label stays in one row with its value."""
        return [self.cells] if kind == "slate" else [self.key, *self.values]

    def fields(self, kind: Kind) -> list[Field]:
        if kind == "slate":
            return [(_bare(self.key), _bare(self.cells[len(self.key) :]))] if self.key and self.values else []
        return [(_bare(self.key), name) for value in self.values if (name := _YEAR.sub("", _bare(value)))]


def told(entries: Sequence[Entry], kind: Kind, untold: dict[int, str]) -> list[str]:
    """The rows of a block's text. A line that was cut is told whole at its first piece, and taken out of `untold`."""
    rows = (row for entry in entries for row in entry.rows(kind))
    texts = (" ".join(untold.pop(cell.lines[0]) for cell in row if cell.lines[0] in untold) for row in rows)
    return list(filter(None, texts))


def entries_of(cells: Sequence[Cell], kind: Kind, model: Model) -> list[Entry]:
    """Of a slate, or of credits. Every cell has text."""
    page = cut(page_of(cells), kind, model)
    parts = parts_of(page, kind, model)
    heads = list(range(len(parts)))
    items: dict[int, Item] = defaultdict(list)
    for number, part in enumerate(parts):
        if part.what == "more":
            heads[number] = heads[part.towards]
        items[heads[number]].append(page.cells[number])
    owners = _owners(parts, heads)
    entries: dict[int, Entry] = {}
    for head, item in items.items():
        entry = entries.setdefault(owners[head], Entry([], []))
        if parts[head].what == "value":
            entry.values.append(item)
        else:
            entry.key.extend(item)
    return list(entries.values())


def name_fields(cells: Sequence[Cell], model: Model) -> list[Field]:
    """The cell that is likeliest to be the name, and the rest as the title. Every cell has text."""
    whole = page_of(cells)
    page = cut(whole, "name", model)
    parts = parts_of(page, "name", model)
    named = {max(range(len(parts)), key=lambda number: parts[number].value_share)}
    for number, part in enumerate(parts):
        if part.what == "more" and part.towards in named:
            named.add(number)
    name = [page.cells[number] for number in sorted(named)]
    title = _bare(_rest(whole, page, name))
    return [("name", _bare(name)), *([("title", title)] if title else [])]


def _rest(whole: Page, page: Page, name: list[Cell]) -> list[Cell]:
    """All but the name. Lines that hold none of it stay as they were read."""
    lines = {cell.lines[0] for cell in name}
    rest: list[Cell] = []
    for cell in whole.cells:
        pieces = [piece for piece in page.cells if piece.lines == cell.lines] if cell.lines[0] in lines else [cell]
        rest += [piece for piece in pieces if piece not in name]
    return rest


def _owners(parts: Sequence[Part], heads: Sequence[int]) -> dict[int, int]:
    """For the first cell of each item, that of its key; without one, of the first value that it leans on."""
    owners: dict[int, int] = {}
    for number in dict.fromkeys(heads):
        path: dict[int, None] = {}
        while number not in owners and number not in path:
            path[number] = None
            part = parts[number]
            if part.what == "value" and part.towards >= 0 and parts[heads[part.towards]].what != "neither":
                number = heads[part.towards]
        owners |= dict.fromkeys(path, owners.get(number, number))
    return owners


def _bare(item: Item) -> str:
    """Without a colon, bullets or the dots that lead to a name."""
    text = " ".join(cell.text for cell in item)
    return _TRIMMINGS.sub("", text) if len(text) <= LONGEST_TRIMMED_LETTERS else text
