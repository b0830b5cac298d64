"""A recording's sound as one unbroken run of samples, in step with its frames."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, pairwise
from typing import NamedTuple

import av
import numpy as np
from av.audio.stream import AudioStream
from av.stream import Discard
from av.video.stream import VideoStream

from indexer.arrays import Array
from indexer.remote import Location
from indexer.video.clock import MAX_PAUSE, retimed, tick
from indexer.video.container import (
    BROADCAST_FORMATS,
    STREAMED_FORMATS,
    format_of,
    open_container,
    packets,
    select_stream,
)
from indexer.video.info import Part, VideoInfo
from indexer.video.multiplex import stream_ids

SAMPLE_RATE = 48_000

_DRIFT_SECONDS = 0.05
"""Timestamps are rounded, so samples follow each other until they are this far from their time."""
_APART_SECONDS, _APART_IN_A_STREAM_SECONDS = 1.0, 2.5
"""How far from its picture a file may store a sound."""
_WARM_UP_SECONDS = 0.25
"""Decoded before the start, since a packet may need those before it."""
_NEIGHBOURS = 8
"""A packet of sound takes its clock from the nearest in time of this many of the picture's."""


class _Sound(NamedTuple):
    time: float
    samples: Array
    """Of shape (2, n). With none, it only says that nothing more will come before `time`."""


_NONE = np.zeros((2, 0), np.float32)


def sound_from(path: Location, info: VideoInfo, start: float, size: int) -> Generator[Array, None, None]:
    """Stereo blocks of shape (2, `size`) from the programme's first track, without end. Where it has none, silence."""
    held, reached = _NONE, round(start * SAMPLE_RATE)
    with closing(_of_parts(path, info, start)) as sounds:
        begun = False
        for time, samples in chain(sounds, [_Sound(1e9, _NONE)]):
            late = round(time * SAMPLE_RATE) - reached
            if abs(late) <= _DRIFT_SECONDS * SAMPLE_RATE and begun:
                late = 0
            samples = samples[:, max(-late, 0) :]
            begun |= bool(samples.size)
            reached += max(late, 0) + samples.shape[1]
            pauses = (np.zeros((2, min(size, left)), np.float32) for left in range(late, 0, -size))
            for more in chain(pauses, [samples]):
                held = np.concatenate([held, more], axis=1)
                while held.shape[1] >= size:
                    yield np.ascontiguousarray(held[:, :size])
                    held = held[:, size:]


def _of_parts(path: Location, info: VideoInfo, start: float) -> Generator[_Sound, None, None]:
    for part, following in pairwise(chain(info.parts_from(start), [None])):
        assert part is not None
        end = following.start if following else math.inf
        with closing(_of_part(path, part, info.programme, max(start, part.start))) as sounds:
            for sound in sounds:
                if sound.time >= end:
                    break
                yield sound
        yield _Sound(min(end, part.end), _NONE)


def _of_part(path: Location, part: Part, programme: int | None, start: float) -> Generator[_Sound, None, None]:
    with open_container(path, part.section) as container:
        ids = None if programme is None else stream_ids(path, part.section, programme)
        tracks = (track for track in container.streams.audio if track.codec_context)
        if not (track := next((track for track in tracks if ids is None or track.id in ids), None)):
            return
        picture = select_stream(container, part.stream)
        track.discard = Discard.default
        apart = _APART_IN_A_STREAM_SECONDS if format_of(container) in STREAMED_FORMATS else _APART_SECONDS
        if part.seekable and (target := start - part.shift - apart) > 0:
            with suppress(av.FFmpegError):
                container.seek(part.origin + round(target / tick(picture)), stream=picture)
        if format_of(container) == "mov":  # its index leads from sound to sound, past pictures that may be huge
            picture.discard = Discard.all
        decoder = _Decoder(track)
        for time, packet in _timed(picture, track, part):
            if packet is None:
                yield _Sound(time - apart, _NONE)
            elif time + _seconds(packet, packet.duration) >= start - _WARM_UP_SECONDS:
                yield from decoder.sounds(packet, time)


def _timed(picture: VideoStream, track: AudioStream, part: Part) -> Iterator[tuple[float, av.Packet | None]]:
    """The track's packets with their times in the recording, and None with the time of each of the picture's.

    Where the picture's clock jumps, `retimed` closes the jump, and the sound must be moved by as much.
    """
    waiting: deque[tuple[int, av.Packet]] = deque()
    stamps: deque[int | None] = deque()
    clocks: deque[tuple[float, float]] = deque(maxlen=_NEIGHBOURS)
    count, expected, zero = 0, 0.0, part.shift - part.clock_start
    broadcast = format_of(picture.container) in BROADCAST_FORMATS

    def pictures() -> Iterator[av.Packet]:
        for packet in packets(picture, track):
            if packet.stream_index == picture.index:
                stamps.append(packet.dts)
                yield packet
            elif packet.size:
                waiting.append((count, packet))

    def ready(before: float) -> Iterator[tuple[float, av.Packet]]:
        nonlocal expected
        while waiting and waiting[0][0] < before:
            packet = waiting.popleft()[1]
            stamp = expected if packet.pts is None else _seconds(packet, packet.pts)
            expected = stamp + _seconds(packet, packet.duration)
            nearest, moved = min(clocks, key=lambda clock: abs(clock[0] - stamp), default=(stamp, 0))
            if not broadcast or abs(stamp - nearest) <= MAX_PAUSE:  # all sound would wait for one wild timestamp
                yield stamp + moved + zero, packet

    if picture.discard == Discard.all:
        for packet in packets(track):
            waiting.append((0, packet))
            yield from ready(math.inf)
        return
    for count, packet in enumerate(retimed(pictures(), picture, part.frame_rate, part.has_pts, part.steady)):
        time = (packet.dts or 0) * tick(picture)
        if (stamp := stamps.popleft()) is not None:
            clocks.append((stamp * tick(picture), time - stamp * tick(picture)))
        yield from ready(count - _NEIGHBOURS // 2)
        if not waiting:
            yield time + zero, None
    yield from ready(math.inf)


def _seconds(packet: av.Packet, ticks: int | None) -> float:
    return float((ticks or 0) * (packet.time_base or 0))


class _Decoder:
    """Decodes a track to stereo, past bad packets and through changes of its channels or rate."""

    def __init__(self, track: AudioStream) -> None:
        self._track = track
        self._resampler: tuple[object, av.AudioResampler] | None = None

    def sounds(self, packet: av.Packet, time: float) -> Iterator[_Sound]:
        with suppress(av.FFmpegError, ValueError):
            for frame in self._track.codec_context.decode(packet):
                form = frame.format.name, frame.layout.name, frame.sample_rate
                if not self._resampler or self._resampler[0] != form:
                    self._resampler = form, av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
                cut = 0.0 if frame.pts is None or packet.pts is None else _seconds(packet, frame.pts - packet.pts)
                time, frame.pts = time + max(cut, 0), None
                for resampled in self._resampler[1].resample(frame):
                    yield _Sound(time, np.nan_to_num(resampled.to_ndarray()).clip(-1, 1))
                    time += resampled.samples / SAMPLE_RATE
