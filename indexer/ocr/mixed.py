"""A line with letters beyond PP-OCR's reach: each word is taken from the net that reads it better."""

import re

from indexer.arrays import Array
from indexer.ocr.characters import Character, Word, confidence_of, is_han, words
from indexer.ocr.glyphs import HAN, UNKNOWN, glyphs_of
from indexer.ocr.spelling import Spelt, in_logical_order, spell
from indexer.scripts import letter_script, script_of

ROOT, ROOT_A_LETTER = 5, 0.5
"""PP-OCR's confidence is a mean over letters. This root of a word's chance matches it; a long word takes a higher."""
LEGIBLE, LEGIBLE_SHORT, SHORT_LETTERS = 0.72, 0.96, 3
"""A line below the first confidence has no text; nor, below the second, has one of so few letters."""
BELIEVED = 0.7
"""The chance needed by a lone sign that PP-OCR does not see, and by some word of another script in a Latin line."""
TRUSTED = 0.9
"""From this confidence, PP-OCR's reading of a plain word stands, whatever the script reader makes of it."""
UNKNOWN_SHARE = 1 / 3
"""A word with this share of unknown letters is in a script that is not read."""
UNKNOWN_LETTER = 0.2
"""In any other word, an unknown letter is left out, and multiplies the word's chance by this."""


def mixed_line(known: list[Character], chances: Array) -> tuple[str, float] | None:
    """Text and confidence, from PP-OCR's characters and the script reader's (columns, glyphs) probabilities.

    None if the line is plain after all. No text if most of it is in a script that is not read.
    """

    def between(start: int, stop: int) -> list[Character]:
        return [character for character in known if start - 1 <= 2 * character.step < stop]

    def second_opinion(start: int, stop: int) -> tuple[str, float]:
        found = words(between(start, stop))
        return (" ".join(word.text for word in found), confidence_of(found)) if found else ("", 0.0)

    spelt = [word for word in spell(chances, second_opinion) if word.text]
    strays = _strays(spelt)
    if all(_is_plain(word.text) for word in spelt if word not in strays):
        return None
    line, unread = [], 0
    for word in spelt:
        if word in strays:
            line += words(between(word.start, word.stop))
        elif word.text.count(UNKNOWN) > UNKNOWN_SHARE * len(word.text):
            unread += len(word.text)
        else:
            line += _better(word, between(word.start, word.stop))
    return _joined(line, unread)


def _joined(line: list[Word], unread: int) -> tuple[str, float]:
    read = sum(len(word.text) for word in line)
    if read <= unread:
        return "", 0.0
    confidence = confidence_of(line) * (read / (read + unread)) ** 0.5
    if confidence < (LEGIBLE if read > SHORT_LETTERS else LEGIBLE_SHORT):
        return "", 0.0
    weakest = min(word.confidence for word in line)
    return in_logical_order(" ".join(word.text for word in line)), min(confidence, (confidence + weakest) / 2)


def _is_plain(text: str) -> bool:
    return all(sign.isascii() or sign == HAN or not (sign.isalnum() or sign == UNKNOWN) for sign in text)


def _strays(spelt: list[Spelt]) -> list[Spelt]:
    """The words of other scripts in a Latin line, if they are all too short or too unsure to be believed."""
    if script_of(" ".join(word.text for word in spelt)) != "Latn":
        return []
    others = [word for word in spelt if _other_letters(word.text)]
    return [] if any(map(_is_believed, others)) else others


def _is_believed(word: Spelt) -> bool:
    letters = _other_letters(word.text)
    only_look_alikes = glyphs_of(letters).isascii()
    return len(letters) > 1 and not only_look_alikes and (word.chance > BELIEVED or UNKNOWN * 2 in letters)


def _other_letters(text: str) -> str:
    return "".join(sign for sign in text if not _is_plain(sign) and letter_script(sign) != "Latn")


def _better(word: Spelt, known: list[Character]) -> list[Word]:
    text, theirs = word.text.replace(UNKNOWN, ""), words(known)
    confidence = (word.chance * UNKNOWN_LETTER ** word.text.count(UNKNOWN)) ** (
        1 / max(ROOT, ROOT_A_LETTER * len(text))
    )
    if theirs and _is_plain(text) and (HAN in text or confidence_of(theirs) > min(confidence, TRUSTED)):
        respaced = text.replace(" ", "") == "".join(their.text for their in theirs)
        return [Word(part, confidence_of(theirs)) for part in text.split()] if respaced else theirs
    if len(theirs) == 1 and theirs[0].text.lower() == text.lower():  # PP-OCR is the better judge of case.
        return [Word(theirs[0].text, max(confidence, theirs[0].confidence))]
    if not theirs and word.chance < BELIEVED and not any(map(str.isalnum, text)):  # a speck
        return []
    han = iter([character.text for character in known if is_han(character.text)])
    return [Word(part, confidence) for part in re.sub(HAN, lambda _: next(han, ""), text).split()]
