"""CPU seconds by stage, for the summary and the benchmark."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch(threading.local):
    """Adds to `seconds`, from any thread. Stages may nest; time counts for the innermost alone."""

    def __init__(self, seconds: dict[str, float]) -> None:
        self._seconds, self._stage, self._since = seconds, "", 0.0

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        outer = self._switch(stage)
        try:
            yield
        finally:
            self._switch(outer)

    def _switch(self, stage: str) -> str:
        now, outer = time.thread_time(), self._stage
        if outer:
            self._seconds[outer] = self._seconds.get(outer, 0) + now - self._since
        self._stage, self._since = stage, now
        return outer
