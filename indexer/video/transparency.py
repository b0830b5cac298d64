"""Titles on transparency. They are laid over grey, on which both black and white lettering show."""

from collections.abc import Iterable

import av
import cv2
import numpy as np

from indexer.arrays import Array, Grey

_BACKDROP_LEVEL = 128
_MAX_HIDDEN_FRAMES = 250
"""A title may wait this long, unseen, before it fades in."""


def is_transparent(pictures: Iterable[av.VideoFrame]) -> bool:
    """Whether a stream has an alpha channel and means it. Capture cards leave the fourth byte of RGB at zero."""
    hidden = 0
    for picture in pictures:
        if not (picture.format.has_palette or any(component.is_alpha for component in picture.format.components)):
            return False
        if picture.format.name.startswith("yuva") or alpha_of(picture).any():
            return True
        hidden += bool(np.ptp(picture.reformat(format="gray", threads=1).to_ndarray()))
        if hidden > _MAX_HIDDEN_FRAMES:
            break
    return not hidden


def alpha_of(picture: av.VideoFrame) -> Grey:
    if not picture.format.name.startswith("yuva") or picture.format.is_big_endian:
        return cv2.extractChannel(picture.reformat(format="rgba", threads=1).to_ndarray(), 3)
    bits = picture.format.components[3].bits
    rows: Array = np.asarray(picture.planes[3]).view(np.uint8 if bits == 8 else np.uint16).reshape(picture.height, -1)
    return cv2.convertScaleAbs(rows[:, : picture.width], alpha=255 / (2**bits - 1))


def over_grey(pixels: Array, picture: av.VideoFrame) -> Array:
    """`pixels`, which are the picture's luma or its RGB, as they look in front of the backdrop."""
    alpha = alpha_of(picture)
    if alpha.min() == 255:
        return pixels
    weight = alpha.astype(np.float32) / 255
    return cv2.blendLinear(pixels, np.full_like(pixels, _BACKDROP_LEVEL), weight, 1 - weight)
