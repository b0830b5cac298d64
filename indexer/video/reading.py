"""The frames of a stretch of video, decoded as cheaply as following text allows."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from indexer.video.clock import retimed, tick
from indexer.video.container import BROADCAST_FORMATS, open_container, packets, select_stream
from indexer.video.frame import MAX_SIDE, Frame
from indexer.video.info import MAX_VIDEO_PIXELS, VideoInfo
from indexer.video.skipping import INTRA_RATE, from_keyframe, sampled, thinned, with_need
from indexer.video.stills import read_still

MAX_RATE = 32
MAX_RATE_ABOVE_HD = 12
"""Frames delivered a second. Each one above HD has to be scaled down."""

_MISSING_SECONDS = 0.5
_CATCH_UP_STEP = 0.01


def read_frames(
    path: Path, info: VideoInfo, start: float = 0.0, end: float = math.inf, *, faithful: bool = False
) -> "Frames":
    """The frames that are on screen from `start` until `end`, in order. Iterate once, inside `with`.

    `faithful` decodes every frame in full and always in colour, for people to watch.
    """
    return Frames(path, info, start, end, faithful)


class Frames:
    """Frames in presentation order, at most 0.17 s apart unless the video's own are."""

    def __init__(self, path: Path, info: VideoInfo, start: float, end: float, faithful: bool) -> None:
        self.damage: str | None = None
        """The first damage met so far. Reading goes on past it."""
        self.end = start
        """When the last frame read leaves the screen."""
        self._path, self._info, self._faithful = path, info, faithful
        self._decoded_until: float | None = None
        self._luma_only = False
        self._frames = self._between(start, end)

    def __iter__(self) -> Iterator[Frame]:
        return self._frames

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._frames.close()

    def _between(self, start: float, end: float) -> Generator[Frame, None, None]:
        large = self._info.width * self._info.height > 2 * 1920 * 1080
        with closing(self._from(start)) as decoded:
            frames = thinned(decoded, lambda frame: frame.time, MAX_RATE_ABOVE_HD if large else MAX_RATE)
            frame = next(frames, None)
            if frame is None:
                self.damage = "no frame decodes"
            elif frame.time > max(start, _MISSING_SECONDS):
                self.damage = f"damaged before {frame.time:.1f} s"
            while frame and frame.time < end:
                following = next(frames, None)
                leaves = following.time if following else self._end_of_video()
                if leaves > start:
                    self.end = leaves
                    yield frame
                frame = following

    def _from(self, start: float) -> Generator[Frame, None, None]:
        """Frames from `start` or earlier. A seek may land late, so each miss aims further back."""
        if self._info.still:
            yield read_still(self._path)
            return
        sample = math.floor(start * INTRA_RATE) / INTRA_RATE if self._info.intra else start
        target = latest = sample if self._info.seekable else 0.0
        back_off = 1.0
        while True:
            with open_container(self._path) as container:
                stream = self._prepared(container)
                self.damage = self._decoded_until = None
                source = self._seek(container, stream, target, latest) if latest > 0 else self._packets(stream)
                frames = _in_order(self._decode(stream, source or []))
                first = next(frames, None)
                if latest <= 0 or (first and first.time <= start):
                    yield from chain([first] if first else [], frames)
                    return
            if source or target <= 0:  # no keyframe will do, or this one gives its first picture too late
                latest = target - back_off
            target, back_off = target - back_off, back_off * 3

    def _prepared(self, container: InputContainer) -> VideoStream:
        stream = select_stream(container, self._info.stream)
        options = {"skip_loop_filter": "default" if self._faithful else "all", "max_pixels": str(2 * MAX_VIDEO_PIXELS)}
        if self._info.codec in ("jpeg2000", "mjpeg") and max(stream.width, stream.height) >= 2 * MAX_SIDE:
            options["lowres"] = "1"
        # It saves these two a fifth to a third of their time, and MPEG-2 and H.264 nothing.
        self._luma_only = (
            not self._faithful and self._info.codec in ("prores", "dnxhd") and "yuv" in (stream.pix_fmt or "")
        )
        if self._luma_only:
            options["flags"] = "+gray"
        stream.codec_context.options = options
        return stream

    def _packets(self, stream: VideoStream) -> Iterator[av.Packet]:
        info = self._info
        return retimed(packets(stream, self._note_damage), stream, info.frame_rate, info.has_pts, info.seekable)

    def _seek(
        self, container: InputContainer, stream: VideoStream, target: float, latest: float
    ) -> Iterator[av.Packet] | None:
        """Seek to `target`, then give packets from the last keyframe that is no later than `latest`, if one comes."""
        origin, second = self._info.origin, 1 / tick(stream)
        try:
            if self._info.codec == "h264" and target > 0:
                # The first packet names the encoder, and the decoder needs that to undo the faults of old ones.
                with suppress(av.FFmpegError):
                    stream.codec_context.decode(next(packets(stream), None))
            if target > 0:
                container.seek(origin + round(target * second), stream=stream)
        except av.FFmpegError:
            return None
        return from_keyframe(self._packets(stream), origin + latest * second + 1e-3)

    def _decode(self, stream: VideoStream, source: Iterable[av.Packet]) -> Iterator[Frame]:
        info, codec, seconds = self._info, stream.codec_context, tick(stream)
        chosen = sampled(source, info.origin, seconds) if info.intra else with_need(source, seconds)
        if self._faithful:
            chosen = ((packet, True) for packet in source)
        neighbour, time = None, -1 / info.frame_rate
        for packet, needed in chain(chosen, [(None, True)]):
            # AV1's decoder reads this setting once, when it opens.
            codec.skip_frame = "DEFAULT" if needed or not codec.is_open else "NONREF"
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            if packet is not None and packet.is_corrupt:
                self._note_damage()
            for picture in pictures:
                stamp = picture.pts if info.has_pts else picture.dts
                time = time + 1 / info.frame_rate if stamp is None else (stamp - info.origin) * seconds
                if time < 0:
                    continue
                if picture.key_frame and self._decoded_until is None:
                    self._decoded_until = time
                if picture.is_corrupt:
                    self._note_damage()
                self._decoded_until = time + ((picture.duration or 0) * seconds or 1 / info.frame_rate)
                aspect = info.pixel_aspect or float(codec.sample_aspect_ratio or 1)
                yield Frame(round(time, 6), picture, neighbour, aspect, info.turns, info.mirrored, self._luma_only)
                neighbour = picture

    def _note_damage(self) -> None:
        # Complaints before the first frame only mean that reading began in the middle of something.
        if self._decoded_until is not None and not self.damage:
            self.damage = f"damaged near {self._decoded_until:.1f} s"

    def _end_of_video(self) -> float:
        """When the file's last frame leaves the screen. Notes whether the header promised more."""
        info, until = self._info, self._decoded_until
        if until is None:
            return info.duration
        if until < info.duration - _MISSING_SECONDS and _ends_early(self._path, info, until):
            self.damage = f"cut short at {until:.1f} s of {info.duration:.1f} s"
            return round(until, 6)
        return round(max(until, info.duration), 6)


def _in_order(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Make times rise: drop a frame whose timestamp is wild, and hurry through a stretch where the clock fell back."""
    last, frame = -math.inf, next(frames, None)
    while frame:
        following = next(frames, None)
        if not (following and last < following.time < frame.time):
            last = frame.time = frame.time if frame.time > last else last + _CATCH_UP_STEP
            yield frame
        frame = following


def _ends_early(path: Path, info: VideoInfo, until: float) -> bool:
    """Whether no stream reaches the declared end. Sound may outlast the last picture in a file that is whole."""
    with open_container(path) as container, suppress(av.FFmpegError):
        if container.format.name in BROADCAST_FORMATS:
            return False
        origin = info.origin * float(container.streams[info.stream].time_base or 0)
        if info.seekable:
            with suppress(av.FFmpegError):
                container.seek(round((origin + until) * av.time_base))
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.stream.type in ("audio", "video") and packet.time_base:
                reached = (stamp + (packet.duration or 0)) * packet.time_base - origin
                if reached >= info.duration - _MISSING_SECONDS:
                    return False
    return True
