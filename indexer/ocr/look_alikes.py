"""Lines such as TACC, whose every letter has a twin in another script. The rest of their video says which it is."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from indexer.ocr.glyphs import SHAPES
from indexer.ocr.lexicon import rarity
from indexer.scripts import letter_script, script_of

UNKNOWN_WORD_NATS = 17.0
"""Rarer than any word in the lexicon."""
MOST_VIDEO_NATS, AS_READ_NATS = 7.0, 1.0
"""How much the other lines can count against the words' own rarity, and how much the engine's choice counts."""
FEWEST_LOOK_ALIKES = 4
"""A line made only of letters that Latin shares with Cyrillic or Greek is read as Latin if it has fewer than this."""

_TO_LATIN = str.maketrans(SHAPES["Cyrl"] | SHAPES["Grek"])
_FROM_LATIN = {s: {ord(v): k for k, v in SHAPES.get(s, {}).items()} for s in ("Latn", "Cyrl", "Grek")}


def settled(texts: Sequence[str | None]) -> list[str | None]:
    """The readings of one video, with those that could be in several scripts spelt in the likeliest."""
    if all(text.isascii() for text in texts if text):
        return list(texts)
    spellings = [_spellings(text or "") for text in texts]
    counts = Counter(script_of(text) for text, ways in zip(texts, spellings, strict=True) if len(ways) < 2)
    most = max(counts[script] for script in _FROM_LATIN)
    unusual = {script: min(math.log((most + 0.5) / (counts[script] + 0.5)), MOST_VIDEO_NATS) for script in _FROM_LATIN}

    def best(text: str | None, ways: dict[str, str]) -> str | None:
        ways = {script: way for script, way in ways.items() if counts[script] or way == text}
        if len(ways) < 2:
            return text
        costs = {way: unusual[s] + _rarity(s, way) - AS_READ_NATS * (way == text) for s, way in ways.items()}
        return min(costs, key=costs.__getitem__)

    return list(map(best, texts, spellings))


def only_look_alikes(text: str) -> bool:
    """Whether a reading in Latin letters could as well be Cyrillic or Greek."""
    letters = [letter for letter in text if letter.isalpha()]
    return len(letters) >= FEWEST_LOOK_ALIKES and any(
        set(shapes.values()).issuperset(letters) for shapes in SHAPES.values()
    )


def _spellings(text: str) -> dict[str, str]:
    """By script, the ways to write all of `text` in that script alone."""
    shapes = text.translate(_TO_LATIN)
    ways = {script: shapes.translate(letters) for script, letters in _FROM_LATIN.items()}
    return {script: way for script, way in ways.items() if set(map(letter_script, way)) - {None} == {script}}


def _rarity(script: str, text: str) -> float:
    return sum(rarity(script, word) or UNKNOWN_WORD_NATS for word in re.findall(r"[^\W\d_]+", text))
