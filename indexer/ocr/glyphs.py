"""The script reader's alphabet. It names shapes, left to right; `spelling` turns them into letters.

Letters that look the same share a glyph: Latin P, Cyrillic Р and Greek Ρ, or Arabic and Persian yeh inside a word.
Accents are glyphs of their own, and so are the two or three letters of a Korean syllable.
"""

import re
import string
import unicodedata


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def _both_cases(letters: str) -> str:
    return letters + letters.upper()


HAN, UNKNOWN = "字", "\ufffd"
"""These stand for any character of Chinese or Japanese, and any letter of a script that is not read."""
NON_JOINER = "\u200c"
DIGITS = string.digits + _span(0x660, 0x669) + "۴۵۶" + _span(0x966, 0x96F) + _span(0xE50, 0xE59)
SIGNS = string.punctuation + "«»—¿¡·•№€£₹₪°؟،؛٪।"
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0309\u030a\u030b\u030c\u031b\u0323\u0326\u0327\u0328"
LETTERS = {
    "Latn": string.ascii_letters + _both_cases("æøœđłþ") + "ßıð" + ACCENTS,
    "Cyrl": _both_cases("абвгдежзиклмнопрстуфхцчшщъыьэюяєіјљњћђџѕґәғқңөұү") + "\u0300\u0301\u0306\u0308",
    "Grek": _both_cases("αβγδεζηθικλμνξοπρστυφχψω") + "ς\u0301\u0308",
    "Arab": _span(0x621, 0x63A) + _span(0x641, 0x64A) + "پچژگکۀڤٹڈڑںھےۓ\u064b" + NON_JOINER,
    "Hebr": _span(0x5D0, 0x5EA),
    "Deva": _span(0x901, 0x903) + _span(0x905, 0x90B) + "एऐऑओऔ" + _span(0x915, 0x928) + "पफबभमयरलळवशषसह़ािीुूृॅेैॉोौ्",
    "Thai": _span(0xE01, 0xE39) + _span(0xE40, 0xE4D),
    "Kore": _span(0x1100, 0x1112) + _span(0x1161, 0x1175) + _span(0x11A8, 0x11C2),
}
SHAPES = {
    "Cyrl": dict(zip("АВСЕНІЈКМОРЅТУХасеіјорѕху", "ABCEHIJKMOPSTYXaceijopsxy", strict=True)),
    "Grek": dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοΓΠΦ", "ABEZHIKMNOPTYXoГПФ", strict=True)),
}
"""For a letter that has no glyph of its own, the glyph of its twin."""

_TO_SHAPE = str.maketrans(
    SHAPES["Cyrl"]
    | SHAPES["Grek"]
    | dict(zip("۰۱۲۳۷۸۹ہ“”„״‘’׳–−־Ð", '٠١٢٣٧٨٩ه""""\'\'\'---Đ', strict=True))
    | {"…": "..."}
)
GLYPHS = ["", *dict.fromkeys((" " + HAN + UNKNOWN + DIGITS + SIGNS + "".join(LETTERS.values())).translate(_TO_SHAPE))]
"""The net's classes. The first is CTC's blank."""
NUMBERS = {glyph: number for number, glyph in enumerate(GLYPHS)}

_VOWEL_POINTS = re.compile("[\u05b0-\u05bd\u05c1\u05c2\u0640\u064c-\u0652]")
_JOINED = "(?=[\u0622-\u064a\u0671-\u06d3])"


def glyphs_of(word: str) -> str:
    """The glyphs of one word, in the order of writing. Vowel points and stretching strokes are not read."""
    word = _VOWEL_POINTS.sub("", word)
    word = re.sub(f"ک{_JOINED}", "ك", re.sub(f"ی{_JOINED}", "ي", word)).replace("ی", "ى")
    parts = (letter if "\u0600" <= letter <= "\u06ff" else unicodedata.normalize("NFD", letter) for letter in word)
    return "".join(parts).translate(_TO_SHAPE)
