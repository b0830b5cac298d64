"""The work of a worker: one stretch of one video in, its lines out. Decode, localize, track, verify, read."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import cv2

from indexer import video
from indexer.arrays import Grey
from indexer.errors import UsageError
from indexer.failure import Failure, failure_of
from indexer.ocr import load_engine
from indexer.pipeline.pieces import add_piece, examined
from indexer.pipeline.records import Chunk, Span, left_out
from indexer.pipeline.stopwatch import Stopwatch
from indexer.pipeline.threads import with_answers
from indexer.pipeline.ticks import Seen, worth_reading
from indexer.remote import Location
from indexer.settings import Analysis
from indexer.vision import trace, tracker
from indexer.vision.box import Box
from indexer.vision.colour import GreyAndColour
from indexer.vision.localize import find_lines
from indexer.vision.nets import load_net
from indexer.vision.samples import Frame, samples
from indexer.vision.sighting import Sighting
from indexer.vision.verify import load_verifier

LEAD_IN_SECONDS, OVERRUN_SECONDS = 2.0, 0.8
"""Tracked before and after a chunk, so that its lines can be joined to its neighbours'."""
LONGEST_ITEM_SECONDS = 90
"""For how long after the chunk a ticker item that entered during it is followed."""
SHARED_ENTRY_SECONDS = 0.6
"""An item that enters this close to a boundary is kept by both chunks, lest each take it for the other's."""
MOST_THREADS, AHEAD_PIXELS = 14, 50_000_000
"""A decoder works ahead by a frame for each thread. Tracking comes in bursts, so even two cores need many."""
MOST_READERS = 4
"""A third of reading is Python, which runs on one thread at a time."""


def warm_up(analysis: Analysis) -> None:
    """Load all that `analysis` needs, so that what is missing shows before any video is blamed for it."""
    cv2.setNumThreads(1)
    load_net("localizer")
    load_net("matcher")
    if analysis.verify:
        load_verifier(analysis.verifier)
    if analysis.ocr != "none":
        load_engine(analysis.ocr, analysis.language)


def analyse_chunk(
    path: Location, span: Span, analysis: Analysis, pulse: Callable[[], None] = lambda: None, cores: int = 1
) -> Chunk:
    """The lines on screen in `span`. `pulse` is called whenever there is progress. Spare `cores` decode and read.

    If something raises, the chunk has the lines that were finished by then, and says what is left out.
    """
    warm_up(analysis)
    chunk = _analysed(path, span, analysis, pulse, cores)
    # One thread conceals damage the same way every time, so the rows do not depend on the spare cores.
    return _analysed(path, span, analysis, pulse, cores=1) if cores > 1 and chunk.failures else chunk


def _analysed(path: Location, span: Span, analysis: Analysis, pulse: Callable[[], None], cores: int) -> Chunk:
    trace.clear()
    chunk, began = Chunk(span), time.process_time()
    watch = Stopwatch(chunk.cpu)
    decoders = min(MOST_THREADS, 1 + AHEAD_PIXELS // (span.info.width * span.info.height)) if cores > 1 else 1
    readers = 1 if ":" in analysis.ocr else min(cores, MOST_READERS)  # someone's own engine may not bear threads
    sightings = _sightings(path, chunk, analysis, watch, pulse, decoders)
    answered = with_answers(lambda sized: examined(sized[0], analysis, watch), sightings, readers)
    try:
        for seen in worth_reading((Seen(*sized, answer) for sized, answer in answered), chunk.lines):
            if verified := seen.examine():
                with watch("read"):
                    add_piece(chunk, verified, seen.frame_size, analysis)
            pulse()
    except UsageError:
        raise
    except Exception as error:
        chunk.end = max((line.end for line in chunk.lines), default=0.0)
        chunk.failures.append(left_out(failure_of(error), span))
    if decoders > 1:  # no stopwatch runs on their threads
        chunk.cpu["decode"] = chunk.cpu.get("decode", 0) + time.process_time() - began - sum(chunk.cpu.values())
    return chunk


def _sightings(
    path: Location, chunk: Chunk, analysis: Analysis, watch: Stopwatch, pulse: Callable[[], None], threads: int
) -> Iterator[tuple[Sighting, tuple[int, int]]]:
    """The chunk's sightings, each with the size of its frames. Notes in `chunk` how far the frames went."""
    info, start, end = chunk.span

    def decoded(frames: Iterable[video.Frame]) -> Iterator[Frame]:
        source = (frame.to_keep() for frame in frames)
        while True:
            with watch("decode"):
                frame = next(source, None)
            if frame is None:
                return
            pulse()
            yield frame

    def localize(grey: Grey, region: Box) -> list[Box]:
        with watch("localize"):
            return localizer(analysis)(grey, region)

    first, last = max(0, start - LEAD_IN_SECONDS), end + LONGEST_ITEM_SECONDS
    with watch("track"), video.read_frames(path, info, first, last, threads=threads) as frames:
        for size, run in groupby(decoded(frames), lambda frame: frame.size):
            follower = GreyAndColour(localize, size[1])
            for sighting in _tracked(run, follower, 1 / info.frame_rate, end, lambda: frames.end):
                if _belongs(sighting, start, end):
                    yield sighting, size
            for when in follower.too_dense[:1]:
                reason = f"a frame at {when:.1f} s is left out: it has more than {tracker.MAX_LINES_A_FRAME:,} lines"
                chunk.failures.append(Failure("limit", reason))
            if frames.end > end + OVERRUN_SECONDS:
                break
    chunk.end = frames.end if frames.end > start else 0.0
    if frames.damage:
        chunk.failures.append(Failure("damage", frames.damage))


def localizer(analysis: Analysis) -> tracker.Localizer:
    if analysis.localizer == "net":
        return find_lines
    from indexer.vision import edges

    return edges.find_lines


def _tracked(
    frames: Iterable[Frame],
    follower: GreyAndColour,
    frame_duration: float,
    end: float,
    last_frame_end: Callable[[], float],
) -> Iterator[Sighting]:
    """Track to just past `end`, and then only the ticker items that have already entered."""
    for sample in samples(frames, frame_duration):
        if sample.time <= end + OVERRUN_SECONDS:
            yield from follower.step(sample)
            continue
        yield from follower.end_tracks(sample.time)
        yield from follower.step_crawls(sample)
        if follower.crawls_since() > end + SHARED_ENTRY_SECONDS:
            return
    yield from follower.end_tracks(last_frame_end())
    yield from follower.end_crawls(last_frame_end())


def _belongs(sighting: Sighting, start: float, end: float) -> bool:
    if sighting.motion == "crawl":
        return start - SHARED_ENTRY_SECONDS <= sighting.start < end + SHARED_ENTRY_SECONDS
    return sighting.start < end and sighting.end > start
