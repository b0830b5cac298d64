"""`indexer evaluate`: how an index differs from a user's labels."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import LCSseq, Levenshtein

from indexer.errors import UsageError
from indexer.store import Index
from indexer.store.shards import read_shard
from indexer.training.labels import Label, by_video, letters, likeness, read_labels
from indexer.vision.box import Box
from indexer.words import keywords

KINDS = ("missed", "wrong", "split", "mistimed", "unread", "extra")
ALIKE = 0.6
MOVING_SLACK = 1.0


class Row(NamedTuple):
    start: float
    end: float
    text: str | None
    box: Box
    tried: bool
    """Whether an OCR engine has seen it."""


@dataclass(frozen=True)
class Fault:
    """A labelled line that is `missed`, `wrong`, `split`, `mistimed` or `unread`, or an `extra` row."""

    kind: str
    path: str
    start: float
    end: float
    text: str
    detail: str = ""


@dataclass
class Evaluation:
    videos: int = 0
    lines: int = 0
    right: int = 0
    """Lines with no fault."""
    rows: int = 0
    words: int = 0
    words_read: int = 0
    characters: int = 0
    character_errors: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    def summary(self) -> str:
        words, characters = max(self.words, 1), max(self.characters, 1)
        return (
            f"Right: {self.right:,} of {self.lines:,} lines. Videos: {self.videos:,}. Rows: {self.rows:,}.\n"
            f"Faults: {', '.join(f'{count:,} {kind}' for kind, count in self.counts.items())}.\n"
            f"Read: {self.words_read / words:.1%} of words, "
            f"{(self.characters - self.character_errors) / characters:.1%} of characters."
        )


def evaluate(
    labels: str | os.PathLike[str], index: str | os.PathLike[str] = "index", tolerance: float = 0.5
) -> Evaluation:
    """Compare the labelled videos, and only those, with their rows. Case, accents and punctuation are ignored."""
    videos = by_video(read_labels(Path(labels)))
    stored = _rows(Index(index), videos)
    result = Evaluation(videos=len(videos))
    for path, lines in videos.items():
        rows = stored[path]
        if not all(line.box for line in lines if not line.moves) and not all(row.tried for row in rows):
            raise UsageError(f"{path} has unread lines, and labels without boxes need text: run `indexer ocr` first")
        matches = _match(lines, rows)
        for line, found in zip(lines, matches, strict=True):
            if not line.text:  # its rows are neither right nor wrong, nor extra
                continue
            readings = [row.text or "" for row in found]
            # Pieces side by side add up to the line; pieces in time each repeat it.
            reading = min([*readings, " ".join(readings)], key=lambda text: _letter_errors(text, line.text))
            faults = list(_faults(line, found, reading, tolerance))
            result.faults += faults
            result.lines += 1
            result.right += not faults
            result.words += len(keywords(line.text))
            result.words_read += LCSseq.similarity(keywords(reading), keywords(line.text))
            result.characters += len(letters(line.text))
            result.character_errors += min(_letter_errors(reading, line.text), len(letters(line.text)))
        used = {row for found in matches for row in found}
        result.faults += [Fault("extra", path, row.start, row.end, row.text or "") for row in rows if row not in used]
        result.rows += len(rows)
    result.faults.sort(key=lambda fault: (fault.path, fault.start))
    counts = Counter(fault.kind for fault in result.faults)
    result.counts = {kind: counts[kind] for kind in KINDS}
    return result


def _rows(index: Index, paths: Iterable[str]) -> dict[str, list[Row]]:
    known = {unicodedata.normalize("NFC", path): path for path in index.table("videos", ["path"])["path"].to_pylist()}
    labelled_as = {}
    for path in paths:
        if (stored := known.get(unicodedata.normalize("NFC", path))) is None:
            raise UsageError(
                f"the labels name {path}, which is not in the index; paths are as `indexer search` shows them"
            )
        labelled_as[stored] = path
    columns = ["path", "start", "end", "text", "left", "top", "width", "height", "ocr_engine"]
    rows: dict[str, list[Row]] = defaultdict(list)
    wanted = pa.array(list(labelled_as))
    for shard in index.shards("lines"):
        table = read_shard(shard, columns)
        for row in table.filter(pc.is_in(table["path"], wanted)).to_pylist():
            box = Box(row["left"], row["top"], row["left"] + row["width"], row["top"] + row["height"])
            rows[labelled_as[row["path"]]].append(
                Row(row["start"], row["end"], row["text"], box, bool(row["ocr_engine"]))
            )
    return rows


def _match(lines: Sequence[Label], rows: Sequence[Row]) -> list[list[Row]]:
    """Each line's rows, from left to right. A row goes to the line that it fits best.

    A line left without one takes the row that fits it best, which has then run two lines together.
    """
    starts, ends = np.array([line.start for line in lines]), np.array([line.end for line in lines])
    owned: list[list[Row]] = [[] for _ in lines]
    second_best: dict[int, tuple[float, Row]] = {}
    for row in rows:
        meanwhile = np.flatnonzero((starts < row.end) & (ends > row.start)).tolist()
        fits = {number: fit for number in meanwhile if (fit := _fit(lines[number], row))}
        if fits:
            owned[max(fits, key=fits.__getitem__)].append(row)
        for number, fit in fits.items():
            covered = min(row.end, ends[number]) - max(row.start, starts[number])
            if covered > (ends[number] - starts[number]) / 2 and fit > second_best.get(number, (0,))[0]:
                second_best[number] = fit, row
    for number, (_, row) in second_best.items():
        owned[number] = owned[number] or [row]
    return [sorted(found, key=lambda row: row.box.left) for found in owned]


def _fit(line: Label, row: Row) -> float:
    """0 for a row that is not this line. The label's box decides where it has one, and the text where not."""
    alike, placed = likeness(row.text, line.text), 0.0
    if line.box:
        placed = line.box.overlap(row.box) / max(min(line.box.area, row.box.area), 1e-9)
        if placed < 0.5:
            return 0.0
    elif alike < ALIKE:
        return 0.0
    shared = min(line.end, row.end) - max(line.start, row.start)
    return 2 * alike + placed + shared / (max(line.end, row.end) - min(line.start, row.start))


def _faults(line: Label, rows: Sequence[Row], reading: str, tolerance: float) -> Iterator[Fault]:
    def fault(kind: str, detail: str = "") -> Fault:
        return Fault(kind, line.path, line.start, line.end, line.text, detail)

    if not rows:
        yield fault("missed")
        return
    if not any(row.tried for row in rows):
        yield fault("unread")
    elif _letter_errors(reading, line.text):
        yield fault("wrong", f"read as {reading}" if reading.strip() else "unreadable")
    if len(rows) > 1:
        yield fault("split", f"{len(rows)} rows")
    late_start, late_end = min(row.start for row in rows) - line.start, max(row.end for row in rows) - line.end
    if max(abs(late_start), abs(late_end)) > tolerance + MOVING_SLACK * line.moves + 1e-6:
        yield fault("mistimed", f"start {late_start:+.2f} s, end {late_end:+.2f} s")


def _letter_errors(reading: str, text: str) -> int:
    return Levenshtein.distance(letters(reading), letters(text))
