"""Progress on standard error: a bar on a terminal, and a plain line now and then in a log."""

import sys
import time

from tqdm import tqdm

from indexer.errors import printable

_LOG_SECONDS = 30


def say(message: str) -> None:
    """A line that does not tear the bar. In a log, it begins with the time."""
    stamp = "" if sys.stderr.isatty() else time.strftime("%Y-%m-%d %H:%M:%S ")
    tqdm.write(stamp + printable(message), file=sys.stderr)


def log(message: str) -> None:
    """A line for a log, which someone at a terminal has no need of."""
    if not sys.stderr.isatty():
        say(message)


class Progress:
    def __init__(self, verb: str, total: int, shown: bool) -> None:
        self._verb, self._total, self._done = verb, max(1, total), 0.0
        self._started = self._logged = time.monotonic()
        self._logs = shown and not sys.stderr.isatty()
        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
        hidden = not shown or self._logs
        self._bar = tqdm(None, verb, self._total, disable=hidden, bar_format=layout, smoothing=0, leave=False)

    @property
    def elapsed(self) -> float:
        return max(1e-3, time.monotonic() - self._started)

    def skip(self, amount: float) -> None:
        """Take off the total what turns out to be done already."""
        self._bar.total = self._total = max(1, self._total - round(amount))

    def advance(self, amount: float, note: str) -> None:
        amount = max(0, min(amount, self._total - self._done))
        self._done += amount
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(amount)
        if self._done >= self._total:
            self._bar.refresh()
        if self._logs and self._done and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            share = self._done / self._total
            say(f"{self._verb} {share:.0%}, {note}, {tqdm.format_interval(self.elapsed * (1 - share) / share)} left")

    def close(self) -> None:
        self._bar.close()
