"""Join the pieces of one appearance of a line: across chunk boundaries, and where tracking lost hold of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from indexer.line import Line
from indexer.pipeline.blocks.cells import box_of
from indexer.pipeline.continuation import BRIEF_GAP_SECONDS, LONG_GAP_SECONDS, continues, reach, same_place, spelling
from indexer.pipeline.records import Chunk, Piece
from indexer.vision.grid import Grid

CELL_SHARES = (0.1, 0.04)
LEAST_SHARED_SECONDS = 0.3
"""Two chunks' pieces are one line if they share this long, or half of the first."""
ITEM_START_SECONDS, ITEM_END_SECONDS = 1.0, 4.0
"""By how much two chunks may disagree on when a ticker's item enters, or else on when it leaves."""
CONFIDENCE_POWER, DURATION_POWER, ENOUGH_SECONDS = 4, 0.05, 3
"""Of two pieces, the reading and crop stay of the one with the greater length times these powers."""
TOGETHER_SECONDS = 0.12


def stitch(chunks: Sequence[Chunk]) -> list[Line]:
    """The lines of one programme, in order of time and then of reading."""
    lines: list[Piece] = []
    at_seam: list[Piece] = []
    for chunk in chunks:
        pieces = _rejoined(chunk.lines)
        twins = _twins([line for line in at_seam if pieces and line.end > pieces[0].start], pieces)
        continued = set(map(id, twins.values()))
        lines += [line for line in at_seam if id(line) not in continued]
        at_seam = [_joined(twins[id(piece)], piece) if id(piece) in twins else piece for piece in pieces]
    return _in_reading_order(_rejoined(lines + at_seam))


def _twins(earlier: list[Piece], later: list[Piece]) -> dict[int, Piece]:
    """Chunks overlap a little, so both see a line at the boundary. The earlier pieces, by their twins' ids."""
    places = Grid(((line.last, line) for line in earlier), CELL_SHARES)
    pairs = [(_fit(a, b), a, b) for b in later for a in places.near(b.first).values() if b.start < a.end]
    twins: dict[int, Piece] = {}
    taken = set()
    for fit, a, b in sorted(pairs, key=lambda pair: -pair[0]):
        if fit > 0 and id(a) not in taken and id(b) not in twins:
            twins[id(b)] = a
            taken.add(id(a))
    return twins


def _fit(a: Piece, b: Piece) -> float:
    if (a.motion == "crawl") != (b.motion == "crawl") or not same_place(a.last, b.first):
        return 0
    if a.motion == "crawl":
        return 1 - abs(a.start - b.start) / ITEM_START_SECONDS - abs(a.end - b.end) / ITEM_END_SECONDS
    shared = min(a.end, b.end) - max(a.start, b.start)
    return shared * a.last.overlap(b.first) if shared > min(LEAST_SHARED_SECONDS, a.duration / 2) else 0


def _rejoined(pieces: list[Piece]) -> list[Piece]:
    done: list[Piece] = []
    recent: Grid[Piece] = Grid(cell=CELL_SHARES)
    for piece in sorted(pieces, key=lambda piece: piece.start):
        start = piece.start
        for key, line in recent.near(reach(piece, piece.first)).items():
            if line.end < start - LONG_GAP_SECONDS:
                done.append(line)
                recent.remove(key)
            elif continues(line, piece):
                piece = _joined(line, piece)
                recent.remove(key)
        recent.add(reach(piece, piece.last.joined(box_of(piece)) if piece.motion == "static" else piece.last), piece)
    return sorted([*done, *recent], key=lambda piece: piece.start)


def _joined(a: Piece, b: Piece) -> Piece:
    """One line, with the fuller and surer reading and its crop."""

    def worth(line: Piece) -> float:
        fullness = len(spelling(line)) * (line.text_confidence or 0) ** CONFIDENCE_POWER
        return (fullness if a.text or b.text else line.width) * min(line.duration, ENOUGH_SECONDS) ** DURATION_POWER

    latest = a if a.end > b.end + BRIEF_GAP_SECONDS else b
    return replace(
        max(a, b, key=worth),
        start=min(a.start, b.start),
        end=max(a.end, b.end),
        motion=a.motion if b.motion == "static" else b.motion,
        first=b.first if b.start < a.start - BRIEF_GAP_SECONDS else a.first,
        last=latest.last,
        ending=latest.ending,
        wanders=a.wanders or b.wanders,
    )


def _in_reading_order(lines: list[Piece]) -> list[Line]:
    """Lines that appear together go from the top down, and those level with each other from left to right."""
    turns = {id(lines[0]): 0} if lines else {}
    for before, line in pairwise(lines):
        turns[id(line)] = turns[id(before)] + (line.start - before.start > TOGETHER_SECONDS)
    lines = sorted(lines, key=lambda line: (turns[id(line)], line.first.top))
    rows = {id(lines[0]): 0} if lines else {}
    for above, line in pairwise(lines):
        level = turns[id(line)] == turns[id(above)] and line.first.top - above.first.top < above.height / 2
        rows[id(line)] = rows[id(above)] + (not level)
    return sorted(lines, key=lambda line: (rows[id(line)], line.left, line.start))
