"""The tables of an index."""

from typing import Literal, NamedTuple

import pyarrow as pa

from indexer.failure import Cause

FORMAT_VERSION = 2

LINES = pa.schema(
    [
        ("line_id", pa.string()),
        ("video_id", pa.string()),
        ("path", pa.string()),
        ("start", pa.float64()),
        ("end", pa.float64()),
        ("left", pa.float32()),
        ("top", pa.float32()),
        ("width", pa.float32()),
        ("height", pa.float32()),
        ("motion", pa.string()),
        ("confidence", pa.float32()),
        ("text", pa.string()),
        ("text_confidence", pa.float32()),
        ("keywords", pa.list_(pa.string())),
        ("ocr_engine", pa.string()),
        ("tried_by", pa.string()),
        ("programme", pa.int32()),
        ("script", pa.string()),
        ("wanders", pa.bool_()),
        ("last_text", pa.string()),
        ("block_id", pa.string()),
        ("kind", pa.string()),
        ("reading_order", pa.int32()),
        ("correction", pa.string()),
        ("machine_text", pa.string()),
        ("given_kind", pa.string()),
    ]
)

BLOCKS = pa.schema(
    [
        ("block_id", pa.string()),
        *(LINES.field(name) for name in ("video_id", "path", "start", "end", "left", "top", "width", "height")),
        ("kind", pa.string()),
        ("text", pa.string()),
        ("fields", pa.list_(pa.struct([("key", pa.string()), ("value", pa.string())]))),
        ("motion", pa.string()),
        ("programme", pa.int32()),
        ("line_ids", pa.list_(pa.string())),
    ]
)
"""A video's blocks lie in the shard that has the number of its `lines_shard`."""

CROPS = pa.schema([("line_id", pa.string()), ("video_id", pa.string()), ("image", pa.binary())])

VIDEOS = pa.schema(
    [
        ("video_id", pa.string()),
        ("path", pa.string()),
        ("status", pa.string()),
        ("error", pa.string()),
        ("duration", pa.float64()),
        ("size", pa.int64()),
        ("width", pa.int32()),
        ("height", pa.int32()),
        ("codec", pa.string()),
        ("frame_rate", pa.float64()),
        ("timecode", pa.string()),
        ("indexed_at", pa.timestamp("us", tz="UTC")),
        ("settings", pa.string()),
        ("mtime_ns", pa.int64()),
        ("fingerprint", pa.string()),
        ("retry", pa.bool_()),
        ("redo", pa.bool_()),
        ("last_status", pa.string()),
        ("lines", pa.int64()),
        ("unread", pa.int64()),
        ("crop_bytes", pa.int64()),
        ("lines_shard", pa.int32()),
        ("crops_shard", pa.int32()),
        ("timecode_rate", pa.float64()),
        ("unreadable", pa.int64()),
        ("cause", pa.string()),
        ("traceback", pa.string()),
        ("title", pa.string()),
        ("recorded_at", pa.timestamp("us", tz="UTC")),
    ]
)

CORRECTIONS = pa.schema(
    [
        ("correction_id", pa.string()),
        *(LINES.field(name) for name in ("video_id", "path", "line_id")),
        ("change", pa.string()),
        ("value", pa.string()),
        ("machine_text", pa.string()),
        ("earlier", pa.string()),
        ("corrected_at", pa.timestamp("us", tz="UTC")),
        ("replaced_at", pa.timestamp("us", tz="UTC")),
        ("fingerprint", pa.string()),
        *(LINES.field(name) for name in ("programme", "motion", "start", "end", "left", "top", "width", "height")),
    ]
)

TABLES = {
    "corrections": CORRECTIONS,
    "crops": CROPS,
    "lines": LINES,
    "blocks": BLOCKS,
    "videos": VIDEOS,
    "skipped": VIDEOS,
}
"""In the order of a commit. `skipped` remembers files that hold no video, so that they are opened only once."""

ADDED_IN_FORMAT_2: dict[str, set[str]] = {
    "corrections": set(),
    "crops": set(),
    "lines": set(LINES.names[LINES.names.index("tried_by") :]),
    "blocks": set(),
    **{table: set(VIDEOS.names[VIDEOS.names.index("timecode_rate") :]) for table in ("videos", "skipped")},
}

Status = Literal["ok", "partial", "failed", "missing", "skipped"]


class Video(NamedTuple):
    """One row of `videos`, with the fields in the order of its columns."""

    video_id: str
    path: str
    status: Status
    error: str | None = None
    duration: float | None = None
    size: int = 0
    width: int | None = None
    height: int | None = None
    codec: str | None = None
    frame_rate: float | None = None
    timecode: str | None = None
    indexed_at: int | None = None
    """Microseconds since 1970."""
    settings: str | None = None
    mtime_ns: int = 0
    fingerprint: str | None = None
    retry: bool = False
    """It failed, wholly or in part, for a cause that may pass, and the next run tries again."""
    redo: bool = False
    """A `--redo` has selected it and not yet reached it."""
    last_status: Status | None = None
    """What a `missing` file goes back to when it returns."""
    lines: int = 0
    unread: int = 0
    crop_bytes: int = 0
    lines_shard: int | None = None
    crops_shard: int | None = None
    timecode_rate: float | None = None
    unreadable: int = 0
    cause: Cause | None = None
    traceback: str | None = None
    title: str | None = None
    recorded_at: int | None = None
    """Microseconds since 1970."""


class Correction(NamedTuple):
    """One row of `corrections`, with the fields in the order of its columns."""

    correction_id: str
    video_id: str
    path: str
    line_id: str | None
    """None while it finds no line."""
    change: Literal["text", "not text", "kind"]
    value: str | None
    machine_text: str | None
    earlier: str | None
    """The text or the kind that was shown until then."""
    corrected_at: int
    """Microseconds since 1970."""
    replaced_at: int | None
    fingerprint: str | None
    programme: int | None
    motion: str
    start: float
    end: float
    left: float
    top: float
    width: float
    height: float

    @property
    def hands_back(self) -> bool:
        """Whether it only takes an earlier correction back, and leaves the matter to the machine."""
        return self.value is None and self.change != "not text"
