"""Pictures and clips. A request names a video by its id and never by a path, so only indexed files are opened."""

import io
import math
from functools import lru_cache
from threading import Semaphore
from typing import Any

from flask import Flask, Response, abort, request, send_file

from indexer.errors import UndecodableError
from indexer.remote import Location, pinned
from indexer.search.searcher import Searcher

_decoders = Semaphore(3)
"""Leaves some of the server's threads free for searches, and bounds the memory of decoding."""


def add_media(app: Flask, searcher: Searcher) -> None:
    def indexed(video_id: str) -> dict[str, Any]:
        video = searcher.catalogue().video(video_id)
        return video if video and video["lines"] else abort(404, "The index has no text from such a video.")

    @app.get("/crop/<video_id>/<line_id>")
    def crop(video_id: str, line_id: str) -> Response:
        shard = indexed(video_id)["crops_shard"]
        image = searcher.index.crops(shard, [line_id]).get(line_id) or abort(404, "The index has no such crop.")
        kind = {b"\x89P": "png", b"RI": "webp"}.get(image[:2], "jpeg")
        return Response(image, mimetype=f"image/{kind}")

    def preview(video_id: str, mimetype: str) -> Response:
        path, time = indexed(video_id)["path"], request.args.get("t", math.nan, type=float)
        if not 0 <= time < 1e7:
            abort(400, "The time t must be a number of seconds.")
        file = searcher.index.file(path)
        try:
            file = pinned(file)
            content = _decoded(file, file.stat().st_mtime_ns, time, request.args.get("programme", type=int), mimetype)
        except OSError as error:
            abort(404, f"The video is offline: {file} ({error.strerror}). Search and crops work without it.")
        except UndecodableError as error:
            abort(422, f"Cannot show {path}: {error}.")
        return send_file(io.BytesIO(content), mimetype)  # answers requests for ranges, without which Safari won't play

    @app.get("/frame/<video_id>")
    def frame(video_id: str) -> Response:
        return preview(video_id, "image/jpeg")

    @app.get("/clip/<video_id>")
    def clip(video_id: str) -> Response:
        return preview(video_id, "video/mp4")


@lru_cache(maxsize=16)
def _decoded(file: Location, modified: int, time: float, programme: int | None, mimetype: str) -> bytes:
    from indexer.video import preview  # the page starts without waiting for the decoder to load

    with _decoders:
        return (preview.clip if mimetype == "video/mp4" else preview.still)(file, time, programme)
