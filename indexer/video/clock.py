"""Timestamps that run forward as a player's do."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise, takewhile

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from indexer.video.container import BROADCAST_FORMATS, RAW_FORMATS, format_of, packets

MAX_PAUSE = 10.0
"""In a broadcast stream, a longer step of the clock is a splice and not a held picture. FFmpeg draws the same line."""

_MAX_REORDERING = 0.5
_MAX_HOLD_SECONDS = 48 * 3600
_FIRST_SAMPLES = 48
_SAMPLE_BYTES = 1 << 16
_AVI_CHUNK_HEADER_BYTES = 8


def tick(stream: VideoStream) -> float:
    """Seconds for each unit of the stream's timestamps."""
    return float(stream.time_base or 1 / av.time_base)


def retimed(
    source: Iterable[av.Packet],
    stream: VideoStream,
    frame_rate: float,
    has_pts: bool,
    steady: bool,
    on_jump: Callable[[], None] = lambda: None,
    on_loss: Callable[[], None] = lambda: None,
) -> Iterator[av.Packet]:
    """Give each packet a `dts`, and close the clock's jumps. A stream without `pts` gets its `dts` for one."""
    format_name, second = format_of(stream.container), 1 / tick(stream)
    raw, broadcast = format_name in RAW_FORMATS, format_name in BROADCAST_FORMATS
    if format_name == "avi":
        source = _timed_by_index(source, stream, on_loss)
    # Chunks of one file must agree on the time, so only a file that is read whole has its small jumps closed.
    furthest_back = second * (MAX_PAUSE if steady else _MAX_REORDERING)
    offset, expected, latest = 0, 0, -math.inf

    def in_step(stamp: int | None) -> bool:
        return stamp is not None and -furthest_back <= stamp + offset - latest <= MAX_PAUSE * second

    for packet, following in pairwise(chain(source, [None])):
        assert packet is not None
        pts, dts = (None, None) if raw else (packet.pts, packet.dts)
        shift = offset
        if dts is None:
            dts = pts if pts is not None else expected - offset
        else:
            if latest > -math.inf and not in_step(dts):
                step = dts + offset - latest
                if following is not None and in_step(following.dts):  # one bad timestamp
                    shift = expected - dts
                elif broadcast or step > _MAX_HOLD_SECONDS * second or (step < 0 and packet.is_keyframe):
                    shift = offset = expected - dts
                    on_jump()
            latest = max(latest, dts + shift)
        packet.dts = dts + shift
        packet.pts = packet.dts if not has_pts else None if pts is None else pts + shift
        expected = int(max(latest, dts + shift)) + (packet.duration or round(second / frame_rate))
        yield packet


def _timed_by_index(
    source: Iterable[av.Packet], stream: VideoStream, on_loss: Callable[[], None]
) -> Iterator[av.Packet]:
    """An AVI's frames are timed by counting them, so lost ones would make the rest early. Its index knows better."""
    entries, lost = stream.index_entries, 0
    for packet in source:
        position = (packet.pos or 0) - _AVI_CHUNK_HEADER_BYTES
        at = bisect_left(entries, position, key=lambda entry: entry.pos)
        if at < len(entries) and entries[at].pos == position and packet.dts is not None:
            if entries[at].timestamp - packet.dts > lost:
                lost = entries[at].timestamp - packet.dts
                on_loss()
            if lost:
                packet.is_keyframe = entries[at].is_keyframe
        packet.pts, packet.dts = (None if stamp is None else stamp + lost for stamp in (packet.pts, packet.dts))
        yield packet


def may_jump(container: InputContainer, stream: VideoStream, pulse: Callable[[], None]) -> bool:
    """Whether a broadcast stream may jump or break off, judged from samples that end up at most `MAX_PAUSE` apart."""

    def time_at(position: int) -> float | None:
        pulse()
        container.seek(position, unsupported_byte_offset=True)
        stamps = (packet.dts for packet in islice(packets(stream), 50) if packet.dts is not None)
        return next((stamp * tick(stream) for stamp in stamps), None)

    # A first part that is shorter than the space between samples would pass for the start of the second.
    container.seek(0, unsupported_byte_offset=True)
    times = (packet.dts * tick(stream) for packet in packets(stream) if packet.dts is not None)
    first = next(times, 0.0)
    opening = takewhile(lambda time: time < first + MAX_PAUSE, times)
    if any(later < time - _MAX_REORDERING for time, later in pairwise(chain([first], opening))):
        return True

    size = container.size or 0
    step = max(size // _FIRST_SAMPLES, _SAMPLE_BYTES // 16)
    grid = [*range(0, size, step), max(size - 4 * _SAMPLE_BYTES, 0)]
    samples: list[tuple[int, float]] = []
    for at in sorted(grid):
        # Where there is no picture, each sample would read on through all of that stretch.
        if (time := time_at(at)) is None:
            break
        if samples and time == samples[-1][1] and at - samples[-1][0] >= step:
            return True
        samples.append((at, time))
    spans = list(pairwise(samples))
    while spans:
        (left, early), (right, late) = spans.pop()
        if late < early - _MAX_REORDERING:
            return True
        if late > early + MAX_PAUSE:
            middle = (left + right) // 2
            if right - left < 188 or (time := time_at(middle)) is None:
                return True
            spans += [((left, early), (middle, time)), ((middle, time), (right, late))]
    return False
