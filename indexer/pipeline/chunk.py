"""The work of a worker: one stretch of one video in, its lines out. Decode, localize, track, verify, read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import cv2

from indexer import video
from indexer.arrays import Grey
from indexer.errors import EngineError, UsageError
from indexer.failure import Failure, failure_of
from indexer.line import BOX_AFTER_SECONDS
from indexer.ocr import crops, hook, load_engine, read_crop
from indexer.pipeline.records import Chunk, Piece, Span, left_out
from indexer.pipeline.stopwatch import Stopwatch
from indexer.pipeline.ticks import worth_reading
from indexer.readings import Reading
from indexer.remote import Location
from indexer.settings import Analysis
from indexer.versions import engine_version
from indexer.vision import trace, tracker
from indexer.vision.box import Box
from indexer.vision.colour import GreyAndColour
from indexer.vision.localize import find_lines
from indexer.vision.nets import load_net
from indexer.vision.refit import refitted
from indexer.vision.samples import Frame, samples
from indexer.vision.sighting import Sighting
from indexer.vision.verify import load_verifier

LEAD_IN_SECONDS, OVERRUN_SECONDS = 2.0, 0.8
"""Tracked before and after a chunk, so that its lines can be joined to its neighbours'."""
LONGEST_ITEM_SECONDS = 90
"""For how long after the chunk a ticker item that entered during it is followed."""
SHARED_ENTRY_SECONDS = 0.6
"""An item that enters this close to a boundary is kept by both chunks, lest each take it for the other's."""
SETTLING_CONFIDENCE = 0.85
"""Nearly all that the verifier doubts and an engine reads this well is text, and nearly all the rest is not."""
RECENT_PIECES = 30
BOX_MARGIN_HEIGHTS = (0.05, 0.08)
MOST_THREADS, AHEAD_PIXELS = 14, 50_000_000
"""A decoder works ahead by a frame for each thread. Tracking comes in bursts, so even two cores need many."""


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
    """The lines on screen in `span`. `pulse` is called whenever there is progress. Spare `cores` decode.

    If something raises, the chunk has the lines that were finished by then, and says what is left out.
    """
    warm_up(analysis)
    threads = min(MOST_THREADS, 1 + AHEAD_PIXELS // (span.info.width * span.info.height)) if cores > 1 else 1
    chunk = _analysed(path, span, analysis, pulse, threads)
    # One thread conceals damage the same way every time, so the rows do not depend on the spare cores.
    return _analysed(path, span, analysis, pulse, threads=1) if threads > 1 and chunk.failures else chunk


def _analysed(path: Location, span: Span, analysis: Analysis, pulse: Callable[[], None], threads: int) -> Chunk:
    chunk, watch = Chunk(span), Stopwatch()
    try:
        for sighting, size in worth_reading(_sightings(path, chunk, analysis, watch, pulse, threads), chunk.lines):
            with watch("verify"):
                verified = _verified(sighting, analysis)
            if verified:
                sighting, confidence, doubted = verified
                with watch("read"):
                    reading = _reading(sighting, analysis, chunk)
                    if not doubted or _settles_doubt(sighting, reading):
                        chunk.lines.append(_piece(sighting, confidence, reading, size, span))
                        trace.kept(sighting.life, chunk.lines[-1])
            pulse()
    except UsageError:
        raise
    except Exception as error:
        chunk.end = max((line.end for line in chunk.lines), default=0.0)
        chunk.failures.append(left_out(failure_of(error), span))
    if threads > 1:
        watch.seconds["decode"] += watch.on_other_threads()
    chunk.cpu = dict(watch.seconds)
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
            for time in follower.too_dense[:1]:
                reason = f"a frame at {time:.1f} s is left out: it has more than {tracker.MAX_LINES_A_FRAME:,} lines"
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


def _verified(sighting: Sighting, analysis: Analysis) -> tuple[Sighting, float, bool] | None:
    """The sighting with a truer box, the verifier's confidence, and whether it has doubts; None for a false alarm."""
    if analysis.localizer == "net":
        sighting = refitted(sighting)
    if not analysis.verify:
        return sighting, 0.0, False
    verifier = load_verifier(analysis.verifier)
    confidence, score = verifier.confidence(sighting.crop(margins=(0, 0))), sighting.box.score
    if verifier.accepts(confidence, score):
        return sighting, confidence, verifier.doubts(confidence, score)
    reason = "the verifier's confidence is {:.2f}, below the {:.2f} that the localizer's score of {:.2f} calls for"
    trace.dropped(sighting.life, reason, confidence, verifier.least_confidence(score), score)
    return None


def _settles_doubt(sighting: Sighting, reading: Reading) -> bool:
    what = "the verifier has doubts, and its reading's confidence"
    return trace.reaches(sighting.life, what, reading.text_confidence or 0, SETTLING_CONFIDENCE)


def _reading(sighting: Sighting, analysis: Analysis, chunk: Chunk) -> Reading:
    """A line that the engine fails on stays unread, with the failure noted in `chunk`."""
    if analysis.ocr == "none":
        return Reading()
    engine = load_engine(analysis.ocr, analysis.language)
    earlier = [hook.Reading(piece.text, piece.text_confidence) for piece in chunk.lines[-RECENT_PIECES:]]
    try:
        text, confidence = read_crop(engine, sighting.crop(), sighting.second_crop, earlier)
    except EngineError as error:
        if all(failure.cause != "ocr" for failure in chunk.failures):
            chunk.failures.append(failure_of(error))
        return Reading()
    return Reading(text, confidence, analysis.engine_name, engine_version(analysis))


def _piece(sighting: Sighting, confidence: float, reading: Reading, size: tuple[int, int], span: Span) -> Piece:
    def place(time: float) -> Box:
        box = sighting.place(time)
        box = box.grown(*(margin * box.height for margin in BOX_MARGIN_HEIGHTS))._replace(score=sighting.box.score)
        return box.envelope.scaled(1 / size[0], 1 / size[1])

    at_rest = place(min(sighting.start + BOX_AFTER_SECONDS, (sighting.start + sighting.end) / 2))
    box = Box(*(min(max(float(side), 0), 1) for side in at_rest))
    return Piece(
        start=round(float(sighting.start), 3),
        end=round(float(sighting.end), 3),
        left=box.left,
        top=box.top,
        width=box.width,
        height=box.height,
        motion=sighting.motion,
        confidence=confidence,
        image=crops.encode(sighting.crop()),
        **reading._asdict(),
        first=place(max(sighting.start, span.start)),
        last=place(min(sighting.end, span.end)),
        wanders=sighting.wanders,
        ending=sighting.ending,
    )
