"""Checks that keep a wrong or half-mounted root from harming an index."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from itertools import chain
from pathlib import Path

from indexer.archive.changes import Comparison, compare, retimed
from indexer.archive.listing import Scan, folders_above
from indexer.errors import IndexerError
from indexer.places import is_url
from indexer.remote import Location
from indexer.remote.stores import entries
from indexer.store import Video

_FEW = 5
"""A root this small may well have every one of its files rewritten between two runs."""


def compare_safely(found: Scan, known: Collection[Video], homes: Mapping[str, str], trusted: bool) -> Comparison:
    """Leave alone each root that is suddenly empty, or is not the one that was indexed at its home."""
    compared = compare(found, known)
    while doubts := _doubts(found, compared, known, homes, trusted):
        for name, reason in doubts.items():
            found.leave_alone(name, reason)
        compared = compare(found, known)
    return compared


def need_a_root(found: Scan) -> None:
    if all(name in found.offline for name, place in found.roots.places.items() if place):
        raise IndexerError("; ".join(found.offline.values()))


def why_offline(place: str) -> str | None:
    """For a root that had videos a while ago."""
    try:
        if is_url(place):
            return None if next(entries(place), None) else "it is empty now"
        return None if any(Path(place).iterdir()) else "is it still mounted?"
    except OSError as error:
        return error.strerror if is_url(place) else "is it still mounted?"


def _doubts(
    found: Scan, compared: Comparison, known: Collection[Video], homes: Mapping[str, str], trusted: bool
) -> dict[str, str]:
    roots, doubts = found.roots, {}
    present, changed = roots.grouped(compared.present.values()), roots.grouped(compared.changed.values())
    left = Counter(roots.name_of(source) for source, _ in compared.moved)
    left.subtract(roots.name_of(video.path) for _, video in compared.moved)
    for name, videos in roots.grouped(known).items():
        expected = sum(video.status not in ("missing", "skipped") for video in videos)
        # A row that was rebuilt from its lines has only its path to go by.
        recognised = len(present[name]) + left[name] + sum(not video.indexed_at for video in changed[name])
        if not expected or recognised > expected / 2 or name in found.offline or not roots.places[name]:
            continue
        if not any(roots.name_of(path) == name for path in found.files):
            advice = f" If they have gone for good, retire it with --archive {name}=" * (len(homes) > 1)
            doubts[name] = f"{roots.title(name)} has no videos, but had {expected:,}: is it mounted?{advice}"
        elif not trusted:
            recognised += retimed(found, changed[name])
            at_home = roots.places[name] == homes.get(name)
            if recognised > expected / 2 or (at_home and (recognised or (changed[name] and expected <= _FEW))):
                continue
            doubts[name] = (
                f"{roots.places[name]} is not the {f'root {name}' if name else 'archive'} that this index was made "
                f"from ({homes.get(name) or homes.get('')}): it has {recognised:,} of those {expected:,} videos. "
                "Use another --index, or --same-archive if it really is the same"
            )
    return doubts


def prune_doubt(found: Scan, missing: list[Video], total: int, mounts: Collection[str]) -> str | None:
    """Why the missing files of a root may only be out of reach, and not deleted; None where nothing suggests that."""
    if len(missing) > min(max(2, total // 10), total // 2):
        return f"{len(missing):,} of {total:,} videos are missing"
    is_empty = cache(_is_empty)
    folders = (folder for video in missing for folder in folders_above(video.path))
    emptied = (folder for folder in folders if is_empty(found.roots.at(f"{folder}/")))
    if place := next(chain(offline_shares(found, missing, mounts), emptied), None):
        return f"{place} looks like a share that is not mounted"
    return None


def offline_shares(found: Scan, missing: list[Video], mounts: Collection[str]) -> list[str]:
    """The links and mount points that these videos lay behind, and that now lead nowhere."""
    places = {place for video in missing for place in (video.path, *folders_above(video.path))}
    return sorted(
        place
        for place in (places & {*mounts, *found.dangling}) - found.roots.places.keys()
        if place not in found.mounts or _is_empty(found.roots.at(place))
    )


def within_reach(found: Scan, missing: list[Video], mounts: Collection[str]) -> list[Video]:
    """Those that lay behind no such place, and so have really been deleted."""
    offline = set(offline_shares(found, missing, mounts))
    return [video for video in missing if offline.isdisjoint((video.path, *folders_above(video.path)))]


def _is_empty(folder: Location) -> bool:
    if not isinstance(folder, Path):  # a store has no mount points
        return False
    try:
        with os.scandir(folder) as listed:
            return next(listed, None) is None
    except OSError:
        return False
