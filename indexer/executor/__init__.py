"""Where tasks run: in this process, or on Dask through child processes that can be killed."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from indexer.executor.inline import Inline
from indexer.executor.loop import work_through
from indexer.executor.seam import Executor, Pulse, Task
from indexer.settings import Settings

__all__ = ["Executor", "Pulse", "Task", "start_executor", "work_through"]


def start_executor(
    settings: Settings, prepare: Callable[[Pulse], None], tasks: int
) -> AbstractContextManager[Executor]:
    """An executor for about `tasks` tasks. Each of its processes calls `prepare`, which raises if it is unfit."""
    from indexer.executor.on_dask import start_dask  # worker processes import this package too, and have no use for it

    return nullcontext(Inline(prepare)) if settings.cluster == "inline" else start_dask(settings, prepare, tasks)
