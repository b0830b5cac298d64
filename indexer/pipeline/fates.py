"""What became of each candidate line in one frame, from the trace of a run's own analysis."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.line import Line
from indexer.pipeline.blocks.cells import box_of
from indexer.pipeline.records import Piece
from indexer.times import precise_clock
from indexer.vision.box import Box
from indexer.vision.localize import WORTH_A_LOOK_SCORE
from indexer.vision.samples import NEAR_SECONDS, PERIOD_SECONDS
from indexer.vision.trace import Drop, Life, Trace

SAME_CANDIDATE_SHARE = 0.75
"""A box that another covers by this much is the same candidate."""
OTHER_SIZE_TIMES = 2
FAINTEST_SCORE, SHORTEST_FAINT_HEIGHTS = 0.08, 3


class Fate(NamedTuple):
    box: Box
    """In pixels of the frame."""
    stored: bool
    words: str


def fates_at(
    time: float, trace: Trace, lines: Sequence[Line], found: Sequence[Box], faint: Sequence[Box]
) -> list[Fate]:
    """From the top of the frame down. `found` and `faint` are what the localizer makes of this very frame."""

    def is_shown(life: Life) -> bool:
        """A line's times may be off by a frame or two, so one that the localizer finds here counts as well."""
        nearly = life.start - NEAR_SECONDS <= time < life.end + NEAR_SECONDS
        if life.start <= time < life.end or not nearly:
            return nearly
        others = [other.place(time) for other, _ in trace.kept if other.start <= time < other.end]
        return _covered(life.place(time), found) and not any(map(life.place(time).overlap, others))

    fates = [Fate(life.place(time), True, _stored_as(piece, lines)) for life, piece in trace.kept if is_shown(life)]
    fates += [_dropped(drop, time) for drop in trace.drops if isinstance(drop.subject, Life) and is_shown(drop.subject)]
    # A candidate that was never followed stays dropped, for the reason given at the last look at its place.
    candidates = [_dropped(drop, time) for drop in reversed(trace.drops) if _is_latest(drop, time, trace)]
    candidates += [Fate(box, False, _not_sought(box, time, trace)) for box in found]
    candidates += [Fate(box, False, _too_faint(box)) for box in faint if _is_worth_showing(box)]
    for fate in candidates:
        if not _covered(fate.box, [other.box for other in fates]):
            fates.append(fate)
    return sorted(fates, key=lambda fate: (fate.box.top, fate.box.left))


def _covered(box: Box, others: Sequence[Box]) -> bool:
    alike = (other for other in others if other.height < OTHER_SIZE_TIMES * box.height)
    return sum(map(box.overlap, alike)) >= SAME_CANDIDATE_SHARE * box.area


def _is_worth_showing(faint: Box) -> bool:
    return FAINTEST_SCORE < faint.score < WORTH_A_LOOK_SCORE and faint.width > SHORTEST_FAINT_HEIGHTS * faint.height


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
    first, second = box_of(a), box_of(b)
    return first.overlap(second) / max(first.area, second.area)


def _dropped(drop: Drop, time: float) -> Fate:
    box = drop.subject.place(time) if isinstance(drop.subject, Life) else drop.subject
    return Fate(box, False, f"dropped: {drop.reason}")


def _last_look(box: Box, time: float, trace: Trace) -> float | None:
    """Up to the sample that is nearest to `time`."""
    covering = (at for at, band in trace.looks if band.overlap(box) > SAME_CANDIDATE_SHARE * box.area)
    return max((at for at in covering if at < time + PERIOD_SECONDS / 2), default=None)


def _is_latest(drop: Drop, time: float, trace: Trace) -> bool:
    if not isinstance(drop.subject, Box) or drop.time >= time + PERIOD_SECONDS / 2:
        return False
    return drop.time >= time - PERIOD_SECONDS / 2 or drop.time == _last_look(drop.subject, time, trace)


def _too_faint(box: Box) -> str:
    return f"no candidate: the localizer's score is {box.score:.2f}, below {WORTH_A_LOOK_SCORE}"


def _not_sought(box: Box, time: float, trace: Trace) -> str:
    last = _last_look(box, time, trace)
    looked = "has not looked here" if last is None else f"last looked here at {precise_clock(last)}, and began no line"
    return f"not followed: the localizer scores it {box.score:.2f} in this frame, but the run {looked}"
