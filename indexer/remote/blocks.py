"""The blocks of objects that this process has fetched or is fetching, so that opening one again costs nothing."""

import threading
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple

from indexer.remote.stores import fetch

BLOCK_BYTES = 1 << 16
HELD_BYTES = 64 << 20
REQUEST_BYTES = 4 << 20
REQUESTS_AT_ONCE = 8


class Version(NamedTuple):
    """An object as it was at one time."""

    url: str
    size: int
    mtime_ns: int


_lock = threading.Lock()
_held: OrderedDict[tuple[Version, int], Future[bytes]] = OrderedDict()
"""The least recently wanted first."""
_threads = ThreadPoolExecutor(REQUESTS_AT_ONCE, "fetch")


def read(version: Version, start: int, end: int) -> bytes:
    data = b"".join(block.result() for block in request(version, start, end))
    return data[start % BLOCK_BYTES :][: end - start]


def request(version: Version, start: int, end: int) -> list[Future[bytes]]:
    """The blocks that cover a range. Those that are lacking are fetched in the background, neighbours together."""
    end = min(end, version.size)
    numbers = range(start // BLOCK_BYTES, -(-end // BLOCK_BYTES)) if start < end else range(0)
    with _lock:
        lacking = [number for number in numbers if (version, number) not in _held]
        for number in lacking:
            _held[version, number] = Future()
        for _, run in groupby(enumerate(lacking), lambda at: (at[1] - at[0], at[0] * BLOCK_BYTES // REQUEST_BYTES)):
            _threads.submit(_fill, version, {number: _held[version, number] for _, number in run})
        for number in numbers:
            _held.move_to_end((version, number))
        blocks = [_held[version, number] for number in numbers]
        while len(_held) * BLOCK_BYTES > HELD_BYTES:
            _held.popitem(last=False)
    return blocks


def _fill(version: Version, blocks: dict[int, Future[bytes]]) -> None:
    start = min(blocks) * BLOCK_BYTES
    try:
        data = fetch(version.url, start, min(start + len(blocks) * BLOCK_BYTES, version.size))
    except Exception as error:
        with _lock:
            for number in blocks:  # so that the next reader asks again
                _held.pop((version, number), None)
        for block in blocks.values():
            block.set_exception(error)
    else:
        for number, block in blocks.items():
            at = number * BLOCK_BYTES - start
            block.set_result(data[at : at + BLOCK_BYTES])
