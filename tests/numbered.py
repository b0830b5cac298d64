"""Encoded files whose every frame shows its own number, and reading them back."""

import math
import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

from indexer.video import probe, read_frames
from indexer.video.skipping import MAX_GAP

BITS = 12
X264 = {"preset": "veryfast", "crf": "20", "x264-params": "keyint=25:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {**X264, "x264-params": X264["x264-params"] + ":open-gop=1"}
MPEG = {"b": "600k", "g": "12", "bf": "2", "sc_threshold": "1000000000"}


def numbered(number, size=(192, 96)):
    """The number in binary bars above some noise, which gives the frames weight."""
    bars = np.array([[220 if number >> bit & 1 else 30 for bit in range(BITS)]], np.uint8)
    picture = cv2.resize(bars, size, interpolation=cv2.INTER_NEAREST)
    picture[-16:] = np.random.default_rng(number).integers(60, 180, (16, size[0]))
    return picture


def number_of(frame):
    bars = cv2.resize(frame.grey[:32], (BITS, 1), interpolation=cv2.INTER_AREA)[0]
    return sum(1 << bit for bit in range(BITS) if bars[bit] > 125)


def write(path, pictures, codec="libx264", options=X264, rate=25, ticks=None, pixels="yuv420p", setup=None, **muxer):
    with av.open(str(path), "w", **muxer) as output:
        stream = output.add_stream(codec, rate=rate, options=dict(options))
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape
        encoder.pix_fmt, encoder.thread_count = pixels, 1
        if setup:
            setup(output, stream)
        for tick, picture in zip(ticks or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="gray")
            frame.pts, frame.time_base = tick, Fraction(1, rate)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def counting(path, frames=100, first=0, size=(192, 96), **encoding):
    return write(path, [numbered(first + number, size) for number in range(frames)], **encoding)


def read(path, start=0.0, end=math.inf):
    """The number shown at each time, and the reader."""
    with read_frames(path, probe(path), start, end) as frames:
        return {round(frame.time, 3): number_of(frame) for frame in frames}, frames


def first_frame(path):
    with read_frames(path, probe(path)) as frames:
        return next(iter(frames))


def assert_counts(shown, frames, rate=25):
    assert all(number == round(time * rate) for time, number in shown.items())
    assert (min(shown.values()), max(shown.values())) == (0, frames - 1)
    assert max(later - time for time, later in pairwise(shown)) <= MAX_GAP


def with_sound(seconds):
    def setup(output, _):
        sound = output.add_stream("aac", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        output.mux(sound.encode(silence) + sound.encode())

    return setup


def ffmpeg(*arguments, stdin=b""):
    """Run the program. A string may hold several arguments, and a path is one."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    words = [word for argument in arguments for word in (argument.split() if isinstance(argument, str) else [argument])]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *words], input=stdin, check=True)
    return arguments[-1]
