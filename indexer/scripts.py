"""Which script a reading is in, as an ISO 15924 code."""

import unicodedata
from collections import Counter
from functools import cache

# By the first word of a letter's Unicode name. Other OCR engines read more scripts than the default one.
# fmt: off
_CODES = {
    "LATIN": "Latn", "CYRILLIC": "Cyrl", "GREEK": "Grek", "ARABIC": "Arab", "HEBREW": "Hebr", "DEVANAGARI": "Deva",
    "THAI": "Thai", "HANGUL": "Kore", "CJK": "Hani", "IDEOGRAPHIC": "Hani", "HIRAGANA": "Jpan", "KATAKANA": "Jpan",
    "KATAKANA-HIRAGANA": "Jpan", "ARMENIAN": "Armn", "BENGALI": "Beng", "BOPOMOFO": "Bopo", "CANADIAN": "Cans",
    "CHEROKEE": "Cher", "ETHIOPIC": "Ethi", "GEORGIAN": "Geor", "GUJARATI": "Gujr", "GURMUKHI": "Guru",
    "KANNADA": "Knda", "KHMER": "Khmr", "LAO": "Laoo", "MALAYALAM": "Mlym", "MONGOLIAN": "Mong", "MYANMAR": "Mymr",
    "ORIYA": "Orya", "SINHALA": "Sinh", "SYRIAC": "Syrc", "TAMIL": "Taml", "TELUGU": "Telu", "THAANA": "Thaa",
    "TIBETAN": "Tibt", "TIFINAGH": "Tfng",
}
# fmt: on
RIGHT_TO_LEFT = ("Arab", "Hebr", "Syrc", "Thaa")
COMMON = "Zyyy"
"""The code for figures and signs, which belong to no one script."""
SYLLABLE_LETTERS = 3
"""A character of Chinese, Japanese or Korean says about as much as this many letters."""


def script_of(text: str | None) -> str | None:
    """The script of most of `text`: `Zyyy` if it has no letters, and None if there is no text.

    Chinese characters are `Hani`, but `Jpan` beside kana and `Kore` beside Hangul.
    """
    if not text or text.isspace():
        return None
    counts = Counter(filter(None, map(letter_script, unicodedata.normalize("NFKC", text))))
    for script in ("Jpan", "Kore"):
        if script in counts:
            counts[script] += counts.pop("Hani", 0)
    for script in counts.keys() & {"Hani", "Jpan", "Kore"}:
        counts[script] *= SYLLABLE_LETTERS
    # Latin names turn up in every script, so Latin loses a tie.
    return max(counts, key=lambda script: (counts[script], script != "Latn"), default=COMMON)


def is_latin(text: str) -> bool:
    """Whether it has no letter of another script."""
    return {letter_script(sign) for sign in text} <= {"Latn", None}


@cache
def letter_script(character: str) -> str | None:
    """The script of a letter or a vowel sign; None for anything else."""
    if unicodedata.category(character)[0] not in "LM":
        return None
    return _CODES.get(unicodedata.name(character, "").partition(" ")[0])
