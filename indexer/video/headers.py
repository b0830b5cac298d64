"""Where, in the middle of a file, the header of another recording begins."""

import io
import re
from collections.abc import Callable, Iterable, Iterator

from indexer.remote import Location
from indexer.video.container import BROADCAST_FORMATS, SectionFile
from indexer.video.info import Section
from indexer.video.multiplex import TRANSPORT_PACKETS

TAIL_BYTES = 1 << 15
_BLOCK_BYTES = 1 << 22
_OPENING_BYTES = 1 << 20
_MAX_MATCH_BYTES = 256
_MIN_SECTION_BYTES = 512
"""Matches closer than this belong to one header: Ogg has one for each stream."""

# Each pattern begins with fixed bytes, which makes the search fast. The number is how far into the header they lie.
_SIGNATURES = {
    name: (re.compile(pattern, re.DOTALL), depth)
    for name, pattern, depth in [
        ("matroska", rb"\x1a\x45\xdf\xa3.{1,48}?\x42\x82.{1,8}?(?:matroska|webm)", 0),
        ("mov", rb"ftyp(?<=\x00\x00\x00.ftyp)[ -~]{4}", 4),
        ("avi", rb"RIFF....AVI LIST", 0),
        ("asf", rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9\x00\xaa\x00\x62\xce\x6c", 0),
        ("mxf", rb"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02\x01\x01\x02", 0),
        ("ogg", rb"OggS\x00\x02\x00{8}", 0),
        ("flv", rb"FLV\x01.\x00\x00\x00\x09", 0),
        # A stream that reconnects sends its description again, but not the file's header.
        ("flv tags", rb"\x02\x00\x0aonMetaData(?<=\x12.{10}\x02\x00\x0aonMetaData)", 11),
        ("wtv", rb"\xb7\xd8\x00\x20\x37\x49\xda\x11\xa6\x4e\x00\x07\xe9\x5e\xad\x8d", 0),
        ("nut", rb"nut/multimedia container\x00", 0),
        ("ivf", rb"DKIF\x00\x00\x20\x00", 0),
        ("rm", rb"\.RMF\x00\x00\x00\x12", 0),
        ("yuv4mpegpipe", rb"YUV4MPEG2 W", 0),
        # A pack header, then a system header and its list of streams.
        ("mpeg", rb"\x00\x00\x01\xba([!-\x7f].{7,16}?)\x00\x00\x01\xbb\x00.{7}((?:[\xb8-\xef][\xc0-\xff].){1,48})", 0),
        ("mpeg picture", rb"\x00\x00\x01[\xe0-\xef].{7,40}?\x00\x00\x01[\x09\x40\x46\x67\xb0\xb3]", 0),
        ("mpegts", rb"\x47\x40\x00[\x10-\x1f]\x00\x00\xb0.{180}.{0,16}?\x47", 0),
    ]
}
_FORMATS = _SIGNATURES.keys() - {"flv tags", "mpeg picture"}
_FLV_HEADER = b"FLV\x01\x01\x00\x00\x00\x09\x00\x00\x00\x00"
_CLOCK_AT_ZERO = (b"\x44\x00\x04\x00\x04\x01", b"\x21\x00\x01\x00\x01")  # in MPEG-2 and in MPEG-1


def later_headers(path: Location, section: Section, pulse: Callable[[], None]) -> list[Section]:
    """The headers of the section's own format, after its first. Each runs to the section's end."""
    format_name = _format_at_start(path, section, pulse)
    if format_name is None or format_name == "mpegts":  # its tables say where a transport stream changes
        return []
    matches = _matches(path, section, ["flv", "flv tags"] if format_name == "flv" else [format_name], pulse)
    found, previous = [], section.start
    for position, name, _ in _restarts(matches) if format_name == "mpeg" else matches:
        if position - previous >= _MIN_SECTION_BYTES:
            found.append(Section(position, section.end, _FLV_HEADER if name == "flv tags" else b""))
        previous = position
    return found


def first_header(path: Location, section: Section, format_name: str, pulse: Callable[[], None]) -> Section | None:
    """The first header of any format in what is left after the last packet of a file of `format_name`."""
    matches = _matches(path, section, _FORMATS - ({format_name} & BROADCAST_FORMATS), pulse)  # they repeat theirs
    return next((Section(position, section.end) for position, _, _ in matches), None)


def late_picture(path: Location, section: Section, pulse: Callable[[], None]) -> Section | None:
    """Where the picture begins in a program stream that opens with more sound than FFmpeg looks at."""
    if _format_at_start(path, section, pulse) != "mpeg":
        return None
    matches = _matches(path, Section(section.start + 1, section.end), ["mpeg picture"], pulse)
    return next((Section(position, section.end) for position, _, _ in matches), None)


def ends_in_packets(path: Location, section: Section) -> bool:
    """Whether a section of a transport or program stream is still one at its end."""
    with SectionFile(path, section) as file:
        file.seek(-TAIL_BYTES, io.SEEK_END)
        tail = file.read()
    return b"\x00\x00\x01\xba" in tail or bool(TRANSPORT_PACKETS.search(tail))


def _format_at_start(path: Location, section: Section, pulse: Callable[[], None]) -> str | None:
    """By its signature, since a joined file may not open."""
    opening = Section(section.start, min(section.start + _OPENING_BYTES, section.end or path.stat().st_size))
    return next((name for _, name, _ in _matches(path, opening, _FORMATS, pulse)), None)


_Match = tuple[int, str, re.Match[bytes]]


def _matches(path: Location, section: Section, names: Iterable[str], pulse: Callable[[], None]) -> Iterator[_Match]:
    signatures, end = {name: _SIGNATURES[name] for name in names}, section.end or path.stat().st_size
    with path.open("rb") as file:
        for start in range(section.start, end, _BLOCK_BYTES):
            file.seek(start)
            data = file.read(min(_BLOCK_BYTES + _MAX_MATCH_BYTES, end - start))
            found = [
                (start + match.start() - depth, name, match)
                for name, (pattern, depth) in signatures.items()
                for match in pattern.finditer(data)
                if match.start() - depth < _BLOCK_BYTES
            ]
            yield from sorted(found, key=lambda match: match[:2])
            pulse()


def _restarts(matches: Iterable[_Match]) -> Iterator[_Match]:
    """A program stream repeats its header. Keep those that start the clock, or that list other video streams."""
    videos = None
    for position, name, match in matches:
        listed = {stream for stream in match[2][::3] if stream >= 0xE0}
        if match[1].startswith(_CLOCK_AT_ZERO) or (listed and videos and listed != videos):
            yield position, name, match
        videos = listed or videos
