"""Which fonts can write what. Each folder inside a fonts folder counts as one family."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random

from PIL import ImageFont

from indexer.errors import UsageError
from indexer.training.reading.languages import UNREAD, unread_letters

SIZE_PIXELS = 36
SAMPLES = {
    "Latn": "aegHRW",
    "Cyrl": "бджяЖЯ",
    "Grek": "αβξωάςΔΣ",
    "Arab": "ابجسعكهي",
    "Hebr": "אבגםשת",
    "Deva": "अकषहिी्",
    "Thai": "กญษ่ิเ",
    "Kore": "가한글뉴",
    "Hani": "日本中国時",
} | {script: unread_letters(script)[0][2:20:6] for script in UNREAD}
_LEFT_OUT = re.compile(
    # Symbols, ornaments and initials; the numbered slices of web fonts; families kept for testing.
    r"symbol|dings|emoji|math|music|initials|keyboard|_[KI]\.|D050000L|upper|sample|rashi|_jp|csur|KacstTitleL"
    r"|-\d+-\d+-(normal|italic)|-(latin|vietnamese|cyrillic|greek)(-ext)?-|Dotum|UnJamo|UnYetgul"
    r"|Haramain|Tughra|Orqun|Hidekel|oraeorae|unifont",
    re.I,
)
_UNCOMMON = re.compile("italic|oblique|thin|extralight|-[12]00-", re.I)
UNCOMMON_SHARE = 0.25
"""How often a slanted or hairline font is picked, against an ordinary one."""


@dataclass(frozen=True)
class Typeface:
    path: Path
    characters: frozenset[int]
    size: int = SIZE_PIXELS

    def writes(self, text: str) -> bool:
        return self.characters.issuperset(map(ord, text.replace("\u200c", "")))

    def tells_apart(self, letters: str) -> bool:
        """Some fonts claim a script and draw a box, or nothing, for each of its letters."""
        return len({bytes(self.font.getmask(letter)) for letter in letters[:3]}) == len(letters[:3])

    @property
    def font(self) -> ImageFont.FreeTypeFont:
        return _open(self.path, self.size)

    @property
    def only_capitals(self) -> bool:
        return self.writes("nhH") and self.font.getbbox("n")[1] <= self.font.getbbox("h")[1] + 1


@lru_cache(maxsize=1024)
def _open(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.RAQM)


class Typefaces:
    def __init__(self, folder: Path) -> None:
        paths = sorted(p for p in folder.rglob("*") if re.fullmatch(r"\.([ot]t[fc]|woff2?)", p.suffix))
        faces = [_described(path) for path in paths if not path.is_symlink() and not _LEFT_OUT.search(path.name)]
        self._tables = {}
        for script, sample in SAMPLES.items():
            if able := [face for face in faces if face.writes(sample) and face.tells_apart(sample)]:
                self._tables[script] = able, _weights([face.path.relative_to(folder) for face in able])
        if "Latn" not in self._tables:
            raise UsageError(f"no fonts found in {folder}")

    def __contains__(self, script: str) -> bool:
        return script in self._tables

    def pick(self, random: Random, script: str) -> Typeface:
        faces, weights = self._tables[script]
        return random.choices(faces, cum_weights=weights)[0]


def _described(path: Path) -> Typeface:
    from fontTools.ttLib import TTFont

    with TTFont(path, fontNumber=0, lazy=True) as font:
        characters = set(font.getBestCmap() or ())
        if "GSUB" not in font:  # It cannot join or stack letters.
            characters -= set(range(0x600, 0xE00))
    return Typeface(path, frozenset(characters))


def _weights(paths: list[Path]) -> list[float]:
    """Cumulative weights, by which a large family is picked more often than a small one, but not in proportion."""
    shares = [UNCOMMON_SHARE if _UNCOMMON.search(path.name) else 1 for path in paths]
    sizes: Counter[str] = Counter()
    for path, share in zip(paths, shares, strict=True):
        sizes[path.parts[0]] += share  # type: ignore[assignment]
    family = {name: min(size, 16) ** 0.5 / size for name, size in sizes.items()}
    return list(accumulate(share * family[path.parts[0]] for path, share in zip(paths, shares, strict=True)))
