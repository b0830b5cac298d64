"""What a probe learns about a file, and which files are worth one. Imports nothing heavy."""

from dataclasses import dataclass

from indexer.errors import NoVideoError as NoVideoError

VIDEO_EXTENSIONS = frozenset(
    f".{extension}"
    for family in (
        "mp4 m4v mov qt 3gp 3g2 f4v mj2 ismv mkv webm avi divx mxf gxf lxf dv dif nut y4m ivf",
        "mpg mpeg mpe m1v m2v mpv m2p vob vro mod tod ts mts m2t m2ts trp wtv dvr-ms",
        "wmv asf flv ogv ogm ogg rm rmvb nsv h264 264 avc h265 265 hevc",
    )
    for extension in family.split()
)
IMAGE_EXTENSIONS = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".jp2"})

MAX_VIDEO_PIXELS = 8192 * 4320
MAX_IMAGE_PIXELS = 80_000_000


@dataclass(frozen=True)
class VideoInfo:
    """A file's video stream. The fields after `seekable` tell `read_frames` how to read it."""

    duration: float
    """Seconds, as the header declares where it does: the frames may end earlier or a little later."""
    width: int
    height: int
    """Upright and in square pixels, as a player shows the first frame."""
    codec: str
    frame_rate: float
    timecode: str | None = None
    """The first frame's SMPTE timecode, with `;` before the frames where it is drop-frame."""
    seekable: bool = True
    """Whether the file may be cut into chunks."""

    programme: int | None = None
    timecode_rate: float | None = None
    still: bool = False
    """An image file, read as one frame that lasts a second."""
    stream: int = 0
    origin: int = 0
    """The first frame's timestamp, in the stream's ticks."""
    has_pts: bool = True
    """False where packets do not say when they are shown, as in AVI and raw streams."""
    intra: bool = False
    """Every frame decodes by itself."""
    turns: int = 0
    """Quarter turns, counter-clockwise, that set a frame upright."""
    mirrored: bool = False
    """Flipped from top to bottom, after the turns."""
    pixel_aspect: float | None = None
    """The container's, where it overrides the codec's."""
