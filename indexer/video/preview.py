"""A still frame and a short clip that any browser can show, from a video in any format."""

import io
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain

import av
import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import UndecodableError
from indexer.remote import Location
from indexer.video.container import format_of, open_container
from indexer.video.frame import Frame
from indexer.video.info import VideoInfo
from indexer.video.multiplex import stream_ids
from indexer.video.probing import probe
from indexer.video.reading import read_frames

CLIP_SECONDS = 6.0
_STILL_SIDE, _CLIP_SIDE = 1280, 960
_TICK = Fraction(1, 1000)
_SAMPLE_RATE = 48_000


def still(path: Location, time: float, programme: int | None = None) -> bytes:
    """The frame that is on screen at `time`, as a JPEG."""
    with read_frames(path, probe(path, programme), time, time + 0.001, faithful=True) as frames:
        frame = _first(iter(frames), time)
        picture = _scaled(frame, _fitted(frame, _STILL_SIDE))
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def clip(path: Location, start: float, programme: int | None = None) -> bytes:
    """A few seconds from `start`, as H.264 and AAC in MP4."""
    info, encoded = probe(path, programme), io.BytesIO()
    frames = read_frames(path, info, start, start + CLIP_SECONDS, faithful=True)
    with frames, av.open(encoded, "w", format="mp4") as output:
        first = _first(iter(frames), start)
        video = output.add_stream("libx264", options={"preset": "ultrafast", "crf": "23", "colorspace": "smpte170m"})
        encoder = video.codec_context
        encoder.width, encoder.height = size = _fitted(first, _CLIP_SIDE)
        encoder.pix_fmt, encoder.time_base = "yuv420p", _TICK
        sound = _sound(path, info, start)
        audio = output.add_stream("aac", rate=_SAMPLE_RATE, layout="stereo") if sound is not None else None

        def show(picture: Array, time: float) -> None:
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round(max(time - start, 0) / _TICK), _TICK
            output.mux(video.encode(frame))

        shown = -np.inf
        for frame in chain([first], frames):
            if frame.time >= shown + 0.01:
                shown = max(frame.time, start)
                show(picture := _scaled(frame, size), shown)
        if (end := min(frames.end, start + CLIP_SECONDS)) > shown + 0.1:
            show(picture, end)  # a slide may be one frame that is held for a minute
        output.mux(video.encode())
        if audio and sound is not None:
            samples = av.AudioFrame.from_ndarray(sound, format="fltp", layout="stereo")
            samples.sample_rate, samples.pts = _SAMPLE_RATE, 0
            output.mux([*audio.encode(samples), *audio.encode()])
    return encoded.getvalue()


def _first(frames: Iterator[Frame], time: float) -> Frame:
    if frame := next(frames, None):
        return frame
    raise UndecodableError(f"no frame decodes at {time:.1f} s")


def _fitted(frame: Frame, side: int) -> tuple[int, int]:
    """The frame's size, no larger than `side` and in even numbers, as H.264 needs them."""
    width, height = frame.size
    scale = min(1.0, side / max(width, height))
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)


def _scaled(frame: Frame, size: tuple[int, int]) -> Array:
    return cv2.resize(
        frame.colour(), size, interpolation=cv2.INTER_AREA if frame.size[0] >= 2 * size[0] else cv2.INTER_LINEAR
    )


def _sound(path: Location, info: VideoInfo, start: float) -> Array | None:
    """The clip's stereo samples, from its programme's first track. None if it has none, or its time is not sure."""
    if info.still or not (part := info.parts_from(start)[0]).steady:
        return None
    pieces, lead = [], None
    with open_container(path, part.section) as container, suppress(av.FFmpegError, ValueError):
        ids = None if info.programme is None else stream_ids(path, part.section, info.programme)
        track = next((track for track in container.streams.audio if ids is None or track.id in ids), None)
        if track is None or (format_of(container) == "mxf" and not part.seekable):  # a seek there is a guess
            return None
        begin = start - part.shift + part.clock_start
        container.seek(round(max(begin - 2, 0) * av.time_base))
        resampler = av.AudioResampler("fltp", "stereo", _SAMPLE_RATE)
        for frame in container.decode(track):
            if frame.time is None or frame.time > begin + CLIP_SECONDS:
                break
            if frame.time > begin - 1:
                lead = round((begin - frame.time) * _SAMPLE_RATE) if lead is None else lead
                pieces += [piece.to_ndarray() for piece in resampler.resample(frame)]
    if not pieces or lead is None:
        return None
    samples = np.concatenate([np.zeros((2, max(-lead, 0)), np.float32), *pieces], axis=1)
    samples = samples[:, max(lead, 0) :][:, : round(CLIP_SECONDS * _SAMPLE_RATE)]
    return np.ascontiguousarray(samples) if samples.size else None
