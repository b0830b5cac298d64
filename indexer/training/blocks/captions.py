"""The captions of a made-up programme. Each function fills a stretch of time in one style."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from indexer.training.blocks.phrases import Case, sentence_case, titled
from indexer.training.blocks.sheet import CENTRE, LEFT, RIGHT, Mark, Piece, Sheet

Row = tuple[Piece | str, float]
"""A text and its height."""


def spells(
    sheet: Sheet, start: float, end: float, shown: tuple[float, float], gaps: list[float]
) -> Iterator[tuple[float, float]]:
    while start < end:
        yield start, (stop := start + sheet.size(*shown))
        start = stop + sheet.random.choice(gaps) * sheet.random.uniform(0.7, 1.3)


def stacked(sheet: Sheet, rows: Sequence[Row], x: float, top: float, align: float, leading: float) -> list[Mark]:
    marks = []
    for text, size in rows:
        marks.append(sheet.set(text, x, top, size, align))
        top += size * leading
    return marks


def straps(sheet: Sheet, start: float, end: float) -> None:
    """Names, places and headlines, all in one place and style."""
    say, random, size = sheet.say, sheet.random, sheet.size(0.028, 0.11)
    align = random.choice([LEFT] * 7 + [CENTRE] * 4 + [RIGHT])
    leading, small = random.uniform(0.9, 1.6), random.uniform(0.55, 0.95)
    x = 0.5 if align == CENTRE else abs(align - random.uniform(0.03, 0.18))
    top = random.uniform(0.68, 0.95 - 2 * size) if sheet.chance(0.92) else random.uniform(0.05, 0.6)
    both: list[Case] = [str.upper, str]
    cases = both if sheet.chance(0.25) else [random.choice(both)]
    lower, headline = say.case(0.6 if cases == [str.upper] else 0.15), say.case(0.75)
    joint, title_first = random.choice([None] * 12 + [", ", " - ", " | "]), sheet.chance(0.04)
    name_share, titled_share = random.choice([0.2, 0.6, 0.6, 0.8, 1, 1]), random.choice([0.3, 0.7, 0.9, 1])
    gaps = random.choice([[1.0], [0, 0.5, 1, 3], [1.0, 3, 8], [3.0, 10, 40]])
    again_share, tagged_share = random.choice([0, 0.5]), random.choice([0] * 5 + [0.4, 0.8])
    corner, where = random.choice([LEFT, RIGHT]), lower(random.choice([say.place().split(",")[0], say.word()]))
    tag = sheet.set(where, abs(corner - random.uniform(0.04, 0.14)), random.uniform(0.05, 0.14), size * small, corner)
    seen: list[list[Mark]] = []
    for begin, stop in spells(sheet, start, end, (1.8, random.choice([4, 6, 14])), gaps):
        case, number = random.choice(cases), next(sheet.numbers)
        if not sheet.chance(name_share):
            place = [(case(say.place()), size * random.uniform(0.85, 1))]
            story = [(headline(say.headline()), size), (lower(say.words(2, 7)), size * small)]
            told = random.choice([place, place, place, story[:1], story, story])
            sheet.show(stacked(sheet, told, x, top, align, leading), "other", begin, stop)
            continue
        rank = titled(random.choice([say.word()[:3] + ".", say.role()])) + " " if sheet.chance(0.1) else ""
        name = Piece(case(rank + say.person()), "value", number, number)
        count = random.choice([1] * 5 + [2]) * sheet.chance(titled_share)
        titles = [(Piece(lower(say.title()), "key", number, next(sheet.numbers)), size * small) for _ in range(count)]
        rows: list[Row] = [(name, size), *titles]
        rows = rows[::-1] if title_first or (joint and sheet.chance(0.3)) else rows
        marks = stacked(sheet, rows, x, top, align, leading)
        if joint and count == 1:
            marks = [sheet.run_on([replace(mark, top=top) for mark in marks], joint, x, align)]
        marks = random.choice(seen) if seen and sheet.chance(again_share) else marks
        seen.append(marks)
        sheet.show(marks, "name", begin, stop, random.choice([0, 0, 0, 0.25]))
        if sheet.chance(tagged_share):
            sheet.show([tag], "other", begin, stop)


def subtitles(sheet: Sheet, start: float, end: float) -> None:
    say, random, size = sheet.say, sheet.random, sheet.size(0.035, 0.075)
    bottom, leading = random.uniform(0.85, 0.99), random.uniform(0.98, 1.4)
    x, align = (0.5, CENTRE) if sheet.chance(0.93) else (random.uniform(0.08, 0.2), LEFT)
    case = str.upper if sheet.chance(0.07) else sentence_case
    stops = [*"....??!,", "", "", "..."] if sheet.chance(0.9 if say.language.space else 0.3) else [""] * 9 + ["?"]
    second = Sheet(random).say if sheet.chance(0.08) else None
    hangs, gaps = sheet.chance(0.15), random.choice([[0, 0, 0.1, 0.6], [0, 0.1, 0.5, 2], [0.1, 0.5, 2, 8]])
    for begin, stop in spells(sheet, start, end, (0.8, 5), gaps):
        texts = [say.words(1 + 2 * (stop - begin > 1.5), 7) for _ in range(random.choice([1, 1, 2, 2, 2]))]
        if sheet.chance(0.15):
            name = random.choice([say.person(), say.person().split()[0], say.place()])
            texts[-1] = random.choice([name, f"{say.words(1, 3)}, {name}"])
        texts[0] += random.choice([",", "", "", "."]) * (len(texts) > 1)
        texts[-1] += random.choice(stops)
        texts[0] = case(texts[0]) if sheet.chance(0.85) else texts[0]
        if len(texts) > 1 and sheet.chance(0.25):
            dash = random.choice(["- ", "-", ""])
            texts = [dash + case(text) for text in texts]
        rows: list[Row] = [(text.upper() if case is str.upper else text, size) for text in texts]
        if second:
            rows = [rows[0], (sentence_case(second.words(2, 8)) + random.choice(".?"), size * 0.7)]
        top = bottom - size * leading * (2 if hangs else len(rows))
        sheet.show(
            stacked(sheet, rows, x, 0.06 if sheet.chance(0.02) else top, align, leading), "subtitle", begin, stop
        )


def logo(sheet: Sheet, start: float, end: float) -> None:
    say, random, size = sheet.say, sheet.random, sheet.size(0.025, 0.085)
    name = random.choice([say.word(), say.words(2, 2), say.figures(["@@@", "@@@@"]), say.address()])
    name = say.case(0.75)(name) + say.figures([" ##", " #", " @@", "@@"]) * sheet.chance(0.5)
    align, top = (
        random.choice([LEFT, RIGHT]),
        random.choice([random.uniform(0.03, 0.13)] * 3 + [random.uniform(0.8, 0.93)]),
    )
    rows: list[Row] = [(name, size), (random.choice([say.word(), say.address()]), size * 0.55)]
    marks = stacked(sheet, rows[: 1 + sheet.chance(0.2)], abs(align - random.uniform(0.02, 0.1)), top, align, 1.1)
    for begin, stop in [(start, end)] if sheet.chance(0.7) else spells(sheet, start, end, (5, 50), [0.6, 2, 6]):
        sheet.show(marks, "logo", begin, min(stop, end))


def flipped_ticker(sheet: Sheet, start: float, end: float) -> None:
    size, case, x = sheet.size(0.025, 0.045), sheet.say.case(0.5), sheet.random.uniform(0.02, 0.22)
    top, usual = sheet.random.uniform(0.9, 0.985 - size), sheet.random.uniform(3.5, 9)
    for begin, stop in spells(sheet, start, end, (usual, usual * 1.1), [sheet.random.choice([0, 0.2, 0.5])]):
        sheet.show(
            [sheet.set(case(f"{sheet.say.headline()} {sheet.say.words(2, 5)}"), x, top, size)], "ticker", begin, stop
        )


def headlines(sheet: Sheet, start: float, end: float) -> None:
    """A banner that stays, or a small tag with a place or a word in a corner."""
    say, random, tag = sheet.say, sheet.random, sheet.chance(0.4)
    size, case, align = sheet.size(0.035, 0.08), say.case(0.75), random.choice([LEFT] * 4 + [CENTRE])
    x, top = align or random.uniform(0.04, 0.14), random.uniform(*((0.05, 0.2) if tag else (0.74, 0.86)))
    for begin, stop in spells(sheet, start, end, (2, 7) if tag else (4, 25), [1, 5, 20] if tag else [0, 0.3, 2]):
        texts = (
            [random.choice([say.place(), say.words(1, 2), say.date()])] if tag else [say.headline(), say.words(2, 6)]
        )
        rows: list[Row] = [(case(text), size) for text in texts[: 1 + sheet.chance(0.3)]]
        sheet.show(stacked(sheet, rows, x, top, align, 1.1), "other", begin, min(stop, end + 1))


def score(sheet: Sheet, start: float, end: float) -> None:
    say, random, size = sheet.say, sheet.random, sheet.size(0.025, 0.05)
    teams = [
        say.case(0.7)(random.choice([say.word(), say.figures(["@@@"]), say.person().split()[-1]])) for _ in range(2)
    ]
    x, y, two_rows = random.uniform(0.03, 0.4), random.choice([0.06, 0.85]), sheet.chance(0.4)
    for begin, stop in spells(sheet, start, end, (3, 60), [0]):
        texts = [f"{team} {say.figures(['#', '##'])}" for team in teams]
        rows: list[Row] = [(text, size) for text in (texts if two_rows else [" ".join(texts)])]
        sheet.show(stacked(sheet, rows, x, y, LEFT, 1.2), "other", begin, min(stop, end + 1))
