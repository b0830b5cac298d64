"""How much video waits to be indexed, before any of it has been opened."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from indexer.archive.listing import extension_of
from indexer.archive.roots import File
from indexer.jobs.unfinished import Begun
from indexer.store import Video


def seconds_waiting(files: Sequence[File], indexed: Iterable[Video], begun: Mapping[File, Begun]) -> float | None:
    """Judged from the bit rate of the indexed videos with the same extension, or else of all, if there are any."""
    seconds: dict[str | None, float] = defaultdict(float)
    sizes: dict[str | None, float] = defaultdict(float)
    for video in indexed if files else ():
        if video.duration and video.size:
            seconds[extension := extension_of(video.path)] += video.duration
            sizes[extension] += video.size
    seconds[None], sizes[None] = sum(seconds.values()), sum(sizes.values())
    total = 0.0
    for file in files:
        if file in begun:
            total += begun[file].header.seconds * (1 - begun[file].share_done)
        elif sizes[like := extension_of(file.path)] or sizes[like := None]:
            total += file.size * seconds[like] / sizes[like]
        else:
            return None
    return total
