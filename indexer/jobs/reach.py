"""What a run makes of the roots, shares and folders that it cannot reach."""

from collections.abc import Callable, Collection

from indexer.archive.changes import Comparison
from indexer.archive.listing import Scan, folders_above
from indexer.archive.safety import offline_shares, prune_doubt
from indexer.errors import IndexerError, UsageError
from indexer.jobs.summary import Summary
from indexer.places import is_url
from indexer.progress import say
from indexer.store import Manifest, Video

_KEPT = "What the index has from there is kept"


def check_new_roots(found: Scan, before: Manifest) -> None:
    """A root is remembered only once it has been seen, so that a slip of the pen changes nothing."""
    roots = found.roots
    for name in (name for name, place in roots.places.items() if place and place != before.places.get(name)):
        if name in found.offline:
            raise IndexerError(found.offline[name])
        if name in found.shadowed:
            raise UsageError(f"{roots.title('')} has a folder {name} of its own: give the root another name")
        has_prefix = is_url(roots.places[name]) and roots.places[name].count("/") > 2
        if has_prefix and not any(roots.name_of(path) == name for path in found.files):
            raise UsageError(f"{roots.title(name)} holds no videos: is the prefix right?")


def prunable(
    found: Scan, missing: list[Video], known: Collection[Video], mounts: Collection[str], summary: Summary
) -> list[Video]:
    """The missing videos of each root that gives no cause for doubt."""
    everything, safe = found.roots.grouped(known if missing else ()), []
    for name, videos in found.roots.grouped(missing).items():
        total = sum(video.status != "skipped" for video in everything[name])
        if doubt := prune_doubt(found, videos, total, mounts):
            where = f" from {name or 'the first root'}" * (len(found.roots.places) > 1)
            summary.warn(
                f"Nothing is pruned{where}, because {doubt}. If the files are gone for good, use --prune --yes"
            )
        else:
            safe += videos
    return safe


def note_what_is_out_of_reach(
    found: Scan,
    compared: Comparison,
    known: Collection[Video],
    excluded: Callable[[str], bool],
    manifest: Manifest,
    summary: Summary,
) -> None:
    """Ask for attention on the first night only, and bring the manifest up to date."""
    _note_roots(found, compared, manifest, summary)
    unlisted = {path: reason for path, reason in sorted(found.unlisted.items()) if not excluded(path)}
    for path in sorted(unlisted.keys() - manifest.unlisted.keys()):
        summary.warn(f"Cannot look into {path}: {unlisted[path]}. {_KEPT}")
    if summary.missing:
        missed_before = {video.video_id for video in known if video.status == "missing"}
        newly = [video for video in compared.missing if video.video_id not in missed_before]
        for share in offline_shares(found, [video for video in newly if not excluded(video.path)], manifest.mounts):
            summary.warn(f"{share} looks like a share that is not mounted. {_KEPT}")
    still_needed = {folder for video in compared.missing for folder in folders_above(video.path)}
    mounts = found.mounts | {mount for mount in manifest.mounts if mount in still_needed or found.hides(mount)}
    manifest.mounts, manifest.unlisted = sorted(mounts), unlisted


def _note_roots(found: Scan, compared: Comparison, manifest: Manifest, summary: Summary) -> None:
    roots, summary.offline = found.roots, dict(found.offline)
    for name, reason in found.offline.items():
        (say if name in manifest.offline else summary.warn)(f"Left alone: {reason}")
    for name in sorted(found.shadowed):
        summary.warn(f"The folder {name} in {roots.title('')} is not indexed, as a root has that name: rename it")
    has_rows = roots.grouped(compared.missing)
    manifest.archive, manifest.offline = roots.places[""], sorted(found.offline)
    manifest.roots = {name: place for name, place in roots.places.items() if name and (place or has_rows[name])}
