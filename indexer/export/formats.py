"""Rows as plain text, CSV, JSON Lines, SRT and WebVTT. Text from a video stays text in each of them."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from indexer.errors import printable
from indexer.store.checks import with_checks
from indexer.times import precise_clock

Cue = tuple[float, float, str]
CUE_COLUMNS = ["path", "programme", "start", "top", "left", "end"]
_ROWS_AT_ONCE = 20_000

# A spreadsheet runs a cell that starts with one of these. Where it splits at semicolons, a cell may start mid-text.
_CELL_START, _FORMULA = r"(^|[;\t\r\n])", r'([\s"]*[=+\-@＝＋－＠])'
# JSON allows these as they are, but terminals obey some of them and line readers break at the rest.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
# SRT has no escapes. An invisible character after a tag's opening keeps players from taking it for one.
_SRT_MARKUP = re.compile(r"<(?=\s*/?\s*[A-Za-z/>])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)")


def as_csv(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    from pyarrow import csv

    yield "\ufeff".encode()  # tells Excel that this is UTF-8
    for number, table in enumerate(tables):
        table = with_checks(table.drop_columns("keywords"))
        cells = [
            pc.replace_substring_regex(column, _CELL_START + _FORMULA, r"\1'\2")
            if column.type == pa.string()
            else column
            for column in table.columns
        ]
        written, options = pa.BufferOutputStream(), csv.WriteOptions(include_header=number == 0)
        csv.write_csv(pa.Table.from_arrays(cells, table.column_names), written, options)
        yield written.getvalue().to_pybytes()


def unguarded(cell: str) -> str:
    """A cell of `as_csv` without the apostrophes that it put in."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1\2", cell)


def as_jsonl(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    for batch in (batch for table in tables for batch in table.to_batches(_ROWS_AT_ONCE)):
        # By way of text, a single-precision 0.1 stays 0.1 and does not become 0.10000000149011612.
        columns = [c.cast(pa.string()).cast(pa.float64()) if c.type == pa.float32() else c for c in batch.columns]
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        names = batch.schema.names
        text = b"".join(orjson.dumps(dict(zip(names, row, strict=True))) + b"\n" for row in rows).decode()
        yield _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def as_text(tables: Sequence[pa.Table]) -> Iterator[bytes]:
    """For people to read: a row for each line, under its video's name if there are several."""
    rows = [row for table in tables for row in table.to_pylist()]
    for number, (source, lines) in enumerate(groupby(rows, itemgetter("path", "programme"))):
        if len(tables) > 1 or source[1] is not None:
            yield ("\n" * bool(number) + printable(source_name(*source)) + "\n").encode()
        for line in lines:
            times = f"{precise_clock(line['start'])}  {precise_clock(line['end'])}"
            text = printable(line["text"] or ("(unreadable)" if line["ocr_engine"] else "(not read)"))
            cells = [times, line["timecode"] and f"TC {line['timecode']}", f"{line['motion']:6}", text]
            yield ("  ".join(filter(None, cells)) + "\n").encode()


def source_name(path: str, programme: int | None) -> str:
    return path if programme is None else f"{path} (programme {programme})"


def cues_by_programme(tables: Iterable[pa.Table]) -> Iterator[tuple[str, int | None, list[Cue]]]:
    """Each path, programme and cues. The tables have `CUE_COLUMNS` and then the text, a video's rows together."""
    rows = (row for table in tables for row in zip(*table.to_pydict().values(), strict=True) if row[-1] is not None)
    for path, of_video in groupby(rows, itemgetter(0)):
        ordered = sorted(of_video, key=lambda row: (row[1] or 0, *row[2:]))
        for programme, lines in groupby(ordered, itemgetter(1)):
            yield path, programme, [(start, end, text) for _, _, start, _, _, end, text in lines]


def as_srt(cues: Iterable[Cue]) -> Iterator[bytes]:
    for number, (start, end, text) in enumerate(cues, 1):
        plain = _SRT_MARKUP.sub("\\g<0>\u2060", _one_line(text))
        yield f"{number}\n{precise_clock(start, ',')} --> {precise_clock(end, ',')}\n{plain}\n\n".encode()


def as_vtt(cues: Iterable[Cue]) -> Iterator[bytes]:
    yield b"WEBVTT\n\n"
    for start, end, text in cues:
        yield f"{precise_clock(start)} --> {precise_clock(end)}\n{html.escape(_one_line(text), False)}\n\n".encode()


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


TABLE_FORMATS = {"csv": as_csv, "jsonl": as_jsonl}
SUBTITLE_FORMATS = {"srt": as_srt, "vtt": as_vtt}
