"""What a probe learns about a file, and which files are worth one. Imports nothing heavy."""

from dataclasses import dataclass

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

SLOW_SHARE_BYTES_A_SECOND = 5e6
"""Probing a stream that has no index reads all of it, which must not look like a hang."""
PIECE_SECONDS = 0.512
"""A video is played in pieces of this length, which is 24 packets of AAC. It starts when one has been converted."""


@dataclass(frozen=True)
class Section:
    """A range of a file's bytes that opens as a file of its own."""

    start: int = 0
    end: int | None = None
    """None for the end of the file."""
    header: bytes = b""
    """Read before the range, where that lacks its container's first bytes."""


@dataclass(frozen=True)
class Part:
    """A stretch of a recording that has one header, one stream and one codec. Times are seconds in the recording."""

    section: Section
    stream: int
    codec: str
    width: int
    height: int
    frame_rate: float
    timecode: str | None
    timecode_rate: float | None
    origin: int
    """The first frame's timestamp, in the stream's ticks."""
    clock_start: float
    """When the first frame is shown, in seconds on the container's clock."""
    has_pts: bool
    """False where packets do not say when they are shown, as in AVI and raw streams."""
    intra: bool
    """Every frame decodes by itself."""
    turns: int
    """Quarter turns, counter-clockwise, that set a frame upright."""
    mirrored: bool
    """Flipped from top to bottom, after the turns."""
    pixel_aspect: float | None
    """The container's, where it overrides the codec's."""
    transparent: bool
    title: str | None = None
    recorded_at: int | None = None

    shift: float = 0.0
    """When the stream's first frame would be shown. Before `start`, if another track is read until then."""
    start: float = 0.0
    end: float = 0.0
    missing: float = 0.0
    """Seconds that the header declares and the file lacks."""
    unread: bool = False
    """It is followed by data that does not decode."""
    regular: bool = True
    """Nothing suggests that its section holds more than one recording."""
    steady: bool = True
    """Its clock was not seen to jump."""
    seekable: bool = False


@dataclass(frozen=True)
class VideoInfo:
    """One programme of a file. Its size, codec, rate and timecode are those that it begins with."""

    duration: float
    """The picture's length in seconds. For a file that was cut short, the length that its header declares."""
    width: int
    height: int
    """Upright and in square pixels, as a player shows the first frame."""
    codec: str
    frame_rate: float
    timecode: str | None = None
    """The SMPTE timecode of the first frame shown, with `;` before the frames where it is drop-frame."""
    seekable: bool = True
    """Whether the file may be cut into chunks."""
    timecode_rate: float | None = None
    """Frames that the timecode counts in a second, which may be fewer than the video has."""
    programme: int | None = None
    """Its number, in a file that has several."""
    title: str | None = None
    recorded_at: int | None = None
    """From the file's tags, like `title`. Microseconds since 1970."""

    still: bool = False
    """An image file, read as one frame that lasts a second."""
    parts: tuple[Part, ...] = ()
    """What `read_frames` reads, in order."""

    @property
    def playable(self) -> float:
        """The length without what a file that was cut short lacks."""
        return self.parts[-1].end if self.parts else self.duration

    def parts_from(self, time: float) -> tuple[Part, ...]:
        """The part that is on screen at `time`, and those after it."""
        return self.parts[sum(part.start <= time for part in self.parts[1:]) :]
