"""The first page: the hits of a search, or the list of videos."""

from itertools import islice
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
        named, hit, holder = None, None, None
        if video_id := asked.named_video():
            named = asked.named_line(library.text(hits.catalogue.video(video_id)).lines)
            hit = hits.starting_at(video_id, named)
        if hit is not None:
            holder = next(n for n, (first, stop) in enumerate(hits.by_video().tolist()) if first <= hit < stop)
        videos = len(hits.videos)
        page = asked.page(range(0, videos, VIDEOS_ON_A_PAGE), videos, holder)
        orders = hits.best_first([np.arange(*bounds) for bounds in hits.by_video(page.rows.stop)[page.rows]])
        places = [int(np.flatnonzero(numbers == hit).max(initial=-1)) for numbers in orders]
        if max(places, default=0) >= ROWS_ON_A_PAGE:
            return redirect(asked.address("video", video_id=video_id, line=request.args["line"]))
        shown = HITS_OF_A_VIDEO * (1 if videos > 2 else 4)
        groups = _groups(hits, orders, [slice(0, max(shown, place + 1)) for place in places])
        found = {"total": len(hits), "videos": videos, "groups": groups, "miss": miss, "page": page}
        chosen = {"named": named, "is_lost": bool(video_id) and hit is None}
        return render_template("hits.html", **found, **chosen, notice=hits.catalogue.notice())

    @app.get("/more/<video_id>")
    def more(video_id: str) -> str:
        """The next of a video's hits, for its card."""
        hits, _ = find(searcher, asked.query() or abort(400, "There is no query."), asked.filters())
        orders, skipped = hits.best_first([hits.of_video(video_id)]), max(request.args.get("after", 0, type=int), 0)
        if skipped >= len(orders[0]):
            abort(404, "The video has no more hits.")
        return render_template("more.html", group=_groups(hits, orders, [slice(skipped, skipped + MORE_HITS)])[0])


def find(searcher: Searcher, query: Query, filters: Filters) -> tuple[Hits, Miss | None]:
    """The hits. Where there are none, the lines that come closest, and why."""
    if len(hits := searcher.find(query, filters)):
        return hits, None
    miss = explain_miss(searcher, query, filters)
    return miss.closest or hits, miss


def _groups(hits: Hits, orders: list[Array], listed: list[slice]) -> list[dict[str, Any]]:
    """Each video's part of the results: the listed ones of its hits, and a timeline of all of them."""
    if not orders:
        return []
    shown = [numbers[part] for numbers, part in zip(orders, listed, strict=True)]
    all_rows, groups = iter(hits.rows(np.concatenate(shown))), []
    times = np.split(np.array(hits.times(np.concatenate(orders))), np.cumsum([len(each) for each in orders]), axis=1)
    for numbers, part, (starts, ends) in zip(shown, listed, times, strict=False):
        rows = list(islice(all_rows, len(numbers)))
        # A run commits a video's lines an instant before the video itself.
        video = hits.catalogue.video(rows[0]["video_id"]) or rows[0] | {"status": "ok", "duration": None}
        duration = length_of(video, ends)
        timeline = {"duration": duration, "stretches": stretches(starts, ends, duration)}
        groups.append(
            {"video": video, "rows": rows, "count": len(starts), "listed": part.start + len(rows), **timeline}
        )
    return groups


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
