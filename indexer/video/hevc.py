"""HEVC's temporal sub-layers (ITU-T H.265, 7.3.1.2 and 7.3.2.1).

A picture that is marked as no reference is only that within its own sub-layer. A higher one may refer to it, and
FFmpeg would skip it all the same.
"""

import re
from collections.abc import Iterable, Iterator

import av

_VIDEO_PARAMETERS = re.compile(rb"\x40\x01.(.)\xff\xff", re.DOTALL)
_START_CODE = re.compile(rb"\x00\x00\x01(?=..)", re.DOTALL)
_FIRST_TYPE_WITHOUT_PICTURE = 32
_HEAD_BYTES = 4096


def needing_lower_layers(
    chosen: Iterable[tuple[av.Packet, bool]], extradata: bytes
) -> Iterator[tuple[av.Packet, bool]]:
    """Mark as needed every packet that is not known to be in the highest sub-layer."""
    highest = _highest_layer(extradata, None)
    length_bytes = (extradata[21] & 3) + 1 if len(extradata) > 22 and extradata[0] == 1 else 0
    for packet, needed in chosen:
        head = bytes(memoryview(packet)[:_HEAD_BYTES])
        if packet.is_keyframe:
            highest = _highest_layer(head, highest)
        yield packet, needed or highest is None or (highest > 0 and _layer(head, length_bytes) != highest)


def _highest_layer(data: bytes, otherwise: int | None) -> int | None:
    parameters = _VIDEO_PARAMETERS.search(data)
    return ord(parameters[1]) >> 1 & 7 if parameters else otherwise


def _layer(data: bytes, length_bytes: int) -> int | None:
    pictures = (at for at in _units(data, length_bytes) if data[at] >> 1 < _FIRST_TYPE_WITHOUT_PICTURE)
    return next(((data[at + 1] & 7) - 1 for at in pictures), None)


def _units(data: bytes, length_bytes: int) -> Iterator[int]:
    """Where each unit's header is. Units follow their lengths or, if `length_bytes` is 0, a start code."""
    if not length_bytes:
        yield from (match.end() for match in _START_CODE.finditer(data))
        return
    at = length_bytes
    while at + 2 <= len(data):
        yield at
        at += int.from_bytes(data[at - length_bytes : at]) + length_bytes
