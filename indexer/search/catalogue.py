"""What searches and exports need to know of the videos."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from indexer.errors import counted
from indexer.search.columns import scalar, strings
from indexer.search.query import Bound, Filters
from indexer.store import Index
from indexer.times import seconds_at, timecode_at

_COLUMNS = ["video_id", "status", "unread", "unreadable", "timecode", "timecode_rate", "frame_rate"]
_DETAILS = ["video_id", "path", "status", "error", "duration", "lines", "lines_shard", "crops_shard"]
_DETAILS += ["fingerprint", "width", "height", "title", "recorded_at"]


class Catalogue:
    def __init__(self, index: Index):
        self._index = index
        self._videos = index.table("videos", _COLUMNS)

    def notice(self) -> str | None:
        """What a search cannot see, if anything."""
        statuses = {row["values"]: row["counts"] for row in pc.value_counts(self._videos["status"]).to_pylist()}
        gaps = [
            (self._index.manifest.pending, "file", "pending"),
            (statuses.get("failed"), "file", "failed"),
            (statuses.get("partial"), "file", "read only in part"),
            (pc.sum(self._videos["unread"]).as_py(), "line", "unread"),
            (pc.sum(self._videos["unreadable"]).as_py(), "line", "unreadable"),
        ]
        told = ", ".join(f"{counted(count, noun)} {state}" for count, noun, state in gaps if count)
        return f"Part of the archive is not searchable: {told}. See `indexer status`." if told else None

    def with_timecodes(self, lines: pa.Table) -> pa.Table:
        videos = self._videos.filter(pc.is_in(self._videos["video_id"], pc.unique(lines["video_id"])))
        clocks = {row["video_id"]: (row["timecode"], row["timecode_rate"]) for row in videos.drop_null().to_pylist()}
        return with_timecodes(lines, clocks)

    def timed(self, filters: Filters) -> Filters:
        """The filters with each timecode as every video's own time."""

        def bound(given: Bound) -> Bound:
            if not isinstance(given, str):
                return given
            videos = self._videos.select(["video_id", "timecode", "timecode_rate", "frame_rate"]).to_pydict().values()
            return {key: seconds_at(given, first, rate or own) for key, first, rate, own in zip(*videos, strict=True)}

        return replace(filters, start=bound(filters.start), end=bound(filters.end))

    @cached_property
    def details(self) -> pa.Table:
        """The videos in order of their paths."""
        return self._index.table("videos", _DETAILS).sort_by("path").combine_chunks()

    def video(self, video_id: str) -> dict[str, Any] | None:
        row = self._rows.get(video_id)
        return None if row is None else self.details.slice(row, 1).to_pylist()[0]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {video_id: row for row, video_id in enumerate(self.details["video_id"].to_pylist())}


def with_timecodes(rows: pa.Table, clocks: Mapping[str, tuple[str | None, float | None]]) -> pa.Table:
    """Lines or blocks with the source's timecode at each end. `clocks` has the first and the rate, by `video_id`."""
    unknown = pa.nulls(len(rows), pa.string())
    for name, column in ("timecode", "start"), ("end_timecode", "end"):
        codes = unknown
        if clocks:
            times = zip(rows["video_id"].to_pylist(), rows[column].to_pylist(), strict=True)
            codes = strings([timecode_at(time, *clocks.get(video, (None, None))) or "" for video, time in times])
            codes = pc.if_else(pc.not_equal(codes, scalar("")), codes, unknown)
        rows = rows.append_column(name, codes)
    return rows
