"""A row of a list as the page's scripts get it, and timelines."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from flask import url_for

from indexer.arrays import Array
from indexer.export.formats import source_name
from indexer.store.checks import Check
from indexer.times import precise_clock
from indexer.web.asked import line_name

LINES_OF_A_HIT = 4
"""Of a hit that runs over more, only those with a match are shown."""
SETTLED_SECONDS = 10
_TIMELINE_CELLS = 500

Row = Mapping[str, Any]


def shown_lines(row: Row) -> list[Row]:
    lines: list[Row] = row["lines"]
    return [line for line in lines if len(lines) <= LINES_OF_A_HIT or any(marked for _, marked in line["pieces"])]


def viewed(row: Row) -> dict[str, Any]:
    lines, video_id = shown_lines(row), row["video_id"]
    left, top = min(line["left"] for line in lines), min(line["top"] for line in lines)
    right, bottom = (max(line[a] + line[b] for line in lines) for a, b in (("left", "width"), ("top", "height")))
    # A line may still be fading in or being typed at its start.
    start, end = max(line["start"] for line in lines), min(line["end"] for line in lines)
    moment = round(min((start + end) / 2, start + SETTLED_SECONDS), 3)
    moving: dict[str, Any] = (
        {} if row["motion"] == "static" else {"lines": [line["line_id"] for line in lines], "words": _words(row)}
    )
    return {
        "video": video_id,
        "programme": row["programme"],
        "address": line_name(row),
        "text": "\n".join(line["text"] or "" for line in lines),
        "path": source_name(row["path"], row["programme"]),
        "page": url_for("video", video_id=video_id, line=line_name(row)),
        "start": row["start"],
        "end": row["end"],
        "time": f"{precise_clock(row['start'])} to {precise_clock(row['end'])}",
        "timecode": row["timecode"] or "",
        "kind": row["kind"],
        "reading": _reading(row),
        "moment": moment,
        "box": {"left": left, "top": top, "width": right - left, "height": bottom - top},
        "frame": url_for("frame", video_id=video_id, t=moment, programme=row["programme"], **moving),
        "lines": list(map(editable, lines)),
    }


def editable(line: Row) -> dict[str, Any]:
    crop = url_for("crop", video_id=line["video_id"], line_id=line["line_id"])
    known = {name: line[name] for name in ("text", "correction", "given_kind")}
    return known | {"id": line["line_id"], "check": str(Check.of(line)), "crop": crop}


def _reading(row: Row) -> str:
    if row["correction"]:
        read = f"read “{row['machine_text']}”" if row["machine_text"] else "read nothing"
        return f"{'Corrected' if row['correction'] == 'text' else 'Marked as not text'}; the machine {read}"
    return "" if row["text_confidence"] is None else f"{row['text_confidence']:.0%} confidence, by {row['ocr_engine']}"


def _words(row: Row) -> str | None:
    """In a ticker's item, the characters from the first that is marked to the last."""
    pieces = row["lines"][0]["pieces"]
    ends = np.cumsum([len(piece) for piece, _ in pieces]).tolist()
    marked = [(end - len(piece), end) for (piece, is_marked), end in zip(pieces, ends, strict=True) if is_marked]
    return f"{marked[0][0]}-{marked[-1][1]}" if marked and row["motion"] == "crawl" else None


def stretches(starts: Array, ends: Array, duration: float) -> list[tuple[int, int]]:
    """The left and the width of each stretch of a timeline that has a line in it, in thousandths."""
    first = np.clip(starts / duration * _TIMELINE_CELLS, 0, _TIMELINE_CELLS - 1).astype(int)
    stop = np.clip((ends / duration * _TIMELINE_CELLS).astype(int), first + 1, _TIMELINE_CELLS)
    opened, closed = (np.bincount(cells, minlength=_TIMELINE_CELLS + 1) for cells in (first, stop))
    edges = np.flatnonzero(np.diff(np.cumsum(opened - closed) > 0, prepend=False)) * (1000 // _TIMELINE_CELLS)
    return [(left, right - left) for left, right in edges.reshape(-1, 2).tolist()]


def length_of(video: Row, ends: Array) -> float:
    return float(max(video["duration"] or 0, ends.max(initial=0.001)))
