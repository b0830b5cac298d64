"""Whose turn it is: no root gets more readers than it may have, and videos left from last night share the workers."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable
from itertools import cycle

RESUMED_FIRST = (True, True, False)
"""Two tasks in three go to videos that an earlier run began, so that they end soon and yet starve no others."""

_Lane = tuple[str, bool]
"""A root, and whether the videos in the lane are resumed."""


class Turns:
    """Videos are known by their numbers, and the lower goes first. A turn is one task that reads its video."""

    def __init__(self, roots: Iterable[str], readers: Callable[[str], int], resumed: Container[int] = ()) -> None:
        self._roots, self._resumed = list(roots), resumed
        self._unopened: defaultdict[_Lane, deque[int]] = defaultdict(deque)
        self._opened: defaultdict[_Lane, deque[int]] = defaultdict(deque)
        for number in range(len(self._roots)):
            self._unopened[self._lane(number)].append(number)
        self._free: dict[str, float] = {root: readers(root) for root, _ in self._unopened}
        self._preference = cycle(RESUMED_FIRST)

    def take(self) -> int | None:
        """The video whose turn it is. Those that are open go first, so that few are ever half done."""
        queues = [
            (lane[1], lanes is self._unopened, queue)
            for lanes in (self._opened, self._unopened)
            for lane, queue in lanes.items()
            if queue and self._free[lane[0]] > 0
        ]
        if not queues:
            return None
        preferred = next(self._preference)
        number = min(queues, key=lambda each: (each[0] != preferred, each[1], each[2][0]))[2].popleft()
        self._free[self._roots[number]] -= 1
        return number

    def give_back(self, number: int) -> None:
        self._free[self._roots[number]] += 1

    def add(self, number: int, turns: int) -> None:
        """An opened video needs this many more."""
        self._opened[self._lane(number)] += [number] * turns

    def drop(self, root: str) -> None:
        """Give no more turns to a root's videos."""
        self._free[root] = -math.inf

    def _lane(self, number: int) -> _Lane:
        return self._roots[number], number in self._resumed
