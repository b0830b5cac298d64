"""A video's page: what it is and who is in it, then all its text by block, or all its hits."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flask import Flask, render_template, request

from indexer.arrays import Array
from indexer.block import CATALOGUED, KINDS
from indexer.search.columns import as_numpy, run_starts, scalar, strings, take
from indexer.search.filtering import passing_all
from indexer.search.query import Query
from indexer.store.grouping import Grouped
from indexer.web import asked
from indexer.web.library import Library, of_programme
from indexer.web.rows import length_of, stretches
from indexer.web.views import ROWS_ON_A_PAGE, find

_NEVER_SECONDS = 10**9


def add_video_page(app: Flask, library: Library) -> None:
    @app.get("/video/<video_id>")
    def video(video_id: str) -> str:
        video = library.video(video_id)
        text = library.text(video)
        named = asked.named_line(text.lines) if asked.named_video() == video_id else None
        programmes = sorted(pc.unique(text.lines["programme"]).drop_null().to_pylist())
        programme = request.args.get("programme", programmes[0] if programmes else None, type=int)
        if named:
            programme = text.lines["programme"][pc.index(text.lines["line_id"], named).as_py()].as_py()
        text = Grouped(*(of_programme(rows, programme) for rows in text))
        duration = length_of(video, _numbers(text.lines, "end"))
        query = asked.query()
        listed = _hits(library, video, query, named, duration) if query else _all_text(library, text, named)
        is_back = video["status"] == "missing" and library.searcher.index.file(video["path"]).is_file()
        return render_template(
            "video.html",
            **listed,
            video=video,
            programme=programme,
            programmes=programmes,
            duration=duration,
            lanes=_lanes(text.lines, duration),
            is_back=is_back,
            is_lost="line" in request.args and not listed["named"],
        )


def _hits(library: Library, video: dict[str, Any], query: Query, named: str | None, duration: float) -> dict[str, Any]:
    hits, miss = find(library.searcher, query, replace(asked.filters(), video_ids=(video["video_id"],)))
    starts, ends = hits.times(np.arange(len(hits)))
    numbers = np.argsort(starts, kind="stable")
    hit, time = hits.starting_at(video["video_id"], named), asked.seconds("t")
    if time is not None and len(hits) and "line" not in request.args:
        hit = int(np.argmin(abs((starts + ends) / 2 - time)))
    place = None if hit is None else int(np.flatnonzero(numbers == hit)[0])
    page = asked.page(range(0, len(hits), ROWS_ON_A_PAGE), len(hits), place)
    rows = hits.rows(numbers[page.rows])
    named = None if place is None else rows[place - page.rows.start]["line_id"]
    timeline = stretches(starts, ends, duration)
    return {"rows": rows, "total": len(hits), "page": page, "named": named, "miss": miss, "stretches": timeline}


def _all_text(library: Library, text: Grouped, named: str | None) -> dict[str, Any]:
    catalogue = library.searcher.catalogue()
    lines = text.lines.filter(passing_all(catalogue.timed(replace(asked.filters(), paths=())), text.lines))
    block = np.array(pc.index_in(lines["block_id"], text.blocks["block_id"]).to_pylist(), int)
    times = np.maximum.accumulate(_numbers(text.blocks, "start")[block])
    firsts = np.flatnonzero(run_starts(block))
    cuts = firsts[run_starts(firsts // ROWS_ON_A_PAGE)].tolist()  # no block is cut in two

    place = pc.index(lines["line_id"], named).as_py() if named else -1
    holder, time = place if place >= 0 else None, asked.seconds("t")
    if holder is None and time is not None:
        holder = max(int(times.searchsorted(time, "right")) - 1, 0)
    page = asked.page(cuts, len(lines), holder)
    rows = catalogue.with_timecodes(lines[page.rows]).to_pylist()
    for row in rows:
        row["lines"] = [row | {"pieces": [(row["text"], False)] if row["text"] else []}]
    span = (
        times[page.rows.start] if page.number > 1 else 0,
        times[page.rows.stop] if page.number < page.last else _NEVER_SECONDS,
    )
    return {
        "blocks": [list(own) for _, own in groupby(rows, lambda row: row["block_id"])],
        "total": len(lines),
        "left_out": len(text.lines) - len(lines),
        "page": page,
        "span": span,
        "time": time,
        "named": named if place >= 0 else None,
        "overview": _overview(text) if page.number == 1 else {},
    }


def _overview(text: Grouped) -> dict[str, list[dict[str, Any]]]:
    """By kind, each slate, person and credit once, with the address of its first line."""
    blocks = text.blocks.filter(pc.is_in(text.blocks["kind"], strings(list(CATALOGUED))))
    rows = pc.index_in(pc.list_element(blocks["line_ids"], 0), text.lines["line_id"]) if len(blocks) else None
    firsts = take(text.lines, as_numpy(rows.combine_chunks())).to_pylist() if rows else []
    found: dict[str, dict[object, dict[str, Any]]] = {kind: {} for kind in CATALOGUED}
    for block, first in zip(blocks.to_pylist(), firsts, strict=True):
        fields = tuple((field["key"], field["value"]) for field in block["fields"])
        if block["text"]:
            entry = {"fields": fields, "text": block["text"], "start": block["start"], "line": asked.line_name(first)}
            found[block["kind"]].setdefault(fields or block["text"], entry)
    return {kind: list(entries.values()) for kind, entries in found.items() if entries}


def _lanes(lines: pa.Table, duration: float) -> dict[str, list[tuple[int, int]]]:
    lines = lines.filter(pc.or_(lines["text"].is_valid(), lines["correction"].is_null()))
    of_kind = {kind: lines.filter(pc.equal(lines["kind"], scalar(kind))) for kind in KINDS}
    return {
        kind: stretches(_numbers(own, "start"), _numbers(own, "end"), duration) for kind, own in of_kind.items() if own
    }


def _numbers(rows: pa.Table, name: str) -> Array:
    return as_numpy(rows[name].combine_chunks())
