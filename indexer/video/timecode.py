"""The timecode of the first frame shown, and the rate at which it counts.

FFmpeg gives only the first label that is stored, so the rate and any trimming are read from the header itself.
"""

import re
import struct
from contextlib import suppress

import av
from av.video.stream import VideoStream

from indexer.remote import Location
from indexer.times import timecode_at
from indexer.video.container import SectionFile, format_of
from indexer.video.info import Section
from indexer.video.quicktime import Atom, atoms, content, movies

_MXF_HEADER_BYTES = 1 << 20
# A timecode component's key, and then its rounded base (SMPTE 377-1, B.7).
_MXF_BASE = re.compile(
    rb"\x06\x0e\x2b\x34\x02\x53\x01\x01\x0d\x01\x01\x01\x01\x01\x14\x00.{1,160}?\x15\x02\x00\x02\x00([^\x00])",
    re.DOTALL,
)


def first_timecode(
    path: Location, section: Section, stream: VideoStream, first: av.VideoFrame, frame_rate: float
) -> tuple[str, float] | None:
    container = stream.container
    tags = (stream.metadata, container.metadata, *(other.metadata for other in container.streams), first.metadata)
    labels = (value for tag in tags for key, value in tag.items() if key.lower() == "timecode")
    label = next((label for label in labels if re.fullmatch(r"\d\d:\d\d:\d\d[:;.]\d{2,3}", label)), None)
    if label is None:
        return None
    label = label.replace(".", ";")
    with SectionFile(path, section) as file, suppress(StopIteration, struct.error, ZeroDivisionError):
        if format_of(container) == "mov":
            return _from_timecode_track(file, label, stream.index)
        if format_of(container) == "mxf" and (base := _MXF_BASE.search(file.read(_MXF_HEADER_BYTES))):
            return label, ord(base[1]) * frame_rate / round(frame_rate)
    return label, frame_rate


def _from_timecode_track(file: SectionFile, label: str, video_index: int) -> tuple[str, float]:
    """Raises StopIteration if the file has no such track."""
    movie = next(movies(file))
    movie_scale = _time_scale(content(file, movie, b"mvhd"))
    tracks = list(atoms(file, movie, b"trak"))
    descriptions = ((track, content(file, track, b"mdia", b"minf", b"stbl", b"stsd")) for track in tracks)
    track, description = next(pair for pair in descriptions if pair[1][12:16] == b"tmcd")
    scale, frame_ticks, counted = struct.unpack_from(">IIB", description, 32)
    rate = scale / frame_ticks
    if 0 < counted < round(rate):  # FFmpeg writes the label at the track's rate, though it counts pairs of frames
        label = f"{label[:9]}{int(label[9:]) * counted // round(rate):02}"
        rate *= counted / round(rate)
    delay, trimmed = _first_edit(file, track)
    video_delay, _ = _first_edit(file, tracks[video_index]) if video_index < len(tracks) else (0, 0)
    seconds = trimmed / _time_scale(content(file, track, b"mdia", b"mdhd")) + (video_delay - delay) / movie_scale
    return timecode_at(max(seconds, 0), label, rate) or label, rate


def _first_edit(file: SectionFile, track: Atom) -> tuple[int, int]:
    """How late a track begins, in the movie's ticks, and how much of its start is left out, in its own."""
    edits, delay = content(file, track, b"edts", b"elst"), 0
    entry = struct.Struct(">Qq4x" if edits.startswith(b"\x01") else ">Ii4x")
    for at in range(8, len(edits) - entry.size + 1, entry.size):
        length, start = entry.unpack_from(edits, at)
        if start >= 0:
            return delay, start
        delay += length
    return delay, 0


def _time_scale(header: bytes) -> int:
    return struct.unpack_from(">I", header, 20 if header.startswith(b"\x01") else 12)[0]
