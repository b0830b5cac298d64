"""What a stream's header and its first frames say about it."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import cast

import av
from av.container import Flags, InputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from indexer.errors import UndecodableError
from indexer.remote import Location
from indexer.video.clock import retimed, tick
from indexer.video.container import BROADCAST_FORMATS, RAW_FORMATS, decoder_of, format_of, packets, select_stream
from indexer.video.frame import display_size
from indexer.video.info import MAX_VIDEO_PIXELS, Part, Section
from indexer.video.tags import recording_date_in, title_in
from indexer.video.timecode import first_timecode
from indexer.video.transparency import is_transparent

_OPENING_PACKETS = 12
_MAX_PACKETS_TO_FIRST_FRAME = 3000
_MAX_LATE_SECONDS = 0.5
_MAX_LATE_SECONDS_IN_BROADCAST = 15.0
"""Its recording may begin anywhere in a group of pictures."""


def describe(
    path: Location, section: Section, container: InputContainer, index: int, pulse: Callable[[], None]
) -> Part:
    """All of a part but its length, from a container that was just opened."""
    stream = select_stream(container, index)
    header = stream.codec_context
    if header.width * header.height > MAX_VIDEO_PIXELS:
        raise UndecodableError(f"frames of {header.width}x{header.height} are past the limit of 8192x4320")
    codec, decoder = header.codec, decoder_of(stream)
    raw, broadcast = format_of(container) in RAW_FORMATS, format_of(container) in BROADCAST_FORMATS
    if not broadcast:
        container.flags &= ~cast(int, Flags.gen_pts.value)  # to see which timestamps the file really has
    source = (packet for packet in packets(stream) if packet.size)
    opening = list(islice(source, 1 if codec.intra_only else _OPENING_PACKETS))
    has_pts = not raw and (broadcast or all(packet.pts is not None for packet in opening))
    # Some files flag every packet as a keyframe, so the decoder has to confirm it.
    confirm_intra = len(opening) > 1 and all(packet.is_keyframe for packet in opening)
    rate = _frame_rate(stream)
    timed = retimed(chain(opening, source), stream, rate, has_pts, steady=True)
    later = _decoded(decoder, islice(timed, _MAX_PACKETS_TO_FIRST_FRAME), pulse)
    frames = list(islice(later, 3 if confirm_intra else 1))
    if not frames:
        raise UndecodableError(f"none of its first {codec.name} frames decodes")
    first = frames[0]

    origin = (first.pts if has_pts else first.dts) or 0
    latest = _MAX_LATE_SECONDS_IN_BROADCAST if broadcast else _MAX_LATE_SECONDS
    if has_pts and stream.start_time is not None:
        stored = max(stream.start_time, min(packet.pts or 0 for packet in opening))
        if (origin - stored) * tick(stream) > latest:
            origin = stored  # the opening is damaged, but a player's clock still counts it
    turns, mirrored = _orientation(first)
    aspect = float(stream.sample_aspect_ratio or 1)
    width, height = display_size(first.width, first.height, aspect, turns)
    timecode, timecode_rate = first_timecode(path, section, stream, first, rate) or (None, None)
    tags = stream.metadata if format_of(container) == "ogg" else container.metadata  # Ogg's belong to its streams
    return Part(
        section=section,
        stream=index,
        codec=codec.canonical_name,
        width=width,
        height=height,
        frame_rate=rate,
        timecode=timecode,
        timecode_rate=timecode_rate,
        origin=origin,
        clock_start=(origin if has_pts else 0 if raw else stream.start_time or 0) * tick(stream),
        has_pts=has_pts,
        intra=codec.intra_only or (confirm_intra and all(frame.key_frame for frame in frames)),
        turns=turns,
        mirrored=mirrored,
        pixel_aspect=None if aspect == float(decoder.sample_aspect_ratio or 1) else aspect,
        transparent=is_transparent(chain(frames, later)),
        title=title_in(tags),
        recorded_at=recording_date_in(tags),
    )


def _decoded(
    decoder: VideoCodecContext, source: Iterable[av.Packet], pulse: Callable[[], None]
) -> Iterator[av.VideoFrame]:
    for packet in chain(source, [None]):
        pulse()
        with suppress(av.FFmpegError):  # a recording may begin in the middle of a group of pictures
            yield from decoder.decode(packet)


def _frame_rate(stream: VideoStream) -> float:
    """The nominal rate. Headers also give the clock's rate or the fields' rate in its place."""
    rates = (stream.guessed_rate, stream.average_rate, stream.codec_context.framerate)
    return next((float(rate) for rate in rates if rate and 0 < rate < 500), 25.0)


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    mirrored = a * d < b * c
    return round(math.atan2(b if mirrored else -b, a) / (math.pi / 2)) % 4, mirrored
