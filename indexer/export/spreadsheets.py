"""Reading a CSV file that has been through a spreadsheet."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from indexer.errors import UsageError

_NUMBER = re.compile(r"[-+(]?[$€£¥]?[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s?[%$€£)]?", re.IGNORECASE)
# fmt: off
_MONTHS = (
    "jan january", "feb february", "mar march mär mrz", "apr april", "may mai", "jun june", "jul july", "aug august",
    "sep sept september", "oct october okt", "nov november", "dec december dez",
)
# fmt: on
_TOO_MANY_CELLS = "it has more cells than the header. Put quotes around text that holds the separator"
_WORD = re.compile(r"[^\W\d]+")
_TRUTHS = ({"true", "wahr", "vrai", "verdadero", "vero", "waar"}, {"false", "falsch", "faux", "falso", "onwaar"})
ERROR_VALUE = re.compile(r"#[A-Z¿¡/0]+[?!]|#N/A|Err:\d{3}|#{3,}")
"""What a spreadsheet leaves of a cell that it took for a formula."""


def rows_of(
    file: Path, required: Collection[str], optional: Collection[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, with its number in the sheet. Names are in small letters, and cells are stripped."""
    try:
        for delimiter in ",;\t|":
            header: list[str] = []
            with file.open(encoding="utf-8-sig", newline="") as stream:
                reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
                for number, row in enumerate(reader, 1):
                    cells = [cell.strip() for cell in row]
                    if set(required) <= set(names := [cell.casefold() for cell in cells]):
                        header = names
                        if twice := [name for name in (*required, *optional) if names.count(name) > 1]:
                            raise UsageError(f"{file}, row {number}: two columns are called {twice[0]}")
                    elif header and any(cells):
                        if any(cells[len(header) :]):
                            raise UsageError(f"{file}, row {number}: {_TOO_MANY_CELLS}")
                        if any(delimiter in cell and cell.count("\n") > 1 for cell in row):
                            raise UsageError(f"{file}, row {number}: a quote is not closed, so rows run together")
                        yield number, dict(zip(header, cells, strict=False))
            if header:
                return
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f'{file} is not UTF-8: save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise UsageError(f"{file}, line {reader.line_num}: {error}") from error
    raise UsageError(f"{file} needs a header with the columns {', '.join(required)}")


def is_retyped(text: str, cell: str) -> bool:
    """Whether a spreadsheet could make `cell` of `text` by itself: 7 of 007, 03-Jan of 3-1, or ?? of 北京."""
    if any({text.casefold(), cell.casefold()} <= truth for truth in _TRUTHS):
        return cell.isupper()
    if not text.isascii() and cell == text.encode("ascii", "replace").decode():
        return True
    return _is_same_number(text, cell) or _is_same_moment(text, cell)


def _is_same_number(text: str, cell: str) -> bool:
    if not (_NUMBER.fullmatch(text) and _NUMBER.fullmatch(cell)):
        return False
    digits = 3 if "e" in cell.lower() else 10  # it shows few of a long number's
    before, after = ({float(f"{value:.{digits}g}") for value in _values(each)} for each in (text, cell))
    return bool(before & after)


def _values(number: str) -> set[float]:
    """What it means where the point is the decimal sign, and where the comma is."""
    bare, found = re.sub(r"[^\d.,e+-]", "", number.lower().replace("(", "-")), set()
    for point, thousands in ".,", ",.":
        with suppress(ValueError):
            found.add(float(re.sub(rf"\{thousands}(?=\d{{3}}(?!\d))", "", bare).replace(point, ".")))
    return found


def _is_same_moment(text: str, cell: str) -> bool:
    """A spreadsheet writes a date or a time in a form of its own, and adds a day, a year, a century or seconds."""
    said, saved = _parts(text), _parts(cell)
    if len(said) < 2 or not re.search(r"\w[-/:]\w|\d\.\d+\.\d|\d\. ?[^\W\d]", cell):
        return False
    modulus = 12 if re.search("[ap]m", text + cell, re.IGNORECASE) else 100
    is_reformed = re.sub(r"\d", "0", text) != re.sub(r"\d", "0", cell)
    return is_reformed and {part % 100 % modulus for part in said} <= {part % 100 % modulus for part in saved}


def _parts(text: str) -> list[int]:
    """The numbers of a date or a time, with a month's name as one of them. None for a text with other words."""
    months = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
    words = [word for word in _WORD.findall(text.casefold()) if word not in ("am", "pm")]
    if not set(words) <= months.keys():
        return []
    return [int(digits) for digits in re.findall(r"\d+", text)] + [months[word] for word in words]
