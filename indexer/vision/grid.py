"""Finding the boxes near a box without trying them all: one frame may hold thousands of lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, product
from math import floor
from typing import Generic, TypeVar

from indexer.vision.box import Box

CELL_PIXELS = (128.0, 32.0)

Item = TypeVar("Item")


class Grid(Generic[Item]):
    def __init__(self, entries: Iterable[tuple[Box, Item]] = (), cell: tuple[float, float] = CELL_PIXELS) -> None:
        self._cell, self._keys = cell, count()
        self._cells: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        self._items: dict[int, tuple[Box, Item]] = {}
        for box, item in entries:
            self.add(box, item)

    def __iter__(self) -> Iterator[Item]:
        return (item for _, item in self._items.values())

    def add(self, box: Box, item: Item, key: int | None = None) -> None:
        """Given the `key` of an item, the new one takes its place."""
        key = next(self._keys) if key is None else key
        self._items[key] = box, item
        for cell in self._cells_under(box):
            self._cells[cell].add(key)

    def remove(self, key: int) -> Item:
        box, item = self._items.pop(key)
        for cell in self._cells_under(box):
            self._cells[cell].discard(key)
        return item

    def near(self, box: Box) -> dict[int, Item]:
        """By key, in the order of adding: every item that touches `box`, and some that lie close by."""
        keys = {key for cell in self._cells_under(box) for key in self._cells.get(cell, ())}
        return {key: self._items[key][1] for key in sorted(keys) if key in self._items}

    def _cells_under(self, box: Box) -> Iterator[tuple[int, int]]:
        (across, down), box = self._cell, box.envelope
        columns = range(floor(box.left / across), floor(box.right / across) + 1)
        return product(columns, range(floor(box.top / down), floor(box.bottom / down) + 1))
