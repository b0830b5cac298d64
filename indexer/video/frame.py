"""A decoded picture, which becomes an upright array only when someone looks at it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from indexer.arrays import Array, Grey
from indexer.scaling import resized
from indexer.video.interlace import deinterlace, looks_interlaced
from indexer.video.transparency import over_grey

MAX_SIDE = 1920
_HEAVY_BYTES = 4_500_000

_PLANAR = re.compile(r"(?:yuv[aj]?4\d\dp|gray|nv12|nv21)(?:(?:9|10|12|14|16)le)?")
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_TELEVISION_HEIGHTS = frozenset({480, 486, 512, 576, 608, 1080})
_CONVERTIBLE_MATRICES = frozenset({0, 1, 2, 4, 5, 6, 7, 9})
"""By their numbers in ITU-T H.273. swscale refuses the others, so they are shown as if they were BT.709."""


def display_size(width: int, height: int, pixel_aspect: float, turns: int) -> tuple[int, int]:
    """The size in square pixels, upright. A side is stretched, never shrunk, so that no detail is lost."""
    if 1 < pixel_aspect <= 4:
        width = round(width * pixel_aspect)
    elif 1 / 4 <= pixel_aspect < 1:
        height = round(height / pixel_aspect)
    return (height, width) if turns % 2 else (width, height)


class LightFrame(NamedTuple):
    """All that tracking uses of a frame."""

    time: float
    size: tuple[int, int]
    grey: Grey
    chroma: tuple[Grey, Grey]


@dataclass(eq=False)
class Frame:
    """One picture and the time at which it appears, in seconds from the first frame."""

    time: float
    picture: av.VideoFrame
    neighbour: av.VideoFrame | None = None
    """A picture decoded just before, which tells what moves."""
    pixel_aspect: float = 1.0
    turns: int = 0
    mirrored: bool = False
    transparent: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of `grey`."""
        width, height = display_size(self.picture.width, self.picture.height, self.pixel_aspect, self.turns)
        scale = min(1.0, MAX_SIDE / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    @cached_property
    def grey(self) -> Grey:
        """Luma: upright, in square pixels, deinterlaced. It may be a view of the decoder's memory, so is read-only."""
        luma = self._opaque(_luma, self.picture)
        if self._interlaced(luma):
            before = self._opaque(_luma, self.neighbour) if self._comparable and self.neighbour else None
            luma = deinterlace(luma, before)
        grey = self._shaped(luma, self.size)
        grey.flags.writeable = False
        return grey

    @cached_property
    def chroma(self) -> tuple[Grey, Grey]:
        """The two colour differences, as `grey` but half as wide and high, and with both fields left in."""
        picture, size = self.picture, (max(1, self.size[0] // 2), max(1, self.size[1] // 2))
        if len(picture.planes) < 3 or not _is_planar(picture):
            picture = picture.reformat(format="yuv420p", threads=1)
        return self._shaped(_plane(picture, 1), size), self._shaped(_plane(picture, 2), size)

    def to_keep(self) -> "Frame | LightFrame":
        """The frame in a form that dozens can be held in: a deep or very large picture is given up."""
        if sum(plane.buffer_size for plane in self.picture.planes) < _HEAVY_BYTES:
            return self
        return LightFrame(self.time, self.size, self.grey.copy(), (self.chroma[0].copy(), self.chroma[1].copy()))

    def colour(self) -> Array:
        """RGB, of shape (height, width, 3), with the geometry of `grey`."""
        rgb = self._opaque(_rgb, self.picture)
        if self._interlaced(_luma(self.picture)):
            before = self._opaque(_rgb, self.neighbour) if self._comparable and self.neighbour else None
            rgb = deinterlace(rgb, before)
        return self._shaped(rgb, self.size)

    def reduced(self, size: tuple[int, int], scaler: VideoReformatter) -> Array:
        """As `colour`, at a width and height, and several times as fast where those are half the picture's or less."""
        width, height = size[::-1] if self.turns % 2 else size
        if self.transparent or self.picture.height < 2 * height:
            return cv2.resize(self.colour(), size, interpolation=cv2.INTER_LINEAR)
        if self._interlaced(_luma(self.picture)):  # one field has rows enough
            rgb = _converted(self.picture, "rgb24", scaler, width, self.picture.height)[::2]
            return self._upright(cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA))
        return self._upright(_converted(self.picture, "rgb24", scaler, width, height))

    @property
    def _comparable(self) -> bool:
        picture, other = self.picture, self.neighbour
        return other is not None and (other.width, other.height) == (picture.width, picture.height)

    def _opaque(self, pixels_of: Callable[[av.VideoFrame], Array], picture: av.VideoFrame) -> Array:
        return over_grey(pixels_of(picture), picture) if self.transparent else pixels_of(picture)

    def _interlaced(self, luma: Grey) -> bool:
        """Tape transfers often hold two fields in a frame that is flagged as progressive."""
        return self.picture.interlaced_frame or (len(luma) in _TELEVISION_HEIGHTS and looks_interlaced(luma))

    def _shaped(self, pixels: Array, size: tuple[int, int]) -> Array:
        return self._upright(resized(pixels, *(size[::-1] if self.turns % 2 else size)))

    def _upright(self, pixels: Array) -> Array:
        if self.turns:
            pixels = cv2.rotate(pixels, _TURNS[self.turns])
        return cv2.flip(pixels, 0) if self.mirrored else pixels


def _luma(picture: av.VideoFrame) -> Grey:
    return _plane(picture, 0) if _is_planar(picture) else _converted(picture, "gray")


def _is_planar(picture: av.VideoFrame) -> bool:
    return bool(_PLANAR.fullmatch(picture.format.name)) and picture.planes[0].line_size > 0


def _plane(picture: av.VideoFrame, number: int) -> Grey:
    plane, bits = picture.planes[number], picture.format.components[0].bits
    rows: Array = np.asarray(plane).view(np.uint8 if bits == 8 else np.uint16).reshape(plane.height, -1)
    rows = rows[:, : plane.width]
    return rows if bits == 8 else cv2.convertScaleAbs(rows, alpha=2.0 ** (8 - bits))


def _rgb(picture: av.VideoFrame) -> Array:
    return _converted(picture, "rgb24")


def _converted(picture: av.VideoFrame, pixel_format: str, scaler: VideoReformatter | None = None, *size: int) -> Array:
    matrix = None if picture.colorspace in _CONVERTIBLE_MATRICES else "itu709"
    width, height = size or (None, None)
    return (scaler or VideoReformatter()).reformat(picture, width, height, pixel_format, matrix, threads=1).to_ndarray()
