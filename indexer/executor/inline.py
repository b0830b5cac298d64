"""Tasks in this process, one at a time, where a debugger or a profiler sees them. A crash or a hang is not caught."""

from collections import deque
from collections.abc import Callable

from indexer.executor.seam import Pulse, Task
from indexer.failure import failure_of


class Inline:
    slots = cores = 1
    has_results = False

    def __init__(self, prepare: Callable[[Pulse], None]) -> None:
        prepare(lambda: None)
        self._waiting: deque[Task] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    @property
    def has_room(self) -> bool:
        return not self._waiting

    def submit(self, task: Task) -> None:
        self._waiting.append(task)

    def collect(self, timeout: float) -> None:
        task = self._waiting.popleft()
        try:
            result = task.function(lambda: None, *task.arguments)
        except Exception as error:
            result = failure_of(error)
        task.then(result)
