"""CPU seconds by stage, for the summary and the benchmark."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Stages may nest; time counts for the innermost alone."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage, self._since = "", time.thread_time()
        self._others_before = time.process_time() - self._since

    def on_other_threads(self) -> float:
        return time.process_time() - time.thread_time() - self._others_before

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
            self.seconds[outer] += now - self._since
        self._stage, self._since = stage, now
        return outer
