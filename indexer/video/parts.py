"""Splitting a recording into parts, each of which is opened as a file of its own.

That is how a change of header, stream or codec is followed, whatever the container.
"""

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice

from av.container import InputContainer

from indexer.errors import NoVideoError, UndecodableError
from indexer.remote import Location
from indexer.video.container import (
    BROADCAST_FORMATS,
    STREAMED_FORMATS,
    SectionFile,
    format_of,
    open_container,
    packets,
)
from indexer.video.headers import TAIL_BYTES, ends_in_packets, first_header, late_picture, later_headers
from indexer.video.info import Part, Section
from indexer.video.measuring import Measure, measure_track
from indexer.video.multiplex import Source
from indexer.video.opening import describe
from indexer.video.quicktime import movies
from indexer.video.tracks import chosen, in_turn, misses_film, video_tracks

_MAX_LEFTOVER_BYTES = {"flv": 1 << 12, "live_flv": 1 << 12, "ogg": 1 << 17}
"""What may follow the last packet where no index or tags do. In Ogg, only a packet's page is known."""

_Result = list[Part] | UndecodableError


def parts_of(path: Location, sources: Iterable[Source], pulse: Callable[[], None]) -> list[Part]:
    """A programme's parts, each starting as the one before it ends. Raises UndecodableError if there is none."""
    found = [result for source in sources for result in _split(path, source, pulse)]
    errors = [result for result in found if isinstance(result, UndecodableError)]
    parts = in_turn(result for result in found if isinstance(result, list))
    if not parts:
        raise errors[0] if errors else UndecodableError("no video stream")
    if not all(isinstance(error, NoVideoError) for error in errors):
        parts[-1] = replace(parts[-1], unread=True)
    return parts


def _split(path: Location, source: Source, pulse: Callable[[], None]) -> list[_Result]:
    """For each section of the source that has a header of its own, its parts or why it has none."""

    def attempt(section: Section) -> tuple[_Result, Section | None]:
        try:
            return _as_one_recording(path, section, source.stream_ids, pulse)
        except NoVideoError as error:
            return error, late_picture(path, section, pulse)
        except UndecodableError as error:
            return error, None

    def cut(section: Section, whole: _Result, headers: Iterable[Section | None]) -> list[_Result]:
        """From the last header to the first, so that what only looks like one stays with the section before it."""
        found: list[_Result] = []
        end = section.end
        for header in sorted(filter(None, set(headers)), key=lambda header: -header.start):
            results = examined(replace(header, end=end))
            if isinstance(results[0], list | NoVideoError):
                found, end = results + found, header.start
        return examined(replace(section, end=end)) + found if found else [whole]

    def examined(section: Section) -> list[_Result]:
        result, next_header = attempt(section)
        return cut(section, result, [next_header])

    whole, next_header = attempt(source.section)
    if isinstance(whole, list) and whole[-1].regular:
        return [whole]
    return cut(source.section, whole, [*later_headers(path, source.section, pulse), next_header])


def _as_one_recording(
    path: Location, section: Section, stream_ids: Collection[int] | None, pulse: Callable[[], None]
) -> tuple[list[Part], Section | None]:
    """A section's parts, and any header that comes after its last packet."""
    with ExitStack() as stack:

        def reopen() -> InputContainer:
            stack.close()
            return stack.enter_context(open_container(path, section))

        container = reopen()
        format_name, indexes = format_of(container), video_tracks(container, stream_ids)
        known_ids = {stream.id for stream in container.streams.video} if stream_ids is None else None
        measures: dict[Part, Measure] = {}
        errors = []
        for index in indexes:
            container = container if index == indexes[0] else reopen()
            try:
                part = describe(path, section, container, index, pulse)
            except UndecodableError as error:
                errors.append(error)
                continue
            # Choosing between tracks takes a count of their frames.
            measure = measure_track(container, reopen, part, len(indexes) > 1, pulse)
            measures[measure.applied_to(part)] = measure
    if not measures or misses_film(measures.values()):
        raise errors[0] if errors else UndecodableError("no decoder for its video codec")
    parts = chosen(measures, interleaved=format_name in STREAMED_FORMATS)

    read_until = section.start + max(measure.position for measure in measures.values()) - len(section.header)
    rest = Section(max(read_until, section.start + 1), section.end)
    next_header = first_header(path, rest, format_name, pulse)
    unread = bool(next_header) or _holds_more(path, rest, format_name, known_ids)
    with SectionFile(path, section) as file:
        joined = format_name == "mov" and len(list(islice(movies(file), 2))) > 1
    regular = not (unread or joined) and all(measure.regular for measure in measures.values())
    return [*parts[:-1], replace(parts[-1], unread=unread, regular=regular)], next_header


def _holds_more(path: Location, rest: Section, format_name: str, known_ids: set[int] | None) -> bool:
    """Whether what follows the last packet is more than a trailer, sound or other programmes."""
    size = (rest.end or path.stat().st_size) - rest.start
    if format_name not in BROADCAST_FORMATS:
        return size > _MAX_LEFTOVER_BYTES.get(format_name, math.inf)
    if size > TAIL_BYTES and not ends_in_packets(path, rest):
        return True
    with suppress(UndecodableError), open_container(path, rest) as container:  # a broadcast can be opened anywhere
        new = [video for video in container.streams.video if known_ids and video.id not in known_ids]
        return bool(new and format_of(container) == format_name and next(packets(*new), None))
    return False
