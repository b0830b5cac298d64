"""Segments on disk. Each is named after the shards it was built from, so a stale one is never opened."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from platformdirs import user_cache_path

from indexer.errors import IndexerError
from indexer.search.segment import Segment, build_segment
from indexer.store import Index
from indexer.store.index import read_shard
from indexer.store.schema import LINES

LAYOUT = 1
"""Raise this with any change to what a segment holds, and every cache rebuilds itself."""

SHARDS_IN_A_SEGMENT = 5


def stamp(shards: Sequence[Path]) -> str:
    """A name that changes whenever one of the files does."""
    states = [(shard.name, (status := shard.stat()).st_size, status.st_mtime_ns) for shard in shards]
    return _digest(repr((LAYOUT, LINES.names, states)).encode())


def current_segments(index: Index, known: dict[str, Segment]) -> dict[str, Segment]:
    """The segments of the index as it is now, by name and in order: taken from `known`, opened, or else built."""
    wanted = {f"{stamp(group)}.arrow": group for group in _groups(index.shards("lines"))}
    folders = cache_folders(index)
    found = {name: known.get(name) or _open(name, folders) for name in wanted}
    if not all(found.values()):
        from tqdm import tqdm  # most searches build nothing, and need not wait for this

        with _locked(folders) as folder:
            for stale in folder.glob("*.arrow"):
                if stale.name not in wanted:
                    with suppress(OSError):  # Windows keeps a file that another search has open
                        stale.unlink()
            missing = [name for name, segment in found.items() if not segment]
            for name in tqdm(missing, "Preparing to search", unit="part", delay=1, leave=False, disable=None):
                found[name] = _open(name, folders) or _build(folder / name, wanted[name])
    return {name: segment for name, segment in found.items() if segment}


def cache_folders(index: Index) -> list[Path]:
    """In the index, where all its users share it; for someone who may not write there, among their own caches."""
    return [index.folder / ".cache", user_cache_path("indexer") / _digest(os.fsencode(index.folder.resolve()))]


def _groups(shards: list[Path]) -> list[list[Path]]:
    """Few segments make a search fast. The newest shards, which change every night, are cheap to rebuild alone."""
    settled = max(len(shards) - 1, 0) // SHARDS_IN_A_SEGMENT * SHARDS_IN_A_SEGMENT
    groups = [shards[n : n + SHARDS_IN_A_SEGMENT] for n in range(0, settled, SHARDS_IN_A_SEGMENT)]
    return groups + [[shard] for shard in shards[settled:]]


def _open(name: str, folders: list[Path]) -> Segment | None:
    for folder in folders:
        with suppress(OSError, ValueError, pa.ArrowException):
            return Segment(folder / name)
    return None


def _build(path: Path, shards: list[Path]) -> Segment:
    stored = build_segment(pa.concat_tables(read_shard(shard, LINES.names) for shard in shards))
    unfinished = path.with_name("unfinished.arrow")
    try:
        with unfinished.open("wb") as file:
            with pa.ipc.new_file(file, stored.schema) as writer:
                writer.write_batch(stored)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise IndexerError(f"cannot write the search cache in {path.parent}: {error.strerror or error}") from error
    return Segment(path)


@contextmanager
def _locked(folders: list[Path]) -> Iterator[Path]:
    """The first of the folders that can be written to, once no other search is writing there."""
    import tempfile

    from filelock import FileLock

    shared, own = folders
    for folder, mode in ((shared, 0o777), (own, 0o700)):
        try:
            folder.mkdir(mode, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            lock = FileLock(folder / "lock").acquire()
        except OSError:
            continue
        with lock:
            yield folder
        return
    # A container may have neither. A mapped file outlives its name, so this serves one process.
    with tempfile.TemporaryDirectory(prefix="indexer-", ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=10).hexdigest()
