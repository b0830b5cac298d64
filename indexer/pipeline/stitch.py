"""Join what is one appearance of one line: across chunk boundaries, and wherever tracking lost hold for a moment."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rapidfuzz import fuzz

from indexer.line import Line
from indexer.pipeline.records import Chunk, Piece
from indexer.vision.box import Box

BRIEF_GAP, WANDERING_GAP = 0.32, 1.5
"""Seconds that a line may be away and still count as the same appearance."""
FAIR, SURE = 0.93, 0.985
_NO_FIGURES = str.maketrans("", "", "0123456789")


def stitch(chunks: Sequence[Chunk]) -> list[Line]:
    """The lines of a video, in order of time and then of reading."""
    lines: list[Piece] = []
    at_seam: list[Piece] = []
    for chunk in chunks:
        pieces = _joined_by_reading(chunk.lines)
        twins = _twins([line for line in at_seam if pieces and line.end > pieces[0].start], pieces)
        continued = set(map(id, twins.values()))
        lines += [line for line in at_seam if id(line) not in continued]
        at_seam = [_joined(twins[id(piece)], piece) if id(piece) in twins else piece for piece in pieces]
    return _in_reading_order(_joined_by_reading(lines + at_seam))


def _twins(earlier: list[Piece], later: list[Piece]) -> dict[int, Piece]:
    """Chunks overlap a little, so both see a line at the boundary. The earlier pieces, by their twins' ids."""
    until = max((line.end for line in earlier), default=0)
    pairs = [(_likeness(a, b), a, b) for b in later if b.start < until for a in earlier]
    twins: dict[int, Piece] = {}
    taken = set()
    for likeness, a, b in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness > 0 and id(a) not in taken and id(b) not in twins:
            twins[id(b)] = a
            taken.add(id(a))
    return twins


def _likeness(a: Piece, b: Piece) -> float:
    together = min(a.end, b.end) - max(a.start, b.start)
    if (a.motion == "crawl") != (b.motion == "crawl") or not _same_place(a.last, b.first):
        return 0
    if a.motion == "crawl":
        return 2 - 2 * abs(a.start - b.start) - abs(a.end - b.end) / 2
    return together * a.last.overlap(b.first) if together > min(0.3, (a.end - a.start) / 2) else 0


def _joined_by_reading(pieces: list[Piece]) -> list[Piece]:
    done: list[Piece] = []
    recent: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        done += [line for line in recent if line.end < piece.start - WANDERING_GAP]
        recent = [line for line in recent if line.end >= piece.start - WANDERING_GAP]
        for line in [line for line in recent if _continues(line, piece)]:
            if _continues(line, piece):  # It may have changed, by being joined to another of them.
                recent.remove(line)
                piece = _joined(line, piece)
        recent.append(piece)
    return sorted(done + recent, key=lambda piece: piece.start)


def _continues(a: Piece, b: Piece) -> bool:
    gap = b.start - a.end
    if a.wanders or b.wanders or ("roll" in (a.motion, b.motion) and gap < BRIEF_GAP):
        near = a.last.grown(0.25, 0.25).overlap(b.first)
        if near and -0.5 < gap < WANDERING_GAP and _read_alike(a, b):
            return True
    faint = min(a.last.score, b.first.score) < 0.8 or _confidence(a, b) < FAIR  # as a watermark is, over a bright sky
    if (
        gap > (WANDERING_GAP if faint else BRIEF_GAP)
        or "crawl" in (a.motion, b.motion)
        or not _same_place(a.last, b.first)
    ):
        return False
    shorter = min(a, b, key=lambda line: line.end - line.start)
    if a.motion == b.motion == "static" and not (a.wanders or b.wanders):
        if -gap > 0.7 * (shorter.end - shorter.start):  # found twice over, unless it reads otherwise
            return not (a.text and b.text) or fuzz.partial_ratio(_letters(a), _letters(b)) > 60
        if shorter.ocr_engine and not shorter.text and shorter.end - shorter.start + gap < 0.8:  # caught in mid-effect
            return bool(a.text or b.text)
    return _read_alike(a, b)


def _read_alike(a: Piece, b: Piece) -> bool:
    if not a.text or not b.text:
        return False
    short, long = sorted((a, b), key=lambda line: len(_letters(line)))
    part, whole = _letters(short), _letters(long)
    if part == whole:
        return True
    brief, figures = short.end - short.start < 1, [list(filter(str.isdigit, text)) for text in (part, whole)]
    if brief and len(part) < len(whole) and not part[-1:].isdigit() and short.width < 0.95 * long.width:
        return fuzz.partial_ratio(part, whole) >= 90  # being typed, or wiped on or off
    only_figures_differ = part.translate(_NO_FIGURES) == whole.translate(_NO_FIGURES)
    if _confidence(a, b) < FAIR and len(part) >= 8 and not only_figures_differ:
        return fuzz.ratio(part, whole) >= 70
    return figures[0] == figures[1] and fuzz.ratio(part, whole) >= (80 if _confidence(a, b) < SURE else 97)


def _confidence(*lines: Line) -> float:
    return min(line.text_confidence or 0 for line in lines)


def _letters(line: Line) -> str:
    return "".join(filter(str.isalnum, (line.text or "").casefold()))


def _same_place(a: Box, b: Box) -> bool:
    return a.overlap(b) > 0.5 * min(a.area, b.area) and a.shared_height(b) > 0.35 * max(a.height, b.height)


def _joined(a: Piece, b: Piece) -> Piece:
    """One line, with the fuller and surer reading and its crop."""

    def worth(line: Piece) -> float:
        fullness = len(_letters(line)) * (line.text_confidence or 0) ** 4 if a.text or b.text else line.width
        return fullness * min(line.end - line.start, 3) ** 0.05

    return replace(
        max(a, b, key=worth),
        start=min(a.start, b.start),
        end=max(a.end, b.end),
        motion=a.motion if b.motion == "static" else b.motion,
        first=b.first if b.start < a.start - BRIEF_GAP else a.first,
        last=a.last if a.end > b.end + BRIEF_GAP else b.last,
        wanders=a.wanders or b.wanders,
    )


def _in_reading_order(lines: list[Piece]) -> list[Line]:
    """Lines that appear together go from the top down, and those level with each other from left to right."""
    turns = {id(lines[0]): 0} if lines else {}
    for before, line in pairwise(lines):
        turns[id(line)] = turns[id(before)] + (line.start - before.start > 0.12)
    lines = sorted(lines, key=lambda line: (turns[id(line)], line.first.top))
    rows = {id(lines[0]): 0} if lines else {}
    for above, line in pairwise(lines):
        level = turns[id(line)] == turns[id(above)] and line.first.top - above.first.top < above.height / 2
        rows[id(line)] = rows[id(above)] + (not level)
    return sorted(lines, key=lambda line: (rows[id(line)], line.left, line.start))
