"""Indexes written straight through the store, with no video decoded."""

import hashlib

from indexer.line import Line
from indexer.store import Video
from indexer.store.writer import open_writer


def line(text, start=0.0, end=None, image=b"crop", **fields):
    """A line that has been read; pass `ocr_engine=None` for an unread one."""
    place = {"left": 0.1, "top": 0.8, "width": 0.5, "height": 0.05, "motion": "static", "confidence": 1.0}
    reading = {"text": text, "text_confidence": 0.9 if text else None, "ocr_engine": "ppocr"}
    reading["tried_by"] = fields.get("ocr_engine", "ppocr")
    return Line(start=start, end=start + 1 if end is None else end, image=image, **(place | reading | fields))


def write_index(folder, videos, archive=None, pending=0, **fields):
    """Add or replace `{path: lines}` in an index. `fields` are columns of `videos`, set for each of them."""
    with open_writer(folder) as writer:
        known = {video.path: video for video in writer.videos.values()}
        for path, lines in videos.items():
            video = Video(
                hashlib.sha256(path.encode()).hexdigest()[:16],
                path,
                "ok",
                duration=60.0,
                frame_rate=25.0,
                timecode_rate=25.0,
            )
            writer.put(video._replace(**fields), lines, replaces=known.get(path))
        writer.manifest.archive = str(archive or writer.manifest.archive or folder.parent / "archive")
        writer.manifest.pending = pending
        writer.commit()
    return folder
