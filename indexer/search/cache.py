"""Segments on disk. Each is named after the shards it was built from, so a stale one is never opened.

A segment's file ends in a checksum. Reading all of a large cache would take longer than a search, so a file is checked
when it has changed and once a day, and an empty file beside it says that this was done.
"""

import hashlib
import mmap
import os
import time
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from platformdirs import user_cache_path

from indexer.search.segment import Segment, build_segment
from indexer.store import Index
from indexer.store.grouping import read_lines
from indexer.store.schema import LINES

LAYOUT = 4
"""Raise this with any change to what a segment holds, and every cache rebuilds itself."""

SHARDS_IN_A_SEGMENT = 5
CHECK_EVERY_SECONDS = 86400
LOCK_WAIT_SECONDS = 60
"""A lock only saves two searches from building the same thing, and on some file systems it outlives its holder."""

_CHECKSUM_BYTES = 8


def stamp(shards: Sequence[Path]) -> str:
    """A name that changes whenever one of the files does."""
    states = [(shard.name, (status := shard.stat()).st_size, status.st_mtime_ns) for shard in shards]
    return _digest(repr((LAYOUT, LINES.names, states)).encode())


class Cache:
    """An index's segments: in the index, where its users share them, or else among this user's own caches."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.folders = [
            index.folder / ".cache",
            user_cache_path("indexer") / _digest(os.fsencode(index.folder.resolve())),
        ]
        self._open: dict[str, tuple[Segment, Path | None]] = {}
        """By name, each segment and the mark of its file as it was opened; None for one that is not in a folder."""

    def segments(self) -> list[Segment]:
        """Those of the index as it is now, in order."""
        wanted = {stamp(group): group for group in _groups(self._index.shards("lines"))}
        self._open = {name: held for name, held in self._open.items() if name in wanted and _is_current(held[1])}
        if missing := [name for name in wanted if not self._found(name)]:
            from tqdm import tqdm  # most searches build nothing, and need not wait for this

            with self._locked():
                self._remove_all_but(set(wanted))
                for name in tqdm(missing, "Preparing to search", unit="part", delay=1, leave=False, disable=None):
                    if not self._found(name):
                        self._build(name, wanted[name])
        return [self._open[name][0] for name in wanted]

    def _found(self, name: str) -> bool:
        for folder in self.folders:
            if name not in self._open:
                with suppress(OSError, ValueError, pa.ArrowException):
                    self._open[name] = _opened(folder / f"{name}.arrow")
        return name in self._open

    def _build(self, name: str, shards: list[Path]) -> None:
        import tempfile

        with ThreadPoolExecutor(len(shards)) as threads:
            stored = build_segment(pa.concat_tables(threads.map(read_lines, shards)))
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, stored.schema) as writer:
            writer.write_batch(stored)
        content = sink.getvalue()
        for folder, mode in zip(self.folders, (0o777, 0o700), strict=True):
            with suppress(OSError):  # it is read-only, or its disk is full
                folder.mkdir(mode, parents=True, exist_ok=True)
                _save(folder / f"{name}.arrow", content)
                self._open[name] = _opened(folder / f"{name}.arrow")
                return
        self._open[name] = Segment(content), None
        with suppress(OSError), tempfile.TemporaryFile() as file:  # a mapped file outlives its name, and spares memory
            file.write(content)
            file.flush()
            self._open[name] = Segment(_mapped(file)), None

    def _remove_all_but(self, names: set[str]) -> None:
        for folder in self.folders:
            for file in folder.glob("*.*"):
                if file.suffix != ".lock" and (
                    file.name.partition(".")[0] not in names or file.suffix == ".unfinished"
                ):
                    with suppress(OSError):  # Windows keeps a file that another search has open
                        file.unlink()

    def _locked(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        with suppress(OSError):  # it is read-only, or the wait is over
            return FileLock(self.folders[0] / "build.lock").acquire(LOCK_WAIT_SECONDS)
        return nullcontext()


def _groups(shards: list[Path]) -> list[list[Path]]:
    """Few segments make a search fast. The newest shards, which change every night, are cheap to rebuild alone."""
    settled = max(len(shards) - 1, 0) // SHARDS_IN_A_SEGMENT * SHARDS_IN_A_SEGMENT
    groups = [shards[n : n + SHARDS_IN_A_SEGMENT] for n in range(0, settled, SHARDS_IN_A_SEGMENT)]
    return groups + [[shard] for shard in shards[settled:]]


def _save(path: Path, content: pa.Buffer) -> None:
    unfinished = path.with_suffix(f".{os.urandom(8).hex()}.unfinished")
    try:
        with unfinished.open("wb") as file:
            file.writelines([content, _checksum(memoryview(content))])
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _opened(path: Path) -> tuple[Segment, Path]:
    mark = _mark(path)
    with path.open("rb") as file:
        content = _mapped(file)
    if not mark.exists():
        if _checksum(memoryview(content)[:-_CHECKSUM_BYTES]) != content[-_CHECKSUM_BYTES:]:
            raise ValueError(f"{path} is damaged")
        with suppress(OSError):
            for old in path.parent.glob(f"{path.stem}.*.checked"):
                old.unlink()
            mark.touch()
    segment = Segment(content, len(content) - _CHECKSUM_BYTES)
    segment.release()  # checking has read all of it
    return segment, mark


def _mark(path: Path) -> Path:
    """The file whose presence says that `path`, as it is now, has been checked lately."""
    status = path.stat()
    state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, time.time() // CHECK_EVERY_SECONDS
    return path.with_suffix(f".{_digest(repr(state).encode())}.checked")


def _is_current(mark: Path | None) -> bool:
    with suppress(OSError):
        return mark is None or mark == _mark(mark.with_suffix("").with_suffix(".arrow"))
    return False


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=10).hexdigest()
