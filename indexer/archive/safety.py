"""Checks that keep a wrong or half-mounted archive from harming an index."""

import os
from collections.abc import Collection
from functools import cache
from itertools import chain
from pathlib import Path

from indexer.archive.changes import Comparison, fingerprints
from indexer.archive.listing import Scan, folders_above
from indexer.errors import IndexerError
from indexer.store import Video, real_path

_FEW = 5
"""An archive this small may well have every one of its files rewritten between two runs."""

_SAMPLE = 20


def check_archive(found: Scan, compared: Comparison, known: Collection[Video], home: str, trusted: bool) -> None:
    """Refuse an archive that is suddenly empty, or is not the one that was indexed at `home`."""
    expected = sum(video.status not in ("missing", "skipped") for video in known)
    if not expected:
        return
    if not found.files:
        raise IndexerError(f"the archive {found.archive} has no videos, but had {expected:,}: is it mounted?")
    # A row that was rebuilt from its lines has only its path to go by.
    recognised = len(compared.present) + sum(not video.indexed_at for video in compared.changed.values())
    if trusted or recognised > expected / 2:
        return
    recognised += _retimed(found, list(compared.changed.values()))
    if str(found.archive) == home:
        same = recognised > 0 or (bool(compared.changed) and expected <= _FEW)
    else:
        same = recognised > expected / 2
    if not same:
        raise IndexerError(
            f"{found.archive} is not the archive that this index was made from ({home}): it has {recognised:,} of "
            f"those {expected:,} videos. Use another --index, or --same-archive if it really is the same"
        )


def _retimed(found: Scan, changed: list[Video]) -> int:
    """About how many of the changed files differ only in their time, as after a copy that did not keep it."""
    alike = [video for video in changed if found.files[video.path].size == video.size and video.fingerprint]
    sample = alike[:: len(alike) // _SAMPLE + 1]
    contents = fingerprints(found.archive, [found.files[video.path] for video in sample])
    same = sum(content == video.fingerprint for content, video in zip(contents, sample, strict=True))
    return len(alike) * same // max(1, len(sample))


def prune_doubt(found: Scan, missing: list[Video], total: int, mounts: Collection[str]) -> str | None:
    """Why the missing files may only be out of reach, and not deleted; None where nothing suggests that."""
    if len(missing) > min(max(2, total // 10), total // 2):
        return f"{len(missing):,} of {total:,} videos are missing"
    is_empty = cache(_is_empty)
    folders = (folder for video in missing for folder in folders_above(video.path))
    emptied = (folder for folder in folders if is_empty(real_path(found.archive, folder)))
    if place := next(chain(offline_shares(found, missing, mounts), emptied), None):
        return f"{place} looks like a share that is not mounted"
    return None


def offline_shares(found: Scan, missing: list[Video], mounts: Collection[str]) -> list[str]:
    """The links and mount points that these videos lay behind, and that now lead nowhere."""
    places = {place for video in missing for place in (video.path, *folders_above(video.path))}
    return sorted(
        place
        for place in places & {*mounts, *found.dangling}
        if place not in found.mounts or _is_empty(real_path(found.archive, place))
    )


def _is_empty(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return False
