"""A first look at a file: its header, its first frame and, where the header cannot be trusted, its clock."""

import math
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import av
from av.container import Flags, InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from indexer.errors import UndecodableError
from indexer.video.clock import clock_jumps, retimed, tick
from indexer.video.container import BROADCAST_FORMATS, RAW_FORMATS, open_container, packets, select_stream
from indexer.video.frame import display_size
from indexer.video.info import IMAGE_EXTENSIONS, MAX_VIDEO_PIXELS, NoVideoError, VideoInfo
from indexer.video.stills import probe_still

_LONGEST_BELIEVED = 48 * 3600
_LONGEST_LEAD_IN = 120.0
_OPENING_PACKETS = 12
_MAX_PACKETS_TO_FIRST_FRAME = 3000


def probe(path: Path) -> VideoInfo:
    """Describe a video or an image.

    Raises UndecodableError for a file that will never decode, and OSError where another try may succeed.
    """
    if path.suffix.lower() in IMAGE_EXTENSIONS:
        return probe_still(path)
    with open_container(path) as container:
        stream = select_stream(container, _main_stream(container))
        info = _describe(container, stream)
        if info.seekable and not _seeks_well(container, stream, info):
            info = replace(info, seekable=False)
        untimed = not info.seekable and container.format.name in RAW_FORMATS | BROADCAST_FORMATS
    if untimed or not 0 < info.duration < _LONGEST_BELIEVED:
        return replace(info, duration=_measured_duration(path, info))
    return info


def _main_stream(container: InputContainer) -> int:
    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not moving and container.streams.audio:
        raise NoVideoError("sound only")
    if not moving:
        raise UndecodableError("no video stream")
    decodable = [stream for stream in moving if stream.codec_context]
    if not decodable:
        raise UndecodableError("no decoder for its video codec")
    stream = max(decodable, key=lambda stream: stream.width * stream.height)
    if stream.width * stream.height > MAX_VIDEO_PIXELS:
        raise UndecodableError(f"frames of {stream.width}x{stream.height} are past the limit of 8192x4320")
    return stream.index


def _describe(container: InputContainer, stream: VideoStream) -> VideoInfo:
    format_name, codec = container.format.name, stream.codec_context
    raw, broadcast = format_name in RAW_FORMATS, format_name in BROADCAST_FORMATS
    if not broadcast:
        container.flags &= ~Flags.gen_pts.value  # type: ignore[operator]  # to see which timestamps the file really has
    source = packets(stream)
    opening = list(islice(source, 1 if codec.codec.intra_only else _OPENING_PACKETS))
    has_pts = not raw and (broadcast or all(packet.pts is not None for packet in opening))
    # Some files flag every packet as a keyframe, so the decoder has to confirm it.
    confirm_intra = len(opening) > 1 and all(packet.is_keyframe for packet in opening)
    rate = _frame_rate(stream)
    timed = retimed(chain(opening, source), stream, rate, has_pts, seekable=True)
    frames = _first_frames(stream, islice(timed, _MAX_PACKETS_TO_FIRST_FRAME), 3 if confirm_intra else 1)
    first = frames[0]

    origin = (first.pts if has_pts else first.dts) or 0
    if (
        has_pts
        and not broadcast
        and stream.start_time is not None
        and (origin - stream.start_time) * tick(stream) > 0.5
    ):
        origin = stream.start_time  # the opening is damaged, but a player's clock still counts it
    turns, mirrored = _orientation(first)
    aspect = float(stream.sample_aspect_ratio or 1)
    width, height = display_size(first.width, first.height, aspect, turns)
    return VideoInfo(
        duration=_declared_duration(container, stream, origin if has_pts else stream.start_time or 0),
        width=width,
        height=height,
        codec=codec.codec.canonical_name,
        frame_rate=rate,
        timecode=_timecode(container, stream, first),
        seekable=not raw,
        stream=stream.index,
        origin=origin,
        has_pts=has_pts,
        intra=codec.codec.intra_only or (confirm_intra and all(frame.key_frame for frame in frames)),
        turns=turns,
        mirrored=mirrored,
        pixel_aspect=None if aspect == float(codec.sample_aspect_ratio or 1) else aspect,
    )


def _seeks_well(container: InputContainer, stream: VideoStream, info: VideoInfo) -> bool:
    def landing(time: float) -> av.Packet | None:
        container.seek(info.origin + round(time / tick(stream)), stream=stream)
        return next(packets(stream), None)

    try:
        if container.format.name in BROADCAST_FORMATS:
            return not clock_jumps(container, stream)
        first, later = landing(0), landing(min(2 / info.frame_rate, info.duration / 2))
        if first and later and first.pos == later.pos and first.dts != later.dts:
            return False  # MXF without an index: FFmpeg guesses a place and stamps it with the time asked for
        if "mov" in container.format.name and (middle := landing(info.duration / 2)):
            # With hardly any keyframes, every chunk would decode the file from its start.
            return ((middle.pts or 0) - info.origin) * tick(stream) > info.duration / 2 - _LONGEST_LEAD_IN
    except av.FFmpegError:
        return False
    return True


def _first_frames(stream: VideoStream, source: Iterable[av.Packet], count: int) -> list[av.VideoFrame]:
    frames: list[av.VideoFrame] = []
    for packet in chain(source, [None]):
        with suppress(av.FFmpegError):  # a recording may begin in the middle of a group of pictures
            frames += stream.codec_context.decode(packet)
        if len(frames) >= count:
            break
    if not frames:
        raise UndecodableError(f"none of its first {stream.codec_context.name} frames decodes")
    return frames


def _frame_rate(stream: VideoStream) -> float:
    """The nominal rate. Headers also give the clock's rate or the fields' rate in its place."""
    rates = (stream.guessed_rate, stream.average_rate, stream.codec_context.framerate)
    return next((float(rate) for rate in rates if rate and 0 < rate < 500), 25.0)


def _declared_duration(container: InputContainer, stream: VideoStream, origin: int) -> float:
    if container.format.name == "avi" and stream.frames:  # FFmpeg shortens the duration of an AVI that was cut
        return stream.frames * tick(stream)
    if stream.duration:
        return ((stream.start_time or 0) + stream.duration - origin) * tick(stream)
    return (container.duration or 0) / av.time_base - origin * tick(stream)


def _measured_duration(path: Path, info: VideoInfo) -> float:
    """Read every packet, decoding none."""
    with open_container(path) as container:
        stream = select_stream(container, info.stream)
        timed = retimed(packets(stream), stream, info.frame_rate, info.has_pts, info.seekable)
        last = max((packet.pts for packet in timed if packet.pts is not None), default=info.origin)
        return max(last - (info.origin if info.has_pts else 0), 0) * tick(stream) + 1 / info.frame_rate


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    mirrored = a * d < b * c
    return round(math.atan2(b if mirrored else -b, a) / (math.pi / 2)) % 4, mirrored


def _timecode(container: InputContainer, stream: VideoStream, first: av.VideoFrame) -> str | None:
    for tags in (stream.metadata, container.metadata, *(other.metadata for other in container.streams), first.metadata):
        for key, value in tags.items():
            if key.lower() == "timecode" and re.fullmatch(r"\d\d:\d\d:\d\d[:;.]\d{2,3}", value):
                return value.replace(".", ";")
    return None
