"""What a request asks for, and the addresses that ask for more of the same."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa
from flask import request, url_for

from indexer.errors import UsageError
from indexer.search.query import Filters, Query, parse_filters, parse_query
from indexer.store.anchors import Anchor, Finder

_SEARCH = ("q", "exact", "path", "from", "to", "motion", "kind", "confidence", "status", "programme")


class Page(NamedTuple):
    number: int
    last: int
    rows: slice


def query() -> Query | None:
    text = request.args.get("q", "")
    return parse_query(text, exact=bool(request.args.get("exact"))) if text.strip() else None


def filters() -> Filters:
    asked = request.args
    confidence = asked.get("confidence", type=float)
    if confidence is None and asked.get("confidence"):
        raise UsageError("a confidence is a number between 0 and 1")
    times = asked.get("from"), asked.get("to")
    return parse_filters(asked.getlist("path"), *times, asked.getlist("motion"), confidence, asked.getlist("kind"))


def seconds(name: str) -> float | None:
    time = request.args.get(name, math.nan, type=float)
    return time if 0 <= time < 1e7 else None


def page(cuts: Sequence[int], items: int, holding: int | None = None) -> Page:
    """The page that holds an item, or else the one asked for. `cuts` has the first item of each."""
    last = max(len(cuts), 1)
    number = request.args.get("page", 1, type=int) if holding is None else sum(cut <= holding for cut in cuts)
    number, bounds = min(max(number, 1), last), [*(cuts or [0]), items]
    return Page(number, last, slice(bounds[number - 1], bounds[number]))


def address(endpoint: str | None = None, **changes: Any) -> str:
    """The present search, in another view or with other parameters."""
    kept: dict[str, Any] = {name: request.args.getlist(name) for name in _SEARCH}
    where = {} if endpoint else request.view_args or {}
    return url_for(endpoint or str(request.endpoint), **where | kept | changes)


def line_name(line: Mapping[str, Any]) -> str:
    """For an address. A later run may give an id to another line, so it also says when and where this one is."""
    programme = "" if line["programme"] is None else line["programme"]
    place = (f"{round(line[name], 3):.10g}" for name in Anchor._fields[2:])
    return "~".join([line["line_id"], str(programme), line["motion"], *place])


def named_video() -> str:
    """The video of the line that the address names."""
    return request.args.get("line", "").partition("-")[0]


def named_line(lines: pa.Table) -> str | None:
    """The present id of the line that the address names, if it is among `lines`."""
    line_id, *place = request.args.get("line", "").split("~")
    ids = lines["line_id"].to_pylist() if line_id else []
    if not place:
        return line_id if line_id in ids else None
    with suppress(ValueError, TypeError):
        programme, motion, *numbers = place
        anchor = Anchor(int(programme) if programme else None, motion, *map(float, numbers))
        row = Finder(lines).find(anchor, [None], line_id, trusted=True)
        return None if row is None else ids[row]
    return None
