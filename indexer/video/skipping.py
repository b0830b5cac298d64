"""Which frames need not be decoded or looked at. Every choice is anchored to video time, so chunks agree."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

import av

MAX_GAP = 0.17
"""Seconds that skipping may leave between two frames. A frame that is on screen for longer is never skipped."""

_LOOKAHEAD = 18  # H.264 and HEVC reorder at most 16 frames

Item = TypeVar("Item")


def thinned(items: Iterable[Item], time_of: Callable[[Item], float], rate: float) -> Iterator[Item]:
    """The items that are on screen at a multiple of 1/`rate` seconds, with the first and the last."""
    source, kept = iter(items), -math.inf
    item = next(source, None)
    if item is None:
        return
    for following in source:
        start, end = time_of(item), time_of(following)
        if math.ceil(start * rate - 1e-6) != math.ceil(end * rate - 1e-6) or end - kept > MAX_GAP:
            kept = start
            yield item
        item = following
    yield item


def with_need(packets: Iterable[av.Packet], tick: float) -> Iterator[tuple[av.Packet, bool]]:
    """Each packet, and whether its picture is needed even if no other picture refers to it."""
    source = iter(packets)
    ahead = deque(islice(source, _LOOKAHEAD))
    seen: deque[int] = deque(maxlen=2 * _LOOKAHEAD)
    decoded: deque[int] = deque(maxlen=_LOOKAHEAD)
    needed = True
    while ahead:
        packet = ahead.popleft()
        ahead.extend(islice(source, 1))
        pts = packet.pts
        if packet.is_discard:  # cut by an edit list
            needed = False
        elif pts is not None:  # a second field has none, and shares the fate of the first
            if not seen or pts > max(seen):
                needed = True
            else:
                coming = (other.pts for other in ahead if other.pts is not None and not other.is_discard)
                leaves = min((other for other in chain(seen, coming) if other > pts), default=math.inf)
                before = max((other for other in decoded if other < pts), default=-math.inf)
                needed = (leaves - before) * tick > MAX_GAP
            seen.append(pts)
            if needed:
                decoded.append(pts)
        yield packet, needed
