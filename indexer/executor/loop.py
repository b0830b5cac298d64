"""The loop that every job runs: keep the workers fed, commit often, and stop cleanly."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from indexer.errors import Stopped
from indexer.executor.on_dask import Task, Workers

COMMIT_SECONDS = 15
"""Finished work waits no longer than this for the disk."""


class Job(Protocol):
    def next_task(self, deadline: float) -> Task | None:
        """None when there is nothing to hand out just now. After the deadline, only what finishes begun work."""

    def commit(self, last: bool) -> None:
        """Store what is finished."""


def work_through(job: Job, workers: Workers, started: float, time_limit: float | None) -> None:
    """Run a job until it is done, or out of time, or stopped. Whatever ends it, what is finished is committed."""
    deadline = started + (time_limit or math.inf)
    committed = -math.inf
    with _signals() as received:
        try:
            while not received:
                while workers.has_room and (task := job.next_task(deadline)):
                    workers.submit(task)
                if not workers.busy or (time.time() > deadline and not workers.slots):
                    break
                if time.monotonic() - committed > COMMIT_SECONDS:
                    job.commit(last=False)
                    committed = time.monotonic()
                workers.collect(timeout=0.2)
        except Exception:  # not a second Ctrl-C, which may have cut a change in half
            job.commit(last=True)
            raise
        job.commit(last=True)
    if received:
        raise Stopped(f"stopped by {signal.Signals(received[0]).name}; what was finished is in the index", received[0])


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
