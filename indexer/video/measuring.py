"""How long a stream is, and whether it can be read from the middle. Packets are read, and none is decoded."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import av
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from indexer.video.clock import may_jump, retimed, tick
from indexer.video.container import (
    BROADCAST_FORMATS,
    RAW_FORMATS,
    STREAMED_FORMATS,
    format_of,
    most_bytes,
    packets,
    select_stream,
)
from indexer.video.info import Part

SLACK_SECONDS = 0.5
"""By how much two accounts of a length may differ in a file that is whole."""

MAX_STEP_SECONDS = 1.0
"""Between two frames of a broadcast. After a longer step, something else may have been on in between."""

_LONGEST_BELIEVED_SECONDS = 48 * 3600
_LONGEST_LEAD_IN_SECONDS = 120.0
_KEYFRAME_SAMPLES = (0.25, 0.5, 0.75)
_PACKETS_A_PULSE = 256

_SEEK_BY_READING = frozenset({"matroska", "avi", "flv", "live_flv", "ivf", "nsv"})
"""Where these have no index, FFmpeg reads everything before the place that it seeks."""
_READ_THROUGH = frozenset({"flv", "live_flv", "ogg", "nut", "ivf", "rm", "nsv"})
"""Their end looks no different when another recording came before it."""


@dataclass
class Measure:
    """What a run of packets to the end of a section has shown. Times are seconds from the first frame."""

    end: float = 0.0
    others_end: float = 0.0
    """Of the sound, the subtitles and any other picture."""
    frames: int = 0
    first_byte: int = 0
    last_byte: int = 0
    """Where the stream's first and last packets are, in the section."""
    position: int = 0
    """Where the last packet of any stream ends."""
    pauses: bool = False
    jumps: bool = False
    complaints: bool = False
    declared: float = 0.0
    """The header's length, or 0."""
    seekable: bool = False

    @property
    def regular(self) -> bool:
        """Whether nothing suggests that the packets come from more than one recording."""
        return not (self.jumps or self.pauses or self.complaints or 0 < self.declared < self.end - SLACK_SECONDS)

    def applied_to(self, part: Part) -> Part:
        short = max(self.end, self.others_end) < self.declared - SLACK_SECONDS
        missing = self.declared - self.end if short else 0.0
        return replace(part, end=self.end, missing=missing, steady=not self.jumps, seekable=self.seekable)


def measure_end(container: InputContainer, part: Part, pulse: Callable[[], None]) -> Measure | None:
    """Measure from the last keyframe on. None unless the file seeks there cheaply, and that shows nothing odd."""
    stream, name = select_stream(container, part.stream), format_of(container)
    length = _declared_length(stream, part)
    if name in RAW_FORMATS | _READ_THROUGH or not length:
        return None
    try:
        if name in _SEEK_BY_READING and _last_indexed(container, stream, part)[1] < (container.size or 0) / 2:
            return None
        if name in BROADCAST_FORMATS and may_jump(container, stream, pulse):
            return None
        if _guesses_place(container, stream, part, length):
            return None
        indexed_until = _last_indexed(container, stream, part)[0]
        _seek(container, stream, part, max(length - 2 * SLACK_SECONDS, 0))
    except av.FFmpegError:
        return None
    measure = _measured(container, stream, part, pulse)
    if not (measure.frames and measure.regular):
        return None
    measure.seekable = _seeks_well(container, stream, part, measure.end, indexed_until)
    return measure


def measure_all(reopen: Callable[[], InputContainer], part: Part, pulse: Callable[[], None]) -> Measure:
    """Measure from the first packet on."""
    container = reopen()
    stream = select_stream(container, part.stream)
    measure = _measured(container, stream, part, pulse)
    if not measure.jumps and format_of(container) not in RAW_FORMATS:
        container = reopen()  # reading has taught the first one where the keyframes are
        stream = select_stream(container, part.stream)
        try:
            indexed_until = _last_indexed(container, stream, part)[0]
            if not _guesses_place(container, stream, part, measure.end):
                measure.seekable = _seeks_well(container, stream, part, measure.end, indexed_until)
        except av.FFmpegError:
            pass
    return measure


def _measured(container: InputContainer, stream: VideoStream, part: Part, pulse: Callable[[], None]) -> Measure:
    name, measure = format_of(container), Measure()
    if name not in BROADCAST_FORMATS | RAW_FORMATS:  # their lengths are FFmpeg's estimates
        measure.declared = _declared_length(stream, part)
    kinds = () if name in BROADCAST_FORMATS else ("audio", "video", "subtitle")
    others = [other for other in container.streams if other.type in kinds and other.index != stream.index]
    for other in others:
        other.discard = Discard.default

    def own_packets() -> Iterator[av.Packet]:
        source = packets(stream, *others, on_damage=lambda: setattr(measure, "complaints", True))
        for count, packet in enumerate(source):
            if count % _PACKETS_A_PULSE == 0:
                pulse()
            position = (packet.pos or 0) + packet.size
            if name in STREAMED_FORMATS and packet.stream.index != stream.index:
                # Sound that goes on must not hide the packets of a picture that the demuxer does not give.
                position = min(position, measure.position + most_bytes(packet))
            measure.position = max(measure.position, position)
            if packet.stream.index == stream.index:
                yield packet
            elif (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                leaves = (stamp + (packet.duration or 0)) * float(packet.time_base) - part.clock_start
                measure.others_end = max(measure.others_end, leaves)

    seconds, last, shown_for = tick(stream), -math.inf, 0.0
    for packet in retimed(
        own_packets(), stream, part.frame_rate, part.has_pts, False, lambda: setattr(measure, "jumps", name != "avi")
    ):
        measure.frames += not packet.is_discard
        if packet.pos is not None:
            measure.first_byte, measure.last_byte = measure.first_byte or packet.pos, packet.pos
        if packet.pts is not None and packet.pts >= last and not packet.is_discard:
            measure.pauses |= name in BROADCAST_FORMATS and MAX_STEP_SECONDS < (packet.pts - last) * seconds < math.inf
            last, shown_for = packet.pts, (packet.duration or 0) * seconds
    measure.end = max(last * seconds - part.clock_start, 0) + (shown_for or 1 / part.frame_rate)
    if name == "mov" and abs(measure.declared - measure.end) < SLACK_SECONDS:
        measure.end = measure.declared or measure.end  # an edit list may end within a frame
    select_stream(container, stream.index)
    return measure


def _declared_length(stream: VideoStream, part: Part) -> float:
    container = stream.container
    assert isinstance(container, InputContainer)
    if format_of(container) == "avi" and stream.frames:  # FFmpeg shortens the duration of an AVI that was cut
        length = stream.frames * tick(stream)
    elif stream.duration:
        length = ((stream.start_time or 0) + stream.duration) * tick(stream) - part.clock_start
    else:
        length = (container.duration or 0) / av.time_base - part.clock_start
    return length if 0 < length < _LONGEST_BELIEVED_SECONDS else 0.0


def _seek(container: InputContainer, stream: VideoStream, part: Part, time: float) -> None:
    container.seek(part.origin + round(time / tick(stream)), stream=stream)


def _last_indexed(container: InputContainer, stream: VideoStream, part: Part) -> tuple[float, int]:
    """The time and the byte up to which the file's index leads."""
    _seek(container, stream, part, 0)  # Matroska's index is loaded by the first seek
    entries = stream.index_entries
    if not len(entries):
        return 0.0, 0
    last = entries[len(entries) - 1]
    return last.timestamp * tick(stream) - part.clock_start, last.pos


def _guesses_place(container: InputContainer, stream: VideoStream, part: Part, length: float) -> bool:
    """In MXF without an index, FFmpeg guesses a place and stamps it with the time that was asked for."""
    if format_of(container) in BROADCAST_FORMATS:
        return False
    landings = []
    for time in (0, min(2 / part.frame_rate, length / 2)):
        _seek(container, stream, part, time)
        landings.append(next(packets(stream), None))
    first, later = landings
    return bool(first and later and first.pos == later.pos and first.dts != later.dts)


def _seeks_well(container: InputContainer, stream: VideoStream, part: Part, end: float, indexed_until: float) -> bool:
    """Whether a chunk can begin without reading or decoding the file from its start."""

    def has_keyframe_near(time: float) -> bool:
        _seek(container, stream, part, time)
        for packet in packets(stream):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and abs((stamp - part.origin) * tick(stream) - time) > _LONGEST_LEAD_IN_SECONDS:
                break
            if packet.is_keyframe:
                return True
        return False

    if format_of(container) in _SEEK_BY_READING and indexed_until < end - _LONGEST_LEAD_IN_SECONDS:
        return False
    try:
        times = (share * end for share in _KEYFRAME_SAMPLES)
        return all(has_keyframe_near(time) for time in times if time > _LONGEST_LEAD_IN_SECONDS)
    except av.FFmpegError:
        return False
