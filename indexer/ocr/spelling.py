"""From the script reader's glyphs to words: which of the likely strings, and in the letters of which script.

A writing is a script, or Persian or Urdu, which spell some Arabic shapes with letters of their own. The best
spelling of a line has likely glyphs, common words, and few changes of writing.
"""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from bidi import get_display

from indexer.arrays import Array
from indexer.ocr.beam import likeliest
from indexer.ocr.glyphs import ACCENTS, LETTERS, NON_JOINER, NUMBERS, SHAPES, glyphs_of
from indexer.ocr.lexicon import rarity

SURE_SPACE = 0.9
"""A line is cut into words where a space is this likely. Less likely ones are left to the spelling."""
LEXICON_WEIGHT = 0.4
UNKNOWN_WORD_NATS, LETTER_NATS = 8.0, 2.7
"""The rarity of a word that is not in the lexicon: so much, and so much more for each letter."""
TO_LATIN_NATS, SWITCH_NATS, MISFIT_NATS = 2.0, 4.0, 4.0
"""The costs of a change of writing, to or from Latin and otherwise, and of a glyph from another script in a word."""
SECONDED_NATS, SECONDED_ACCENTS_NATS, UNLIKELY_NATS = 3.0, 0.5, 8.0
"""What PP-OCR's sure reading adds to a string, more if the accents agree, and how far behind it may start."""
NEAR_NATS = 1.2
"""The cost of a glyph that only some fonts use for a letter, or of a letter from a neighbouring language."""
RARER_NATS = {"Persian": 0.1, "Urdu": 1.0}
"""What each word costs in these writings, so that Arabic wins where nothing speaks for them."""
LONGEST_THAI_WORD = 14

_ARABIC = ("Arab", "Persian", "Urdu")
_RIGHT_TO_LEFT = (*_ARABIC, "Hebr")
_GLYPHS = {script: set(glyphs_of(letters)) for script, letters in LETTERS.items()}
_GLYPHS |= {writing: set(LETTERS["Arab"]) for writing in _ARABIC}
_FAMILIES = [("Latn", "Cyrl", "Grek"), _ARABIC, ("Hebr",), ("Deva",), ("Thai",), ("Kore",)]
_RUNS = re.compile(
    "|".join(f"([{''.join(set().union(*map(_GLYPHS.__getitem__, family)))}]+)" for family in _FAMILIES) + "|."
)
# In some fonts only: geometric type draws Л as Λ, and italics draw и as u.
_NEAR = {"Cyrl": dict(zip("ΛΔλκku", "ЛДлкки", strict=True)), "Grek": dict(zip("ЛДкkuv", "ΛΔκκυν", strict=True))}
_LETTER_OF = {script: str.maketrans({v: k for k, v in SHAPES[script].items()} | _NEAR[script]) for script in SHAPES}
_NEIGHBOURS = {"Arab": "پچژگکۀٹڈڑںھےۓ", "Persian": "ةيكإٹڈڑںھےۓ", "Urdu": "ةيكإأ"}
_UNACCENTED = str.maketrans("łŁđĐıøØ", "lLdDioO", ACCENTS)
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


class Spelt(NamedTuple):
    """What lies between two sure spaces."""

    text: str
    """From left to right, as it is shown."""
    chance: float
    start: int
    stop: int
    """Its columns."""


class _Path(NamedTuple):
    score: float
    texts: tuple[str, ...]


def spell(chances: Array, second_opinion: Callable[[int, int], tuple[str, float]]) -> list[Spelt]:
    """The words of a line, from the reader's (columns, glyphs) probabilities.

    `second_opinion` gives PP-OCR's text and confidence between two columns.
    """
    spaces = np.flatnonzero(chances[:, NUMBERS[" "]] > SURE_SPACE).tolist()
    spans = [(before + 1, after) for before, after in pairwise([-1, *spaces, len(chances)]) if after > before + 1]
    paths, certainties = {"Latn": _Path(0, ())}, []
    for start, stop in spans:
        strings: dict[str, float] = {}
        for glyphs, chance in likeliest(chances[start:stop]).items():
            strings[glyphs.strip()] = strings.get(glyphs.strip(), 0) + chance
        odds = _seconded(strings, *second_opinion(start, stop))
        ways = [_extended(paths, glyphs, nats) for glyphs, nats in odds.items()]
        scores = np.array([max(path.score for path in way.values()) for way in ways])
        # Strings outside the beam count against the best one too.
        certainties.append(min(sum(strings.values()), 1) ** 0.5 / float(np.exp(scores - scores.max()).sum()))
        writings = sorted({writing for way in ways for writing in way})
        paths = {writing: max(way[writing] for way in ways if writing in way) for writing in writings}
    writing = max(paths, key=paths.__getitem__)
    texts = [_with_digits(text, writing) for text in paths[writing].texts]
    return [Spelt(text, chance, *span) for text, chance, span in zip(texts, certainties, spans, strict=True)]


def _seconded(strings: dict[str, float], text: str, confidence: float) -> dict[str, float]:
    """The log probabilities of the strings, with a bonus for the one that PP-OCR read."""
    odds = {glyphs: math.log(chance) for glyphs, chance in strings.items()}
    theirs = glyphs_of(text)
    if not text or any(glyph not in NUMBERS for glyph in theirs):
        return odds
    odds[theirs] = max(odds.get(theirs, -math.inf), max(odds.values()) - UNLIKELY_NATS)
    for glyphs in odds:
        # PP-OCR is sure of words whose accents it has skipped, so it has little say on those.
        if glyphs.translate(_UNACCENTED) == theirs.translate(_UNACCENTED):
            odds[glyphs] += (SECONDED_NATS + SECONDED_ACCENTS_NATS * (glyphs == theirs)) * confidence**8
    return odds


def _extended(paths: dict[str, _Path], glyphs: str, score: float) -> dict[str, _Path]:
    """For each writing in which the line so far can end, its best spelling with one more word."""
    if re.search("[0-9A-Za-z]", glyphs) and re.search(r"(?![0-9])\d", glyphs):  # digits of another script
        score -= MISFIT_NATS
    paths = {writing: _Path(path.score + score, (*path.texts, "")) for writing, path in paths.items()}
    for run in _RUNS.finditer(glyphs):
        if run.lastindex is None:
            paths = {writing: _with(path, run[0], 0) for writing, path in paths.items()}
            continue
        paths = {
            writing: max(_with(path, text, gain - _switch(before, writing)) for before, path in paths.items())
            for writing, text, gain in _spellings(run[0], _FAMILIES[run.lastindex - 1])
        }
    return paths


def _with(path: _Path, text: str, score: float) -> _Path:
    return _Path(path.score + score, (*path.texts[:-1], path.texts[-1] + text))


def _switch(before: str, after: str) -> float:
    return 0 if before == after else TO_LATIN_NATS if "Latn" in (before, after) else SWITCH_NATS


@lru_cache(maxsize=4096)
def _spellings(glyphs: str, writings: tuple[str, ...]) -> list[tuple[str, str, float]]:
    """A run of letters in each of `writings`: as it is shown, and how much that speaks for it."""
    found = []
    for writing in writings:
        order = -1 if writing in _RIGHT_TO_LEFT else 1
        word = _letters(glyphs[::order], writing)
        gain = _thai_gain(word) if writing == "Thai" else _gain(writing, word)
        found.append((writing, word[::order], LEXICON_WEIGHT * gain - _misfit(glyphs, word, writing)))
    return found


def _letters(glyphs: str, writing: str) -> str:
    if writing in ("Persian", "Urdu"):
        glyphs = re.sub(f"ي(?=[^{NON_JOINER}])", "ی", re.sub("ك(?=.)", "ک", glyphs)).replace("ى", "ی")
        return glyphs.replace("ه", "ہ") if writing == "Urdu" else glyphs
    return unicodedata.normalize("NFC", glyphs.translate(_LETTER_OF.get(writing, {})))


def _misfit(glyphs: str, word: str, writing: str) -> float:
    """What speaks against a word in this writing, in nats."""
    outside = [glyph for glyph in glyphs if glyph not in _GLYPHS[writing]]
    near = sum(glyph in _NEAR.get(writing, ()) for glyph in outside)
    neighbours = sum(map(word.count, _NEIGHBOURS.get(writing, "")))
    loose = len(re.findall("[\u0300-\u036f\u1100-\u11ff]", word))  # accents and Korean letters that fit nothing
    return MISFIT_NATS * (len(outside) - near + loose) + NEAR_NATS * (near + neighbours) + RARER_NATS.get(writing, 0)


def _gain(writing: str, word: str) -> float:
    """How much likelier a word is than an unknown one of its length, less what every word costs, in nats."""
    nats = rarity(writing, word)
    letters = len(unicodedata.normalize("NFD", word)) if writing == "Kore" else len(word)
    return -UNKNOWN_WORD_NATS if nats is None else max(LETTER_NATS * letters - nats, -UNKNOWN_WORD_NATS)


def _thai_gain(run: str) -> float:
    """Thai has no spaces between its words, so this is the gain of the best way to cut it into words."""
    best = [0.0]
    for stop in range(1, len(run) + 1):
        starts = range(max(0, stop - LONGEST_THAI_WORD), stop)
        best.append(max(best[start] + _thai_word_gain(run[start:stop]) for start in starts))
    return best[-1]


@lru_cache(maxsize=16384)
def _thai_word_gain(word: str) -> float:
    return _gain("Thai", word)


def _with_digits(text: str, writing: str) -> str:
    """Persian has digits of its own, of which only 4, 5 and 6 look different."""
    persian = re.search("[۴۵۶]", text) or (writing in ("Persian", "Urdu") and not re.search("[٤٥٦]", text))
    return re.sub("[٠-٩]", lambda digit: chr(ord(digit[0]) + ord("۰") - ord("٠")), text) if persian else text


def in_logical_order(shown: str) -> str:
    """A line given from left to right, in the order in which it is typed."""
    kinds = [unicodedata.bidirectional(character) for character in shown]
    backward = kinds.count("R") + kinds.count("AL")
    if not backward:
        return shown
    strong = [kind for kind in kinds if kind in ("L", "R", "AL")]
    if strong[0] == strong[-1] == "L" and kinds.count("L") > backward:
        return str(get_display(shown, base_dir="L"))
    # Reversed, the letters are in order, and so give each number the context by which it was laid out.
    ordered = _reversed(str(get_display(_reversed(shown), base_dir="R")))
    return re.sub("(\u064b)(.)", r"\2\1", ordered)  # The layout keeps a mark after its letter; reversal does not.


def _reversed(text: str) -> str:
    return text[::-1].translate(_MIRRORED)
