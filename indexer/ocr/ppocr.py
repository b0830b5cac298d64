"""PP-OCRv6 small, in the 8-bit form that `workflows/slim_recogniser.py` makes. Latin scripts, Chinese, Japanese."""

import re
from collections.abc import Sequence
from itertools import compress, groupby
from statistics import fmean

import cv2
import numpy as np

from indexer.arrays import Array, Grey
from indexer.vision.nets import load_net

HEIGHT, STEP = 48, 8
SQUEEZE = 0.87
"""Ordinary type reads as well this much narrower, and the cost goes with the width."""
WIDEST = 400 * STEP
LEGIBLE, LEGIBLE_ALONE = 0.76, 0.86
"""Scripts that the model lacks come out as look-alike letters, nearly always below these confidences."""
_BLANK, _SPACE = 0, -1


class PPOCR:
    def __init__(self) -> None:
        self._net = load_net("recogniser")
        self._alphabet = ["", *self._net.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]

    def read(self, crops: Sequence[Grey]) -> list[tuple[str, float]]:
        return [self._decode(self._net.run(None, {"x": _prepared(crop)})[0][0]) for crop in crops]

    def _decode(self, logits: Array) -> tuple[str, float]:
        words = self._words(logits)
        if not words:
            return "", 0.0
        confidence = fmean([chance for _, chance in words], [len(word) for word, _ in words])
        if any(word.isdigit() and chance > 0.9 for word, chance in words):
            # Beside other figures, a toss-up between 0 and O is a nought.
            words = [("0", 1) if word in "0O" and 0.4 < chance < 0.9 else (word, chance) for word, chance in words]
        among_good = confidence > 0.93 and len(words) > 1
        legible = [chance > (LEGIBLE if among_good and word[1:] else LEGIBLE_ALONE) for word, chance in words]
        text = " ".join(word for word, _ in compress(words, legible))
        if any(len(word) > 1 and not kept for (word, _), kept in zip(words, legible, strict=True)):
            confidence = min(confidence, 0.9)  # However sure the rest is, a word is missing.
        # A few letters out of a long line are look-alikes in a script that it cannot read.
        sparse = len(logits) > 12 + 9 * len(text.replace(" ", ""))
        return "" if confidence < LEGIBLE or sparse else _with_capital_i(text), confidence

    def _words(self, logits: Array) -> list[tuple[str, float]]:
        """The likeliest path through CTC's steps, as words with the mean probability of their letters."""
        best = logits.argmax(axis=1)
        for before, after in _wide_gaps(best):
            # The model is shy of spaces in tight type, so in a wide gap one that comes second to nothing counts.
            if (logits[before:after, _SPACE] - logits[before:after, _BLANK]).max() > -2.5:
                best[before] = len(self._alphabet) - 1
        steps = np.flatnonzero((best != _BLANK) & (np.diff(best, prepend=_BLANK) != 0))
        odds = logits[steps]
        odds -= odds.max(axis=1, keepdims=True)
        letters = zip([self._alphabet[n] for n in best[steps]], 1 / np.exp(odds, out=odds).sum(axis=1), strict=True)
        words = [list(word) for space, word in groupby(letters, lambda letter: letter[0].isspace()) if not space]
        # Doubt about a comma or a currency sign is no reason to distrust its word.
        chances = [[chance for sign, chance in word if sign.isalnum()] or [word[0][1]] for word in words]
        return [("".join(sign for sign, _ in w), fmean(chance)) for w, chance in zip(words, chances, strict=True)]


def _wide_gaps(best: Array) -> list[tuple[int, int]]:
    """The runs of blank steps between letters that stand clearly further apart than most."""
    filled = np.flatnonzero(best != _BLANK)
    pitches = np.diff(filled)
    usual = np.diff(filled[np.diff(best, prepend=_BLANK)[filled] != 0])
    if len(usual) < 2:
        return []
    wide = np.flatnonzero((pitches > 1) & (pitches > 1.15 * usual.mean()))
    return [(filled[n] + 1, filled[n + 1]) for n in wide]


def _prepared(crop: Grey) -> Array:
    width = STEP * max(2, round(SQUEEZE * crop.shape[1] * HEIGHT / crop.shape[0] / STEP))
    method = cv2.INTER_AREA if len(crop) > 1.5 * HEIGHT else cv2.INTER_CUBIC
    picture = cv2.resize(crop, (min(width, WIDEST), HEIGHT), interpolation=method).astype(np.float32)
    darkest, brightest, _, _ = cv2.minMaxLoc(picture)
    return ((picture - (darkest + brightest) / 2) * (1.8 / max(brightest - darkest, 30)))[None, None]


def _with_capital_i(text: str) -> str:
    """In most sans-serif type l and I are one stroke; among capitals it is an I."""
    return re.sub(r"\bl(?=[A-Z]{2})|(?<=[A-Z]{2})l(?![a-z])|(?<=[A-Z])l(?=[A-Z]{2})", "I", text)
