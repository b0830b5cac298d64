"""Image files, which count as videos of one frame."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import av
import numpy as np
from PIL import ExifTags, Image, ImageOps

from indexer.errors import UndecodableError
from indexer.remote import Location
from indexer.video.container import check_readable
from indexer.video.frame import MAX_SIDE, Frame
from indexer.video.info import MAX_IMAGE_PIXELS, VideoInfo

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000")
_SIDEWAYS = (5, 6, 7, 8)


def probe_still(path: Location) -> VideoInfo:
    with _opened(path) as image:
        width, height = image.size
        # Pillow has already turned a TIFF's size.
        if image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
            width, height = height, width
        return VideoInfo(1.0, width, height, str(image.format).lower(), 1.0, seekable=False, still=True)


def read_still(path: Location) -> Frame:
    with _opened(path) as image:
        image.draft(None, (MAX_SIDE, MAX_SIDE))
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith(("I", "F")):  # more than 8 bits, which `convert` would clip to white
            levels = np.asarray(upright, np.float32)
            upright = Image.fromarray((levels * (255 / max(levels.max(), 1e-6))).clip(0).astype(np.uint8))
        if upright.has_transparency_data:  # on grey, both black and white lettering show
            upright = Image.alpha_composite(Image.new("RGBA", upright.size, "grey"), upright.convert("RGBA"))
        upright = upright.convert("RGB")
        upright.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
        return Frame(0.0, av.VideoFrame.from_ndarray(np.asarray(upright), format="rgb24"))


@contextmanager
def _opened(path: Location) -> Iterator[Image.Image]:
    check_readable(path)
    too_large = UndecodableError(f"the image is past the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            Image.open(file, formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except Image.UnidentifiedImageError as error:
        raise UndecodableError("not a readable image file") from error
    except (OSError, SyntaxError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:  # Pillow's complaints about the data have no number
            raise
        raise UndecodableError(f"not a readable image file: {error}") from error
