"""Whether a piece carries on an earlier one. Why the earlier one ended decides how alike their readings must be."""

import unicodedata

from rapidfuzz import fuzz

from indexer.pipeline.blocks.cells import box_of
from indexer.pipeline.records import Piece
from indexer.vision.box import Box
from indexer.vision.sighting import Ending

BRIEF_GAP_SECONDS, LONG_GAP_SECONDS = 0.32, 1.5
"""How long a line may be away and still be the same appearance; the second if it is faint or wanders."""
WANDER_SHARE, WANDER_OVERLAP_SECONDS = 0.25, 0.5
"""How far across the frame a wandering line may turn up, and how long before it was lost."""
FAINT_SCORE = 0.87
SAME_AREA_SHARE, SAME_HEIGHT_SHARE = 0.5, 0.35
DOUBLE_SHARE, DOUBLE_PERCENT = 0.7, 60
"""A line was found twice over if the briefer piece lies this much within the other, and they read this alike."""
EFFECT_SECONDS, EFFECT_PERCENT, EFFECT_WIDTH_SHARE = 1.0, 90, 0.95
"""A briefer piece may be a line that is being typed or wiped; and a faint line may show only in part at any time."""
SLIP_SECONDS = 0.5
SURE_CONFIDENCE = 0.93
CERTAIN_WRONG_LETTERS = 0.1
"""How many of a reading's letters may be expected to be wrong, for it to settle the tracker's doubt."""
DOUBTFUL_PERCENT, SHORT_PERCENT, SHORT_LETTERS = 70, 80, 8
"""How alike two doubtful readings must be; the second if they are shorter than this."""


def continues(a: Piece, b: Piece) -> bool:
    """`a` starts no later than `b`."""
    gap = b.start - a.end
    if a.wanders or b.wanders or ("roll" in (a.motion, b.motion) and gap < BRIEF_GAP_SECONDS):
        near = a.last.grown(WANDER_SHARE, WANDER_SHARE).overlap(b.first)
        if near and -WANDER_OVERLAP_SECONDS < gap < LONG_GAP_SECONDS and _read_alike(a, b):
            return True
    longest_gap = LONG_GAP_SECONDS if _in_doubt(a, b) else BRIEF_GAP_SECONDS
    if gap > longest_gap or "crawl" in (a.motion, b.motion) or not _in_place_of(a, b):
        return False
    if a.motion == b.motion == "static" and not (a.wanders or b.wanders):
        briefer = min(a, b, key=lambda line: line.duration)
        if -gap > DOUBLE_SHARE * briefer.duration:
            return not (a.text and b.text) or fuzz.partial_ratio(_folded(a), _folded(b)) > DOUBLE_PERCENT
    return _read_alike(a, b)


def _in_place_of(a: Piece, b: Piece) -> bool:
    """A still line may last have been seen in part, as in karaoke. Its own box is that of its best reading."""
    stands = a.motion == "static" and not a.wanders
    return same_place(a.last, b.first) or (stands and same_place(box_of(a), b.first))


def reach(piece: Piece, place: Box) -> Box:
    """Where a piece that continues this one, or that this one continues, may touch."""
    return place.grown(WANDER_SHARE, WANDER_SHARE) if piece.wanders or piece.motion == "roll" else place


def same_place(a: Box, b: Box) -> bool:
    shares_area = a.overlap(b) > SAME_AREA_SHARE * min(a.area, b.area)
    return shares_area and a.shared_height(b) > SAME_HEIGHT_SHARE * max(a.height, b.height)


def spelling(piece: Piece) -> str:
    """Every letter, mark and sign. Readings of one line often differ in their spaces."""
    return "".join(unicodedata.normalize("NFC", piece.text or "").split())


def _read_alike(a: Piece, b: Piece) -> bool:
    settled = _is_certain(a) and _is_certain(b) and (len(spelling(a)) == len(spelling(b)) or not _is_faint(a, b))
    if a.ending is Ending.ALTERED and not settled:
        return True
    if not a.text or not b.text:
        return False
    short, long = sorted((a, b), key=lambda line: len(spelling(line)))
    part, whole = _folded(short), _folded(long)
    may_be_part = short.duration < EFFECT_SECONDS or _is_faint(a, b)
    if may_be_part and len(part) < len(whole) and short.width < EFFECT_WIDTH_SHARE * long.width:
        ends = whole[: len(part)], whole[-len(part) :]
        if not part[-1].isdigit() and max(fuzz.ratio(part, end) for end in ends) >= EFFECT_PERCENT:
            return True
    if a.ending in (Ending.CHANGED, Ending.ALTERED) and (settled or not _is_faint(a, b)):
        return spelling(a) == spelling(b) or _is_slip(a, b)
    if part == whole or not _in_doubt(a, b):
        return part == whole
    same_figures = _figures(part) == _figures(whole)
    if len(part) < SHORT_LETTERS:
        return same_figures and fuzz.ratio(part, whole) >= SHORT_PERCENT
    return (same_figures or _letters(part) != _letters(whole)) and fuzz.ratio(part, whole) >= DOUBTFUL_PERCENT


def _is_slip(a: Piece, b: Piece) -> bool:
    """Whether one is a moment's misreading of the other, as when a light passes behind a letter."""
    briefer, one, other = min(a, b, key=lambda line: line.duration), _folded(a), _folded(b)
    alike = _figures(one) == _figures(other) and fuzz.ratio(one, other) >= EFFECT_PERCENT
    return briefer.duration < SLIP_SECONDS and not _is_certain(briefer) and alike


def _is_certain(piece: Piece) -> bool:
    """Of every letter. A confidence is a mean, so one doubtful accent hardly lowers a long line's."""
    return piece.text is not None and (1 - (piece.text_confidence or 0)) * len(piece.text) < CERTAIN_WRONG_LETTERS


def _in_doubt(a: Piece, b: Piece) -> bool:
    return _is_faint(a, b) or min(a.text_confidence or 0, b.text_confidence or 0) < SURE_CONFIDENCE


def _is_faint(a: Piece, b: Piece) -> bool:
    """As a watermark is over a bright sky. The tracker cannot be trusted with such a line."""
    return min(a.last.score, b.first.score) < FAINT_SCORE


def _folded(piece: Piece) -> str:
    return spelling(piece).casefold()


def _figures(text: str) -> list[str]:
    return list(filter(str.isdigit, text))


def _letters(text: str) -> list[str]:
    return list(filter(str.isalpha, text))
