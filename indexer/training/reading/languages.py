"""Random words, figures and punctuation in the languages that the script reader learns, and in some that it rejects."""

import re
import string
import unicodedata
from functools import cache
from importlib.metadata import distribution
from itertools import accumulate
from pathlib import Path
from random import Random

from indexer.ocr.glyphs import LETTERS, SIGNS, glyphs_of
from indexer.scripts import letter_script, script_of

# fmt: off
LANGUAGES: dict[str, dict[str, float]] = {
    "Latn": {"en": 12, "vi": 11, "pl": 1.2, "cs": 0.6, "tr": 0.6, "ro": 0.4, "hu": 0.4, "fr": 0.5, "de": 0.5, "es": 0.4,
             "pt": 0.4, "lt": 0.3, "lv": 0.3, "is": 0.2, "da": 0.2, "sh": 0.3, "sk": 0.2},
    "Cyrl": {"ru": 6, "uk": 3.5, "bg": 0.7, "mk": 0.8},
    "Grek": {"el": 6},
    "Arab": {"ar": 11, "fa": 6, "ur": 0.7},
    "Hebr": {"he": 6},
    "Deva": {"hi": 11},
    "Thai": {"th": 13},
    "Kore": {"ko": 12},
    "Hani": {"zh": 1.7, "ja": 1.7},
}
"""For each script, its languages and their relative shares of the lines."""
UNREAD = {
    "Armn": (0x561, 0x586), "Geor": (0x10D0, 0x10F0), "Ethi": (0x1200, 0x1357), "Beng": (0x985, 0x9CC),
    "Guru": (0xA05, 0xA4C), "Gujr": (0xA85, 0xACC), "Orya": (0xB05, 0xB4C), "Taml": (0xB85, 0xBCD),
    "Telu": (0xC05, 0xC4C), "Knda": (0xC85, 0xCCC), "Mlym": (0xD05, 0xD4D), "Sinh": (0xD85, 0xDDC),
    "Laoo": (0xE81, 0xEB9), "Tibt": (0xF40, 0xF7C), "Mymr": (0x1000, 0x1032), "Khmr": (0x1780, 0x17C5),
}
"""Scripts that the reader learns to tell from those it reads, each with its first and last letter."""
FIGURES = [
    "#", "#", "##", "##", "###", "####", "19##", "20##", "##:##", "#-#", "#.##", "#,###", "##%", "%##", "+#.#%",
    "-#.#%", "##/##/20##", "20##/#/#", "$##", "##,#", "##.##.####", "##:##:##", "0#:##:##:##", "#:##", "###-####",
    "##.#", "#/#", "#.", "£#.##", "€##", "##°",
]
COMPOUNDS = [
    "w-w", "W-W", "W's", "w'll", "w't", "I'm", "I'll", "I", "I", "a", "A", "W/W", "WW", "McW", "O'W", "www.w.com",
    "w.org/w", "w@w.net", "@Ww", "w_w", "CC", "CCC", "CCC", "CCCC", "C.", "C.C.", "C.C.C.", "CC#", "C#", "C-##",
    "CCC-####", "#C", "##th", "##cc", "#cc", "(c)", "c", "cc", "cccc", "C&C", "II", "III", "No.#", "c=#",
]
"""Latin that is no plain word: w and W stand for a word, c and C for a letter, and # for a digit."""
# fmt: on
SCRIPT_OF_LANGUAGE = {language: script for script, shares in LANGUAGES.items() for language in shares}
RIGHT_TO_LEFT = ("Arab", "Hebr")
MOST_WORDS = 60_000
FLATTENING = 0.45
"""A word is drawn in proportion to this power of its frequency, so that rare letters are seen often enough."""
_ZEROS = {"ar": "٠", "fa": "۰", "ur": "۰", "hi": "०", "th": "๐"}
_VOWEL_POINTS = {"Arab": "\u064e\u064f\u0650\u0651\u0652", "Hebr": "\u05b4\u05b5\u05b6\u05b7\u05b8\u05bc"}


@cache
def frequencies(language: str) -> dict[str, float]:
    """The commonest words of a language, in small letters, each with its share of running text."""
    if language == "th":
        path = Path(str(distribution("pythainlp").locate_file("pythainlp/corpus/tnc_freq.txt")))
        counts = {word: float(n) for word, n in (row.split("\t") for row in path.read_text("utf-8").splitlines())}
    else:
        from wordfreq import get_frequency_dict

        counts = get_frequency_dict(language)
    total, script, words = sum(counts.values()), SCRIPT_OF_LANGUAGE[language], {}
    for word in sorted(counts, key=lambda word: -counts[word])[:MOST_WORDS]:
        spelt = unicodedata.normalize("NFC", re.sub(r"(?<=\w)σ$", "ς", word))  # The list is case-folded.
        if _is_written_in(spelt, script):
            words[spelt] = counts[word] / total
    return words


def _is_written_in(word: str, script: str) -> bool:
    if script == "Hani":
        return all(letter_script(letter) in ("Hani", "Jpan") for letter in word)
    known = _glyphs(script)
    same_script = {letter_script(letter) for letter in word} <= {script, None}
    return same_script and word[0].isalpha() and all(glyph in known for glyph in glyphs_of(word))


@cache
def _glyphs(script: str) -> frozenset[str]:
    return frozenset(glyphs_of(LETTERS[script]) + "'\"")


@cache
def _table(language: str) -> tuple[list[str], list[float]]:
    words = frequencies(language)
    return list(words), list(accumulate(share**FLATTENING for share in words.values()))


def common_word(random: Random, language: str) -> str:
    words, weights = _table(language)
    return random.choices(words, cum_weights=weights)[0]


def word(random: Random, language: str) -> str:
    """A word, now and then misspelt or pointed, so that the net learns to look rather than to guess."""
    if language in UNREAD:
        return _syllables(random, language)
    text, script = common_word(random, language), SCRIPT_OF_LANGUAGE[language]
    at = random.randrange(len(text))
    if script != "Hani" and text[at].isalpha() and random.random() < 0.07:
        text = text[:at] + random.choice(_letters(script)) + text[at + 1 :]
    if script in _VOWEL_POINTS and random.random() < 0.04:
        points = _VOWEL_POINTS[script]
        text = "".join(c + random.choice(points) * (c.isalpha() and random.random() < 0.4) for c in text)
    if script == "Arab" and random.random() < 0.04:
        text = re.sub("(?<=[بتجحسشصعفقكمنهي])(?=[ا-ي])", "ـ" * random.randint(1, 4), text, count=1)
    if language == "ar" and text.endswith("ا") and random.random() < 0.2:
        text += "\u064b"
    return text


@cache
def _letters(script: str) -> str:
    if script == "Kore":
        return "".join(
            bytes([row, cell]).decode("euc-kr") for row in range(0xB0, 0xC9) for cell in range(0xA1, 0xFF)
        )  # the 2,350 syllables in common use
    return "".join(letter for letter in LETTERS[script] if letter.isalpha() and not letter.isupper())


@cache
def unread_letters(script: str) -> tuple[str, str]:
    """The letters of a script in `UNREAD`, and its vowel signs."""
    first, last = UNREAD[script]
    signs = [chr(code) for code in range(first, last + 1)]
    letters, marks = ("".join(c for c in signs if unicodedata.category(c)[0] == kind) for kind in "LM")
    return letters, marks


def _syllables(random: Random, script: str) -> str:
    letters, marks = unread_letters(script)
    count = random.randint(1, 5) if marks else random.randint(2, 8)
    return "".join(
        random.choice(letters) + (random.choice(marks) if marks and random.random() < 0.5 else "") for _ in range(count)
    )


def figure(random: Random, language: str) -> str:
    zero = _ZEROS[language] if language in _ZEROS and random.random() < (0.6 if language == "fa" else 0.3) else "0"
    return re.sub("#", lambda _: str(random.randrange(10)), random.choice(FIGURES)).translate(
        {ord("0") + n: ord(zero) + n for n in range(10)}
    )


def compound(random: Random, language: str) -> str:
    def filled(sign: re.Match[str]) -> str:
        if sign[0] == "#":
            return str(random.randrange(10))
        text = common_word(random, language) if sign[0] in "wW" else random.choice(string.ascii_lowercase)
        return text.capitalize() if sign[0].isupper() else text

    return re.sub("www|Mc|com|[wWcC#]", lambda sign: sign[0] if sign[0][1:] else filled(sign), random.choice(COMPOUNDS))


def punctuation(random: Random, script: str) -> tuple[str, str]:
    """What stands to the left and to the right of a word."""
    if random.random() < 0.25:
        left, right = tuple(random.choice(["()", '""', "«»", "“”", "[]", "''"]))
        return random.choice([(left, right), (left, ""), ("", right)])
    usual = {"Arab": "،،،؟؟؛..::!-", "Deva": "।।,,?!:-."}.get(script, ",,,...::!?-;’")
    sign = random.choice([*usual, "...", random.choice(SIGNS), random.choice(SIGNS)])
    return (sign, "") if (script in RIGHT_TO_LEFT) != (random.random() < 0.08) else ("", sign)


def capitals(text: str) -> str:
    """Greek drops its stress marks in capitals."""
    if script_of(text) == "Grek":
        text = unicodedata.normalize("NFD", text).replace("\u0301", "")
    return unicodedata.normalize("NFC", text.upper())
