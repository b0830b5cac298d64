"""An object in a store, with as much of `pathlib.Path` as reading a video takes."""

import io
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, Self, cast
from urllib.parse import quote

from indexer.remote import blocks
from indexer.remote.blocks import BLOCK_BYTES, Version
from indexer.remote.stores import size_and_time

AHEAD_SECONDS = 6
"""Of video, fetched ahead of the decoder. At the end of a chunk that much is fetched in vain."""
MOST_AHEAD_BYTES = 16 << 20
AHEAD_FACTOR = 4
"""After a seek, no more is fetched ahead than this many times what has been read since."""


class Stat(NamedTuple):
    st_size: int
    st_mtime_ns: int
    st_ctime_ns: int = 0
    st_mode: int = stat.S_IFREG


@dataclass(frozen=True)
class Remote:
    url: str
    known: Stat | None = None
    """As a listing gave it. Without it, each `stat` and `open` asks the store."""
    ahead_bytes: int = 1 << 20

    def __str__(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        return PurePosixPath(self.url).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.url).suffix

    def absolute(self) -> Self:
        return self

    def as_uri(self) -> str:
        return quote(self.url, safe="/:@")

    def stat(self) -> Stat:
        return self.known or Stat(*size_and_time(self.url))

    def exists(self) -> bool:
        try:
            size_and_time(self.url)
        except FileNotFoundError:
            return False
        return True

    def is_file(self) -> bool:
        """False too where the store cannot say."""
        with suppress(OSError):
            return self.exists()
        return False

    def open(self, mode: str = "rb", buffering: int = 0) -> BinaryIO:
        return cast(BinaryIO, _Reader(self._version(), self.ahead_bytes))

    def expect(self, ranges: Iterable[tuple[int, int]]) -> None:
        """Fetch these ranges side by side, for reads that are about to come."""
        version = self._version()
        for start, end in ranges:
            blocks.request(version, start, end)

    def _version(self) -> Version:
        return Version(self.url, *self.stat()[:2])


Location = Path | Remote


def pinned(file: Location) -> Location:
    """The file as it is now, so that reading it never asks a store for its size again."""
    return replace(file, known=file.stat()) if isinstance(file, Remote) else file


def paced(file: Location, duration: float) -> Location:
    """The file, to be played through. It holds `duration` seconds of video."""
    if not isinstance(file, Remote):
        return file
    ahead = file.stat().st_size * AHEAD_SECONDS / max(duration, AHEAD_SECONDS)
    return replace(file, ahead_bytes=min(round(ahead) + BLOCK_BYTES, MOST_AHEAD_BYTES))


class _Reader(io.RawIOBase):
    def __init__(self, version: Version, most_ahead: int) -> None:
        self._version, self._most_ahead = version, most_ahead
        self._position = self._read_until = self._asked_until = self._streak = 0

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._version.size if size < 0 else min(start + size, self._version.size)
        if end <= start:
            return b""
        if abs(start - self._read_until) > max(self._ahead, BLOCK_BYTES):  # more than a step over the sound
            self._streak = self._asked_until = 0
        if end + self._ahead // 2 > self._asked_until:
            self._asked_until = end + self._ahead
            blocks.request(self._version, start, self._asked_until)
        data = blocks.read(self._version, start, end)
        self._position = self._read_until = end
        self._streak += end - start
        return data

    @property
    def _ahead(self) -> int:
        return min(self._streak * AHEAD_FACTOR, self._most_ahead)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._version.size)[whence], 0)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
