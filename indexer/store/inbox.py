"""Corrections on their way into the index. They wait here as files, so that a run need not stop for them."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from indexer.errors import IndexerError
from indexer.store.commit import durable
from indexer.store.schema import Correction

TURN_WAIT_SECONDS = 120


def post(index: Path, corrections: Sequence[Correction]) -> None:
    """When this returns they are on the disk, and the next commit takes them in."""
    file = index / ".inbox" / f"{time.time_ns():020}-{os.urandom(4).hex()}.unfinished"
    try:
        with durable(file) as stream:
            stream.write(json.dumps([correction._asdict() for correction in corrections]).encode())
        file.replace(file.with_suffix(".json"))
    except OSError as error:
        raise IndexerError(f"cannot write to the index in {index}: {error.strerror or error}") from error


def waiting(index: Path) -> dict[Path, list[Correction]]:
    """By file, the oldest first."""
    found = {}
    for file in sorted((index / ".inbox").glob("*.json")):
        try:
            with suppress(FileNotFoundError):  # a commit has just taken it in
                found[file] = [Correction(**fields) for fields in json.loads(file.read_bytes())]
        except (ValueError, TypeError) as error:
            raise IndexerError(f"{file} is damaged ({error}): delete it, and make its corrections again") from error
    return found


def turn(index: Path) -> AbstractContextManager[object]:
    """Held while corrections are committed. A run waits for that moment to pass, though not for another run."""
    with suppress(OSError):  # the wait is over, or it is another user's file
        if (index / ".inbox").is_dir():
            return FileLock(index / ".inbox" / "turn.lock").acquire(TURN_WAIT_SECONDS)
    return nullcontext()
