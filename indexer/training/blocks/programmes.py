"""Whole made-up programmes, and excerpts of them."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from indexer.training.blocks import captions, displays
from indexer.training.blocks.listings import credits_style, slate
from indexer.training.blocks.sheet import CENTRE, Mark, Sheet

Graphic = Callable[[Sheet, float, float], None]

GENRES: list[tuple[int, dict[Graphic, float]]] = [
    (7, {captions.straps: 1, captions.headlines: 0.15, displays.scenery: 0.3}),
    (3, {captions.straps: 0.8, captions.headlines: 0.7, captions.flipped_ticker: 0.5, displays.scenery: 0.5}),
    (4, {captions.subtitles: 1, displays.scenery: 0.3}),
    (1, {captions.subtitles: 1, captions.straps: 1}),
    (2, {displays.slides: 1}),
    (1, {captions.score: 0.9, captions.straps: 0.5, displays.scenery: 0.8, displays.table: 0.5}),
    (2, {displays.titles: 1, displays.scenery: 0.5}),
    (1, {displays.loose: 1, displays.scenery: 0.5}),
    (1, {displays.table: 1, captions.headlines: 0.5}),
]
"""How often each is drawn, and how likely it is to have each graphic."""


def programme(seed: int) -> list[Mark]:
    """Its lines, in the order of their starts."""
    sheet = Sheet(random := Random(seed))
    shown = random.choices([genre for _, genre in GENRES], [share for share, _ in GENRES])[0]
    time = random.choice([0, 0, random.uniform(0, 60)])
    if sheet.chance(0.35):
        marks = slate(sheet)
        for _ in range(random.choice([1] * 6 + [2, 4])):
            sheet.show(marks, "slate", time, time := time + sheet.size(2, 20), random.choice([0] * 9 + [0.3]))
            time += random.choice([0.6, 1, 5])
    if sheet.chance(0.4):
        displays.titles(sheet, time, time + 1)
    if sheet.chance(0.1):
        _credits(sheet, _end(sheet, time) + 1)
    time = _end(sheet, time) + random.uniform(0, 2)
    length = sheet.size(6, 100) * sheet.chance(0.93)
    for graphic, share in shown.items():
        if length and sheet.chance(share):
            graphic(sheet, time, time + length)
    if sheet.chance(0.55) or not sheet.marks:
        _credits(sheet, _end(sheet, time) + sheet.size(0.5, 10))
    for _ in range(random.choice([0, 0, 0, 0, 0, 1, 1, 1, 2, 3])):
        captions.logo(sheet, random.choice([0, 0, time]), _end(sheet, time + 3))
    marks = _excerpt(sheet) if sheet.chance(0.3) else sheet.as_read()
    return sorted(marks, key=lambda mark: mark.start)


def _end(sheet: Sheet, earliest: float) -> float:
    return max([earliest, *(mark.end for mark in sheet.marks)])


def _credits(sheet: Sheet, time: float) -> None:
    random, varied = sheet.random, sheet.chance(0.15)
    if sheet.chance(0.05):  # a scroll of prose
        rows = [(sheet.say.words(3, 8), 0.05) for _ in range(random.randint(4, 16))]
        sheet.roll(captions.stacked(sheet, rows, 0.5, 0, CENTRE, 1.3), "other", time)
    elif sheet.chance(0.3):
        sheet.roll(credits_style(sheet, dense=True)(True), "credits", time)
    else:
        dense, seconds, gap = sheet.chance(0.45), sheet.size(1.5, 5), random.choice([0, 0.3, 0.5, 1, 3])
        card = credits_style(sheet, dense)
        for _ in range(random.randint(1, 3 if dense and not varied else 9)):
            card = credits_style(sheet, sheet.chance(0.5)) if varied else card
            sheet.show(card(False), "credits", time, time := time + seconds * random.uniform(0.9, 1.1))
            time += gap


def _excerpt(sheet: Sheet) -> list[Mark]:
    """A few seconds around some line, as a clip would hold them."""
    start = max(sheet.random.choice(sheet.marks).start - sheet.random.uniform(0, 2), 0)
    end = start + sheet.size(3, 25)
    still = (mark for mark in sheet.as_read() if mark.motion == "static")
    marks = [replace(mark, start=max(mark.start - start, 0), end=min(mark.end, end) - start) for mark in still]
    return [mark for mark in marks if mark.end - mark.start > 0.3]
