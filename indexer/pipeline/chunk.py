"""The work of a worker: one stretch of one video in, its lines out. Decode, localize, track, verify, read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import cv2

from indexer import video
from indexer.arrays import Grey
from indexer.failure import Failure
from indexer.ocr import crops, load_engine, read_crop
from indexer.pipeline.records import Chunk, Piece, Span
from indexer.pipeline.stopwatch import Stopwatch
from indexer.settings import Analysis
from indexer.versions import engine_version
from indexer.vision.box import Box
from indexer.vision.localize import find_lines
from indexer.vision.nets import load_net
from indexer.vision.refit import refitted
from indexer.vision.samples import Frame, samples
from indexer.vision.sighting import WIDE_MARGINS, Sighting
from indexer.vision.tracker import Localizer, Tracker
from indexer.vision.verify import load_verifier

LEAD_IN, OVERRUN = 2.0, 0.8
"""Seconds that are tracked before and after a chunk, so that its lines can be joined to its neighbours'."""
LONGEST_ITEM = 90
"""Seconds for which a ticker item that entered during the chunk is followed after it."""
SHARED_ENTRY = 0.6
"""An item that enters this close to a boundary is kept by both chunks, lest each take it for the other's."""


def warm_up(analysis: Analysis) -> None:
    """Load all that `analysis` needs, so that what is missing shows before any video is blamed for it."""
    cv2.setNumThreads(1)
    load_net("localizer")
    load_net("matcher")
    if analysis.verify:
        load_verifier(analysis.verifier)
    if analysis.ocr != "none":
        load_engine(analysis.ocr, analysis.language)


def analyse_chunk(path: Path, span: Span, analysis: Analysis, pulse: Callable[[], None] = lambda: None) -> Chunk:
    """The lines on screen in `span`. `pulse` is called whenever there is progress."""
    info, start, end = span
    warm_up(analysis)
    watch, lines = Stopwatch(), []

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
            return _localizer(analysis)(grey, region)

    with watch("track"), video.read_frames(path, info, max(0, start - LEAD_IN), end + LONGEST_ITEM) as frames:
        for size, run in groupby(decoded(frames), lambda frame: frame.size):
            for sighting in _sightings(run, Tracker(localize, size[1]), 1 / info.frame_rate, end, lambda: frames.end):
                if _belongs(sighting, start, end) and (line := _line(sighting, size, start, end, analysis, watch)):
                    lines.append(line)
                    pulse()
            if frames.end > end + OVERRUN:
                break
    return Chunk(
        span, lines, frames.end, [Failure("damage", frames.damage)] if frames.damage else [], dict(watch.seconds)
    )


def _localizer(analysis: Analysis) -> Localizer:
    if analysis.localizer == "net":
        return find_lines
    from indexer.vision import edges

    return edges.find_lines


def _sightings(
    frames: Iterable[Frame], tracker: Tracker, frame_duration: float, end: float, last_frame_end: Callable[[], float]
) -> Iterator[Sighting]:
    """Track to just past `end`, and then only the ticker items that have already entered."""
    for sample in samples(frames, frame_duration):
        if sample.time <= end + OVERRUN:
            yield from tracker.step(sample)
            continue
        yield from tracker.end_tracks(sample.time)
        yield from tracker.step_crawls(sample)
        if tracker.crawls_since() > end + SHARED_ENTRY:
            return
    yield from tracker.end_tracks(last_frame_end())
    yield from tracker.end_crawls(last_frame_end())


def _belongs(sighting: Sighting, start: float, end: float) -> bool:
    if sighting.motion == "crawl":
        return start - SHARED_ENTRY <= sighting.start < end + SHARED_ENTRY
    return sighting.start < end and sighting.end > start


def _line(
    sighting: Sighting, size: tuple[int, int], start: float, end: float, analysis: Analysis, watch: Stopwatch
) -> Piece | None:
    """Verify a sighting and read it."""
    with watch("verify"):
        if analysis.localizer == "net":
            sighting = refitted(sighting)
        confidence = 0.0
        if analysis.verify:
            verifier = load_verifier(analysis.verifier)
            confidence = verifier.confidence(sighting.crop(margins=(0, 0)))
            if not verifier.accepts(confidence, sighting.box.score):
                return None
    crop, text, text_confidence, engine = sighting.crop(), None, None, None
    if analysis.ocr != "none":
        with watch("read"):
            engine = analysis.engine_name
            text, text_confidence = read_crop(
                load_engine(analysis.ocr, analysis.language), crop, sighting.crop(-1, WIDE_MARGINS)
            )

    def place(time: float) -> Box:
        box = sighting.place(time)
        box = box.grown(0.05 * box.height, 0.08 * box.height)._replace(score=sighting.box.score)
        return box.scaled(1 / size[0], 1 / size[1])

    middle = place(min(sighting.start + 1, (sighting.start + sighting.end) / 2))
    box = Box(*(min(max(float(side), 0), 1) for side in middle))
    return Piece(
        start=round(float(sighting.start), 3),
        end=round(float(sighting.end), 3),
        left=box.left,
        top=box.top,
        width=box.width,
        height=box.height,
        motion=sighting.motion,
        confidence=confidence,
        image=crops.encode(crop),
        text=text,
        text_confidence=text_confidence,
        ocr_engine=engine,
        tried_by=engine and engine_version(analysis),
        first=place(max(sighting.start, start)),
        last=place(min(sighting.end, end)),
        wanders=sighting.wanders,
    )
