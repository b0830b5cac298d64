"""Rows as plain text, CSV and JSON Lines. Text from a video stays text in each of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from indexer.block import CATALOGUED
from indexer.errors import printable
from indexer.store.checks import with_checks
from indexer.times import precise_clock

_ROWS_AT_ONCE = 20_000

# A spreadsheet runs a cell that starts with one of these. Where it splits at semicolons, a cell may start mid-text.
_CELL_START, _FORMULA = r"(^|[;\t\r\n])", r'([\s"]*[=+\-@＝＋－＠])'
# JSON allows these as they are, but terminals obey some of them and line readers break at the rest.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
_CATALOGUE = pa.schema(
    {"path": pa.string(), "start": pa.float64()} | dict.fromkeys(("timecode", "kind", "key", "value"), pa.string())
)


def as_csv(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    from pyarrow import csv

    yield "\ufeff".encode()  # tells Excel that this is UTF-8
    for number, table in enumerate(tables):
        table = table.select([name for name in table.column_names if name != "keywords"])
        table = with_checks(table) if "line_id" in table.column_names else table
        cells = [
            pc.replace_substring_regex(column, _CELL_START + _FORMULA, r"\1'\2")
            if column.type == pa.string()
            else column
            for column in table.columns
        ]
        written, options = pa.BufferOutputStream(), csv.WriteOptions(include_header=number == 0)
        csv.write_csv(pa.Table.from_arrays(cells, table.column_names), written, options)
        yield written.getvalue().to_pybytes()


def as_catalogue(blocks: Iterable[pa.Table]) -> Iterator[bytes]:
    """A row for each field of the slates, names and credits. A slate with no labels has one for each line."""

    def rows(table: pa.Table) -> Iterator[dict[str, object]]:
        for block in table.filter(pc.is_in(table["kind"], pa.array(CATALOGUED))).to_pylist():
            lines = (block["text"] or "").splitlines() if block["kind"] == "slate" else []
            yield from (block | field for field in block["fields"] or [{"key": "", "value": text} for text in lines])

    return as_csv(pa.Table.from_pylist(list(rows(table)), _CATALOGUE) for table in blocks)


def unguarded(cell: str) -> str:
    """A cell of `as_csv` without the apostrophes that it put in."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1\2", cell)


def as_jsonl(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    for batch in (batch for table in tables for batch in table.to_batches(_ROWS_AT_ONCE)):
        # By way of text, a single-precision 0.1 stays 0.1 and does not become 0.10000000149011612.
        columns = [c.cast(pa.string()).cast(pa.float64()) if c.type == pa.float32() else c for c in batch.columns]
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        names = batch.schema.names
        yield safe_json(b"".join(orjson.dumps(dict(zip(names, row, strict=True))) + b"\n" for row in rows))


def safe_json(written: bytes) -> bytes:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", written.decode()).encode()


def as_text(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """For people to read: a row for each line, under its video's name if there are several."""
    first = list(islice(rest := iter(tables), 2))
    rows = (
        row for table in chain(first, rest) for batch in table.to_batches(_ROWS_AT_ONCE) for row in batch.to_pylist()
    )
    for number, (source, lines) in enumerate(groupby(rows, itemgetter("path", "programme"))):
        if len(first) > 1 or source[1] is not None:
            yield ("\n" * bool(number) + printable(source_name(*source)) + "\n").encode()
        for line in lines:
            times = f"{precise_clock(line['start'])}  {precise_clock(line['end'])}"
            text = printable(line["text"] or ("(unreadable)" if line["ocr_engine"] else "(not read)"))
            text += f" to {printable(line['last_text'])}" if line["last_text"] else ""
            cells = [
                times,
                line["timecode"] and f"TC {line['timecode']}",
                f"{line['motion']:6}  {line['kind']:8}",
                text,
            ]
            yield ("  ".join(filter(None, cells)) + "\n").encode()


def source_name(path: str, programme: int | None) -> str:
    return path if programme is None else f"{path} (programme {programme})"
