"""What runs on a Dask worker: it keeps a warm process for each of its threads, and passes the tasks on."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from indexer.executor.child import Child
from indexer.executor.seam import Pulse
from indexer.failure import Failure

_LOADING_SECONDS = 600
"""Loading libraries from a cold network share is slow."""


class Setup(NamedTuple):
    """What a worker needs to know of a run."""

    run_id: str
    prepare: Callable[[Pulse], None]
    hang_timeout: float


_lock = threading.Lock()
_started: defaultdict[str, set[Child]] = defaultdict(set)
_idle: defaultdict[str, list[tuple[Child, bool]]] = defaultdict(list)
"""By run, the processes without a task, and whether each is known to be prepared."""
_ended: set[str] = set()


def start(setup: Setup, count: int) -> None:
    """Start processes ahead of their first task."""
    with _lock:
        _idle[setup.run_id] += [(_new_child(setup), False) for _ in range(count)]


def execute(setup: Setup, function: Callable[..., Any] | None, arguments: Sequence[Any] = (), grace: float = 0) -> Any:
    """`function(pulse, *arguments)` in a prepared process, or a Failure. With no function, only prepare."""
    with _lock:
        if setup.run_id in _ended:
            return Failure("lost", "the run has ended")
        idle = _idle[setup.run_id]
        child, prepared = idle.pop() if idle else (None, False)
        if child is None or (prepared and not child.alive):
            _started[setup.run_id].discard(child)
            child, prepared = _new_child(setup), False
    if not prepared and (failure := child.result(_LOADING_SECONDS)):
        child.kill()
        result = failure if failure.cause in ("killed", "usage") else Failure("unfit", failure.reason)
    elif function:
        child.send(function, *arguments)
        result = child.result(setup.hang_timeout, grace)
    else:
        result = None
    with _lock:
        idle.append((child, True))
    return result


async def check(setup: Setup) -> Failure | None:
    """Why this worker cannot take part, if it cannot. Dask runs this on its event loop, which must not wait."""
    return await asyncio.to_thread(execute, setup, None)


def end(run_id: str) -> None:
    """Kill a run's processes, busy or not."""
    with _lock:
        _ended.add(run_id)
        _idle.pop(run_id, None)
        children = _started.pop(run_id, ())
    for child in children:
        child.kill()


def _new_child(setup: Setup) -> Child:
    child = Child()
    child.send(setup.prepare)
    _started[setup.run_id].add(child)
    return child
