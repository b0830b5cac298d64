"""The index as the page reads it: a video at a time, with the last few kept in hand."""

import io
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from flask import abort

from indexer.search.cache import stamp
from indexer.search.columns import scalar
from indexer.search.searcher import Searcher
from indexer.store.grouping import Grouped
from indexer.store.schema import BLOCKS, LINES
from indexer.store.shards import shard_path
from indexer.web.courses import Course, course, item_length

NEIGHBOURS_SECONDS = 60
"""Moving lines this long before and after a line tell its speed."""


class Library:
    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        self._grouped = lru_cache(maxsize=4)(lambda shard, video_id, _: searcher.index.grouped(shard, [video_id]))

    def video(self, video_id: str) -> dict[str, Any]:
        found = self.searcher.catalogue().video(video_id)
        return found or abort(404, "The index has no such video. Its file may have been changed, or pruned.")

    def text(self, video: dict[str, Any] | None) -> Grouped:
        """A video's lines and blocks, in reading order."""
        if not video or video["lines_shard"] is None:
            return Grouped(LINES.empty_table(), BLOCKS.empty_table())
        files = (shard_path(self.searcher.index.folder, table, video["lines_shard"]) for table in ("lines", "blocks"))
        return self._grouped(video["lines_shard"], video["video_id"], stamp([file for file in files if file.exists()]))

    def crops(self, video: dict[str, Any], line_ids: Collection[str]) -> dict[str, bytes]:
        shard = video["crops_shard"]
        return self.searcher.index.crops(shard, line_ids) if line_ids and shard is not None else {}

    def on_screen(
        self, video: dict[str, Any], programme: int | None, start: float, end: float
    ) -> list[tuple[dict[str, Any], Course]]:
        """The lines that are shown between two times, each with its course."""
        from PIL import Image

        lines = of_programme(self.text(video).lines, programme)
        lines = lines.filter(pc.fill_null(pc.not_equal(lines["correction"], scalar("not text")), True))
        moving = lines.filter(pc.not_equal(lines["motion"], scalar("static")))
        near = _between(moving, start - NEIGHBOURS_SECONDS, end + NEIGHBOURS_SECONDS)
        items = {line["line_id"]: line for line in near if line["motion"] == "crawl"}
        aspect = (video["width"] or 16) / (video["height"] or 9)
        sizes = {key: Image.open(io.BytesIO(image)).size for key, image in self.crops(video, items).items()}
        lengths = {key: item_length(items[key], size, aspect) for key, size in sizes.items()}
        return [(line, course(line, near, lengths)) for line in _between(lines, start, end)]


def of_programme(rows: pa.Table, programme: int | None) -> pa.Table:
    """Rows of format 1 know no programme, and count for any."""
    return rows if programme is None else rows.filter(pc.fill_null(pc.equal(rows["programme"], programme), True))


def _between(lines: pa.Table, start: float, end: float) -> list[dict[str, Any]]:
    return lines.filter(pc.and_(pc.greater(lines["end"], start), pc.less_equal(lines["start"], end))).to_pylist()
