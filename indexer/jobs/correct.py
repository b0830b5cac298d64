"""`indexer correct`: take in the edits of an exported CSV file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from indexer.errors import UsageError
from indexer.export.formats import unguarded
from indexer.export.spreadsheets import ERROR_VALUE, is_retyped, rows_of
from indexer.settings import StrPath, load_settings
from indexer.store import Index
from indexer.store.changes import correction_of, current_lines, described, submit
from indexer.store.checks import Check, Row, digest, tidied
from indexer.store.schema import Correction
from indexer.times import clock

NOT_TEXT = "not text"
FEWEST_SHUFFLED_ROWS = 3
ROUNDING_SECONDS = 0.5


@dataclass
class Corrected:
    """Each list has a sentence for each row."""

    changed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    retyped: list[str] = field(default_factory=list)
    """Cells that differ only as a spreadsheet changes them by itself."""
    waiting: bool = False
    """A run is writing, and the changes show from its next commit."""


class _Edit(NamedTuple):
    number: int
    cells: dict[str, str]
    seen: Check | None
    column: str
    value: str


def correct(
    file: StrPath, index: StrPath | None = None, *, config: StrPath | None = None, dry_run: bool = False
) -> Corrected:
    """Make a correction of each edited `text` and `kind`. A row that is refused does not stop the rest."""
    stored = Index(load_settings(config, index=index).index_folder)
    edits = list(_edits(Path(file).expanduser()))
    _refuse_shuffled(edits, file)
    lines, report = current_lines(stored, {edit.cells["line_id"] for edit in edits}), Corrected()
    made: dict[object, tuple[int, Correction]] = {}
    for edit in edits:
        line = lines.get(edit.cells["line_id"])
        name = f"row {edit.number} ({edit.cells['line_id']})"
        if line and edit.column == "text" and _is_no_edit(edit, line):
            if edit.value != tidied(line["text"]):
                report.retyped.append(f'{name}: "{line["text"]}" was saved as "{edit.value}"')
            continue
        try:
            if not (correction := _correction(edit, line)) or not line:
                continue
            subject = line["block_id" if edit.column == "kind" else "line_id"]
            number, first = made.setdefault(subject, (edit.number, correction))
            if (first.change, first.value) != (correction.change, correction.value):
                raise UsageError(f"row {number} gives it another {edit.column}")
        except UsageError as error:
            report.refused.append(f'{name}, "{edit.value}": {error}')
    report.changed = [f"{each.path} {clock(each.start)}: {described(each)}" for _, each in made.values()]
    if made and not dry_run:
        report.waiting = not submit(stored, [each for _, each in made.values()])
    return report


def _edits(file: Path) -> Iterator[_Edit]:
    """The cells that differ from the export. Without the `check` column, that may be any."""
    for number, cells in rows_of(file, ("line_id", "text")):
        if "check" not in cells and "start" not in cells:
            raise UsageError(f"{file}, row {number}: it needs the column check, or start, to tell which line is meant")
        seen = Check.parse(cells.get("check", ""))
        text, kind = tidied(unguarded(cells.get("text", ""))), tidied(cells.get("kind")).casefold()
        cells.setdefault("line_id", "")
        if kind == NOT_TEXT:
            yield _Edit(number, cells | {"kind": kind}, seen, "text", "")
            continue
        if "text" in cells and not (seen and seen.text == digest(text)):
            yield _Edit(number, cells, seen, "text", text)
        if kind and not (seen and seen.kind == digest(kind)):
            yield _Edit(number, cells, seen, "kind", kind)


def _is_no_edit(edit: _Edit, line: Row) -> bool:
    if not line["text"]:
        return not edit.value and edit.cells.get("kind") != NOT_TEXT and not edit.seen
    return is_retyped(tidied(line["text"]), edit.value)


def _correction(edit: _Edit, line: Row | None) -> Correction | None:
    if line and not _starts_alike(edit, line):
        raise UsageError(f"its line starts at {line['start']:g} s, and not at {edit.cells.get('start')}")
    if ERROR_VALUE.fullmatch(edit.value):
        raise UsageError("the spreadsheet took the text for a formula: put an apostrophe before it")
    was = (line or {}).get("text") or ""
    if "\ufffd" in edit.value or (
        not was.isascii() and edit.value.count("?") > was.count("?") + edit.value.endswith("?")
    ):
        raise UsageError('letters were lost when it was saved: save it as "CSV UTF-8"')
    return correction_of(line, edit.seen, edit.column, edit.value)


def _starts_alike(edit: _Edit, line: Row) -> bool:
    """A spreadsheet rounds a number, and in some countries takes its point for one of thousands, or of a date."""
    cell = edit.cells.get("start", "")
    with suppress(ValueError):
        start = float(cell.replace(",", "."))
        is_same = abs(start - line["start"]) <= (ROUNDING_SECONDS if edit.seen else 0.006)
        return is_same or (bool(edit.seen) and _digits(cell)[:9] == _digits(repr(line["start"]))[:9])
    return bool(edit.seen)


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number).strip("0")


def _refuse_shuffled(edits: list[_Edit], file: StrPath) -> None:
    texts = [(edit.seen.text, digest(edit.value)) for edit in edits if edit.seen and edit.column == "text"]
    moved = {before for before, _ in texts} & {after for _, after in texts}
    if len(moved) >= FEWEST_SHUFFLED_ROWS and 2 * sum(after in moved for _, after in texts) > len(texts):
        raise UsageError(
            f"in {file}, most edited rows have another row's text: was that column sorted or shifted alone?"
        )
