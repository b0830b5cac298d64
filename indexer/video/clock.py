"""Timestamps that run forward as a player's do."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from indexer.video.container import BROADCAST_FORMATS, RAW_FORMATS, packets

MAX_PAUSE = 10.0
"""In a broadcast stream, a longer step of the clock is a splice and not a held picture. FFmpeg draws the same line."""

_MAX_REORDERING = 0.5
_FIRST_SAMPLES = 48
_SAMPLE_BYTES = 1 << 16


def tick(stream: VideoStream) -> float:
    """Seconds for each unit of the stream's timestamps."""
    return float(stream.time_base or 1 / av.time_base)


def retimed(
    source: Iterable[av.Packet], stream: VideoStream, frame_rate: float, has_pts: bool, seekable: bool
) -> Iterator[av.Packet]:
    """Give each packet a `dts`, and close the clock's jumps. A stream without `pts` gets its `dts` for one."""
    format_name, second = stream.container.format.name, 1 / tick(stream)
    # Chunks of one file must agree on the time, so only a file that is read whole has its small jumps closed.
    furthest_back = second * (MAX_PAUSE if seekable else _MAX_REORDERING)
    offset, expected = 0, None
    for packet in source:
        pts, dts = (None, None) if format_name in RAW_FORMATS else (packet.pts, packet.dts)
        if dts is None:
            dts = pts if pts is not None else (expected or 0) - offset
        elif format_name in BROADCAST_FORMATS and expected is not None:
            step = dts + offset - expected
            if not -furthest_back <= step <= MAX_PAUSE * second:
                offset -= step
        packet.dts = dts + offset
        packet.pts = packet.dts if not has_pts else None if pts is None else pts + offset
        expected = dts + offset + (packet.duration or round(second / frame_rate))
        yield packet


def clock_jumps(container: InputContainer, stream: VideoStream) -> bool:
    """Whether a broadcast stream's clock jumps, judged from samples that end up at most `MAX_PAUSE` apart."""

    def time_at(position: int) -> float | None:
        container.seek(position, unsupported_byte_offset=True)
        stamps = (packet.dts for packet in islice(packets(stream), 50) if packet.dts is not None)
        return next((stamp * tick(stream) for stamp in stamps), None)

    size = container.size or 0
    grid = [*range(0, size, max(size // _FIRST_SAMPLES, _SAMPLE_BYTES // 16)), max(size - 4 * _SAMPLE_BYTES, 0)]
    spans = list(pairwise((at, time) for at in sorted(grid) if (time := time_at(at)) is not None))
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
