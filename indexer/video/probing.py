"""A first look at a file: which programmes it has, and how each is to be read."""

from collections.abc import Callable, Iterator
from itertools import islice

from indexer.errors import NoVideoError, UndecodableError
from indexer.remote import Location
from indexer.video import multiplex
from indexer.video.container import check_readable
from indexer.video.info import IMAGE_EXTENSIONS, Part, Section, VideoInfo
from indexer.video.multiplex import Source
from indexer.video.parts import parts_of
from indexer.video.stills import probe_still


def probe(path: Location, programme: int | None = None, pulse: Callable[[], None] = lambda: None) -> VideoInfo:
    """Describe an image, or one programme of a video: the first, unless a number is given.

    Some files are read to their end, and `pulse` is called whenever there is progress. Raises UndecodableError for a
    file that will never decode, and OSError where another try may succeed.
    """
    if path.suffix.lower() in IMAGE_EXTENSIONS:
        return probe_still(path)
    found = list(islice(_programmes(path, programme, pulse), 2))
    number, parts = found[0]
    return _summary(parts, number if programme is not None or len(found) > 1 else None)


def probe_programmes(path: Location, pulse: Callable[[], None] = lambda: None) -> list[VideoInfo]:
    """As `probe`, for each programme that has a picture of its own, in the order of their numbers."""
    if path.suffix.lower() in IMAGE_EXTENSIONS:
        return [probe_still(path)]
    found = list(_programmes(path, None, pulse))
    return [_summary(parts, number if len(found) > 1 else None) for number, parts in found]


def _programmes(
    path: Location, wanted: int | None, pulse: Callable[[], None]
) -> Iterator[tuple[int | None, list[Part]]]:
    """At least one programme, or an error."""
    check_readable(path)
    listed: dict[int | None, list[Source]] = {None: [Source(Section())]}
    if is_multiplex := multiplex.is_transport_stream(path):
        listed = multiplex.programmes(path, False, pulse)
    if wanted is not None and wanted not in listed:
        raise UndecodableError(f"it has no programme {wanted}")
    errors: list[UndecodableError] = []
    done: list[list[Source]] = []
    for number, sources in listed.items():
        if wanted not in (None, number) or sources in done:  # regional programmes may share one picture
            continue
        try:
            parts = parts_of(path, sources, pulse)
            if is_multiplex and not all(part.regular for part in parts):
                # Something changes that the samples of the tables did not show.
                exact = multiplex.programmes(path, True, pulse).get(number, sources)
                parts = parts if exact == sources else parts_of(path, exact, pulse)
        except UndecodableError as error:
            errors.append(error)
            continue
        done.append(sources)
        yield number, parts
    if not done:
        raise min(errors, key=lambda error: isinstance(error, NoVideoError))


def _summary(parts: list[Part], programme: int | None) -> VideoInfo:
    first, last = parts[0], parts[-1]
    return VideoInfo(
        duration=round(last.end + last.missing, 6),
        width=first.width,
        height=first.height,
        codec=first.codec,
        frame_rate=first.frame_rate,
        timecode=first.timecode,
        seekable=len(parts) == 1 and first.seekable,
        timecode_rate=first.timecode_rate,
        programme=programme,
        title=first.title,
        recorded_at=first.recorded_at,
        parts=tuple(parts),
    )
