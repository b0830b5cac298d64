"""The pages: the hits of a search, a video's own text, and the list of videos."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from flask import Flask, abort, render_template, request, url_for

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.export.formats import source_name
from indexer.search.catalogue import Catalogue
from indexer.search.columns import scalar, take
from indexer.search.filtering import passing_all
from indexer.search.hits import Hits
from indexer.search.query import parse_filters, parse_query
from indexer.search.searcher import Searcher
from indexer.store.schema import LINES
from indexer.store.shards import read_shard, shard_path
from indexer.times import precise_clock

VIDEOS_ON_A_PAGE = 10
HITS_OF_A_VIDEO = 5
ROWS_ON_A_PAGE = 300
_TIMELINE_CELLS = 250


class Page(NamedTuple):
    number: int
    last: int
    items: int
    rows: slice


def add_views(app: Flask, searcher: Searcher) -> None:
    @app.get("/")
    def home() -> str:
        if not request.args.get("q", "").strip():
            return _list_of_videos(searcher.catalogue())
        hits = _find(searcher)
        videos = hits.by_video()
        page = _page(len(videos), VIDEOS_ON_A_PAGE)
        shown = HITS_OF_A_VIDEO if len(videos) > 2 else 4 * HITS_OF_A_VIDEO
        groups = [_group(hits, np.arange(*numbers), shown) for numbers in videos[page.rows]]
        return render_template("hits.html", total=len(hits), groups=groups, page=page, notice=hits.catalogue.notice())

    @app.get("/video/<video_id>")
    def video(video_id: str) -> str:
        catalogue = searcher.catalogue()
        video = catalogue.video(video_id) or abort(404, "The index has no such video.")
        if request.args.get("q", "").strip():
            hits = _find(searcher)
            numbers = hits.of_video(video_id)
            starts, ends = hits.times(numbers)
            page = _page(len(numbers), ROWS_ON_A_PAGE)
            rows = hits.rows(numbers[np.argsort(starts, kind="stable")[page.rows]])
        else:
            lines = read_shard(shard_path(searcher.index.folder, "lines", video["lines_shard"] or 0), LINES.names)
            lines = lines.filter(pc.equal(lines["video_id"], scalar(video_id)))
            starts, ends, top, left = (
                np.array(lines[name].to_pylist(), float) for name in ("start", "end", "top", "left")
            )
            page = _page(len(lines), ROWS_ON_A_PAGE)
            rows = catalogue.with_timecodes(take(lines, np.lexsort((left, top, starts))[page.rows])).to_pylist()
            for row in rows:
                row["lines"] = [row | {"pieces": [(row["text"], False)] if row["text"] else []}]
        return render_template("video.html", video=video, rows=rows, page=page, **_timeline(video, starts, ends))


def _find(searcher: Searcher) -> Hits:
    asked = request.args
    confidence = asked.get("confidence", type=float)
    if confidence is None and asked.get("confidence"):
        raise UsageError("a confidence is a number between 0 and 1")
    filters = parse_filters(asked.getlist("path"), asked.get("from"), asked.get("to"), asked.get("motion"), confidence)
    return searcher.find(parse_query(asked["q"], exact=bool(asked.get("exact"))), filters)


def _list_of_videos(catalogue: Catalogue) -> str:
    videos = catalogue.details
    videos = videos.filter(passing_all(parse_filters(request.args.getlist("path")), videos))
    page = _page(len(videos), ROWS_ON_A_PAGE)
    seconds = pc.sum(videos["duration"]).as_py() or 0
    listed = videos[page.rows].to_pylist()
    return render_template("videos.html", videos=listed, seconds=seconds, page=page, notice=catalogue.notice())


def _group(hits: Hits, numbers: Array, shown: int) -> dict[str, Any]:
    """One video's part of the results: its best hits, and a timeline of all of them."""
    rows = hits.rows(numbers[np.argsort(hits.rank[numbers])[:shown]])
    # A run commits a video's lines an instant before the video itself.
    video = hits.catalogue.video(rows[0]["video_id"]) or rows[0] | {"status": "ok", "duration": None}
    return {"video": video, "rows": rows, "count": len(numbers), **_timeline(video, *hits.times(numbers))}


def _timeline(video: dict[str, Any], starts: Array, ends: Array) -> dict[str, Any]:
    """The video's duration, and the left and width of each stretch that has a line in it, in thousandths."""
    duration = max(video["duration"] or 0, ends.max(initial=0.001))
    first = np.clip(starts / duration * _TIMELINE_CELLS, 0, _TIMELINE_CELLS - 1).astype(int)
    stop = np.clip((ends / duration * _TIMELINE_CELLS).astype(int), first + 1, _TIMELINE_CELLS)
    opened, closed = (np.bincount(cells, minlength=_TIMELINE_CELLS + 1) for cells in (first, stop))
    edges = np.flatnonzero(np.diff(np.cumsum(opened - closed) > 0, prepend=False)) * (1000 // _TIMELINE_CELLS)
    return {"duration": duration, "stretches": [(left, right - left) for left, right in edges.reshape(-1, 2).tolist()]}


def _page(items: int, size: int) -> Page:
    last = max(math.ceil(items / size), 1)
    number = min(max(request.args.get("page", 1, type=int), 1), last)
    return Page(number, last, items, slice((number - 1) * size, number * size))


def address(endpoint: str | None = None, page: int | None = None, **where: Any) -> str:
    """The present search, at another page or in another view."""
    where |= {name: request.args.getlist(name) for name in ("q", "exact", "path", "from", "to", "motion", "confidence")}
    return url_for(endpoint or str(request.endpoint), **(request.view_args or {}) | where, page=page)


def viewed(row: dict[str, Any]) -> dict[str, Any]:
    """What the page's viewer shows of a row."""
    lines, video_id = row["lines"], row["video_id"]
    left, top = min(line["left"] for line in lines), min(line["top"] for line in lines)
    right, bottom = (max(line[a] + line[b] for line in lines) for a, b in (("left", "width"), ("top", "height")))
    # Moving text is somewhere along its path in any one frame, so the box is the path.
    if row["motion"] == "crawl":
        left, right = 0.01, 0.99
    elif row["motion"] == "roll":
        top, bottom = 0.02, 0.98
    sure = row["text_confidence"]
    return {
        "text": "\n".join(line["text"] or "" for line in lines),
        "path": source_name(row["path"], row["programme"]),
        "start": row["start"],
        "end": row["end"],
        "time": f"{precise_clock(row['start'])} to {precise_clock(row['end'])}",
        "timecode": row["timecode"] or "",
        "reading": "" if sure is None else f"{sure:.0%} confidence, by {row['ocr_engine']}",
        "box": {"left": left, "top": top, "width": right - left, "height": bottom - top},
        "page": url_for("video", video_id=video_id, _anchor=row["line_id"]),
        # A line may still be fading in or being typed at its start.
        "frame": url_for(
            "frame", video_id=video_id, t=round((row["start"] + row["end"]) / 2, 3), programme=row["programme"]
        ),
        "clip": url_for("clip", video_id=video_id, t=round(row["start"], 3), programme=row["programme"]),
    }
