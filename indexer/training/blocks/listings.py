"""Slates and credits: keys and values side by side, stacked, in grids or run on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from indexer.training.blocks.phrases import Case, titled
from indexer.training.blocks.sheet import CENTRE, LEFT, RIGHT, Mark, Piece, Sheet

LAYOUTS = {"gutter": 10, "columns": 3, "apart": 2, "stacked": 6, "run on": 3, "grid": 2, "abreast": 1, "swapped": 1}
"""How often each is drawn for credits."""
SLATE_LAYOUTS = {"gutter": 2, "columns": 6, "apart": 1, "stacked": 1, "run on": 7, "abreast": 1}


@dataclass
class Setter:
    """Sets entries one under the other in one style. Each method returns the marks, and moves `y` past them."""

    sheet: Sheet
    size: float
    key_size: float
    key_case: Case
    value_case: Case
    colon: str
    layout: str
    y: float = 0.0

    def __post_init__(self) -> None:
        random = self.sheet.random
        self.leading = self.sheet.size(*random.choice([(0.95, 1.6)] * 3 + [(1.3, 2.7)]))
        self.spacing = random.choice([0, 0, 0, 0.3, 0.6, 1, 1.5])
        self.margin, self.gap = random.uniform(0.07, 0.3), self.size * random.uniform(0.2, 1.3)
        self.align = random.choice([CENTRE] * 4 + [LEFT] * 2 + [RIGHT] * self.sheet.chance(0.3))
        self.merged_share = random.choice([0, 0.3, 0.6, 0.85, 1]) * (self.gap < 0.9 * self.size)
        self.leaders, self.centred = self.sheet.chance(0.3), self.sheet.chance(0.1)
        self.loose = self.spacing > 0.5 and self.sheet.chance(0.15)
        self.columns = random.choice([2, 2, 3, 3, 4])
        self.between = random.choice([None] * 9 + [" • ", " • ", " - ", ", ", " & ", " "])
        self.gutter = random.choice([0.5, random.gauss(0.5, 0.02), random.uniform(0.35, 0.6)])
        self.wrap_share, self.indent = random.choice([0, 0, 0.15]), self.sheet.chance(0.08)

    @property
    def x(self) -> float:
        return self.margin + self.align * (1 - 2 * self.margin)

    def entry(self, key: str, values: list[str], layout: str | None = None) -> list[Mark]:
        number, layout = next(self.sheet.numbers), layout or self.layout
        role = Piece(self.key_case(key) + self.colon, "key", number, next(self.sheet.numbers)) if key else None
        names = [Piece(self.value_case(value), "value", number, next(self.sheet.numbers)) for value in values]
        self.y += self.size * self.leading * (not role)
        if layout == "grid":
            marks = self._grid(role, names)
        elif layout == "run on" and role:
            marks = self._run_on(role, names)
        elif layout in ("gutter", "columns", "apart", "swapped") and role:
            marks = self._side_by_side(role, names, layout)
        else:
            marks = self._stacked(role, names, self.x, self.align)
        self.y += self.size * (self.spacing + 0.4 * (layout in ("stacked", "grid")))
        return marks

    def abreast(self, entries: list[tuple[str, list[str]]]) -> list[Mark]:
        """Stacked entries, side by side."""
        top, bottom, marks = self.y, self.y, []
        for n, (key, values) in enumerate(entries):
            self.y, shift = top, 0.08 + 0.84 * (n + self.align) / len(entries) - self.x
            marks += [replace(mark, left=mark.left + shift) for mark in self.entry(key, values, "stacked")]
            bottom = max(bottom, self.y)
        self.y = bottom + self.size / 2
        return marks

    def note(self, text: str, scale: float = 1.0) -> Mark:
        mark = self._row(Piece(text), self.x if self.sheet.chance(0.4) else 0.5, self.size * scale, self.align)
        self.y += self.size * self.sheet.random.uniform(0.2, 1.5)
        return replace(mark, left=0.5 - mark.width / 2) if self.layout != "run on" and self.sheet.chance(0.8) else mark

    def _row(self, piece: Piece, x: float, size: float, align: float) -> Mark:
        mark = self.sheet.set(piece, x, self.y, size, align)
        self.y += size * self.leading
        return mark

    def _wrapped(self, piece: Piece, longest: int) -> list[Piece]:
        words = piece.text.split()
        if len(words) < 2 or len(piece.text) < longest or not self.sheet.chance(self.wrap_share * len(words)):
            return [piece]
        at = self.sheet.random.randint(len(words) // 2, len(words) - 1)
        return [piece._replace(text=" ".join(part)) for part in (words[:at], words[at:])]

    def _names(self, names: list[Piece], x: float, align: float) -> list[Mark]:
        if not self.between or len(names) < 2:
            return [self._row(part, x, self.size, align) for name in names for part in self._wrapped(name, 19)]
        marks = []
        abreast = 2 + (self.columns == 3 and align == CENTRE)
        for first in range(0, len(names), abreast):
            row = [self.sheet.set(name, 0, self.y, self.size) for name in names[first : first + abreast]]
            marks.append(self.sheet.run_on(row, self.between, x, align))
            self.y += self.size * self.leading
        return marks

    def _stacked(self, role: Piece | None, names: list[Piece], x: float, align: float) -> list[Mark]:
        marks = [self._row(part, x, self.key_size, align) for part in self._wrapped(role, 20)] if role else []
        return marks + self._names(names, *((1 - self.margin, RIGHT) if self.indent and align == LEFT else (x, align)))

    def _grid(self, role: Piece | None, names: list[Piece]) -> list[Mark]:
        marks = [self._row(role, 0.5, self.key_size, CENTRE)] if role else []
        for first in range(0, len(names), self.columns):
            row = names[first : first + self.columns]
            for n, name in enumerate(row):
                x, align = 0.5 + (n - (len(row) - 1) / 2) * (1.1 - 2 * self.margin) / self.columns, CENTRE
                if len(row) == 2 == self.columns and self.align == CENTRE:
                    x, align = 0.5 + (n - 0.5) * self.gap, 1 - n
                marks.append(self.sheet.set(name, x, self.y, self.size, align))
            self.y += self.size * self.leading
        return marks

    def _run_on(self, role: Piece, names: list[Piece]) -> list[Mark]:
        key = self.sheet.set(role, 0, self.y + self.size - self.key_size, self.key_size)
        values = self.sheet.run_on(
            [self.sheet.set(n, 0, self.y, self.size) for n in names[:3]], self.between or " ", 0, 0
        )
        self.y += self.size * self.leading
        return [self.sheet.run_on([key, values], " ", self.x, self.align), *self._names(names[3:], self.x, self.align)]

    def _side_by_side(self, role: Piece, names: list[Piece], layout: str) -> list[Mark]:
        inner = (self.gutter - self.gap / 2, RIGHT), (self.gutter + self.gap / 2, LEFT)
        outer = (self.margin, LEFT), (1 - self.margin, RIGHT)
        sides = {"gutter": inner, "apart": outer, "columns": (outer[0], (0.4 + self.gap, LEFT)), "swapped": inner[::-1]}
        (key_x, key_align), (x, align) = sides[layout]
        top, keys = self.y, []
        for part in self._wrapped(role, 18):
            keys.append(
                self.sheet.set(part, key_x, self.y + 0.8 * (self.size - self.key_size), self.key_size, key_align)
            )
            self.y += self.size * self.leading
        below, self.y = self.y, top if self.spacing > 1 else self.y - self.size * self.leading
        marks = self._names(names, x, align)
        self.y, key, first = max(self.y, below), keys[-1], marks[0]
        if layout != "swapped" and key.right > first.left - self.gap / 2:
            keys = [replace(mark, left=mark.left - (key.right - first.left + self.gap)) for mark in keys]
        if self.loose and layout != "gutter":
            keys = [replace(mark, top=mark.top + self.size * self.sheet.random.gauss(0, 0.35)) for mark in keys]
        if self.centred and len(keys) == 1:
            return [replace(keys[0], top=key.top + (marks[-1].top - first.top) / 2), *marks]
        if layout == "apart" and self.leaders:
            dots = "." * self.sheet.random.randint(1, 6)
            if len(keys) == 1 and self.sheet.chance(0.5):
                return [self.sheet.in_one_line([keys[0], first], dots + ".."), *marks[1:]]
            keys[-1] = replace(keys[-1], pieces=[key.pieces[0]._replace(text=key.text + dots)])
        elif layout == "gutter" and self.sheet.chance(self.merged_share) and abs(key.top - first.top) < self.size / 2:
            return [*keys[:-1], self.sheet.in_one_line([key, first], " "), *marks[1:]]
        elif layout == "gutter" and self.sheet.chance(self.merged_share / 3):  # the name's box reaches back
            reach = self.gap + self.size / 3
            marks[0] = replace(first, left=first.left - reach, width=first.width + reach)
        return keys + marks


def _drawn(sheet: Sheet, shares: dict[str, int]) -> str:
    return sheet.random.choices(list(shares), list(shares.values()))[0]


def _placed(marks: list[Mark], top: float) -> list[Mark]:
    """Moved down to `top`, or as far as the frame allows, and made smaller if it is too tall."""
    height = max(mark.top + mark.height for mark in marks)
    scale = min(1, 0.92 / height)
    top = min(top, 0.96 - height * scale)
    return [replace(mark, top=top + mark.top * scale, height=mark.height * scale) for mark in marks]


def slate(sheet: Sheet) -> list[Mark]:
    say, random, size = sheet.say, sheet.random, sheet.size(0.033, 0.09)
    cases = say.case(0.7), str.upper if sheet.chance(0.4) else str
    key_size, colon = size * random.choice([1, 1, 1, 0.8]), ":" * sheet.chance(0.75)
    setter = Setter(sheet, size, key_size, *cases, colon, _drawn(sheet, SLATE_LAYOUTS))
    setter.align, setter.between = random.choice([LEFT] * 3 + [CENTRE]), None
    setter.margin = random.uniform(0.06, 0.22)
    marks = [setter.note(say.case(0.7)(say.firm()), random.uniform(1, 1.4)) for _ in range(random.choice([0, 1, 1, 2]))]
    entries = [(say.label(), [say.value()]) for _ in range(random.randint(3, 8))]
    entries[random.randrange(len(entries))][1][0] = say.date()
    if sheet.chance(0.08):  # it has no labels
        marks += [setter.note(cases[0](text)) for text in (say.firm(), say.figures(), say.date(), say.value())]
    elif setter.layout == "abreast":
        marks += [mark for n in range(0, len(entries), 2) for mark in setter.abreast(entries[n : n + 2])]
    else:
        marks += [mark for entry in entries for mark in setter.entry(*entry)]
    if sheet.chance(0.3):
        setter.y += size * random.uniform(0, 3)
        marks.append(setter.note(cases[0](f"{say.words(1, 2)} {say.figures(['19##', ''])}".strip()), 0.8))
    return _placed(marks, random.uniform(0.05, 0.25))


def credits_style(sheet: Sheet, dense: bool) -> Callable[[bool], list[Mark]]:
    """A maker of the cards of one programme, or of its roll, which is not fitted into the frame."""
    say, random, size = sheet.say, sheet.random, sheet.size(*((0.018, 0.06) if dense else (0.035, 0.1)))
    key_case = random.choice([say.case(0.55)] * 15 + [str.lower])
    cases = key_case, titled if sheet.chance(0.3) else str.upper
    layout = _drawn(sheet, LAYOUTS) if dense or sheet.chance(0.2) else "stacked"
    key_size = size * random.choice([1, random.uniform(0.6, 1), random.uniform(0.6, 1)])
    setter = Setter(sheet, size, key_size, *cases, ":" * sheet.chance(0.08), layout)
    is_cast, firm_share, several = sheet.chance(0.4 * dense), random.choice([0, 0.05, 0.1, 0.7]), random.random() * 0.6
    top, short = random.choice([None, None, random.uniform(0.55, 0.72), random.uniform(0.1, 0.7)]), sheet.chance(0.07)
    bare_share, real_share = random.choice([0] * 12 + [0.15, 1]) * dense, random.choice([0, 0.3, 0.8])
    stray_share = random.choice([0, 0, 0.3]) * (layout in ("stacked", "run on"))

    def entry(many: bool = False) -> tuple[str, list[str]]:
        count = random.randint(3, 14) if many else random.randint(2, 4) if sheet.chance(several * (not is_cast)) else 1
        names = [say.firm() if sheet.chance(firm_share * (not is_cast)) else say.person() for _ in range(count)]
        key = "" if sheet.chance(bare_share) else say.character() if is_cast and not many else say.role()
        key = say.person() if key and is_cast and not many and sheet.chance(real_share) else key
        return key, [name.split()[0] for name in names] if short else names

    def card(rolling: bool) -> list[Mark]:
        setter.y = 0
        marks = [setter.note(key_case(say.words(1, 2)), random.uniform(1, 1.5))] if sheet.chance(0.3 * dense) else []
        height = (
            random.uniform(0.5, 2.2) if rolling else random.uniform(0.3, 0.9) if dense else random.choice([0, 0, 0.3])
        )
        while not marks or setter.y < height:
            stray = random.choice(["stacked", "run on"]) if sheet.chance(stray_share) else None
            if layout == "abreast":
                marks += setter.abreast([entry() for _ in range(setter.columns)])
            elif dense and sheet.chance(0.1 if setter.y else 0.15):
                setter.y += size / 2
                marks += setter.entry(*entry(many=True), random.choice(["grid", "grid", "stacked"]))
            elif dense and sheet.chance(0.1 if layout == "stacked" else 0.01):
                marks += setter.abreast([entry() for _ in range(2)])
            elif dense and sheet.chance(0.04):
                marks.append(setter.note(random.choice(cases)(say.notice())))
            else:
                marks += setter.entry(*entry(many=layout == "grid" or bare_share == 1), stray)
        for _ in range(sheet.chance(0.15) * random.randint(1, 1 + 2 * dense)):
            marks.append(setter.note(random.choice(cases)(say.notice()), random.uniform(0.6, 1)))
        return marks if rolling else _placed(marks, max(0.04, 0.5 - setter.y / 2) if top is None else top)

    return card
