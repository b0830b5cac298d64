"""The loop that every job runs: keep the workers fed, commit often, and stop cleanly."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from indexer.errors import Stopped
from indexer.executor.seam import Executor, Task

COMMIT_SECONDS = 15
"""Finished work waits no longer than this for the disk."""


def work_through(
    executor: Executor,
    next_task: Callable[[float], Task | None],
    commit: Callable[[bool], None] = lambda last: None,
    deadline: float = math.inf,
) -> None:
    """Run tasks until none is left, or a signal comes. Whatever ends it, what is finished is committed.

    `next_task(deadline)` gives None when it has nothing just now, and after the deadline only what finishes begun work.
    """
    committed = -math.inf
    with _signals() as received:
        try:
            while not received:
                while executor.has_room and (task := next_task(deadline)):
                    executor.submit(task)
                if not executor.busy or (time.time() > deadline and not executor.slots):
                    break
                executor.collect(timeout=0.2 * (committed > -math.inf))  # the workers begin before the first commit
                if time.monotonic() - committed > COMMIT_SECONDS:
                    commit(False)
                    committed = time.monotonic()
            if received and executor.has_results:  # they came during a commit
                executor.collect(timeout=0)
        except Exception:  # not a second Ctrl-C, which may have cut a change in half
            commit(True)
            raise
        commit(True)
    if received:
        raise Stopped(f"stopped by {signal.Signals(received[0]).name}; what was finished is kept", received[0])


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Note the first Ctrl-C or SIGTERM, and go on. A second Ctrl-C interrupts, which loses only uncommitted work."""
    received: list[int] = []
    first_at = math.inf

    def note(number: int, frame: object) -> None:
        nonlocal first_at
        received.append(number)
        first_at = min(first_at, time.monotonic())
        if number == signal.SIGINT and time.monotonic() - first_at > 0.5:  # a launcher may pass one Ctrl-C on twice
            raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
