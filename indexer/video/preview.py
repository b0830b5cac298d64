"""A still frame that any browser can show, from a video in any format."""

import cv2
from av.video.reformatter import VideoReformatter

from indexer.errors import UndecodableError
from indexer.remote import Location
from indexer.video.frame import Frame
from indexer.video.info import VideoInfo
from indexer.video.reading import read_frames

STILL_SIDE_PIXELS = 1280


def still(path: Location, info: VideoInfo, time: float) -> tuple[bytes, float]:
    """The frame that is on screen at `time`, as a JPEG, and when it appeared."""
    with read_frames(path, info, time, time + 0.001, faithful=True) as frames:
        if not (frame := next(iter(frames), None)):
            raise UndecodableError(f"no frame decodes at {time:.1f} s")
        picture = frame.reduced(fitted(frame, STILL_SIDE_PIXELS), VideoReformatter())
    _, image = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])
    return image.tobytes(), frame.time


def fitted(frame: Frame, side: int) -> tuple[int, int]:
    """The frame's size, no larger than `side` and in even numbers, as H.264 needs them."""
    width, height = frame.size
    scale = min(1.0, side / max(width, height))
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)
