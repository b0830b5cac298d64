"""PP-OCR's own reading of a line. Its alphabet has Chinese, Japanese, and Latin with the commoner accents."""

import math
import re
import string
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.ocr.lexicon import rarity
from indexer.scripts import letter_script
from indexer.vision.nets import load_net

WEAK_WORD, DOUBTFUL = 0.8, 0.9
"""A line with a word below the first confidence is no surer than the second, however sure the rest is."""
RIVAL_ODDS, SPACE_ODDS, DROPPED_ODDS, SHORTEST_RESPELT_LETTERS = 0.02, 0.01, 0.05, 4
"""How likely a rival, space or letter must be beside what was read. A shorter word too easily turns into another."""
COMMON_NATS, COMMONEST_NATS = 11.5, 7.0
"""Two words may have been run together if both are within the first rarity and one the second. Names seldom are."""
_BLANK, _SPACE = 0, -1
_WIDE_LETTER = re.compile("[０-９Ａ-Ｚａ-ｚ]")


class Character(NamedTuple):
    text: str
    chance: float
    step: int
    rival: str = ""
    """The next likeliest character, if it stands a chance."""
    apart: bool = False
    """Whether a space before it stands a chance."""
    dropped: str = ""
    """A letter before it that stands a chance."""


class Word(NamedTuple):
    text: str
    confidence: float


@cache
def alphabet() -> list[str]:
    """What each of the net's classes writes. Wide Latin letters, which it reads in spaced titles, become plain ones."""
    signs = load_net("recogniser").get_modelmeta().custom_metadata_map["character"].splitlines()
    return ["", *(unicodedata.normalize("NFKC", s) if _WIDE_LETTER.match(s) else s for s in signs), " "]


def characters(logits: Array) -> list[Character]:
    """The likeliest path through CTC's (steps, characters) logits."""
    best, signs = logits.argmax(axis=1), alphabet()
    for before, after in _wide_gaps(best):
        # The model is shy of spaces in tight type, so in a wide gap one that comes second to nothing counts.
        if (logits[before:after, _SPACE] - logits[before:after, _BLANK]).max() > -2.5:
            best[before] = len(signs) - 1
    steps = np.flatnonzero((best != _BLANK) & (np.diff(best, prepend=_BLANK) != 0))
    odds = logits[steps]
    odds -= odds.max(axis=1, keepdims=True)
    chances = 1 / np.exp(odds, out=odds).sum(axis=1)
    odds[np.arange(len(steps)), best[steps]] = 0
    rivals = [signs[n] * bool(row[n] > RIVAL_ODDS) for row, n in zip(odds, odds.argmax(axis=1), strict=True)]
    spaces = logits[:, _SPACE] - logits[np.arange(len(best)), best] > math.log(SPACE_ODDS)
    apart = [bool(spaces[before : step + 1].any()) for before, step in pairwise([0, *steps])]
    texts, dropped = [signs[n] for n in best[steps]], _dropped(logits, best, steps)
    return list(map(Character, texts, chances.tolist(), steps.tolist(), rivals, apart, dropped))


def _dropped(logits: Array, best: Array, steps: Array) -> list[str]:
    """Before each of the `steps`, the likeliest small letter that lost to a blank or a neighbour, as in a ligature."""
    letters = _small_letters()
    odds = logits[:, letters] - logits[np.arange(len(best)), best, None]
    found = []
    for before, step in pairwise([0, *steps]):
        between = odds[before : step + 1].max(axis=0)
        between[(letters == best[before]) | (letters == best[step])] = -np.inf
        found.append(string.ascii_lowercase[between.argmax()] * bool(between.max() > math.log(DROPPED_ODDS)))
    return found


@cache
def _small_letters() -> Array:
    return np.array([alphabet().index(letter) for letter in string.ascii_lowercase])


def words(line: Sequence[Character]) -> list[Word]:
    """Each word with the mean probability of its letters."""
    found = []
    for space, run in groupby(line, lambda character: character.text.isspace()):
        if not space:
            word = list(run)
            # Doubt about a comma or a currency sign is no reason to distrust its word.
            chances = [character.chance for character in word if character.text.isalnum()] or [word[0].chance]
            found += [Word(_with_capital_i(text), fmean(chances)) for text in _known_words(word)]
    if any(text.isdigit() and chance > 0.9 for text, chance in found):
        # Beside other figures, a toss-up between 0 and O is a nought.
        return [Word("0", 1) if word.text in "0O" and 0.4 < word.confidence < 0.9 else word for word in found]
    return found


def confidence_of(line: Sequence[Word]) -> float:
    mean = fmean([word.confidence for word in line], [len(word.text) for word in line])
    weak = any(word.confidence < WEAK_WORD and any(map(str.isalnum, word.text)) for word in line)
    return min(mean, DOUBTFUL) if weak else mean


def is_han(sign: str) -> bool:
    """Whether it is a character of Chinese or Japanese."""
    return letter_script(sign[0]) in ("Hani", "Jpan")


def _wide_gaps(best: Array) -> list[tuple[int, int]]:
    """The runs of blank steps between letters that stand clearly further apart than most."""
    filled = np.flatnonzero(best != _BLANK)
    pitches = np.diff(filled)
    usual = np.diff(filled[np.diff(best, prepend=_BLANK)[filled] != 0])
    if len(usual) < 2:
        return []
    wide = np.flatnonzero((pitches > 1) & (pitches > 1.15 * usual.mean()))
    return [(filled[n] + 1, filled[n + 1]) for n in wide]


def _known_words(word: Sequence[Character]) -> list[str]:
    """A Latin word that is in no list becomes known ones, if a rival, a dropped letter or a space makes it so."""
    text = "".join(character.text for character in word)
    letters = [n for n, character in enumerate(word) if character.text.isalpha() and character.text < "\u0250"]
    respelt = [text[:n] + word[n].dropped + text[n:] for n in letters[1:] if word[n].dropped]
    parted = []
    if len(letters) >= SHORTEST_RESPELT_LETTERS:
        respelt += [text[:n] + word[n].rival + text[n + 1 :] for n in letters if word[n].rival.isalpha()]
        parted = [[text[:n], text[n:]] for n in letters[1:] if word[n].apart]
    elif len(letters) + 1 < SHORTEST_RESPELT_LETTERS:
        return [text]
    if not (respelt or parted) or word_rarity(text) < math.inf:
        return [text]
    parted = [
        way
        for way in parted
        if max(map(word_rarity, way)) < COMMON_NATS and min(map(word_rarity, way)) < COMMONEST_NATS
    ]
    ways = [[text], *([way] for way in respelt), *parted]
    return min(ways, key=lambda way: sum(map(word_rarity, way)))


def word_rarity(text: str) -> float:
    letters = text.strip(string.punctuation)
    return ((letters[1:] or letters in ("I", "a", "A")) and rarity("Latn", letters)) or math.inf


def _with_capital_i(text: str) -> str:
    """In most sans-serif type l and I are one stroke; among capitals it is an I."""
    return re.sub(r"\bl(?=[A-Z]{2})|(?<=[A-Z]{2})l(?![a-z])|(?<=[A-Z])l(?=[A-Z]{2})", "I", text)
