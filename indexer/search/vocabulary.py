"""The distinct words of a segment, and which of them could be a misreading of a given word."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA

from indexer.arrays import Array
from indexer.scripts import letter_script, script_of
from indexer.search.columns import as_numpy, offsets_of, ranges, take

# What a match costs. Zero is exact; the sum over a query's words ranks the others.
LOOK_ALIKE = 1
SPACING = 1
PART = 2
WRONG_LETTER = 2
FAR_FETCHED = 3

# Keywords are in small letters, so this pairs those whose capitals look alike: н is here for Н.
# fmt: off
_LOOK_ALIKES = {
    "o": "0оο", "l": "1iіι", "s": "5ѕ", "b": "8вβ", "a": "аα", "c": "с", "e": "еε", "h": "нη", "j": "ј", "k": "кκ",
    "m": "мμ", "n": "ν", "p": "рρ", "t": "тτ", "x": "хχ", "y": "уυ", "z": "ζ", "г": "γ", "п": "π", "ф": "φ",
}
# fmt: on
SHORTEST_ACROSS_SCRIPTS = 3
"""A word of fewer letters is not taken for its look-alike in another script."""
_SHORTEST_PART = {"Kore": 2, "Arab": 3, "Hebr": 3}
"""These scripts join particles to a word, so it is sought inside others though it has fewer than four letters."""
_SHAPES = {ord(other): letter for letter, others in _LOOK_ALIKES.items() for other in others}
_NUMBERS = re.compile(r"\d+")
_REMEMBERED_WORDS = 2**14
"""Segments have most of their words in common."""


@lru_cache(maxsize=_REMEMBERED_WORDS)
def shape(word: str) -> str:
    """The word with one spelling for the characters that look alike, such as O and 0, or Latin P and Cyrillic Р."""
    return word.translate(_SHAPES)


def _pattern(word: str) -> str:
    """A regular expression for the words of this shape."""
    return "".join(f"[{c}{_LOOK_ALIKES.get(c, '')}]" for c in shape(word))


def signatures(words: Sequence[str]) -> tuple[Array, Array]:
    """For each word, 64 bits that tell which pairs of neighbouring characters its shape has, and its length.

    A word's two ends count as spaces. A wrong letter spoils two pairs at most, so comparing bits
    rules out nearly every word of a vocabulary without reading it.
    """
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    bits = _pair_bits(f" {' '.join(words)} ")
    return np.bitwise_or.reduceat(bits, offsets_of(lengths + 1)[:-1]), np.minimum(lengths, 255).astype(np.uint8)


def _pair_bits(text: str) -> Array:
    characters = np.frombuffer(text.translate(_SHAPES).encode("utf-32-le"), np.uint32).astype(np.uint64)
    mixed = (characters[:-1] << np.uint64(21) | characters[1:]) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.uint64(1) << (mixed >> np.uint64(58))


@lru_cache(maxsize=1024)
def _bits(text: str) -> np.uint64:
    return np.bitwise_or.reduce(_pair_bits(text))


@lru_cache(maxsize=1024)
def _wanted(words: tuple[str, ...]) -> tuple[Array, dict[str, list[str]]]:
    by_shape: dict[str, list[str]] = {}
    for word in words:
        by_shape.setdefault(shape(word), []).append(word)
    return np.unique(signatures(words)[0]), by_shape


class Vocabulary(NamedTuple):
    """Words sorted by signature. A word's place in this order is its number."""

    words: pa.Array
    signature: Array
    length: Array

    def look_up(self, words: tuple[str, ...]) -> dict[str, dict[int, int]]:
        """For each of `words` that is here, as it is or as it looks, the numbers and costs of its spellings."""
        wanted, by_shape = _wanted(words)
        found: dict[str, dict[int, int]] = {}
        for number, read in self._spell(self._signed(wanted)):
            for word in by_shape.get(shape(read), ()):
                if _could_look_like(word, read):
                    found.setdefault(word, {})[number] = 0 if read == word else LOOK_ALIKE
        return found

    def misreadings(self, word: str, in_context: bool) -> dict[int, int]:
        """The numbers and costs of the words that are `word` with a wrong letter, or run together with others.

        Two swapped letters are one wrong one. Three letters are too few to tell a misreading from another word,
        unless other words are there to confirm it.
        """
        letters = len(_NUMBERS.sub("", word))
        mistakes = 2 if letters >= 12 else 1 if letters >= (3 if in_context else 4) else 0
        found = {}
        for number, read in self._spell(self._holding(word, in_context)):
            if cost := _cost_as_part(word, read):
                found[number] = cost
        if mistakes:
            whole, slack = _bits(f" {word} "), mistakes if letters > 3 else 0
            # A swap spoils three pairs. That would let through too many short words, so their swaps are looked up.
            spoilt = 2 if mistakes == 1 else 3 * mistakes
            near = np.flatnonzero(np.bitwise_count(self.signature & whole) >= whole.bit_count() - spoilt)
            near = near[np.abs(self.length[near].astype(int) - len(word)) <= slack]
            near = near[np.bitwise_count(self.signature[near] & ~whole) <= spoilt]
            near = np.concatenate([near, self._signed(_wanted(_swaps(word))[0])])
            form, digits = shape(word), _NUMBERS.findall(word)
            for number, read in self._spell(near):
                wrong = OSA.distance(form, shape(read), score_cutoff=mistakes)
                if 0 < wrong <= mistakes and (_NUMBERS.findall(read) == digits if digits else not read.isdigit()):
                    found[number] = WRONG_LETTER if wrong == 1 and letters > 3 else FAR_FETCHED
        return found

    def _signed(self, signatures: Array) -> Array:
        return ranges(self.signature.searchsorted(signatures), self.signature.searchsorted(signatures, "right"))

    def _holding(self, word: str, in_context: bool) -> Array:
        """The longer words that `word` may be a part of."""
        if len(word) >= (3 if word.isdigit() else _SHORTEST_PART.get(letter_script(word[0]) or "", 4)):
            bits, longest = _bits(word), 255
        elif word.isdigit() and in_context:  # a small number with its unit, as in 5km
            bits, longest = _bits(f" {word}"), len(word) + 2
        else:
            return np.zeros(0, int)
        numbers = np.flatnonzero(self.signature & bits == bits)
        numbers = numbers[(self.length[numbers] > len(word)) & (self.length[numbers] <= longest)]
        if len(numbers) > 50:  # the pairs of a short word turn up in many others
            numbers = numbers[as_numpy(pc.match_substring_regex(take(self.words, numbers), _pattern(word)))]
        return numbers

    def _spell(self, numbers: Array) -> list[tuple[int, str]]:
        return list(zip(numbers.tolist(), take(self.words, numbers).to_pylist(), strict=True)) if len(numbers) else []


def _swaps(word: str) -> tuple[str, ...]:
    return tuple(word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))


def _could_look_like(word: str, read: str) -> bool:
    """Whether two words of one shape may be taken for each other. 2O24 is 2024; SOS is not 505, nor 80s 805."""
    if len(word) < SHORTEST_ACROSS_SCRIPTS and word.isalpha() and read.isalpha():
        return script_of(word) == script_of(read)
    if not _NUMBERS.search(word):
        return not read.isdigit()
    if word.isdigit() != read.isdigit() and {word[0], word[-1], read[0], read[-1]} & {"s", "b"}:
        return False
    return bool(_NUMBERS.search(read))


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _cost_as_part(word: str, read: str) -> int | None:
    start = shape(read).find(shape(word))
    end = start + len(word)
    if start < 0 or not _could_look_like(word, read[start:end]):
        return None
    before, after = read[:start][-1:], read[end : end + 1]
    if ((word[0] + before).isdigit() and before) or ((word[-1] + after).isdigit() and after):
        return None  # part of a longer number
    if not before or not after:
        return PART
    return FAR_FETCHED if len(word) >= 5 or word.isdigit() else None
