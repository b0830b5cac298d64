"""Which frames need not be decoded or looked at. Every choice is anchored to video time, so chunks agree."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, groupby, islice
from typing import TypeVar

import av

MAX_GAP = 0.17
"""Seconds that skipping may leave between two frames. A frame that is on screen for longer is never skipped."""

INTRA_RATE = 8
"""Frames decoded a second where each decodes by itself."""

SKIPS_LOOP_FILTER = frozenset({"h264", "hevc"})
"""Their pictures stay close to the true ones without it. VP8's and Theora's drift."""

_LONGEST_GROUP = 2000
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


def from_keyframe(packets: Iterator[av.Packet], latest: float) -> Iterator[av.Packet] | None:
    """The packets from the last keyframe shown no later than the timestamp `latest`, or None if there is none."""
    group: list[av.Packet] = []
    for packet in packets:
        if packet.is_keyframe and packet.pts is not None and packet.pts <= latest:
            group = [packet]
        elif group:
            group.append(packet)
        if (packet.dts or 0) > latest or len(group) > _LONGEST_GROUP:
            break
    if not group:
        return None
    # An open group's leading pictures refer to the group before it.
    key, rest = group[0], chain(group[1:], packets)
    return chain([key], dropwhile(lambda other: other.pts is not None and other.pts < (key.pts or 0), rest))


def sampled(packets: Iterable[av.Packet], origin: int, tick: float) -> Iterator[tuple[av.Packet, bool]]:
    """Thin each run of keyframes. A run's last packet is always kept, so any packet that depends on it decodes."""
    for is_key, run in groupby(packets, lambda packet: packet.is_keyframe and not packet.is_discard):
        kept: Iterable[av.Packet] = run
        if is_key:
            kept = thinned(kept, lambda packet: ((packet.pts or 0) - origin) * tick, INTRA_RATE)
        yield from ((packet, True) for packet in kept)


def with_need(packets: Iterable[av.Packet], tick: float) -> Iterator[tuple[av.Packet, bool]]:
    """Each packet, and whether its picture is needed even if no other picture refers to it."""
    source = iter(packets)
    ahead = deque(islice(source, _LOOKAHEAD))
    seen: deque[int] = deque(maxlen=2 * _LOOKAHEAD)
    decoded: deque[int] = deque(maxlen=_LOOKAHEAD)
    needed, latest = True, -math.inf
    while ahead:
        packet = ahead.popleft()
        ahead.extend(islice(source, 1))
        pts = packet.pts
        if packet.is_discard:  # cut by an edit list
            needed = False
        elif pts is not None:  # a second field has none, and shares the fate of the first
            if pts > latest:
                needed, latest = True, pts
            else:
                before = max([other for other in decoded if other < pts], default=-math.inf)
                coming = (other.pts for other in ahead if other.pts is not None and not other.is_discard)
                soon = before + MAX_GAP / tick
                needed = not any(pts < other <= soon for other in chain(reversed(seen), coming))
            seen.append(pts)
            if needed:
                decoded.append(pts)
        yield packet, needed
