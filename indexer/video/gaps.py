"""Noticing where a demuxer has stepped over damage without a word."""

from collections.abc import Callable, Iterator

import av
from av.stream import Discard
from av.video.stream import VideoStream

from indexer.video.clock import tick
from indexer.video.container import RAW_FORMATS, format_of, most_bytes, packets

_MIN_GAP_SECONDS = 0.5
_MIN_GAP_BYTES = 1 << 13
_SELF_CHECKING = frozenset({"mov", "matroska", "avi", "mpegts"})
"""An index, nested lengths or a count of packets shows what these have lost."""


def watched_packets(stream: VideoStream, on_damage: Callable[[], None]) -> Iterator[av.Packet]:
    """As `packets`. A pause in the picture is damage if it passes over bytes, and the sound does not go on."""
    if format_of(stream.container) in _SELF_CHECKING | RAW_FORMATS:
        yield from packets(stream, on_damage=on_damage)
        return
    others = [other for other in stream.container.streams if other.index != stream.index]
    for other in others:
        other.discard = Discard.default
    seconds, time, position, sound = tick(stream), None, 0, 0.0
    for packet in packets(stream, *others, on_damage=on_damage):
        if packet.stream.index != stream.index:
            sound += (packet.duration or 0) * float(packet.time_base or 0) * (packet.stream.type == "audio")
            position += most_bytes(packet)
            continue
        if packet.pos is not None and packet.dts is not None:
            pause = 0.0 if time is None else packet.dts * seconds - time
            if pause > max(_MIN_GAP_SECONDS, 2 * sound) and packet.pos - position > _MIN_GAP_BYTES:
                on_damage()
            time, position, sound = packet.dts * seconds, packet.pos, 0.0
        position += most_bytes(packet)
        yield packet
