"""Noticing where a demuxer has stepped over damage without a word."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import av
from av.stream import Discard
from av.video.stream import VideoStream

from indexer.remote import Location
from indexer.video.clock import tick
from indexer.video.container import RAW_FORMATS, format_of, most_bytes, packets
from indexer.video.headers import ends_in_packets
from indexer.video.info import Section

_MIN_GAP_SECONDS = 0.5
_MIN_GAP_BYTES = 1 << 13
_SELF_CHECKING = frozenset({"mov", "matroska", "avi"})
"""An index or nested lengths show what these have lost."""


def watched_packets(
    path: Location, section: Section, stream: VideoStream, on_damage: Callable[[], None]
) -> Iterator[av.Packet]:
    """As `packets`. A pause in the picture is damage if it passes over bytes that no other stream accounts for."""
    name = format_of(stream.container)
    if name in _SELF_CHECKING | RAW_FORMATS:
        yield from packets(stream, on_damage=on_damage)
        return
    # A transport stream has padding and other programmes, but its bytes show whether they are packets.
    others = [] if name == "mpegts" else [other for other in stream.container.streams if other.index != stream.index]
    for other in others:
        other.discard = Discard.default

    def is_lost(start: int, end: int) -> bool:
        middle = section.start + (start + end) // 2
        sample = Section(middle - _MIN_GAP_BYTES // 4, middle + _MIN_GAP_BYTES // 4)
        return end - start > _MIN_GAP_BYTES and not (name == "mpegts" and ends_in_packets(path, sample))

    seconds, latest, position, sound = tick(stream), -math.inf, 0, 0.0
    skipped: deque[tuple[int, int]] = deque(maxlen=2)  # Ogg times the first packet after a loss by counting on
    for packet in packets(stream, *others, on_damage=on_damage):
        if packet.stream_index != stream.index:
            sound += (
                (packet.duration or 0)
                * float(packet.time_base or 0)
                * (stream.container.streams[packet.stream_index].type == "audio")
            )
            position += most_bytes(packet)
            continue
        stamp = packet.dts if packet.pts is None else packet.pts
        if packet.pos is not None and stamp is not None:
            skipped.append((position, packet.pos))
            pause = stamp * seconds - latest
            if max(_MIN_GAP_SECONDS, 2 * sound) < pause < math.inf and any(is_lost(*span) for span in skipped):
                on_damage()
            latest, position, sound = stamp * seconds, packet.pos, 0.0
        position += most_bytes(packet)
        yield packet
