"""The tables of an index."""

import pyarrow as pa

FORMAT_VERSION = 1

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
    ]
)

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
    ]
)
