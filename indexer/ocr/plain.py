"""A line as PP-OCR reads it, checked against the script reader's view of the same line."""

import unicodedata

import numpy as np
from rapidfuzz.distance import Levenshtein

from indexer.arrays import Array
from indexer.ocr.characters import Character, Word, confidence_of, is_han, words
from indexer.ocr.glyphs import ACCENTS, GLYPHS, HAN, UNKNOWN

LEGIBLE, LEGIBLE_ALONE = 0.76, 0.86
"""Below these confidences a line, or a line of one word, is more often a pattern than text, unless both nets agree."""
SCRAP, SCRAP_LETTERS = 0.76, 3
"""A word at the end of a line may be no word at all if it is less sure than this, and no longer."""
MISSED_SPACE = 0.9
"""PP-OCR runs tight words together. A space is put in where the script reader finds one this likely."""
SEEN_ACCENT = 0.8
MARGIN_COLUMNS, MOST_COLUMNS_A_LETTER = 24, 18
"""A few letters out of a longer line than these allow are a pattern, or look-alikes in another script."""


def plain_line(known: list[Character], chances: Array) -> tuple[str, float]:
    """The text and confidence of PP-OCR's characters. `chances` are the script reader's, (columns, glyphs)."""
    seen = _likeliest_path(chances)
    line = words(_with_spaces([_accented(character, chances) for character in known], seen))
    if not line:
        return "", 0.0
    confidence, glyphs = confidence_of(line), "".join(glyph for glyph, _ in seen)
    line = _without_scraps(line, glyphs)
    text = " ".join(word.text for word in line)
    sparse = len(chances) > MARGIN_COLUMNS + MOST_COLUMNS_A_LETTER * len(text.replace(" ", ""))
    legible = _agree(text, glyphs) or confidence > (LEGIBLE if len(line) > 1 else LEGIBLE_ALONE)
    return text if legible and not sparse else "", confidence


def agreed(text: str, chances: Array) -> bool:
    """Whether the script reader sees the letters of `text`, and no others."""
    return _agree(text, "".join(glyph for glyph, _ in _likeliest_path(chances)))


def figures(chances: Array) -> str:
    """The digits that the script reader sees."""
    return "".join(glyph for glyph, _ in _likeliest_path(chances) if glyph.isdigit())


def _agree(text: str, glyphs: str) -> bool:
    return len(_letters(text)) > 1 and _letters(text) == _letters(glyphs)


def _likeliest_path(chances: Array) -> list[tuple[str, float]]:
    best = chances.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1) != 0)
    peaks = np.maximum.reduceat(chances.max(axis=1), starts)
    return [(GLYPHS[n], peak) for n, peak in zip(best[starts].tolist(), peaks.tolist(), strict=True) if n]


def _accented(character: Character, chances: Array) -> Character:
    """Where PP-OCR wavers over an accent that the script reader sees, the accent is there."""
    plain, marked = sorted([character.text, character.rival])
    accent = unicodedata.normalize("NFD", marked).removeprefix(plain)
    if not plain or len(accent) != 1 or accent not in ACCENTS:
        return character
    near = chances[max(0, 2 * character.step - 1) : 2 * character.step + 4, GLYPHS.index(accent)]
    return character._replace(text=marked, rival="") if near.max() > SEEN_ACCENT else character


def _with_spaces(known: list[Character], seen: list[tuple[str, float]]) -> list[Character]:
    """With the spaces that the script reader is sure of, where both nets have the same letters around them."""
    read, glyphs = "".join(character.text[0] for character in known), "".join(glyph for glyph, _ in seen)
    spaced, edits = list(known), list(Levenshtein.editops(read, glyphs))
    for tag, at, glyph in ((edit.tag, edit.src_pos, edit.dest_pos) for edit in edits[::-1]):
        if tag == "insert" and glyphs[glyph] == " " and seen[glyph][1] > MISSED_SPACE and 0 < at < len(read):
            pair = read[at - 1 : at + 1]
            if pair == glyphs[glyph - 1 : glyph + 2 : 2] and pair.isalnum() and not pair.isdigit():
                spaced.insert(at, Character(" ", 1, known[at].step))
    return spaced


def _without_scraps(line: list[Word], glyphs: str) -> list[Word]:
    """Without an emblem or a piece of the picture at either end, which the two nets take for different letters."""
    seen = {_letters(word) for word in glyphs.split()}

    def is_scrap(word: Word) -> bool:
        letters = _letters(word.text)
        return 0 < len(letters) <= SCRAP_LETTERS and word.confidence < SCRAP and letters not in seen

    first, last = (len(line) > 1 and is_scrap(line[end]) for end in (0, -1))
    return line[first : len(line) - last]


def _letters(text: str) -> str:
    """What the two nets can agree on."""
    composed = unicodedata.normalize("NFC", text)
    return "".join(HAN if is_han(sign) else sign.lower() for sign in composed if sign.isalnum() or sign == UNKNOWN)
