"""The folders and URLs that make up an archive. All but the first have a name, which begins their videos' paths."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from indexer.errors import UsageError
from indexer.places import is_url
from indexer.remote import Location, Remote
from indexer.remote.file import Stat
from indexer.settings import Settings
from indexer.store import Manifest, Video
from indexer.store.paths import locate, split_root


class File(NamedTuple):
    path: str
    """As the index stores it."""
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Roots:
    places: Mapping[str, str]
    """By name, which is "" for the first. A root that has been retired has the place ""."""

    def name_of(self, path: str) -> str:
        return split_root(path, self.places)[0]

    def at(self, path: str) -> Location:
        return locate(self.places, path)

    def file(self, file: File) -> Location:
        """Where a listed file is. An object takes its size along, which saves asking the store."""
        location = self.at(file.path)
        return replace(location, known=Stat(*file[1:])) if isinstance(location, Remote) else location

    def grouped(self, videos: Iterable[Video]) -> defaultdict[str, list[Video]]:
        groups = defaultdict(list)
        if not any(self.places):  # there are no names to look for in a million paths
            return defaultdict(list, {"": list(videos)})
        for video in videos:
            groups[self.name_of(video.path)].append(video)
        return groups

    def title(self, name: str) -> str:
        return f"the root {name} ({self.places[name]})" if name else f"the archive {self.places[name]}"

    def for_workers(self, settings: Settings) -> "Roots":
        """As other machines see them."""
        seen = {name: settings.root(name).worker_path for name in self.places if settings.is_elsewhere}
        return Roots({name: str(seen.get(name) or place) for name, place in self.places.items()})


def roots_of(settings: Settings, before: Manifest) -> Roots:
    """The index's own roots, with those of the settings laid over them."""
    given = {name: settings.root(name).path for name in ("", *settings.roots)}
    places = before.places | {name: str(place) for name, place in given.items() if place is not None}
    if unknown := [name for name in settings.roots if not places.get(name) and given[name] is None]:
        raise UsageError(f"roots.{unknown[0]} has no path, and the index knows none for it")
    if not any(places.values()):
        raise UsageError(
            "an index needs a root: name the folder of videos with --archive"
            if before.commit
            else f"there is no index in {settings.index_folder} yet: name the folder of videos with --archive"
        )
    roots = Roots({"": ""} | places)
    names: dict[str, str] = {}
    for name, place in places.items():
        if place and place != before.places.get(name):
            _check_new(roots, name)
        real = place if is_url(place) or not place else str(Path(place).resolve())
        if place and (other := names.setdefault(real, name)) != name:
            raise UsageError(
                f"{roots.title(name)} is {roots.title(other)} again. To rename it, retire that with --archive {other}="
            )
    return roots


def _check_new(roots: Roots, name: str) -> None:
    if is_url(place := roots.places[name]):
        return
    if Path(place).is_file():
        raise UsageError(f"{roots.title(name)} is a file: name the folder that holds the videos")
    if not Path(place).exists():
        raise UsageError(f"{roots.title(name)} does not exist")
