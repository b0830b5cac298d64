"""Tasks on a Dask cluster: few at a time, and again where the failure was not the task's own."""

import operator
import os
import pickle
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from toolz import compose

from indexer.errors import IndexerError, UsageError
from indexer.executor import pool
from indexer.executor.pool import Setup
from indexer.executor.seam import Pulse, Task
from indexer.failure import Failure
from indexer.progress import say
from indexer.settings import Settings

if TYPE_CHECKING:
    from distributed import Client, Future

_ATTEMPTS = {"crash": 2, "hang": 2, "killed": 4, "lost": 3}
"""How often a task may end in each way before that is its result. Every attempt has a process to itself."""


@contextmanager
def start_dask(settings: Settings, prepare: Callable[[Pulse], None], tasks: int) -> Iterator["OnDask"]:
    setup = Setup(uuid.uuid4().hex, prepare, settings.hang_timeout)
    try:
        if settings.cluster == "local":  # these load their models while this process imports Dask
            pool.start(setup, min(tasks, settings.workers or min(2, os.cpu_count() or 1)))
        from indexer.executor.cluster import connect

        with connect(settings) as client:
            workers = OnDask(client, setup, settings)
            try:
                workers.check()
                if not workers.slots:
                    say("Waiting for workers to join the cluster")
                yield workers
            finally:
                workers.close()
    finally:
        pool.end(setup.run_id)


class OnDask:
    def __init__(self, client: "Client", setup: Setup, settings: Settings) -> None:
        self._client, self._setup, self._settings = client, setup, settings
        self._running: dict[Future, Task] = {}
        self._done: SimpleQueue[Future] = SimpleQueue()
        self.slots = 0
        self._counted = self._last_seen = time.monotonic()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def has_room(self) -> bool:
        """Enough tasks wait that no worker idles between two, and no more."""
        if self._settings.workers and "://" in self._settings.cluster:
            return len(self._running) < self._settings.workers
        return len(self._running) < 2 * self.slots + 1

    def check(self) -> None:
        """Raise if a worker cannot do the job. One that joins later is checked before its first task."""
        with self._connected():
            self.slots = sum(self._client.nthreads().values())
            answers = self._client.run(pool.check, self._setup, on_error="return")
        problems = {}
        for address, answer in sorted(answers.items()):
            if isinstance(answer, Failure) and answer.cause != "killed":
                problems[address] = answer
            elif isinstance(answer, Exception) and not isinstance(answer, OSError):  # an OSError: it has just left
                problems[address] = Failure("unfit", f"it cannot load this release of indexer: {answer}")
        if problems:
            raise self._unfit(problems)

    def submit(self, task: Task) -> None:
        key = f"{task.function.__name__}-{uuid.uuid4().hex}"
        # As plain bytes, the call passes a scheduler that lacks indexer, and fails openly on a worker that does.
        call = pickle.dumps(partial(_perform, self._setup, task.function, task.arguments, task.grace, task.expires))
        with self._connected():
            future = self._client.submit(compose(operator.call, pickle.loads), call, key=key, priority=-task.rank)
            future.add_done_callback(self._done.put)
        self._running[future] = task

    def collect(self, timeout: float) -> None:
        with suppress(Empty):
            self._finish(self._done.get(timeout=timeout))
        for _ in range(self._done.qsize()):
            self._finish(self._done.get())
        if time.monotonic() - self._counted > 1 and self._settings.cluster != "local":
            self._count()

    def close(self) -> None:
        if self._settings.cluster == "local":
            pool.end(self._setup.run_id)
        elif self._client.status == "running":
            with suppress(Exception):  # a process that is out of reach ends by itself when it has been idle
                self._client.cancel(list(self._running))
                self._client.run(pool.end, self._setup.run_id, on_error="ignore", callback_timeout=10)

    def _finish(self, future: "Future") -> None:
        from distributed import KilledWorker

        task = self._running.pop(future)
        if future.status == "error":
            self.check()  # names a worker that has joined without the package
        with self._connected():
            try:
                address, result = future.result(timeout=15 if future.status == "finished" else 1)
            except (KilledWorker, TimeoutError):  # the second: the worker died with the finished result
                address, result = "", Failure("lost", "its workers kept dying")
        future.release()
        if isinstance(result, Failure):
            if result.cause in ("unfit", "usage"):
                raise self._unfit({address: result})
            if result.cause == "late":
                return
            task.failures[result.cause] += 1
            if task.failures[result.cause] < _ATTEMPTS.get(result.cause, 1):
                self.submit(task)
                return
        task.then(result)

    def _count(self) -> None:
        with self._connected():
            self.slots = sum(self._client.nthreads().values())
        self._counted = time.monotonic()
        if self.slots:
            self._last_seen = self._counted
        elif self._counted - self._last_seen > self._settings.worker_timeout:
            waited = f"{self._settings.worker_timeout:g} s"
            raise IndexerError(f"the cluster {self._settings.cluster} has had no workers for {waited}")

    def _unfit(self, problems: dict[str, Failure]) -> IndexerError:
        first = next(iter(problems.values()))
        if self._settings.cluster == "local":
            return (UsageError if first.cause == "usage" else IndexerError)(first.reason)
        return IndexerError("; ".join(f"worker {address}: {failure.reason}" for address, failure in problems.items()))

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise IndexerError(f"the cluster {self._settings.cluster} failed: {cause}") from error


def _perform(
    setup: Setup, function: Callable[..., Any], arguments: tuple[Any, ...], grace: float, expires: float
) -> tuple[str, Any]:
    """On a Dask worker: its address, and the task's result."""
    from distributed import get_worker

    late = time.time() > expires
    result = Failure("late", "out of time") if late else pool.execute(setup, function, arguments, grace)
    return get_worker().address, result
