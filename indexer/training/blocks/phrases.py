"""What made-up programmes say."""

import string
from collections.abc import Callable
from random import Random

from indexer.training.blocks.vocabulary import FREQUENT_WORDS, LOCALES, language

Case = Callable[[str], str]
_FIGURES = ["#", "##", "###", "####", "##:##", "##:##:##", "#:##", "##'##\"", "@@-####", "@@@ ###", "####@", "##.#"]
_DATES = ["0#/1#/##", "#/2#/##", "1#.0#.19##", "19##-0#-2#", "#-1#-##", "1# @@@ 19##", "@@@ #, 20##"]


def titled(text: str) -> str:
    return " ".join(
        word[:1].upper() + word[1:] if len(word) > 2 or not n else word for n, word in enumerate(text.split())
    )


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


class Phrases:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.language = language(random.choices(list(LOCALES), list(LOCALES.values()))[0])
        self._joining = random.choice(self.language.words[: FREQUENT_WORDS // 2])
        self._frequent_share = random.choice([0, 0.2, 0.4, 0.5])

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def case(self, upper_share: float = 0.45) -> Case:
        return str.upper if self.chance(upper_share) else self.random.choice([titled, sentence_case])

    def word(self) -> str:
        words = self.language.words
        return words[int(FREQUENT_WORDS * (len(words) / FREQUENT_WORDS) ** self.random.random()) - 1]

    def words(self, fewest: int, most: int) -> str:
        frequent = self.language.words[:FREQUENT_WORDS]
        count = self.random.randint(fewest, most)
        share = self._frequent_share * (count > 2)
        drawn = (self.random.choice(frequent) if self.chance(share) else self.word() for _ in range(count))
        return self.language.space.join(drawn)

    def figures(self, shapes: list[str] = _FIGURES) -> str:
        signs = {"#": string.digits, "@": string.ascii_uppercase}
        return "".join(self.random.choice(signs.get(sign, sign)) for sign in self.random.choice(shapes))

    def date(self) -> str:
        return self.figures(_DATES)

    def person(self) -> str:
        own, choice = self.language, self.random.choice
        if not own.space or own.code == "ko":
            return choice(own.family) + choice(own.given)
        abroad = own.code == "en" and self.chance(0.25)
        other = language(choice([each for each in LOCALES if language(each).family[0].isascii()])) if abroad else own
        middle = choice([[]] * 14 + [[self.figures(["@."])] * (own.family[0].isascii()), [choice(own.given)]])
        family = choice(other.family) + f"-{choice(own.family)}" * self.chance(0.03)
        return " ".join([choice(choice([own, other]).given), *middle, family])

    def place(self) -> str:
        town, region = self.random.choice(self.language.towns), self.random.choice(self.language.regions)
        return self.random.choice([town, region, f"{town}, {region}", f"{town}, {region}"])

    def trade(self) -> str:
        return " ".join(self.random.choice(self.language.trades).split()[:4])

    def firm(self) -> str:
        start = self.random.choice([self.words(1, 2), self.figures(["@@@", "@@@@"]), self.place().split(",")[0]])
        founder = self.person().split()[-1]
        names = [f"{start} {self.word()}"] * 5 + [founder, f"{founder} {self.words(1, 3)}", self.words(3, 6)]
        names += [f"{founder} & {self.words(1, 2)}", f"{founder} {self.word()}, {self.figures(['@@@.', '@.@.@.'])}"]
        return self.random.choice(self.language.firms) if self.chance(0.2) else titled(self.random.choice(names))

    def shortened(self, text: str) -> str:
        """With some of its words cut to fit."""
        return " ".join(
            f"{w[: self.random.randint(3, 6)]}." if len(w) > 6 and self.chance(0.6) else w for w in text.split()
        )

    def garbled(self, text: str) -> str:
        return "".join(self.random.choice(text) if self.chance(0.25) else letter for letter in text)

    def title(self) -> str:
        """What a name caption says of its person."""
        trade, choice = self.trade, self.random.choice
        kinds = [trade] * 6 + [self.firm, self.place, lambda: self.words(1, 4), lambda: self.words(2, 8)]
        title = choice(kinds)()
        if self.chance(0.3):
            title += choice([", ", ", ", " - ", " "]) + choice([self.firm, self.place])()
        return self.shortened(title) if self.chance(0.15) else title

    def role(self) -> str:
        trade = self.random.choice(self.trade().replace("/", " ").replace(",", "").split()[-2:])
        shapes = [[trade]] * 3 + [[self.word()]] * 3 + [[self.word(), trade]] * 3 + [[self.word(), self._joining]] * 3
        shapes += [
            [self.trade()],
            [self.words(2, 3)],
            [trade, self._joining, self.words(1, 2)],
            [self.words(2, 3), trade],
        ]
        shapes += [[self.word(), self.random.choice(["&", "/", "-"]), *self.random.choice(shapes)]]
        role = self.language.space.join(self.random.choice(shapes))
        return self.shortened(role) if self.chance(0.03) else role

    def character(self) -> str:
        """A part in a film."""
        person = self.person()
        kinds = [person, person, person.split()[0], person.split()[-1], self.words(1, 3), self.role()]
        return self.random.choice([*kinds, f"{self.word()} {person}", f"{person}/{self.words(1, 2)}"]) + self.figures(
            [" ##", " #"]
        ) * self.chance(0.05)

    def label(self) -> str:
        kinds = [self.word()] * 5 + [self.words(2, 2)] * 3 + [self.role(), self.figures(["@@@", "@@", "@@@@"])]
        return self.random.choice(kinds) + self.random.choice([" #", ".", " No."]) * self.chance(0.08)

    def value(self) -> str:
        """Of a slate."""
        kinds = [self.figures] * 3 + [self.date] * 3 + [self.person] * 2 + [lambda: titled(self.words(1, 4))] * 3
        return self.random.choice([*kinds, lambda: self.person().split()[-1]])()

    def headline(self) -> str:
        about = self.random.choice(
            [self.person().split()[-1], self.person(), self.place().split(",")[0], self.figures()]
        )
        start = f"{about}{self.random.choice([':', '', '', ''])} " * self.chance(0.3)
        return start + self.words(2, self.random.choice([4, 7]))

    def notice(self) -> str:
        """What stands among credits and credits nobody: a title, a right, an address."""
        year, work = self.figures(["19##", "20##"]), f'"{self.words(1, 3)}"'
        right = f"{self.random.choice(['©', '(C)', self.word()])} {year} {self.firm()}"
        kinds = [self.words(4, 10), f"{self.words(1, 3)} {year}", work, f"{self.words(1, 3)} {work}", self.address()]
        return self.random.choice([*kinds, f"{work} {self.words(1, 2)} {right}", f"{right}. {self.words(2, 4)}."])

    def address(self) -> str:
        return self.random.choice(["www.", "", "@", "http://"]) + self.figures(["@@@@@@"]).lower() + ".com"
