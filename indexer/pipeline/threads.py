"""Work that spare cores may do ahead of its turn."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

AHEAD_ITEMS = 64

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def with_answers(
    work: Callable[[Item], Answer], items: Iterable[Item], threads: int
) -> Iterator[tuple[Item, Callable[[], Answer]]]:
    """Each item, and a function that gives `work(item)`. On one thread, nothing is done until that is called."""
    if threads == 1:
        yield from ((item, partial(work, item)) for item in items)
        return
    waiting: deque[tuple[Item, Callable[[], Answer]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append((item, pool.submit(copy_context().run, work, item).result))
            if len(waiting) > AHEAD_ITEMS:
                yield waiting.popleft()
        yield from waiting
