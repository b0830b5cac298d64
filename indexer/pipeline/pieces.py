"""From a sighting to a piece: a truer box, the verifier's verdict, and a reading."""

from typing import NamedTuple

from indexer.errors import EngineError
from indexer.failure import Failure, failure_of
from indexer.line import BOX_AFTER_SECONDS
from indexer.ocr import crops, hook, load_engine
from indexer.pipeline.records import Chunk, Piece, Span
from indexer.pipeline.stopwatch import Stopwatch
from indexer.readings import Reading
from indexer.settings import Analysis
from indexer.versions import engine_version
from indexer.vision import trace
from indexer.vision.box import Box
from indexer.vision.refit import refitted
from indexer.vision.sighting import Sighting
from indexer.vision.verify import load_verifier

SETTLING_CONFIDENCE = 0.85
"""Nearly all that the verifier doubts and an engine reads this well is text, and nearly all the rest is not."""
RECENT_PIECES = 30
BOX_MARGIN_HEIGHTS = (0.05, 0.08)


class Verified(NamedTuple):
    """A sighting that passes for text, with a truer box."""

    sighting: Sighting
    confidence: float = 0.0
    doubted: bool = False
    first_reading: tuple[str, float] | Failure | None = None


def examined(sighting: Sighting, analysis: Analysis, watch: Stopwatch) -> Verified | None:
    """The work that depends on no other line, so that any thread may do it. None for a false alarm."""
    with watch("verify"):
        verified = _verified(refitted(sighting) if analysis.localizer == "net" else sighting, analysis)
    if not verified or analysis.ocr == "none":
        return verified
    try:
        with watch("read"):
            [first] = load_engine(analysis.ocr, analysis.language).read([verified.sighting.crop()])
    except EngineError as error:
        return verified._replace(first_reading=failure_of(error))
    return verified._replace(first_reading=first)


def add_piece(chunk: Chunk, verified: Verified, size: tuple[int, int], analysis: Analysis) -> None:
    """Unless its reading bears out the verifier's doubts. A line that the engine fails on stays unread."""
    sighting, reading = verified.sighting, _final_reading(verified, analysis, chunk.lines)
    if isinstance(reading, Failure):
        chunk.failures += [reading] * all(failure.cause != "ocr" for failure in chunk.failures)
        reading = Reading()
    what = "the verifier has doubts, and its reading's confidence"
    if not verified.doubted or trace.reaches(sighting.life, what, reading.text_confidence or 0, SETTLING_CONFIDENCE):
        chunk.lines.append(_piece(sighting, verified.confidence, reading, size, chunk.span))
        trace.kept(sighting.life, chunk.lines[-1])


def _verified(sighting: Sighting, analysis: Analysis) -> Verified | None:
    if not analysis.verify:
        return Verified(sighting)
    verifier = load_verifier(analysis.verifier)
    confidence, score = verifier.confidence(sighting.crop(margins=(0, 0))), sighting.box.score
    if verifier.accepts(confidence, score):
        return Verified(sighting, confidence, verifier.doubts(confidence, score))
    reason = "the verifier's confidence is {:.2f}, below the {:.2f} that the localizer's score of {:.2f} calls for"
    trace.dropped(sighting.life, reason, confidence, verifier.least_confidence(score), score)
    return None


def _final_reading(verified: Verified, analysis: Analysis, before: list[Piece]) -> Reading | Failure:
    if not isinstance(first := verified.first_reading, tuple):
        return first or Reading()
    engine = load_engine(analysis.ocr, analysis.language)
    earlier = [hook.Reading(piece.text, piece.text_confidence) for piece in before[-RECENT_PIECES:]]
    try:
        text, confidence = hook.settled(engine, first, verified.sighting.second_crop, earlier)
    except EngineError as error:
        return failure_of(error)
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
