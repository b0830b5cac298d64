"""Tasks on a Dask cluster: few at a time, and again where the failure was not the task's own."""

import operator
import os
import pickle
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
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
_RESULTS_AT_ONCE = 32
_RESULT_SECONDS = 15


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
        self._packed = pickle.dumps(setup)
        self._unsent: list[Task] = []
        self._running: dict[Future, Task] = {}
        self._done: SimpleQueue[Future] = SimpleQueue()
        self.slots = 0
        self._counted = self._last_seen = time.monotonic()

    @property
    def cores(self) -> int:
        return self.slots if self._settings.cluster == "local" else 1

    @property
    def busy(self) -> bool:
        return bool(self._running or self._unsent)

    @property
    def has_results(self) -> bool:
        return not self._done.empty()

    @property
    def has_room(self) -> bool:
        """Enough tasks wait that no worker idles between two, and no more."""
        out = len(self._running) + len(self._unsent)
        if self._settings.workers and "://" in self._settings.cluster:
            return out < self._settings.workers
        return out < 2 * self.slots + 1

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
        self._unsent.append(task)

    def collect(self, timeout: float) -> None:
        self._send()
        done = []
        with suppress(Empty):
            done.append(self._done.get(timeout=timeout))
        done += [self._done.get() for _ in range(min(self._done.qsize(), _RESULTS_AT_ONCE - 1))]
        for future, (address, result) in zip(done, self._results(done), strict=True):
            self._finish(future, address, result)
        if time.monotonic() - self._counted > 1 and self._settings.cluster != "local":
            self._count()

    def close(self) -> None:
        if self._settings.cluster == "local":
            pool.end(self._setup.run_id)
        elif self._client.status == "running":
            with suppress(Exception):  # a process that is out of reach ends by itself when it has been idle
                self._client.cancel(list(self._running))
                self._client.run(pool.end, self._setup.run_id, on_error="ignore", callback_timeout=10)

    def _send(self) -> None:
        """One message to the scheduler costs about as much for many tasks as for one."""
        unsent, self._unsent = sorted(self._unsent, key=lambda task: task.rank), []
        for name, group in groupby(unsent, lambda task: task.function.__name__):
            tasks = list(group)
            calls = [
                partial(_perform, self._packed, task.function, task.arguments, task.grace, task.expires)
                for task in tasks
            ]
            # As plain bytes, a call passes a scheduler that lacks indexer, and fails openly on a worker that does.
            # Dask hashes a bytearray as it is, but bytes by their repr.
            packed = [bytearray(pickle.dumps(call)) for call in calls]
            keys = [f"{name}-{uuid.uuid4().hex}" for _ in tasks]
            with self._connected():
                futures = self._client.map(
                    compose(operator.call, pickle.loads), packed, key=keys, priority=-tasks[0].rank, fifo_timeout="0s"
                )
                for future in futures:
                    future.add_done_callback(self._done.put)
            self._running.update(zip(futures, tasks, strict=True))

    def _results(self, futures: list["Future"]) -> Iterable[tuple[str, Any]]:
        """For each, its worker's address and its result. They come in one message, unless one of them is amiss."""
        if futures and all(future.status == "finished" for future in futures):
            with suppress(Exception):
                gather = partial(self._client.gather, futures, asynchronous=True)
                return map(pickle.loads, self._client.sync(gather, callback_timeout=_RESULT_SECONDS))
        return map(self._result, futures)

    def _result(self, future: "Future") -> tuple[str, Any]:
        from distributed import KilledWorker

        if future.status == "error":
            self.check()  # names a worker that has joined without the package
        with self._connected():
            try:
                return pickle.loads(future.result(timeout=_RESULT_SECONDS if future.status == "finished" else 1))
            except (KilledWorker, TimeoutError):  # the second: the worker died with the finished result
                return "", Failure("lost", "its workers kept dying")

    def _finish(self, future: "Future", address: str, result: Any) -> None:
        task = self._running.pop(future)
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
    setup: bytes, function: Callable[..., Any], arguments: tuple[Any, ...], grace: float, expires: float
) -> bytes:
    """On a Dask worker: its address and the task's result, as bytes that Dask need not look into."""
    from distributed import get_worker

    late = time.time() > expires
    result = Failure("late", "out of time") if late else pool.execute(pickle.loads(setup), function, arguments, grace)
    return pickle.dumps((get_worker().address, result))
