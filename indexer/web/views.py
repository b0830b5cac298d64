"""The first page: the hits of a search, or the list of videos."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from flask import Flask, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from indexer.arrays import Array
from indexer.search.catalogue import Catalogue
from indexer.search.columns import scalar
from indexer.search.filtering import passing_all
from indexer.search.hits import Hits
from indexer.search.misses import Miss, explain_miss
from indexer.search.query import Filters, Query
from indexer.search.searcher import Searcher
from indexer.web import asked
from indexer.web.library import Library
from indexer.web.rows import length_of, stretches

VIDEOS_ON_A_PAGE = 10
HITS_OF_A_VIDEO = 5
MORE_HITS = 50
ROWS_ON_A_PAGE = 300
STATUSES = ("ok", "partial", "failed", "missing")


def add_views(app: Flask, library: Library) -> None:
    searcher = library.searcher

    @app.get("/")
    def home() -> ResponseReturnValue:
        if not (query := asked.query()):
            return _list_of_videos(searcher.catalogue())
        hits, miss = find(searcher, query, asked.filters())
        videos = hits.by_video()
        named, hit, holder = None, None, None
        if video_id := asked.named_video():
            named = asked.named_line(library.text(hits.catalogue.video(video_id)).lines)
            hit = hits.starting_at(video_id, named)
        if hit is not None:
            holder = int(np.flatnonzero((videos[:, 0] <= hit) & (hit < videos[:, 1]))[0])
        page = asked.page(range(0, len(videos), VIDEOS_ON_A_PAGE), len(videos), holder)
        groups = []
        for first, stop in videos[page.rows]:
            numbers = _best_first(hits, np.arange(first, stop))
            place = int(np.flatnonzero(numbers == hit).max(initial=-1))
            if place >= ROWS_ON_A_PAGE:
                return redirect(asked.address("video", video_id=video_id, line=request.args["line"]))
            groups.append(_group(hits, numbers, 0, max(HITS_OF_A_VIDEO * (1 if len(videos) > 2 else 4), place + 1)))
        found = {"total": len(hits), "videos": len(videos), "groups": groups, "miss": miss, "page": page}
        chosen = {"named": named, "is_lost": bool(video_id) and hit is None}
        return render_template("hits.html", **found, **chosen, notice=hits.catalogue.notice())

    @app.get("/more/<video_id>")
    def more(video_id: str) -> str:
        """The next of a video's hits, for its card."""
        hits, _ = find(searcher, asked.query() or abort(400, "There is no query."), asked.filters())
        numbers, skipped = _best_first(hits, hits.of_video(video_id)), max(request.args.get("after", 0, type=int), 0)
        if skipped >= len(numbers):
            abort(404, "The video has no more hits.")
        return render_template("more.html", group=_group(hits, numbers, skipped, skipped + MORE_HITS))


def find(searcher: Searcher, query: Query, filters: Filters) -> tuple[Hits, Miss | None]:
    """The hits. Where there are none, the lines that come closest, and why."""
    if len(hits := searcher.find(query, filters)):
        return hits, None
    miss = explain_miss(searcher, query, filters)
    return miss.closest or hits, miss


def _best_first(hits: Hits, numbers: Array) -> Array:
    return numbers[np.argsort(hits.rank[numbers])]


def _group(hits: Hits, numbers: Array, first: int, stop: int) -> dict[str, Any]:
    """One video's part of the results: some of its hits, and a timeline of all of them."""
    rows, (starts, ends) = hits.rows(numbers[first:stop]), hits.times(numbers)
    # A run commits a video's lines an instant before the video itself.
    video = hits.catalogue.video(rows[0]["video_id"]) or rows[0] | {"status": "ok", "duration": None}
    duration = length_of(video, ends)
    timeline = {"duration": duration, "stretches": stretches(starts, ends, duration)}
    return {"video": video, "rows": rows, "count": len(numbers), "listed": first + len(rows), **timeline}


def _list_of_videos(catalogue: Catalogue) -> str:
    videos = catalogue.details
    videos = videos.filter(passing_all(Filters(asked.filters().paths), videos))
    counts = {row["values"]: row["counts"] for row in pc.value_counts(videos["status"]).to_pylist()}
    if status := request.args.get("status"):
        videos = videos.filter(pc.equal(videos["status"], scalar(status)))
    page = asked.page(range(0, len(videos), ROWS_ON_A_PAGE), len(videos))
    return render_template(
        "videos.html",
        videos=videos[page.rows].to_pylist(),
        total=len(videos),
        seconds=pc.sum(videos["duration"]).as_py() or 0,
        counts={name: counts[name] for name in STATUSES if name in counts},
        page=page,
        notice=catalogue.notice(),
    )
