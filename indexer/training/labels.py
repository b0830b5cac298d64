"""A user's labels: a CSV file with one row for each appearance of a line."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz

from indexer.errors import UsageError
from indexer.export.formats import unguarded
from indexer.export.spreadsheets import rows_of
from indexer.times import parse_time
from indexer.vision.box import Box
from indexer.words import keywords

REQUIRED = ("path", "start", "end", "text")
PLACE = ("left", "top", "width", "height")
_NUMBER = r"-?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"


class Label(NamedTuple):
    """Times are in seconds and the box in fractions of the frame.

    With no text, it is a line that nobody has read, or, with no times either, marks a video that has none.
    """

    path: str
    start: float
    end: float
    text: str
    box: Box | None = None
    moves: bool = False


def read_labels(file: Path) -> list[Label]:
    """Raises a UsageError that names the row and the value for anything that cannot be read with certainty."""
    labels = []
    for number, cells in rows_of(file, REQUIRED, PLACE):
        try:
            labels.append(_label(defaultdict(str, cells)))
        except (ValueError, UsageError) as error:
            raise UsageError(f"{file}, row {number}: {error}") from error
    if not labels:
        raise UsageError(f"{file} has no labels below its header")
    return labels


def by_video(labels: Iterable[Label]) -> dict[str, list[Label]]:
    """Each labelled video's lines, which may be none."""
    videos: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        videos[label.path] += [label] if label.end else []
    return dict(videos)


def letters(text: str | None) -> str:
    """What two spellings of a line must share: its letters and digits, without case or accents."""
    return "".join(keywords(text))


def likeness(reading: str | None, text: str) -> float:
    """From 0 to 1. A reading that is a piece of the text, or holds it, counts almost as much as the whole."""
    a, b = letters(reading), letters(text)
    if not a or not b:
        return 0.0
    return max(fuzz.ratio(a, b), 0.9 * fuzz.partial_ratio(a, b) * (min(len(a), len(b)) >= 4)) / 100


def _label(row: defaultdict[str, str]) -> Label:
    if row["line_id"]:  # an export, which keeps spreadsheets from taking a cell for a formula
        row["path"], row["text"] = unguarded(row["path"]), unguarded(row["text"])
    path = re.sub(r"\\(?!x[0-9a-f]{2})", "/", row["path"]).removeprefix("./")
    text = unicodedata.normalize("NFC", " ".join(row["text"].split()))
    if not path:
        raise ValueError("the path is empty")
    if not (text or parse_time(row["start"]) or row["left"]):
        return Label(path, 0.0, 0.0, "")
    if not (text or row["left"]):
        raise ValueError("the text is empty; for a video without text, leave start and end empty too")
    start, end = parse_time(row["start"]), parse_time(row["end"])
    if start is None or end is None:
        raise ValueError("the start or the end is empty")
    if end <= start:
        raise ValueError(f"the end, {row['end']}, is not after the start, {row['start']}")
    moves = row["motion"].casefold() in ("crawl", "roll")
    box = None if moves and text else _box([row[name] for name in PLACE])
    return Label(path, start, end, text, box, moves)


def _box(cells: list[str]) -> Box | None:
    if not any(cells):
        return None
    if all(re.fullmatch(_NUMBER, cell) for cell in cells):
        left, top, width, height = (float(cell.replace(",", ".")) for cell in cells)
        if width > 0 and height > 0 and max(abs(left), abs(top), width, height) < 2:  # it may overhang the frame
            return Box(left, top, left + width, top + height)
    raise ValueError(f"{', '.join(PLACE)} must be fractions of the frame, from 0 to 1, not {' '.join(cells)!r}")
