"""Changing several files of an index as one step.

New files are written under `.staging`, where no reader looks. Renaming that folder to `.committed` decides the
commit; its files then replace the old ones, each atomically. A run that dies before the decision has changed
nothing, and one that dies after it has its renames finished by the next, for which a full disk has room.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from indexer.store.index import MANIFEST
from indexer.store.schema import TABLES


@contextmanager
def transaction(folder: Path) -> Iterator[Path]:
    """A folder laid out like the index, whose files all enter the index when the block ends without an error."""
    staging = folder / ".staging"
    staging.mkdir()
    try:
        yield staging
        for table in staging.glob("*/"):
            _sync(table)
        _sync(staging)
        staging.rename(folder / ".committed")
        _sync(folder)
    finally:
        recover(folder)


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """A new file that is on the disk when the block ends."""
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def recover(folder: Path) -> None:
    """Discard an undecided commit and finish a decided one."""
    shutil.rmtree(folder / ".staging", ignore_errors=True)
    committed = folder / ".committed"
    if not committed.exists():
        return
    for name in [*TABLES, MANIFEST]:
        source, target = committed / name, folder / name
        if source.is_dir() and target.exists():
            for shard in sorted(source.glob("*.parquet")):
                shard.replace(target / shard.name)
            _sync(target)
        elif source.exists():
            source.replace(target)  # a new table arrives whole, so it is never seen without its columns
    _sync(folder)
    shutil.rmtree(committed)


def _sync(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals renames itself
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems do not sync folders
                raise
        finally:
            os.close(handle)
