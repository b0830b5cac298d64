"""The default engine: the quick reader first, and PP-OCR only for the lines or words that it is unsure of."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from indexer.arrays import Grey
from indexer.ocr import ppocr
from indexer.ocr.characters import word_rarity
from indexer.ocr.glyphs import UNKNOWN
from indexer.ocr.look_alikes import only_look_alikes
from indexer.ocr.quick import Word, quick_words
from indexer.scripts import is_latin
from indexer.vision.nets import load_net

MOST_DOUBT_LETTERS, MOST_KNOWN_DOUBT_LETTERS, MOST_ACCENTED_DOUBT_LETTERS = 0.04, 0.2, 0.04
"""For a word to stand: one that is in no list, one that is, and any in a line with accents, which are easily lost."""
KNOWN_LETTERS = 3
"""Nearly any shorter string is in the lexicon."""
SHORTEST_PIECE_HEIGHTS, MOST_PIECES_SHARE = 2.5, 0.65
"""PP-OCR needs this much of a line to go by, and gets all of it if the pieces come to more than the share."""
SECOND_OPINION_DOUBT_LETTERS, SECOND_OPINION_EDITS_A_LETTER = 0.7, 0.26

Line = tuple[str, float]


class Cascade:
    def __init__(self) -> None:
        for name in ("quick", "recogniser", "scripts"):
            load_net(name)

    def read(self, crops: Sequence[Grey]) -> list[Line]:
        return [_read(crop, quick_words(crop)) for crop in crops]


def _read(crop: Grey, words: list[Word]) -> Line:
    return (_is_plain(words) and _in_pieces(crop, words)) or _thoroughly(crop, words)


def _is_plain(words: list[Word]) -> bool:
    """Whether the line is in Latin letters for certain. Loose letters may be a spaced title, or a pattern."""
    text = "".join(word.text for word in words)
    return UNKNOWN not in text and sum(map(str.isalnum, text)) > len(words) and not only_look_alikes(text)


def _in_pieces(crop: Grey, words: list[Word]) -> Line | None:
    """The words that stand, and between them PP-OCR's reading of the rest; None if it had better read all."""
    unsure = _unsure(words, SHORTEST_PIECE_HEIGHTS * len(crop) / crop.shape[1])
    if sum(words[n].right - words[n].left for n in unsure) > MOST_PIECES_SHARE:
        return None
    parts: list[Line] = []
    for is_unsure, run in groupby(enumerate(words), lambda numbered: numbered[0] in unsure):
        own = [word for _, word in run]
        if not is_unsure:
            parts += [(word.text, 1 - word.doubt / len(word.text)) for word in own]
            continue
        left = 0 if own[0] is words[0] else own[0].left
        right = 1 if own[-1] is words[-1] else own[-1].right
        parts.append(_thoroughly(crop[:, round(left * crop.shape[1]) : round(right * crop.shape[1])], own))
        if not (parts[-1][0] and is_latin(parts[-1][0])):
            return None
    texts, confidences = zip(*parts, strict=True)
    return " ".join(texts), min(fmean(confidences, list(map(len, texts))), (1 + min(confidences)) / 2)


def _unsure(words: list[Word], shortest: float) -> set[int]:
    """The numbers of the words in doubt, and of enough neighbours to make up the `shortest` share of the line."""
    accented, found = not all(word.text.isascii() for word in words), set[int]()
    for number, word in enumerate(words):
        most = MOST_KNOWN_DOUBT_LETTERS if _is_known(word.text) else MOST_DOUBT_LETTERS
        is_loose_end = number in (0, len(words) - 1) and not any(map(str.isalnum, word.text))  # perhaps an emblem
        if word.doubt > (MOST_ACCENTED_DOUBT_LETTERS if accented else most) or is_loose_end:
            first = last = number
            while words[last].right - words[first].left < shortest and last - first + 1 < len(words):
                first, last = max(first - 1, 0), min(last + 1, len(words) - 1)
            found.update(range(first, last + 1))
    return found


def _is_known(text: str) -> bool:
    return len(text) >= KNOWN_LETTERS and word_rarity(text) < math.inf


def _thoroughly(crop: Grey, words: list[Word]) -> Line:
    """PP-OCR's reading. It drops a letter or a space now and then, which the quick reader's `words` may have."""
    text, confidence = ppocr.read(crop, " ".join(word.text for word in words))
    own = text.split(" ")
    others = [word for word in words if word.text not in own and _is_known(word.text)]
    pairs = {a.text + b.text: f"{a.text} {b.text}" for a, b in pairwise(words) if a in others and b in others}

    def better(word: str) -> str:
        if _is_known(word) or not word.isascii() or any(map(str.isdigit, word)):
            return word
        most = int(SECOND_OPINION_EDITS_A_LETTER * (len(word) + 1))
        sure = (other.text for other in others if other.doubt < SECOND_OPINION_DOUBT_LETTERS)
        return next((other for other in sure if Levenshtein.distance(word, other) <= most), pairs.get(word, word))

    return " ".join(map(better, own)), confidence
