"""Finding an archive's videos, in each of its roots."""

import errno
import os
import stat
from collections import Counter, deque
from collections.abc import Collection, Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from indexer.archive.roots import File, Roots
from indexer.places import is_url
from indexer.remote.stores import entries
from indexer.store.paths import stored_path

# Beside the hidden ones: the snapshots, recycle bins and thumbnails of NAS systems, Windows and macOS.
_SYSTEM_FOLDERS = frozenset(
    {"#recycle", "#snapshot", "$recycle.bin", "@eadir", "@recently-snapshot", "@recycle", "__macosx", "lost+found"}
    | {"network trash folder", "recycler", "system volume information", "~snapshot", "~snapshots", "~snapshtable"}
)
_LONGEST_EXTENSION = 8

_Identity = tuple[int, int]


@dataclass
class Scan:
    roots: Roots
    files: dict[str, File] = field(default_factory=dict)
    cold: set[str] = field(default_factory=set)
    """Those of `files` that lie in cold storage."""
    passed_over: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By reason and extension."""
    offline: dict[str, str] = field(default_factory=dict)
    """By name, the roots that are left alone, and why."""
    unlisted: dict[str, str] = field(default_factory=dict)
    """What could not be looked into, and why. Nothing is known of the files there."""
    shadowed: set[str] = field(default_factory=set)
    """Folders of the first root that have the name of another root, and so cannot be indexed."""
    mounts: set[str] = field(default_factory=set)
    """Folders that are links, or lie on another file system than their parent."""
    dangling: set[str] = field(default_factory=set)
    """Links that lead nowhere, as when the share behind them is offline."""

    def hides(self, path: str) -> bool:
        if self.offline and self.roots.name_of(path) in self.offline:
            return True
        return bool(self.unlisted) and any(place in self.unlisted for place in (path, *folders_above(path)))

    def leave_alone(self, name: str, reason: str) -> None:
        self.offline[name] = reason
        self.files = {path: file for path, file in self.files.items() if self.roots.name_of(path) != name}


class _Wanted(NamedTuple):
    extensions: Collection[str]
    known: Container[str]


def scan(roots: Roots, index: Path, extensions: Collection[str], known: Container[str] = ()) -> Scan:
    """List each root. `known` paths are listed whatever their extension, so that no setting makes them missing."""
    found, wanted = Scan(roots), _Wanted(extensions, known)
    places = {name: place for name, place in roots.places.items() if place}
    taken = {}  # a root that lies inside another goes by its own name
    for folder in [index, *(Path(place) for place in places.values() if not is_url(place))]:
        with suppress(OSError):
            taken[_identity(folder.stat())] = "the index" if folder is index else "listed under another name"
    for name, place in places.items():
        prefix = f"{name}/" if name else ""
        try:
            if is_url(place):
                _list_objects(found, place, prefix, wanted)
            else:
                _walk(found, Path(place), prefix, wanted, taken)
        except FileNotFoundError:
            found.leave_alone(name, f"{roots.title(name)} is not there: is it mounted?")
        except OSError as error:
            found.leave_alone(name, f"cannot read {roots.title(name)}: {error.strerror}")
    return found


def _list_objects(found: Scan, url: str, prefix: str, wanted: _Wanted) -> None:
    inner = tuple(place[len(url) + 1 :] + "/" for place in found.roots.places.values() if place.startswith(f"{url}/"))
    for key, size, mtime_ns, cold in entries(url):
        path, names = prefix + stored_path(key), key.lower().split("/")
        if key.startswith(inner):
            continue
        if not prefix and (other := found.roots.name_of(path)):
            found.shadowed.add(other)
        elif reason := next(filter(None, map(_why_hidden, names)), None):
            found.passed_over[reason, ""] += 1
        elif (extension := extension_of(names[-1])) in wanted.extensions or path in wanted.known:
            found.files[path] = File(path, size, mtime_ns)
            if cold:
                found.cold.add(path)
        else:
            found.passed_over["other extensions", extension] += 1


class _Folder(NamedTuple):
    path: str
    location: str
    waits: bool
    parent_device: int | None


def _walk(found: Scan, root: Path, prefix: str, wanted: _Wanted, taken: dict[_Identity, str]) -> None:
    """Raises only if the root itself cannot be listed. `taken` says why a folder is not to be entered."""
    # A link to one of these would loop, or lead out into everything around the root.
    around = {_identity(folder.stat()) for folder in root.resolve().parents}
    folders = deque(_list(found, str(root), prefix, root.stat().st_dev, wanted))
    links: deque[_Folder] = deque()  # followed last, so that a folder with two names goes by its real one
    while folders or links:
        folder = folders.popleft() if folders else links.popleft()._replace(waits=False)
        if folder.waits:
            links.append(folder)
            continue
        try:
            status = os.stat(folder.location)  # noqa: PTH116
            identity = _identity(status)
            if status.st_ino and (identity in taken or identity in around):
                found.passed_over[taken.get(identity, "links that lead out or nowhere"), ""] += 1
            elif not prefix and found.roots.places.get(folder.path):
                found.shadowed.update([folder.path] if os.listdir(folder.location) else [])  # noqa: PTH208
            else:
                taken[identity] = "listed under another name"
                if status.st_dev != folder.parent_device:
                    found.mounts.add(folder.path)
                folders += _list(found, folder.location, folder.path + "/", status.st_dev, wanted)
        except OSError as error:
            found.unlisted[folder.path] = error.strerror or str(error)


def _list(found: Scan, location: str, prefix: str, device: int, wanted: _Wanted) -> list[_Folder]:
    """Add one folder's videos to `found`, and return its folders."""
    folders, (extensions, known), files = [], wanted, found.files
    with os.scandir(location) as listed:
        for entry in listed:
            name = entry.name.lower()
            if reason := _why_hidden(name):
                found.passed_over[reason, ""] += 1
                continue
            path, reason = prefix + stored_path(entry.name), "other extensions"
            try:
                if entry.is_dir():
                    link = entry.is_symlink()
                    folders.append(_Folder(path, entry.path, link, None if link else device))
                    continue
                if name[name.rfind(".") :] in extensions or path in known:
                    if stat.S_ISREG((status := entry.stat()).st_mode):
                        files[path] = File(path, status.st_size, status.st_mtime_ns)
                        continue
                    reason = "pipes and devices"
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ELOOP, errno.ENOTDIR):
                    found.unlisted[path] = error.strerror or str(error)
                    continue
            if entry.is_symlink() and not os.path.exists(entry.path):  # noqa: PTH110
                found.dangling.add(path)
                reason = "links that lead out or nowhere"
            found.passed_over[reason, extension_of(stored_path(name))] += 1
    return sorted(folders)


def _why_hidden(name: str) -> str | None:
    return "hidden" if name.startswith(".") else "recycle bins and snapshots" if name in _SYSTEM_FOLDERS else None


def extension_of(path: str) -> str:
    """In lower case and with its dot, or "" for none."""
    _, dot, end = path.rpartition(".")
    return dot + end.lower() if dot and "/" not in end and len(end) <= _LONGEST_EXTENSION else ""


def _identity(status: os.stat_result) -> _Identity:
    return status.st_dev, status.st_ino


def folders_above(path: str) -> list[str]:
    """Nearest first, without the archive itself."""
    return [path[:end] for end in range(len(path) - 1, 0, -1) if path[end] == "/"]
