"""Rows as CSV, JSON Lines, SRT and WebVTT. Text from a video stays text in each of them."""

import html
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from indexer.search.columns import scalar
from indexer.times import precise_clock

# A spreadsheet runs a cell that starts with one of these. Where it splits at semicolons, a cell may start mid-text.
_FORMULA = r'(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])'
# JSON forbids only the first range, but terminals obey the second and line readers break at the rest.
_UNSAFE_IN_JSON = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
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
    """Put together a column at a time, which is several times as fast as `json` with a row at a time."""
    for batch in (batch for table in tables for batch in table.to_batches(20_000)):
        parts: list[str | pa.Array] = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            parts += [f'{", " if parts else "{"}"{name}": ', _json(column)]
        yield "".join(_joined(*parts, "}\n").to_pylist()).encode()


def _json(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        items = pa.ListArray.from_arrays(column.offsets, _json(column.values))
        text = _joined("[", pc.binary_join(items, scalar(", ")), "]")
    elif pa.types.is_string(column.type):
        text = pc.replace_substring(pc.replace_substring(column, "\\", "\\\\"), '"', '\\"')
        for character in set(_UNSAFE_IN_JSON.findall("".join(column.drop_null().to_pylist()))):
            text = pc.replace_substring(text, character, f"\\u{ord(character):04x}")
        text = _joined('"', text, '"')
    else:
        text = column.cast(pa.string())
        if pa.types.is_floating(column.type):
            text = pc.if_else(pc.ascii_is_decimal(text), _joined(text, ".0"), text)
            text = pc.if_else(pc.is_finite(column), text, scalar("null"))
    return pc.coalesce(text, scalar("null"))


def _joined(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*(scalar(part) if isinstance(part, str) else part for part in (*parts, "")))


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
