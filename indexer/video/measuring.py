"""How long a stream is, and whether it can be read from the middle. Packets are read, and none is decoded."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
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

_MAX_STEP_SECONDS = 1.0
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
    other_frames: int = 0
    """Of all other video tracks together."""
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

    def note_jump(self) -> None:
        self.jumps = True

    def note_complaint(self) -> None:
        self.complaints = True

    @property
    def regular(self) -> bool:
        """Whether nothing suggests that the packets come from more than one recording."""
        return not (self.jumps or self.pauses or self.complaints or 0 < self.declared < self.end - SLACK_SECONDS)

    def applied_to(self, part: Part) -> Part:
        short = max(self.end, self.others_end) < self.declared - SLACK_SECONDS
        missing = self.declared - self.end if short else 0.0
        return replace(part, end=self.end, missing=missing, steady=not self.jumps, seekable=self.seekable)


def measure_track(
    container: InputContainer,
    reopen: Callable[[], InputContainer],
    part: Part,
    in_full: bool,
    pulse: Callable[[], None],
) -> Measure:
    """Only the end is read, unless `in_full`, the file cannot seek there cheaply, or that shows something odd."""
    stream, name = select_stream(container, part.stream), format_of(container)
    length, indexed_until, measure = _declared_length(stream, part), None, None
    with suppress(av.FFmpegError):
        if name not in RAW_FORMATS and not (name == "mxf" and _guesses_place(container, stream, part)):
            indexed_until, indexed_bytes = _last_indexed(container, stream, part)
            lacks_index = name in _SEEK_BY_READING and indexed_bytes < (container.size or 0) / 2
            in_full = in_full or lacks_index or not length or name in _READ_THROUGH
            if not in_full and not (name in BROADCAST_FORMATS and may_jump(container, stream, pulse)):
                _seek(container, stream, part, max(length - 2 * SLACK_SECONDS, 0))
                measure = _measured(container, stream, part, pulse)
    if not (measure and measure.frames and measure.regular):
        stream = select_stream(container := reopen(), part.stream)
        measure = _measured(container, stream, part, pulse)
    if indexed_until is not None and not measure.jumps:
        measure.seekable = _seeks_well(container, stream, part, measure.end, indexed_until)
    return measure


def _measured(container: InputContainer, stream: VideoStream, part: Part, pulse: Callable[[], None]) -> Measure:
    name, measure = format_of(container), Measure()
    if name not in BROADCAST_FORMATS | RAW_FORMATS:  # their lengths are FFmpeg's estimates
        measure.declared = _declared_length(stream, part)
    kinds = () if name in BROADCAST_FORMATS else ("audio", "video", "subtitle")
    others = [other for other in container.streams if other.type in kinds and other.index != stream.index]
    others = [other for other in others if not other.disposition & Disposition.attached_pic]
    for other in others:
        other.discard = Discard.default

    def own_packets() -> Iterator[av.Packet]:
        source = packets(stream, *others, on_damage=measure.note_complaint)
        for count, packet in enumerate(source):
            if count % _PACKETS_A_PULSE == 0:
                pulse()
            position = (packet.pos or 0) + packet.size
            if name in STREAMED_FORMATS and packet.stream_index != stream.index:
                # Sound that goes on must not hide the packets of a picture that the demuxer does not give.
                position = min(position, measure.position + most_bytes(packet))
            measure.position = max(measure.position, position)
            if packet.stream_index == stream.index:
                yield packet
                continue
            measure.other_frames += stream.container.streams[packet.stream_index].type == "video"
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                leaves = (stamp + (packet.duration or 0)) * float(packet.time_base) - part.clock_start
                measure.others_end = max(measure.others_end, leaves)

    seconds, last, shown_for = tick(stream), -math.inf, 0.0
    for packet in retimed(own_packets(), stream, part.frame_rate, part.has_pts, False, measure.note_jump):
        measure.frames += not packet.is_discard
        if packet.pos is not None:
            measure.first_byte, measure.last_byte = measure.first_byte or packet.pos, packet.pos
        if packet.pts is not None and packet.pts >= last and not packet.is_discard:
            measure.pauses |= name in BROADCAST_FORMATS and _MAX_STEP_SECONDS < (packet.pts - last) * seconds < math.inf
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


def _guesses_place(container: InputContainer, stream: VideoStream, part: Part) -> bool:
    """In MXF without an index, FFmpeg guesses a place and stamps it with the time that was asked for."""
    landings = []
    for time in (0, min(2 / part.frame_rate, _declared_length(stream, part) / 2 or math.inf)):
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
