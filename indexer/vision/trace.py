"""A record of what became of each candidate line, for `indexer look`. Nothing is recorded unless someone asks."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from indexer.vision.box import Box


class Life(NamedTuple):
    """Where a followed line is, from its start to its end."""

    start: float
    end: float
    place: Callable[[float], Box]


class Drop(NamedTuple):
    time: float
    """Of the sample at which it happened."""
    subject: Box | Life
    reason: str


@dataclass
class Trace:
    """Boxes are in pixels of the frame."""

    looks: list[tuple[float, Box]] = field(default_factory=list)
    """When the localizer looked, and at which band."""
    drops: list[Drop] = field(default_factory=list)
    kept: list[tuple[Life, Any]] = field(default_factory=list)
    """Each with what the caller made of it."""
    time: float = -math.inf


_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def tracing() -> Iterator[Trace]:
    token = _trace.set(trace := Trace())
    try:
        yield trace
    finally:
        _trace.reset(token)


def clear() -> None:
    if trace := _trace.get():
        trace.looks, trace.drops, trace.kept = [], [], []


def looking(time: float, region: Box) -> None:
    if trace := _trace.get():
        trace.time = time
        trace.looks.append((time, region))


def kept(life: Life, result: object) -> None:
    if trace := _trace.get():
        trace.kept.append((life, result))


def dropped(subject: Box | Life, reason: str, *values: float) -> None:
    """`reason` is a format for `values`, so that a run does not pay for the words."""
    if trace := _trace.get():
        trace.drops.append(Drop(trace.time, subject, reason.format(*values)))


def reaches(subject: Box | Life, what: str, value: float, least: float) -> bool:
    """Whether `value` is at least `least`. If not, the caller drops `subject`, and the trace says why."""
    if value < least:
        dropped(subject, what + " is {:.3g}, below {:.3g}", value, least)
    return value >= least
