"""Random lines of text, in the shapes and scripts that appear on screen."""

import re
import string
from functools import cache
from pydoc_data.topics import topics
from random import Random


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


_COMMON_HANZI = "".join(bytes([row, cell]).decode("gb2312") for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF))
ALPHABETS = {
    "latin": string.ascii_letters,
    "cyrillic": _span(0x430, 0x44F),
    "chinese": _COMMON_HANZI,
    "japanese": _span(0x3042, 0x3093) + _span(0x30A2, 0x30F3) + "日本語東京大学時間人生年月新聞",
    "korean": "".join(bytes([row, 0xA1 + n]).decode("euc-kr") for row in range(0xB0, 0xC8) for n in range(0, 94, 7)),
    "arabic": "ابتثجحخدذرزسشصضطعغفقكلمنهويالمية",
    "devanagari": _span(0x915, 0x928) + "पबमयरलवसहाािीेो",
    "hebrew": _span(0x5D0, 0x5EA),
    "greek": _span(0x3B1, 0x3C9),
    "thai": _span(0xE01, 0xE2E) + "าาาเเแไะิีุู่้ั",
}
_ACCENTED = {"a": "áàäâ", "e": "éèê", "i": "íï", "o": "óöô", "u": "úü", "n": "ñ", "c": "ç"}
_FIGURES = ["##:##", "#-#", "##", "#", "19##", "20##", "##.#%", "$##.##", "#,###", "##/##/##", "+#.##", "0##:##:##"]


@cache
def vocabulary() -> list[str]:
    """English words, taken from Python's own manual so that no word list has to be installed."""
    return sorted(set(re.findall(r"\b[a-z]{3,11}\b", " ".join(topics.values()))))


def words(random: Random, count: int) -> str:
    return " ".join(random.choices(vocabulary(), k=count))


def phrase(random: Random, script: str, count: int) -> str:
    """A line about `count` words long."""
    alphabet = ALPHABETS[script]
    if script in ("chinese", "japanese"):
        text = "".join(random.choices(alphabet, k=random.randint(count, 3 * count)))
        return random.choice(["{}"] * 8 + ["一{}", "一{}", "{}一", "{}……"]).format(text)  # ends that are easily lost
    if script == "latin":
        parts = [_latin_word(random) for _ in range(count)]
    else:
        parts = ["".join(random.choices(alphabet, k=random.randint(2, 7))) for _ in range(count)]
    case = random.choice([str.upper, str.upper, str.title, str.capitalize, str.capitalize, str.lower])
    return case(" ".join(parts))


def lone_character(random: Random, script: str) -> str:
    """A figure of a countdown or a score, or a character that is a whole word. The plainest are the commonest."""
    if script in ("chinese", "japanese"):
        return random.choice(
            random.choice([ALPHABETS[script], "二二三人人大小中上下不了十八是好我你他谁啊嗯走来去爱家"])
        )
    return random.choice(ALPHABETS["korean"] if script == "korean" else 3 * string.digits + "ABCEFGKMNRSW")


def _latin_word(random: Random) -> str:
    word, kind = words(random, 1), random.random()
    if kind < 0.10:
        return re.sub("#", lambda _: random.choice(string.digits), random.choice(_FIGURES))
    if kind < 0.22:
        return word[: random.randint(2, 3)]
    if kind < 0.28:
        return "".join(random.choice(_ACCENTED.get(c, c)) if random.random() < 0.4 else c for c in word)
    if kind < 0.37:
        return random.choice(
            ["{},", "{}.", "{}:", "{}?", "{}!", "({})", '"{}"', "{}'s", "www.{}.com", "{} -", "{} &"]
        ).format(word)
    return word
