"""Hashes of a line as someone was shown it. They tell what was edited, and whether the line has changed since."""

import unicodedata
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

Row = Mapping[str, Any]


class Check(NamedTuple):
    place: str
    text: str
    kind: str

    @classmethod
    def of(cls, line: Row) -> "Check":
        place = f"{line['video_id']} {line['start']:.2f} {line['end']:.2f} {line['left']:.3f} {line['top']:.3f}"
        return cls(*map(digest, (place, line["text"], line["kind"])))

    @classmethod
    def parse(cls, cell: str) -> "Check | None":
        parts = cell.lower().removeprefix("c").split("x")
        return cls(*parts) if len(parts) == len(cls._fields) else None

    def __str__(self) -> str:
        return "c" + "x".join(self)  # no spreadsheet takes this for a number or a date


def with_checks(lines: pa.Table) -> pa.Table:
    rows = lines.select(["video_id", "start", "end", "left", "top", "text", "kind"]).to_pylist()
    return lines.append_column("check", pa.array([str(Check.of(row)) for row in rows], pa.string()))


def tidied(text: str | None) -> str:
    """One line, without what a keyboard or a spreadsheet adds unseen."""
    return unicodedata.normalize("NFC", " ".join((text or "").split()))


def digest(text: str | None) -> str:
    return f"{zlib.crc32(tidied(text).encode(errors='replace')):08x}"
