"""Finding an archive's videos."""

import errno
import os
import stat
from collections import deque
from collections.abc import Collection, Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from indexer.errors import IndexerError
from indexer.store.paths import stored_path

# Beside the hidden ones: the snapshots, recycle bins and thumbnails of NAS systems, Windows and macOS.
_SYSTEM_FOLDERS = frozenset(
    {"#recycle", "#snapshot", "$recycle.bin", "@eadir", "@recently-snapshot", "@recycle", "__macosx", "lost+found"}
    | {"network trash folder", "recycler", "system volume information", "~snapshot", "~snapshots", "~snapshtable"}
)


class File(NamedTuple):
    path: str
    """As the index stores it."""
    size: int
    mtime_ns: int


@dataclass
class Scan:
    archive: Path
    files: dict[str, File] = field(default_factory=dict)
    passed_over: int = 0
    unlisted: dict[str, str] = field(default_factory=dict)
    """What could not be looked into, and why. Nothing is known of the files there."""
    mounts: set[str] = field(default_factory=set)
    """Folders that are links, or lie on another file system than their parent."""
    dangling: set[str] = field(default_factory=set)
    """Links that lead nowhere, as when the share behind them is offline."""

    def hides(self, path: str) -> bool:
        return bool(self.unlisted) and any(place in self.unlisted for place in (path, *folders_above(path)))


def scan(archive: Path, index: Path, extensions: Collection[str], known: Container[str] = ()) -> Scan:
    """Walk the archive. `known` paths are listed whatever their extension, so that no setting makes them missing."""
    found = Scan(archive)
    try:
        device = archive.stat().st_dev
        # A link to one of these would loop, or lead out into everything around the archive.
        visited = {_identity(folder.stat()) for folder in (*archive.resolve().parents, archive)}
        if index.is_dir():
            visited.add(_identity(index.stat()))
        folders = deque(_list(found, str(archive), "", device, extensions, known))
    except OSError as error:
        raise IndexerError(f"cannot read the archive {archive}: {error.strerror}") from error
    links: deque[_Folder] = deque()  # followed last, so that a folder with two names goes by its real one
    while folders or links:
        folder = folders.popleft() if folders else links.popleft()._replace(waits=False)
        if folder.waits:
            links.append(folder)
            continue
        try:
            status = os.stat(folder.location)  # noqa: PTH116
            if status.st_ino and _identity(status) in visited:
                found.passed_over += 1
                continue
            visited.add(_identity(status))
            if status.st_dev != folder.parent_device:
                found.mounts.add(folder.path)
            folders += _list(found, folder.location, folder.path + "/", status.st_dev, extensions, known)
        except OSError as error:
            found.unlisted[folder.path] = error.strerror or str(error)
    return found


class _Folder(NamedTuple):
    path: str
    location: str
    waits: bool
    parent_device: int | None


def _list(
    found: Scan, location: str, prefix: str, device: int, extensions: Collection[str], known: Container[str]
) -> list[_Folder]:
    """Add one folder's videos to `found`, and return its folders."""
    folders = []
    with os.scandir(location) as entries:
        for entry in entries:
            name = entry.name.lower()
            if name.startswith(".") or name in _SYSTEM_FOLDERS:
                found.passed_over += 1
                continue
            path = prefix + stored_path(entry.name)
            try:
                if entry.is_dir():
                    link = entry.is_symlink()
                    folders.append(_Folder(path, entry.path, link, None if link else device))
                    continue
                wanted = name[name.rfind(".") :] in extensions or path in known
                if wanted and stat.S_ISREG((status := entry.stat()).st_mode):
                    found.files[path] = File(path, status.st_size, status.st_mtime_ns)
                    continue
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ELOOP, errno.ENOTDIR):
                    found.unlisted[path] = error.strerror or str(error)
                    continue
            if entry.is_symlink() and not os.path.exists(entry.path):  # noqa: PTH110
                found.dangling.add(path)
            found.passed_over += 1
    return sorted(folders)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def folders_above(path: str) -> list[str]:
    """Nearest first, without the archive itself."""
    return [path[:end] for end in range(len(path) - 1, 0, -1) if path[end] == "/"]
