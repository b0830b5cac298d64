"""The programmes of an MPEG transport stream, from its own tables (ISO/IEC 13818-1, 2.4.4).

FFmpeg reads them too, but av 18 does not pass them on, and no version says where in the file they change.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from indexer.remote import Location
from indexer.video.info import Section

_PACKET_BYTES = 188
_SAMPLES = 48
_SAMPLE_BYTES = 1 << 14
_MAX_SAMPLE_BYTES = 1 << 22
_BLOCK_BYTES = 1 << 22
_OVERLAP_BYTES = 1 << 14
_NEARBY_BYTES = 16 * _PACKET_BYTES

# Packets are 188 bytes long, 192 on Blu-ray and from camcorders, and 204 with error correction.
TRANSPORT_PACKETS = re.compile(rb"\x47(?:(?:.{187}\x47){7}|(?:.{191}\x47){7}|(?:.{203}\x47){7})", re.DOTALL)
# A packet's header and any stuffing, before an association table (0) or a programme's map (2).
_TABLE = re.compile(rb"\x47[\x40-\x7f].(?:[\x10-\x1f]|[\x30-\x3f].\x00\xff*)\x00(?=[\x00\x02][\xb0-\xb3].)", re.DOTALL)
_VIDEO_TYPES = frozenset(b"\x01\x02\x10\x1b\x21\x24\x33\x42\xd1\xd2\xd4\xea")
_MIRRORED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

Streams = frozenset[tuple[int, int]]
"""The PID and the stream type of each of some streams."""


class Source(NamedTuple):
    """Where a programme is for a while."""

    section: Section
    stream_ids: frozenset[int] | None = None
    """None where all of the section's streams are the programme's."""


class _Table(NamedTuple):
    position: int
    listed: frozenset[int] | None = None
    """The programmes that there are, if it is an association table. Otherwise it is the map of `programme`."""
    programme: int = 0
    streams: Streams = frozenset()

    @property
    def videos(self) -> Streams:
        return frozenset((pid, kind) for pid, kind in self.streams if kind in _VIDEO_TYPES)


def is_transport_stream(path: Location) -> bool:
    """Whether the file begins as one. Grey raw pixels do too, but hold no tables."""
    with path.open("rb") as file:
        return bool(TRANSPORT_PACKETS.search(file.read(_SAMPLE_BYTES)))


def programmes(path: Location, thorough: bool, pulse: Callable[[], None]) -> dict[int | None, list[Source]]:
    """Each programme's sources by its number, or under None if there is never more than one at a time.

    Unless `thorough`, the file is read in full only if samples of its tables differ.
    """
    tables = [] if thorough else _samples(path, pulse)
    lists = {table.listed for table in tables if table.listed is not None}
    maps = {(table.programme, table.videos) for table in tables if table.listed is None}
    if thorough or len(lists) > 1 or len(maps) > len(dict(maps)):
        tables = list(_new_tables(path, pulse))
    if all(len(table.listed or ()) < 2 for table in tables):
        return {None: [Source(source.section) for source in _sources(tables, None)] or [Source(Section())]}
    numbers = sorted({table.programme for table in tables if table.videos})
    return {number: _sources(tables, number) for number in numbers} or {None: [Source(Section())]}


def stream_ids(path: Location, section: Section, programme: int) -> set[int]:
    """The PIDs of all of a programme's streams, at the start of a section."""
    with path.open("rb") as file:
        tables = _round_at(file, section.start, section.end or path.stat().st_size)
    return next(({pid for pid, _ in table.streams} for table in tables if table.programme == programme), set())


def _sources(tables: list[_Table], programme: int | None) -> list[Source]:
    changes: list[tuple[int, Streams]] = [(0, frozenset())]
    listed_since = last_list = 0
    for table in tables:
        videos, position = changes[-1][1], table.position
        if table.listed is not None:
            last_list = position
            if programme is not None and programme not in table.listed:
                videos, listed_since = frozenset(), -1
            elif listed_since < 0:
                listed_since = position
        elif programme in (None, table.programme):
            if not videos:
                position = max(listed_since, changes[-1][0])
            elif position - last_list < _NEARBY_BYTES:
                position = last_list
            videos = table.videos
        if videos != changes[-1][1]:
            changes.append((position, videos))
    ends = [*(position for position, _ in changes[1:]), None]
    return [
        Source(Section(start, end), frozenset(pid for pid, _ in videos))
        for (start, videos), end in zip(changes, ends, strict=True)
        if videos and start != end
    ]


def _samples(path: Location, pulse: Callable[[], None]) -> list[_Table]:
    size, found = path.stat().st_size, list[_Table]()
    with path.open("rb") as file:
        for position in [*range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)), size]:
            tables = _round_at(file, position, size)
            if not tables and not found:  # a camera's stream may have no tables at all
                break
            found += tables
            pulse()
    return sorted(found, key=lambda table: table.position)


def _round_at(file: BinaryIO, position: int, end: int) -> list[_Table]:
    """The tables from `position` on, or just before it at the end, read until all have come round."""
    length = _SAMPLE_BYTES
    while True:
        start = file.seek(max(min(position, end - length), 0))
        tables = list(_tables(file.read(length), start))
        if _is_whole_round(tables) or length >= min(end, _MAX_SAMPLE_BYTES):
            return tables
        length *= 4


def _is_whole_round(tables: list[_Table]) -> bool:
    """Whether they map every programme. A recorder that keeps one programme may still list them all."""
    mapped = [table.programme for table in tables if table.listed is None]
    lists = [table.listed for table in tables if table.listed is not None]
    return bool(lists) and (lists[0] <= set(mapped) or len(mapped) > 2 * len(set(mapped)))


def _new_tables(path: Location, pulse: Callable[[], None]) -> Iterator[_Table]:
    """The tables that say something new. A map comes with the association table before it."""
    last_list, maps = _Table(0), dict[int, Streams]()
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, _BLOCK_BYTES):
            file.seek(start)
            for table in _tables(file.read(_BLOCK_BYTES + _OVERLAP_BYTES), start):
                if table.position >= start + _BLOCK_BYTES:
                    break
                if table.listed is not None:
                    if table.listed != last_list.listed:
                        maps.clear()
                        yield table
                    last_list = table
                elif maps.get(table.programme) != table.videos:
                    maps[table.programme] = table.videos
                    yield from [last_list, table] if last_list.listed else [table]
            pulse()


def _tables(data: bytes, position: int) -> Iterator[_Table]:
    """The sound tables in `data`, which lies at `position` in the file."""
    for match in _TABLE.finditer(data):
        at, body = match.start(), match.end()
        length = 3 + (int.from_bytes(data[body + 1 : body + 3]) & 0xFFF)
        table, continuation = data[body : at + _PACKET_BYTES], bytes([0x47, data[at + 1] & 0x3F, data[at + 2]])
        while len(table) < length and (at := data.find(continuation, at + _PACKET_BYTES)) >= 0:
            table += data[at + 4 : at + _PACKET_BYTES]
        table = table[:length]
        # MPEG's checksum is zlib's with the bits of each byte in the other order.
        if len(table) < 12 or zlib.crc32(table.translate(_MIRRORED_BITS)) != 0xFFFFFFFF or not table[5] & 1:
            continue
        if table[0] == 0:
            numbers = frozenset(int.from_bytes(table[entry : entry + 2]) for entry in range(8, length - 4, 4))
            yield _Table(position + match.start(), listed=numbers - {0})
        else:
            yield _Table(position + match.start(), None, int.from_bytes(table[3:5]), frozenset(_streams(table)))


def _streams(table: bytes) -> Iterator[tuple[int, int]]:
    at = 12 + (int.from_bytes(table[10:12]) & 0xFFF)
    while at + 5 <= len(table) - 4:
        yield int.from_bytes(table[at + 1 : at + 3]) & 0x1FFF, table[at]
        at += 5 + (int.from_bytes(table[at + 3 : at + 5]) & 0xFFF)
