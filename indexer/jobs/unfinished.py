"""The finished chunks of videos that are not finished. They wait on disk, where they outlast a stop or a kill.

Each video has one file under `.unfinished`, where no reader of the tables looks. It is only ever added to, and
each record has a checksum, so whatever a kill or a power cut has torn is dropped and done again.
"""

import hashlib
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgpack

from indexer.archive.roots import File
from indexer.errors import IndexerError
from indexer.jobs.packing import Packed

_FRAME = struct.Struct("<QI")
"""A record's length and checksum."""


class Header(NamedTuple):
    """The first record. Chunks are used again only if all of it still holds."""

    file: File
    made_with: str
    fingerprint: str
    chunks: int
    seconds: float


class Begun(NamedTuple):
    """A video that an earlier run left."""

    header: Header
    records: int

    @property
    def share_done(self) -> float:
        return min(self.records / self.header.chunks, 1.0)


class Unfinished:
    def __init__(self, index: Path, made_with: Callable[[], str] = str) -> None:
        self.folder, self._made_with = index / ".unfinished", made_with

    def begun(self) -> dict[File, Begun]:
        found = {}
        for path in self.folder.glob("*"):
            with suppress(OSError, StopIteration, TypeError, ValueError), path.open("rb") as stream:
                file, *rest = next(_records(stream))
                header, records = Header(File(*file), *rest), 0
                while len(frame := stream.read(_FRAME.size)) == _FRAME.size:
                    stream.seek(_FRAME.unpack(frame)[0], 1)
                    records += 1
                found[header.file] = Begun(header, records)
        return found

    def keep_only(self, files: Sequence[File]) -> None:
        for path in set(self.folder.glob("*")) - set(map(self._path, files)):
            path.unlink()
        self.tidy()

    def forget(self, file: File) -> None:
        self._path(file).unlink(missing_ok=True)

    def tidy(self) -> None:
        with suppress(OSError):  # it is not empty, or not there
            self.folder.rmdir()

    def chunks_of(self, file: File, fingerprint: str, count: int, seconds: float) -> "Chunks":
        return Chunks(self._path(file), Header(file, self._made_with(), fingerprint, count, seconds))

    def _path(self, file: File) -> Path:
        return self.folder / hashlib.sha256(repr(tuple(file)).encode()).hexdigest()[:32]


class Chunks:
    """One video's finished chunks, by number. Their crops stay on disk until the video is stored."""

    def __init__(self, path: Path, header: Header) -> None:
        self.texts: dict[int, bytes] = {}
        self._path, self._header, self._size = path, header, 0
        self._starts: dict[int, int] = {}
        with suppress(FileNotFoundError), path.open("rb") as stream:
            records = _records(stream)
            if next(records, None) == header:
                self._size = stream.tell()
                for number, text, _, _, is_sound in records:
                    if is_sound:
                        self.texts[number], self._starts[number] = text, self._size
                    self._size = stream.tell()

    def begin(self) -> None:
        if not self._size:
            self._append(self._header)

    def add(self, number: int, chunk: Packed) -> None:
        self.begin()
        self.texts[number], self._starts[number] = chunk.text, self._size
        self._append((number, *chunk))

    def images(self) -> list[tuple[bytes, ...]]:
        """Each chunk's crops."""
        found = []
        with self._opened() as stream:
            for number in range(self._header.chunks):
                stream.seek(self._starts[number])
                if not (record := next(_records(stream), None)):
                    raise IndexerError(f"{self._path} was changed during the run")
                found.append(Packed(*record[1:]).images)
        return found

    def _append(self, record: tuple[Any, ...]) -> None:
        data = msgpack.packb(record, unicode_errors="surrogateescape")
        with self._opened() as stream:
            stream.truncate(self._size)
            stream.write(_FRAME.pack(len(data), zlib.crc32(data)))
            stream.write(data)
        self._size += _FRAME.size + len(data)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("a+b") as stream:
                yield stream
        except OSError as error:
            raise IndexerError(f"cannot write to the index in {self._path.parents[1]}: {error.strerror}") from error


def _records(stream: BinaryIO) -> Iterator[Any]:
    """From the stream's position up to its end, or to the first record that is not whole."""
    start, end = stream.tell(), stream.seek(0, 2)
    stream.seek(start)
    while len(frame := stream.read(_FRAME.size)) == _FRAME.size:
        length, checksum = _FRAME.unpack(frame)
        if not 0 < length <= end or zlib.crc32(data := stream.read(length)) != checksum:
            return
        yield msgpack.unpackb(data, use_list=False, unicode_errors="surrogateescape")
