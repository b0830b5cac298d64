"""Small encoded videos with known text, made with nothing but the package's own dependencies."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont


def scenery(size=(640, 360), seed=0):
    """A soft, text-free grey picture."""
    blobs = np.random.default_rng(seed).integers(30, 150, (6, 10), dtype=np.uint8)
    return cv2.resize(blobs, size, interpolation=cv2.INTER_CUBIC)


def draw(picture, text, at=(40, 280), size=28, fill=255, outline=0, font=None):
    """A copy of a grey picture with `text` on it; `at` is the top left corner."""
    image = Image.fromarray(picture.copy())
    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    ImageDraw.Draw(image).text(at, text, fill=fill, font=face, stroke_width=outline, stroke_fill=0)
    return np.array(image)


def encode(path, paint, seconds, rate=25, codec="libx264", options=None, clock=0, times=None, **container):
    """Write `paint(time)`, a grey or RGB picture, for each frame. `times` replaces the even frame times."""
    path.parent.mkdir(parents=True, exist_ok=True)
    times = times or [n / rate for n in range(round(seconds * rate))]
    if options is None:
        options = {"preset": "veryfast", "crf": "20", "g": "50"} if codec == "libx264" else {"b": "4M"}
    with av.open(str(path), "w", **container) as output:
        stream = output.add_stream(codec, rate=rate, options=options)
        encoder = stream.codec_context
        encoder.height, encoder.width, *colours = paint(0).shape
        encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(paint(time)), format="rgb24" if colours else "gray")
            frame.pts, frame.time_base = round((clock + time) * rate), Fraction(1, rate)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def captioned(path, captions, seconds, size=(640, 360), **encoding):
    """A video in which each `(text, start, end)` of `captions` is shown in turn."""
    backdrop = scenery(size)
    cards = [(draw(backdrop, text, at=(size[0] // 16, size[1] * 3 // 4)), start, end) for text, start, end in captions]

    def paint(time):
        return next((card for card, start, end in cards if start <= time < end), backdrop)

    return encode(path, paint, seconds, **encoding)
