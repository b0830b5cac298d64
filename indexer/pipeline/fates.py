"""What became of each candidate line in one frame, from the trace of a run's own analysis."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.line import Line
from indexer.pipeline.records import Piece
from indexer.times import precise_clock
from indexer.vision.box import Box
from indexer.vision.localize import WORTH_A_LOOK_SCORE
from indexer.vision.samples import PERIOD_SECONDS
from indexer.vision.trace import Drop, Life, Trace

SAME_CANDIDATE_SHARE = 0.75
"""A box that another covers by this much is the same candidate."""
OTHER_SIZE_TIMES = 2
SHORTEST_FAINT_HEIGHTS = 3


class Fate(NamedTuple):
    box: Box
    """In pixels of the frame."""
    stored: bool
    words: str


def fates_at(
    time: float, trace: Trace, lines: Sequence[Line], found: Sequence[Box], faint: Sequence[Box]
) -> list[Fate]:
    """From the top of the frame down. `found` and `faint` are what the localizer makes of this very frame."""
    stored = [
        Fate(life.place(time), True, _stored_as(piece, lines))
        for life, piece in trace.kept
        if life.start <= time < life.end
    ]
    followed = [drop for drop in trace.drops if isinstance(drop.subject, Life)]
    # A candidate that was never followed is still dropped for the reason given at the last look at its place.
    passed_over = [drop for drop in reversed(trace.drops) if _is_latest(drop, time, trace)]
    fates = stored + [_dropped(drop, time) for drop in followed if drop.subject[0] <= time < drop.subject[1]]
    candidates = [_dropped(drop, time) for drop in passed_over]
    candidates += [Fate(box, False, _not_sought(box, time, trace)) for box in found]
    candidates += [
        Fate(box, False, _too_faint(box))
        for box in faint
        if box.score < WORTH_A_LOOK_SCORE and box.width > SHORTEST_FAINT_HEIGHTS * box.height
    ]
    for fate in candidates:
        alike = (other.box for other in fates if other.box.height < OTHER_SIZE_TIMES * fate.box.height)
        if sum(map(fate.box.overlap, alike)) < SAME_CANDIDATE_SHARE * fate.box.area:
            fates.append(fate)
    return sorted(fates, key=lambda fate: (fate.box.top, fate.box.left))


def _stored_as(piece: Piece, lines: Sequence[Line]) -> str:
    """`lines` are what stitching made of the pieces."""
    meanwhile = [line for line in lines if line.start <= piece.start and piece.end <= line.end]
    row = max(meanwhile, key=lambda line: (line.image == piece.image, _shared(line, piece)))
    words = f"stored from {precise_clock(row.start)} to {precise_clock(row.end)}, {_read_as(row)}"
    return words if row.text == piece.text else f"{words}; joined to that row from a piece {_read_as(piece)}"


def _read_as(line: Line) -> str:
    if line.text is None:
        return "unreadable" if line.ocr_engine else "not read"
    return f"read as “{line.text}” ({line.text_confidence:.2f})"


def _shared(a: Line, b: Line) -> float:
    first, second = (Box(line.left, line.top, line.left + line.width, line.top + line.height) for line in (a, b))
    return first.overlap(second) / max(first.area, second.area, 1e-9)


def _dropped(drop: Drop, time: float) -> Fate:
    box = drop.subject.place(time) if isinstance(drop.subject, Life) else drop.subject
    return Fate(box, False, f"dropped: {drop.reason}")


def _last_look(box: Box, time: float, trace: Trace) -> float | None:
    """A frame between two samples is stood for by the one after it."""
    covering = (at for at, band in trace.looks if band.overlap(box) > SAME_CANDIDATE_SHARE * box.area)
    return max((at for at in covering if at < time + PERIOD_SECONDS), default=None)


def _is_latest(drop: Drop, time: float, trace: Trace) -> bool:
    if not isinstance(drop.subject, Box) or drop.time >= time + PERIOD_SECONDS:
        return False
    return drop.time >= time - PERIOD_SECONDS or drop.time == _last_look(drop.subject, time, trace)


def _too_faint(box: Box) -> str:
    return f"no candidate: the localizer's score is {box.score:.2f}, below {WORTH_A_LOOK_SCORE}"


def _not_sought(box: Box, time: float, trace: Trace) -> str:
    last = _last_look(box, time, trace)
    looked = "has not looked here" if last is None else f"last looked here at {precise_clock(last)}, and began no line"
    return f"not followed: the localizer scores it {box.score:.2f} in this frame, but the run {looked}"
