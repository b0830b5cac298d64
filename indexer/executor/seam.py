"""What a job needs of whatever runs its tasks."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

Pulse = Callable[[], None]
"""A task calls this as it makes progress. One that does not for too long is taken to hang."""


@dataclass
class Task:
    function: Callable[..., Any]
    """Called as `function(pulse, *arguments)`."""
    arguments: tuple[Any, ...]
    then: Callable[[Any], None]
    """Called with the result or the Failure, in the process that started the job."""
    rank: int = 0
    """Lower goes first."""
    grace: float = 0.0
    """Seconds that it may need, beyond the hang timeout, before its first pulse."""
    expires: float = math.inf
    """The time of day after which it is dropped, and not begun."""
    failures: Counter[str] = field(default_factory=Counter)


class Executor(Protocol):
    slots: int
    """How many tasks it can run at once."""

    @property
    def cores(self) -> int:
        """How many of those are known to be on one machine."""

    @property
    def busy(self) -> bool: ...

    @property
    def has_results(self) -> bool: ...

    @property
    def has_room(self) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self, timeout: float) -> None:
        """Hand the finished tasks their results, waiting about `timeout` seconds for the first."""
