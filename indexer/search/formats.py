"""Rows as CSV, JSON Lines, SRT and WebVTT. Text from a video stays text in each of them."""

import html
import json
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from indexer.search.times import precise_clock

# A spreadsheet runs a cell that starts with one of these. Where it splits at semicolons, a cell may start mid-text.
_FORMULA = r'(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])'
# JSON allows these as they are, but terminals obey some and line readers break at others.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
# SRT has no escapes. An invisible character after a tag's opening keeps players from taking it for one.
_SRT_MARKUP = re.compile(r"<(?=\s*/?\s*[A-Za-z/>])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)")


def as_csv(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    from pyarrow import csv

    yield "\ufeff".encode()  # tells Excel that this is UTF-8
    for number, table in enumerate(tables):
        table = table.drop_columns("keywords")
        cells = [
            pc.replace_substring_regex(column, _FORMULA, r"\1'\2") if column.type == pa.string() else column
            for column in table.columns
        ]
        written, options = pa.BufferOutputStream(), csv.WriteOptions(include_header=number == 0)
        csv.write_csv(pa.Table.from_arrays(cells, table.column_names), written, options)
        yield written.getvalue().to_pybytes()


def as_jsonl(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for table in tables:
        for batch in table.to_batches(10_000):
            columns = [_shortest(column) if column.type == pa.float32() else column for column in batch.columns]
            text = "".join(f"{encode(row)}\n" for row in pa.table(columns, batch.schema.names).to_pylist())
            yield _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def _shortest(numbers: pa.Array) -> pa.Array:
    """Doubles that print as 0.1 and not as 0.10000000149, and null for NaN, which JSON lacks."""
    doubles = numbers.cast(pa.string()).cast(pa.float64())
    return pc.if_else(pc.is_finite(doubles), doubles, pa.nulls(len(doubles), pa.float64()))


def as_srt(cues: Iterable[tuple[float, float, str]]) -> Iterator[bytes]:
    for number, (start, end, text) in enumerate(cues, 1):
        plain = _SRT_MARKUP.sub("\\g<0>\u2060", _one_line(text))
        yield f"{number}\n{precise_clock(start, ',')} --> {precise_clock(end, ',')}\n{plain}\n\n".encode()


def as_vtt(cues: Iterable[tuple[float, float, str]]) -> Iterator[bytes]:
    yield b"WEBVTT\n\n"
    for start, end, text in cues:
        yield f"{precise_clock(start)} --> {precise_clock(end)}\n{html.escape(_one_line(text), False)}\n\n".encode()


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
