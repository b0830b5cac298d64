"""The normalised words of a reading, which fill the `keywords` column."""

import re
import unicodedata
from functools import cache

UNSPACED = re.compile(
    "[\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"  # kana and repeat marks
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Chinese characters
    "\u0e01-\u0e3a\u0e40-\u0e4e]"  # Thai letters, vowel signs and tone marks
)
"""A character of Chinese, Japanese or Thai. These are written without spaces, so each character is a word."""

# Accents, Hebrew and Arabic vowel points, Devanagari's optional dot, and invisible characters. Other marks, such as
# the vowel signs of Devanagari and Thai, are letters in effect.
_IGNORED = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
    "\u093c\u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_PLAIN = str.maketrans(
    # Accented letters that Unicode does not take apart.
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    # Letters that writers and keyboards of Arabic, Persian and Urdu use for each other.
    | dict.fromkeys("ىیےې", "ي")
    | dict.fromkeys("ةہھەۃ", "ه")
    | {"ک": "ك", "ٱ": "ا"}
    # Hindi writes a nasal vowel with either sign.
    | {"\u0901": "\u0902"}
)
_CLUSTER = re.compile("(?s).[\u0300-\u036f\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*")
_ASCII_WORD = re.compile("[a-z0-9]+")


def keywords(text: str | None) -> list[str]:
    """The words of `text` in order, without case, accents or punctuation, and with the digits 0 to 9."""
    if not text:
        return []
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return "".join(_fold(cluster) for cluster in _clusters(text)).split()


def keyword_places(text: str) -> list[tuple[int, int]]:
    """Where in `text` each of its keywords starts and ends."""
    folded, sources, at = "", [], 0
    for cluster in _clusters(text):
        letters = _fold(cluster)
        folded += letters
        sources += [(at, at + len(cluster))] * len(letters)
        at += len(cluster)
    return [(sources[word.start()][0], sources[word.end() - 1][1]) for word in re.finditer(r"\S+", folded)]


def _clusters(text: str) -> list[str]:
    """The characters of `text`, each with the accents, other marks or Hangul letters that combine with it."""
    return _CLUSTER.findall(text)


@cache
def _fold(cluster: str) -> str:
    """A character as keywords spell it, with a space wherever it ends a word."""
    if unicodedata.category(cluster[0]).startswith("S"):  # or ™ would become part of the word before it
        return " "
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", cluster).casefold()))
    letters = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", bare).translate(_PLAIN))
    return UNSPACED.sub(r" \g<0> ", "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters))
