"""Pictures and playback. A request names a video by its id and never by a path, so only indexed files are opened."""

import json
import math
import re
from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Thread
from typing import Any, NamedTuple

from flask import Flask, Response, abort, request

from indexer.failure import Failure
from indexer.remote import Location, paced, pinned
from indexer.times import timecode_at
from indexer.video.info import PIECE_SECONDS, SLOW_SHARE_BYTES_A_SECOND, VideoInfo
from indexer.web import asked, decoders
from indexer.web.courses import Course, Wanted, around, shares_of
from indexer.web.library import Library

_LAST_MOMENT_SECONDS = 0.002


class _Footage(NamedTuple):
    path: str
    file: Location
    info: VideoInfo
    programmes: list[int | None]
    state: Hashable
    grace: float


def add_media(app: Flask, library: Library) -> None:
    processes = decoders.Decoders()
    Thread(target=processes.call, args=[decoders.warm_up], daemon=True).start()

    def decoded(path: str, function: Callable[..., Any], *arguments: Any, **how: Any) -> Any:
        gone = request.environ.get("waitress.client_disconnected", lambda: False)
        result = processes.call(function, *arguments, wanted=lambda: not gone(), **how)
        if isinstance(result, Failure):
            abort(422, f"Cannot show {path}: {result.reason.replace(' or the OCR engine', '')}.")
        return result

    @lru_cache(maxsize=64)
    def examined(path: str, file: Location, _state: Hashable, grace: float) -> tuple[str, list[VideoInfo]]:
        return decoded(path, decoders.examine, file, grace=grace)

    def footage_of(video_id: str) -> _Footage:
        video = library.video(video_id)
        path, file = video["path"], library.searcher.index.file(video["path"])
        try:
            file = paced(pinned(file), video["duration"] or 0)
            now = file.stat()
        except OSError as error:
            abort(404, f"The video is offline: {file} ({error.strerror}). Search and crops work without it.")
        state, grace = (file, now.st_size, now.st_mtime_ns, now.st_ctime_ns), now.st_size / SLOW_SHARE_BYTES_A_SECOND
        content, programmes = examined(path, file, state, grace)
        if video["fingerprint"] not in (None, content):
            abort(409, f"{path} has changed since it was indexed, so its lines may not fit it. Run `indexer run`.")
        number = request.args.get("programme", type=int)
        info = next((info for info in programmes if number in (None, info.programme)), None)
        if not info:
            abort(404, f"{path} has no programme {number}.")
        numbers = [each.programme for each in programmes]
        return _Footage(path, file, info, numbers, (state, info.programme), 0 if info.seekable else grace)

    @app.get("/crop/<video_id>/<line_id>")
    def crop(video_id: str, line_id: str) -> Response:
        image = library.crops(library.video(video_id), [line_id]).get(line_id) or abort(404, "There is no such crop.")
        kind = {b"\x89P": "png", b"RI": "webp"}.get(image[:2], "jpeg")
        return Response(image, mimetype=f"image/{kind}")

    @app.get("/footage/<video_id>")
    def footage(video_id: str) -> dict[str, Any]:
        found = footage_of(video_id)
        return {
            "duration": found.info.playable,
            "pieceSeconds": PIECE_SECONDS,
            "pieces": _pieces_in(found.info),
            "programme": found.info.programme,
            "programmes": found.programmes,
        }

    def spotted(video_id: str, found: _Footage, time: float) -> tuple[float, Course] | None:
        """The best time to see the moving lines that the request names, and the box of their words then."""
        video, named = library.video(video_id), request.args.getlist("lines")
        near = {
            line["line_id"]: (line, way) for line, way in library.on_screen(video, found.info.programme, time, time)
        }
        if not (lines := [near[key] for key in named if key in near]):
            return None
        (line, way), words = lines[0], re.fullmatch(r"(\d{1,6})-(\d{1,6})", request.args.get("words", ""))
        wanted = Wanted(line, way, shares_of(line, int(words[1]), int(words[2])) if words else (0, 1))
        image = library.crops(video, [line["line_id"]]).get(line["line_id"])
        if image:
            time, box = decoded(found.path, decoders.spot, found.file, found.info, wanted, image, grace=found.grace)
        else:
            time, box = wanted.moment, wanted.box_at(wanted.moment)
        lag = box.top - wanted.box_at(time).top
        others = [Wanted(*other, (0, 1)).box_at(time) for other in lines[1:]]
        return time, around([box, *(other._replace(top=other.top + lag) for other in others)])

    @app.get("/frame/<video_id>")
    def frame(video_id: str) -> Response:
        found, time = footage_of(video_id), asked.seconds("t")
        if time is None:
            abort(400, "The time t must be a number of seconds.")
        headers = {}
        if "lines" in request.args and (spot := spotted(video_id, found, time)):
            time, box = spot
            headers["X-Box"] = json.dumps(dict(zip(Course._fields[:4], box, strict=False)))
        time = min(time, max(found.info.playable - _LAST_MOMENT_SECONDS, 0))
        image, shown = decoded(found.path, decoders.still, found.file, found.info, time, grace=found.grace)
        return Response(image, mimetype="image/jpeg", headers=_timing([shown], found.info) | headers)

    @app.get("/boxes/<video_id>")
    def boxes(video_id: str) -> list[dict[str, Any]]:
        start = asked.seconds("from") or 0.0
        end, programme = min(asked.seconds("to") or start, start + 60), request.args.get("programme", type=int)
        shown = library.on_screen(library.video(video_id), programme, start, end)
        return [{name: line[name] for name in ("start", "end", "kind")} | way._asdict() for line, way in shown]

    @app.get("/piece/<video_id>/<int:number>")
    def piece(video_id: str, number: int) -> Response:
        path, file, info, _, state, grace = footage_of(video_id)
        if number >= _pieces_in(info):
            abort(404, f"{path} has ended by then.")
        how = {"grace": grace, "resumes": (state, number), "leaves": (state, number + 1)}
        content, frames, damage = decoded(path, decoders.piece, file, info, state, number, **how)
        return Response(content, mimetype="video/mp4", headers=_timing(frames, info) | {"X-Damage": damage or ""})


def _pieces_in(info: VideoInfo) -> int:
    return max(math.ceil(round(info.playable / PIECE_SECONDS, 2)), 1)


def _timing(frames: list[float], info: VideoInfo) -> dict[str, str]:
    """A header with the time and the timecode of each frame."""
    return {"X-Frames": json.dumps([(time, timecode_at(time, info.timecode, info.timecode_rate)) for time in frames])}
