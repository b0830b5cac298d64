"""Sparing the reading of a running clock. Its ticks wait, and are dropped if a later one shows the expected time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from indexer.line import Line
from indexer.pipeline.blocks.clocks import LONGEST_GAP_SECONDS, MOST_CLOCKS, Clock, tick_of
from indexer.pipeline.pieces import Verified
from indexer.vision import trace
from indexer.vision.sighting import Sighting

CHECK_SECONDS = LONGEST_GAP_SECONDS - 5
"""A clock is read this often, which is soon enough for the readings to be joined."""
LONGEST_TICK_SECONDS = 1.7
SAME_WIDTH_SHARE = 0.25


class Seen(NamedTuple):
    sighting: Sighting
    frame_size: tuple[int, int]
    examine: Callable[[], Verified | None]


@dataclass
class _Watch:
    clock: Clock
    waiting: list[Seen] = field(default_factory=list)


def worth_reading(sightings: Iterable[Seen], read: Sequence[Line]) -> Iterator[Seen]:
    """All but the ticks that can be told without reading. The caller adds to `read` before it takes the next."""
    watches: list[_Watch] = []

    def reading(seen: Seen) -> Iterator[Seen]:
        """Hand one on, and follow any clock that it shows."""
        count = len(read)
        yield seen
        if len(read) > count and (tick := tick_of((line := read[-1]).text)) and line.motion == "static":
            here = (watch.clock for watch in watches if watch.clock.lies_under(line))
            if not any(clock.take(line, tick) for clock in here):
                watches[:] = [w for w in watches if w.waiting or not w.clock.lies_under(line)]
                watches.extend([_Watch(Clock.beginning_with(line, tick))] if len(watches) < MOST_CLOCKS else [])

    def checked(watch: _Watch) -> Iterator[Seen]:
        """The last that waits; and the others too, unless it is in step."""
        waiting, watch.waiting, ticks = watch.waiting, [], len(watch.clock.ticks)
        yield from reading(waiting.pop())
        if len(watch.clock.ticks) == ticks:
            yield from waiting
            return
        for tick in waiting:
            trace.dropped(tick.sighting.life, "it is a tick of a running clock, which is stored as one line")

    for seen in sightings:
        watch = next((watch for watch in watches if _is_in_place(seen, watch.clock) and watch.clock.runs), None)
        if watch and _may_be_a_tick(seen, watch.clock):
            watch.waiting.append(seen)
            if seen.sighting.end - watch.clock.ticks[-1].end >= CHECK_SECONDS:
                yield from checked(watch)
            continue
        if watch and watch.waiting:
            yield from checked(watch)
        yield from reading(seen)
    for watch in [watch for watch in watches if watch.waiting]:
        yield from checked(watch)


def _is_in_place(seen: Seen, clock: Clock) -> bool:
    sighting, (width, height), _ = seen
    x, y = sighting.place(sighting.start).scaled(1 / width, 1 / height).centre
    tick = clock.ticks[-1]
    return tick.left < x < tick.left + tick.width and tick.top < y < tick.top + tick.height


def _may_be_a_tick(seen: Seen, clock: Clock) -> bool:
    sighting, (width, _), _ = seen
    wider = sighting.place(sighting.start).width / width / clock.ticks[-1].width - 1
    brief = sighting.motion == "static" and sighting.end - sighting.start <= LONGEST_TICK_SECONDS
    return brief and abs(wider) < SAME_WIDTH_SHARE and not clock.is_over(sighting.start)
