"""A video in any format as a run of short pieces that any browser plays: H.264 and AAC in fragmented MP4.

Each piece decodes by itself and carries the video's own times, so a player may ask for them in any order.
"""

import io
import math
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain, count, islice, pairwise
from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av.audio.codeccontext import AudioCodecContext
from av.video.reformatter import VideoReformatter

from indexer.arrays import Array
from indexer.remote import Location
from indexer.video.frame import Frame
from indexer.video.info import PIECE_SECONDS, VideoInfo
from indexer.video.preview import fitted
from indexer.video.reading import read_frames
from indexer.video.sound import SAMPLE_RATE, sound_from

SIDE_PIXELS = 960

_TICKS_A_SECOND = 90_000
_SHORTEST_FRAME_SECONDS = 0.002
_LONGEST_FRAME_SECONDS = 0.1
"""A picture that is held for longer is sent again: browsers want several frames in hand before they play."""
_AAC_SAMPLES = 1024
_AAC_PACKETS = round(PIECE_SECONDS * SAMPLE_RATE / _AAC_SAMPLES)
_AAC_LEAD_PACKETS = 3
"""Encoded before the first that is kept. Packets overlap, so without them there would be a click."""

_H264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23", "colorspace": "smpte170m", "level": "4.2"}
_FRAGMENTED = {
    "movflags": "empty_moov+default_base_moof+frag_custom+frag_discont+skip_trailer",
    "use_editlist": "0",
    "avoid_negative_ts": "disabled",
}


class Piece(NamedTuple):
    content: bytes
    frames: list[float]
    """When each frame appears that is on screen in it. The first may have come earlier."""
    damage: str | None
    """Why it has no new frame, if damage is the cause."""


def pieces_from(path: Location, info: VideoInfo, first: int) -> Generator[Piece, None, None]:
    """The pieces from number `first` on. Reading on costs less than beginning again, which takes a seek."""
    with (
        read_frames(path, info, first * PIECE_SECONDS, faithful=True) as frames,
        closing(_aac_packets(path, info, first)) as sound,
    ):
        source, scaler = iter(frames), VideoReformatter()
        pictures: list[_Picture] = []
        coming = next(source, None)
        for number in count(first):
            start = number * PIECE_SECONDS
            end = max(min(start + PIECE_SECONDS, info.playable), start + _SHORTEST_FRAME_SECONDS)
            pictures = pictures[-1:]
            while coming and coming.time < end - _SHORTEST_FRAME_SECONDS:
                if pictures and coming.time < max(start, pictures[-1].time) + _SHORTEST_FRAME_SECONDS:
                    pictures.pop()
                pictures.append(_picture(coming, scaler))
                coming = next(source, None)
            frozen = not pictures or pictures[-1].time < start
            damage = (frames.damage if pictures else f"no frame decodes at {start:.1f} s") if frozen else None
            packets = list(islice(sound, _AAC_PACKETS))
            content = _muxed(pictures or [_black(start, info)], packets, start, end)
            yield Piece(content, [picture.time for picture in pictures], damage)


class _Picture(NamedTuple):
    time: float
    size: tuple[int, int]
    planes: Array


def _picture(frame: Frame, scaler: VideoReformatter) -> _Picture:
    size = fitted(frame, SIDE_PIXELS)
    return _Picture(frame.time, size, cv2.cvtColor(frame.reduced(size, scaler), cv2.COLOR_RGB2YUV_I420))


def _black(time: float, info: VideoInfo) -> _Picture:
    size = SIDE_PIXELS, max(2, min(SIDE_PIXELS * info.height // info.width, SIDE_PIXELS) // 2 * 2)
    return _Picture(time, size, cv2.cvtColor(np.zeros((*size[::-1], 3), np.uint8), cv2.COLOR_RGB2YUV_I420))


def _aac_packets(path: Location, info: VideoInfo, piece: int) -> Generator[av.Packet, None, None]:
    encoder = cast(AudioCodecContext, av.CodecContext.create("aac", "w"))
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "stereo", "fltp"
    encoder.bit_rate, encoder.time_base, encoder.options = 160_000, Fraction(1, SAMPLE_RATE), {"aac_coder": "fast"}
    first = piece * _AAC_PACKETS - _AAC_LEAD_PACKETS
    with closing(sound_from(path, info, first * _AAC_SAMPLES / SAMPLE_RATE, _AAC_SAMPLES)) as blocks:
        for number, block in enumerate(blocks, first):
            samples = av.AudioFrame.from_ndarray(block, "fltp", "stereo")
            samples.sample_rate, samples.time_base, samples.pts = SAMPLE_RATE, encoder.time_base, number * _AAC_SAMPLES
            for packet in encoder.encode(samples):
                if (packet.pts or 0) >= piece * _AAC_PACKETS * _AAC_SAMPLES:
                    yield packet


def _muxed(pictures: list[_Picture], sound: list[av.Packet], start: float, end: float) -> bytes:
    content = io.BytesIO()
    with av.open(content, "w", format="mp4", container_options=_FRAGMENTED) as output:
        video = output.add_stream("libx264", options=_H264)
        encoder = video.codec_context
        encoder.width, encoder.height = pictures[-1].size
        encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, _TICKS_A_SECOND), 1
        video.time_base = encoder.time_base
        audio = output.add_stream("aac", rate=SAMPLE_RATE, layout="stereo")
        durations: deque[int] = deque()
        for frame in chain(_timed(pictures, start, end, durations), [None]):
            for packet in video.encode(frame):
                packet.duration = durations.popleft()
                output.mux(packet)
        for heard in sound:
            heard.stream = audio
            output.mux(heard)
    return content.getvalue()


def _timed(pictures: list[_Picture], start: float, end: float, durations: deque[int]) -> Iterator[av.VideoFrame]:
    """Frames that fill the time from `start` to `end`. Each one's duration is added to `durations`."""
    times = [start, *(picture.time for picture in pictures[1:]), end]
    for picture, (appears, leaves) in zip(pictures, pairwise(times), strict=True):
        steps = math.ceil((leaves - appears) / _LONGEST_FRAME_SECONDS)
        for tick, following in pairwise(np.linspace(appears, leaves, steps + 1) * _TICKS_A_SECOND):
            frame = av.VideoFrame.from_ndarray(picture.planes, format="yuv420p")
            frame.pts, frame.time_base = round(tick), Fraction(1, _TICKS_A_SECOND)
            durations.append(round(following) - round(tick))
            yield frame
