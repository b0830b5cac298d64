"""The lines of common graphics, as the pipeline would store them."""

from stored import line


def placed(text, x, top, start, end, height=0.05, align=0.0, **fields):
    """`align` is 0 where `x` is the left edge, 0.5 for the middle and 1 for the right edge."""
    width = 0.3 * height * len(text) * (1.2 if text.isupper() else 1)
    return line(text, start, end, left=x - align * width, top=top, width=width, height=height, **fields)


def slate(fields, start, colon=":"):
    rows = enumerate(fields.items())
    sides = ((text, x, 0.25 + 0.1 * n) for n, (key, value) in rows for text, x in ((key + colon, 0.12), (value, 0.48)))
    return [placed(*side, start, start + 6) for side in sides]


def strap(first, second, start):
    rows = [(first, 0.75, 0.06), (second, 0.82, 0.04)]
    return [placed(text, 0.08, top, start, start + 4, height) for text, top, height in rows if text]


def cue(rows, start, end, row=None):
    first = 2 - len(rows) if row is None else row
    return [placed(text, 0.5, 0.82 + 0.06 * (first + n), start, end, align=0.5) for n, text in enumerate(rows)]


def card(role, names, start):
    rows = [(role, 0.045), *((name, 0.06) for name in names)]
    return [placed(text, 0.5, 0.38 + 0.07 * n, start, start + 3, height, 0.5) for n, (text, height) in enumerate(rows)]


def roll(rows, start, speed=0.15):
    """Each row is a role, which may be empty, and a name."""
    lines = []
    for n, row in enumerate(rows):
        enter = start + 0.06 * n / speed
        for text, x, align in zip(row, (0.48, 0.52), (1, 0), strict=True):
            lines += [placed(text, x, 1 - speed, enter, enter + 1.04 / speed, 0.04, align, motion="roll")] * bool(text)
    return lines
