"""The words of made-up programmes: Faker's names, places and trades, a census's names, and wordfreq's commonest words.

No role and no slate label is listed. They are put together from these, so the model must go by shape and layout.
"""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from random import Random

from indexer.pipeline.blocks.wording import spelled

# fmt: off
LOCALES = {
    "en_US": 22, "en_GB": 10, "en_IE": 2, "en_NZ": 2, "en_IN": 2, "de_DE": 4, "fr_FR": 4, "es_ES": 2, "es_MX": 2,
    "pt_BR": 2, "it_IT": 2, "nl_NL": 1, "pl_PL": 1, "cs_CZ": 1, "da_DK": 1, "sv_SE": 1, "fi_FI": 1, "tr_TR": 1,
    "ro_RO": 1, "hu_HU": 1, "vi_VN": 1, "id_ID": 1, "ru_RU": 3, "uk_UA": 1, "el_GR": 1, "ar_AA": 2, "fa_IR": 1,
    "he_IL": 1, "hi_IN": 1, "zh_CN": 4, "ja_JP": 2, "ko_KR": 1,
}
# fmt: on
"""How often each is drawn."""
UNSPACED_LANGUAGES = ("zh", "ja")
POOL = 2500
WORDS, ENGLISH_WORDS, FREQUENT_WORDS = 4000, 30000, 90
ENGLISH_WEIGHT = 4.0
CENSUS_NAMES = 20000


@dataclass(frozen=True)
class Language:
    code: str
    given: list[str]
    family: list[str]
    towns: list[str]
    regions: list[str]
    trades: list[str]
    firms: list[str]
    words: list[str]
    """The commonest first."""

    @property
    def space(self) -> str:
        return "" if self.code in UNSPACED_LANGUAGES else " "


@cache
def census() -> tuple[list[str], list[str]]:
    """The commonest given and family names of the United States' census of 1990."""
    import names

    male, female, family = (
        [row.split()[0].title() for row in Path(names.FILES[listed]).read_text().splitlines()[:CENSUS_NAMES]]
        for listed in ("first:male", "first:female", "last")
    )
    return male + female, family


@cache
def language(locale: str) -> Language:
    from faker import Faker
    from wordfreq import top_n_list

    fake, code = Faker(locale, use_weighting=False), locale[:2]
    fake.seed_instance(0)

    def pool(name: str, size: int = POOL) -> list[str]:
        return sorted({getattr(fake, name)() for _ in range(size)}) if hasattr(fake, name) else []

    given, family = pool("first_name"), pool("last_name")
    counted = census() if code == "en" else ([], [])
    words = [word for word in top_n_list(code, ENGLISH_WORDS if code == "en" else WORDS) if word[0].isalpha()]
    named = {name.casefold() for name in (*given, *family, *counted[0], *counted[1][: CENSUS_NAMES // 3])}
    words = [word for rank, word in enumerate(words) if rank < len(words) // 10 or word not in named]
    own = code == "en" or any(locale in type(each).__module__ for each in fake.providers if hasattr(each, "jobs"))
    trades = pool("job") if own else [" ".join(words[n : n + 1 + n % 2]) for n in range(300, 1200)]
    towns = pool("city", 600) + [fake.location_on_land()[2] for _ in range(600 * (code == "en"))]
    regions = pool("administrative_unit", 300) * 3 + pool("country", 500)
    given, family = given + counted[0][::20], family + counted[1][::30]
    return Language(code, given, family, towns, regions, trades, pool("company", 300), words)


def sorted_words() -> dict[tuple[str, str], float]:
    """How much each spelling counts as each sort of word."""
    import faker.providers.person

    counts: dict[tuple[str, str], float] = {}

    def count(texts: Iterable[str], sort: str, weight: float) -> None:
        for spelling in {spelled(word) for text in texts for word in text.replace("/", " ").split()} - {""}:
            counts[spelling, sort] = max(counts.get((spelling, sort), 0), weight)

    for module in pkgutil.iter_modules(faker.providers.person.__path__):
        if module.name == "fr_QC":  # an old name of fr_CA
            continue
        names = import_module(f"faker.providers.person.{module.name}").Provider(faker.Generator())
        for listed, sort in (names.first_names, "given name"), (names.last_names, "family name"):
            weight = ENGLISH_WEIGHT if module.name in ("en_US", "en_GB") else min(1, POOL / len(listed))
            count(listed, sort, weight)
    for listed, sort in zip(census(), ("given name", "family name"), strict=True):
        count(listed[:POOL], sort, ENGLISH_WEIGHT)
        count(listed, sort, ENGLISH_WEIGHT / 2)
    for locale in LOCALES:
        own, random = language(locale), Random(0)
        weight = ENGLISH_WEIGHT if own.code == "en" else 1
        frequent = set(own.words[:FREQUENT_WORDS])
        count(frequent, "frequent word", 10 * weight)
        count(own.words[FREQUENT_WORDS : WORDS // 2], "word", weight)
        count(own.words[WORDS // 2 :], "word", weight / 3)
        count(own.towns, "place", weight / 4)
        count(own.regions, "place", weight)
        count((word for trade in own.trades for word in trade.split() if word not in frequent), "trade", weight)
        if not own.space:  # a name or a phrase is one word here
            count((random.choice(own.family) + random.choice(own.given) for _ in range(POOL)), "family name", 1)
            count(("".join(random.choices(own.words, k=random.randint(2, 6))) for _ in range(POOL)), "word", 1)
    return counts
