"""The quick reader: a small net for Latin type, which reads a line for a fraction of PP-OCR's cost."""

import string
import unicodedata
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.ocr.glyphs import ACCENTS, UNKNOWN
from indexer.vision.nets import load_net

HEIGHT_PIXELS, COLUMN_PIXELS = 32, 4
GLYPHS = ["", " ", UNKNOWN, *string.digits, *string.ascii_letters, *string.punctuation, *"ß«»—·•€£°", *ACCENTS]
"""The net's classes. The first is CTC's blank, and `UNKNOWN` stands for a run of anything that is not listed."""
_BLANK, _SPACE = 0, 1


def prepared(crop: Grey, stretch: float = 1.0) -> Array:
    """The crop as the net takes it: an even number of columns wide, from about -1 to 1."""
    pairs = max(2, round(stretch * crop.shape[1] * HEIGHT_PIXELS / len(crop) / COLUMN_PIXELS / 2))
    method = cv2.INTER_AREA if len(crop) > 1.3 * HEIGHT_PIXELS else cv2.INTER_LINEAR
    picture = cv2.resize(crop, (2 * pairs * COLUMN_PIXELS, HEIGHT_PIXELS), interpolation=method)
    mean, spread = (value.item() for value in cv2.meanStdDev(picture))
    return (picture - np.float32(mean)) * np.float32(0.7 / (spread + 3))


class Word(NamedTuple):
    text: str
    doubt: float
    """About how many of its letters and of the spaces beside it are wrong or missing."""
    left: float
    right: float
    """From the middle of one space to the middle of the next, as shares of the crop's width."""


def quick_words(crop: Grey) -> list[Word]:
    logits = load_net("quick").run(None, {"grey": prepared(crop)[None, None]})[0][0]
    best = logits.argmax(axis=1)
    columns = np.arange(len(best))
    chances = np.exp(logits - logits[columns, best, None])
    chances /= chances.sum(axis=1, keepdims=True)
    doubts = _doubts(chances, best).cumsum().tolist()
    starts = columns[(best != np.append(-1, best[:-1])) & (best != _BLANK)]
    found, text, left = [], "", 0
    for column, glyph in [*zip(starts.tolist(), best[starts].tolist(), strict=True), (len(best) - 1, _SPACE)]:
        if glyph != _SPACE:
            text += GLYPHS[glyph]
        elif text:
            doubt = doubts[column] - (doubts[left - 1] if left else 0)
            found.append(Word(unicodedata.normalize("NFC", text), doubt, left / len(best), (column + 1) / len(best)))
            text, left = "", column
    return found


def _doubts(chances: Array, best: Array) -> Array:
    """For each column, the chance of a glyph that would change the reading, and not just move a letter's edge."""
    columns, filled = np.arange(len(best)), best != _BLANK
    before = best[np.maximum.accumulate(np.where(filled, columns, 0))]
    after = best[np.minimum.accumulate(np.where(filled, columns, len(best) - 1)[::-1])[::-1]]
    left, right = np.append(_BLANK, best[:-1]), np.append(best[1:], _BLANK)
    others = chances.copy()
    for harmless in best, left, right:
        others[columns, harmless] = 0
    others[:, _BLANK] = 0
    doubts = others.sum(axis=1)
    # A glyph is lost only if all of its columns are, and two like letters run together if no blank parts them.
    starts = np.flatnonzero(best != np.append(-1, best[:-1]))
    needed = filled[starts] | (before[starts] == after[starts])
    doubts[starts] = np.maximum(doubts[starts], needed * np.minimum.reduceat(1 - chances[columns, best], starts))
    return doubts
