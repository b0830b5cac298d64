"""Who may write to an index: one process at a time, and corrections between runs or through them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from indexer.errors import IndexerError, UsageError
from indexer.store import inbox
from indexer.store.commit import recover
from indexer.store.index import MANIFEST, Manifest


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the index's lock. Where the file system has locks, it is freed when the process ends, however it ends."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"the index {folder} is not a folder")
    fresh = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with inbox.turn(folder):
        held = try_lock(folder)
    if not held:
        raise IndexerError(
            f"another run is already writing to the index in {folder}. If none is, on any machine, "
            f"then this file system has kept the lock of one that was killed: delete {folder / '.lock'}"
        )
    try:
        with held:
            make_ready(folder)
            yield
    finally:
        if fresh and not (folder / MANIFEST).exists():  # a first run that could not start leaves nothing behind
            with suppress(OSError):
                (folder / ".lock").unlink(missing_ok=True)
                folder.rmdir()


def try_lock(folder: Path) -> AbstractContextManager[object] | None:
    try:
        return FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise IndexerError(f"cannot lock the index in {folder}: {error.strerror or error}") from error


def make_ready(folder: Path) -> None:
    if (folder / MANIFEST).exists():
        Manifest.read(folder)  # a newer format is refused before anything is touched
    recover(folder)
