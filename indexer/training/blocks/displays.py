"""The graphics of a made-up programme that fill the frame or lie anywhere in it."""

from dataclasses import replace

from indexer.training.blocks.captions import Row, spells, stacked
from indexer.training.blocks.phrases import sentence_case
from indexer.training.blocks.sheet import CENTRE, LEFT, Piece, Sheet


def titles(sheet: Sheet, start: float, end: float) -> None:
    """A programme's title, an advert's slogan, or a silent film's card."""
    say, random = sheet.say, sheet.random
    for begin, stop in spells(sheet, start, end, (1.5, 7), [0.2, 1, 4]):
        size, case, prose = sheet.size(0.035, 0.16), say.case(0.65), sheet.chance(0.25)
        rows: list[Row] = [(case(random.choice([say.words(1, 4)] * 4 + [say.firm()])), size)]
        rows += [
            (say.case()(say.words(1, 5)), size * random.uniform(0.4, 1))
            for _ in range(random.choice([0, 0, 0, 1, 1, 2]))
        ]
        if prose:
            rows = [
                (say.words(3, 7) + random.choice(["", "", ",", "."]), min(size, 0.08))
                for _ in range(random.randint(2, 7))
            ]
        x, align = (0.5, CENTRE) if sheet.chance(0.7) else (random.uniform(0.05, 0.5), LEFT)
        top = random.uniform(0.1, 0.35) if prose else random.choice([0.42, random.uniform(0.05, 0.8)])
        sheet.show(stacked(sheet, rows, x, top, align, random.uniform(1, 1.6)), "other", begin, stop)


def loose(sheet: Sheet, start: float, end: float) -> None:
    """Words and names anywhere, as in adverts and trailers."""
    say, random = sheet.say, sheet.random
    for band in random.sample([0.05, 0.35, 0.65], random.randint(1, 3)):
        for begin, stop in spells(sheet, start + random.random() * 2, end, (1, 5), [0.2, 1, 3]):
            named, size = sheet.chance(0.2), sheet.size(0.03, 0.15)
            piece = Piece(say.case()(say.person()), "value", 0, 0) if named else Piece(say.case()(say.words(1, 5)))
            mark = sheet.set(piece, random.uniform(0.2, 0.8), band + random.uniform(0, 0.3 - size), size, CENTRE)
            sheet.show([mark], "name" if named else "other", begin, stop)


def slides(sheet: Sheet, start: float, end: float) -> None:
    say, random, size = sheet.say, sheet.random, sheet.size(0.018, 0.055)
    x, bullet, case = random.uniform(0.03, 0.15), random.choice(["", "", "• ", "- "]), say.case(0.15)
    footer = random.choice([f"{say.person()}, {say.firm()}", say.firm(), say.person(), say.date(), say.address()])
    foot = sheet.set(footer, random.choice([x, 0.7]), random.uniform(0.93, 0.975), min(size * 0.7, 0.026))
    has_foot, lasting, stop = sheet.chance(0.6), sheet.chance(0.6), end
    for begin, stop in spells(sheet, start, end, (2, 40), [0, 0, 0, 1]):
        marks = [sheet.set(case(say.words(1, 5)), x, random.uniform(0.04, 0.17), size * random.uniform(1.2, 2.2))]
        points = [say.words(2, 9)] * 12 + [f"{say.word()}: {say.words(2, 6)}", f"{say.words(2, 4)} {say.figures()}"]
        rows: list[Row] = []
        for _ in range(random.randint(0, 8)):
            point = random.choice([*points[12:], say.headline(), *(say.words(2, 9) for _ in range(5))])
            rows.append((bullet + sentence_case(point), size * random.choice([1, 1, 0.85])))
        if sheet.chance(0.1):  # its first slide
            marks = [replace(marks[0], top=0.22)]
            rows = [(text, size) for text in (say.person(), say.firm(), say.date())]
        marks += stacked(sheet, rows, x + 0.03, marks[0].top + 0.13, LEFT, min(random.uniform(1.2, 3), 0.08 / size))
        marks += [
            sheet.set(say.words(1, 2), random.uniform(0.5, 0.85), random.uniform(0.3, 0.85), size * 0.7)
            for _ in range(random.choice([0, 0, 0, 2, 6]))
        ]
        sheet.show(marks + [foot] * (has_foot and not lasting), "other", begin, stop, random.choice([0, 0, 1.5]))
    if has_foot and lasting:
        sheet.show([foot], "other", start, stop)


def table(sheet: Sheet, start: float, end: float) -> None:
    """Results, prices or the weather."""
    say, random, size = sheet.say, sheet.random, sheet.size(0.018, 0.06)
    name, case, shape = (
        random.choice([say.place, say.person, say.word, say.firm]),
        say.case(),
        random.choice(["#", "##", "#.##", "##%", "#-#"]),
    )
    x, y, width, leading = (
        random.uniform(0.05, 0.6),
        random.uniform(0.05, 0.3),
        size * random.uniform(4, 9),
        random.uniform(1.1, 1.9),
    )
    marks, columns, ranked = (
        [sheet.set(case(say.words(1, 3)), x, y, size * 1.2)],
        random.randint(1, 3),
        sheet.chance(0.4),
    )
    for n in range(1, min(random.randint(3, 14), int(0.6 / size / leading))):
        top = y + size * (0.5 + n * leading)
        marks.append(sheet.set(f"{n} " * ranked + case(name().split(",")[0]), x, top, size))
        marks += [sheet.set(say.figures([shape]), x + width + 2 * size * c, top, size) for c in range(columns)]
    sheet.show(marks, "other", start, min(end, start + sheet.size(2, 12)))


def scenery(sheet: Sheet, start: float, end: float) -> None:
    """Signs and labels that were filmed, often cut off, half read or moving with the camera."""
    say, random = sheet.say, sheet.random
    for begin, stop in spells(sheet, start, end, (0.4, 6), random.choice([[0, 1], [2, 10, 30]])):
        wanders = sheet.chance(0.6)
        for _ in range(random.choice([1, 1, 1, 2, 3, 8])):
            text = say.case(0.7)(random.choice([say.word(), say.word(), say.words(2, 3), say.firm(), say.figures()]))
            text = say.garbled(text) if sheet.chance(0.3) else text
            text = text[random.choice([0, 0, 1, 2]) :][: random.randint(2, 24)].strip() * sheet.chance(0.7)
            mark = sheet.set(text or "....", random.random(), random.uniform(0, 0.85), sheet.size(0.012, 0.12), CENTRE)
            mark = replace(mark, pieces=[Piece(text)], wanders=wanders)
            sheet.show(
                [mark], "scene", begin + random.choice([0, 0.4]) * (stop - begin), stop + random.choice([0, 0.5])
            )
            if wanders and sheet.chance(0.08):
                sheet.marks[-1].motion = "roll"
