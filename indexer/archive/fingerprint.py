"""Recognising a file by its time and its content."""

import hashlib
import os
from collections.abc import Iterator
from itertools import count

from indexer.remote import Location, Remote

_BLOCKS, _BLOCK_BYTES = 16, 16384


def same_time(first_ns: int, second_ns: int) -> bool:
    """Equal, or one is the other as a coarser file system, protocol or copy program gives it."""
    early, late = sorted((first_ns, second_ns))
    return any(early == late - late % tick for tick in (1, 100, 10**3, 10**6, 10**9))


def video_ids(content: str | None, path: str) -> Iterator[str]:
    """Ids for the file with this fingerprint at this stored path, the first choice first."""
    return (hashlib.sha256(f"{content}/{n}/{path}".encode()).hexdigest()[:16] for n in count())


def fingerprint(file: Location) -> str:
    """A hash of a file's size and of blocks spread through it: tapes often begin and end alike."""
    with file.open("rb", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        starts = [max(0, size - _BLOCK_BYTES) * block // (_BLOCKS - 1) for block in range(_BLOCKS)]
        if isinstance(file, Remote):
            file.expect((start, start + _BLOCK_BYTES) for start in starts)
        digest = hashlib.sha256(str(size).encode())
        for start in starts:
            stream.seek(start)
            digest.update(stream.read(_BLOCK_BYTES))
    return digest.hexdigest()[:32]
