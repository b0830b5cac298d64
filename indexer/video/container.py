"""Opening a file safely, and getting packets out of it past any damage."""

import io
import logging
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

import av
import av.logging
from av.container import InputContainer
from av.stream import Discard, Stream
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from indexer.errors import UndecodableError
from indexer.places import is_url
from indexer.remote import Location
from indexer.video.info import Section

RAW_FORMATS = frozenset({"h264", "hevc", "mpegvideo", "m4v", "vc1", "h263", "dnxhd", "mjpeg"})
"""Bare streams: no timestamps, no index, no duration."""

BROADCAST_FORMATS = frozenset({"mpegts", "mpeg"})
"""Their clock may jump, and their duration is only the last timestamp less the first."""

STREAMED_FORMATS = BROADCAST_FORMATS | {"flv", "live_flv", "ogg"}
"""Packets lie in the order of their times, and no index or tags follow them."""

_CONTAINERS = "mov,matroska,avi,mxf,gxf,lxf,dv,nut,yuv4mpegpipe,ivf,wtv,asf,flv,live_flv,ogg,rm,nsv"
_SOUND = "mp3,aac,ac3,wav,flac,aiff"

# FFmpeg recognises playlists and concat scripts by their content, and would open what they name.
_OPTIONS = {
    "format_whitelist": ",".join([_CONTAINERS, _SOUND, *RAW_FORMATS, *BROADCAST_FORMATS]),
    "protocol_whitelist": "file",
}
# Tags need not be UTF-8. From version 19, av reads them without being told.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_MAX_ERRORS_IN_A_ROW = 100
_MAX_WRAPPING_FACTOR, _MAX_WRAPPING_BYTES = 1.1, 32
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}

# Demuxers that skip over damage say so only in FFmpeg's log, which `packets` listens to.
av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").addHandler(logging.NullHandler())
logging.getLogger("libav").propagate = False


def check_readable(path: Location, position: int = 0) -> None:
    """Raise the system's own OSError if the file cannot be read. FFmpeg uses the same codes for bad data."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UndecodableError("not a regular file")
    if not status.st_size:
        raise UndecodableError("the file is empty")
    with path.open("rb") as file:
        file.seek(position)
        file.read(1 << 16)


class SectionFile(io.RawIOBase):
    """A section, read as if it were a whole file."""

    def __init__(self, path: Location, section: Section) -> None:
        self.name = str(path)
        self._file, self._section, self._position = path.open("rb", buffering=0), section, 0
        self.size = len(section.header) + (section.end or path.stat().st_size) - section.start

    def read(self, size: int = -1) -> bytes:
        left = max(self.size - self._position, 0)
        size = left if size < 0 else min(size, left)
        data = self._section.header[self._position : self._position + size]
        if len(data) < size:
            self._file.seek(self._section.start + self._position + len(data) - len(self._section.header))
            data += self._file.read(size - len(data))
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()


class _ForFFmpeg(SectionFile):
    """FFmpeg would take a failed read for damage, or overlook it. So the file ends there, and raises as it closes."""

    _failure: OSError | None = None

    def read(self, size: int = -1) -> bytes:
        try:
            return b"" if self._failure else super().read(size)
        except OSError as error:
            self._failure = error
            return b""

    def __exit__(self, *_: object) -> None:
        self.close()
        if self._failure:
            raise self._failure from None


@contextmanager
def open_container(path: Location, section: Section) -> Iterator[InputContainer]:
    """Open a section of `path`, and no other file."""
    check_readable(path)
    with ExitStack() as stack:
        # An absolute path, because "news:1.mp4" would name a protocol.
        whole = str(path.absolute()) if isinstance(path, Path) and section == Section() else None
        source = whole or stack.enter_context(_ForFFmpeg(path, section))
        try:
            container = av.open(source, "r", container_options=_OPTIONS, **_LENIENT_TAGS)
        except av.FFmpegError as error:
            check_readable(path)
            if isinstance(error, MemoryError):
                raise OSError(error.errno, error.strerror) from error
            if "whitelist" in str(error.log):
                raise UndecodableError("not a video file, but a playlist, a script or an unsupported format") from error
            raise UndecodableError(f"not a readable video file: {error.strerror}") from error
        yield stack.enter_context(container)


def format_of(container: av.container.Container) -> str:
    """The container's short name: `mov` for all of MP4's family, `matroska` for WebM too."""
    return container.format.name.split(",")[0]


def select_stream(container: InputContainer, index: int) -> VideoStream:
    """The video stream at `index`, with the others switched off."""
    for other in container.streams:
        other.discard = Discard.default if other.index == index else Discard.all
    stream = container.streams[index]
    assert isinstance(stream, VideoStream)
    return stream


def decoder_of(stream: VideoStream) -> VideoCodecContext:
    """A decoder on one thread. FFmpeg's own for VP8 and VP9 drop the transparency that WebM stores beside a frame."""
    decoder = stream.codec_context
    if any(key.lower() == "alpha_mode" for key in stream.metadata):
        name = _ALPHA_DECODERS.get(decoder.name)
        if name and name in av.codecs_available:
            decoder = cast(VideoCodecContext, av.CodecContext.create(name, "r"))
    decoder.thread_count = 1
    return decoder


def most_bytes(packet: av.Packet) -> int:
    """The most of the file that a packet can account for, with its container's wrapping."""
    return round(packet.size * _MAX_WRAPPING_FACTOR) + _MAX_WRAPPING_BYTES


def packets(*streams: Stream, on_damage: Callable[[], None] = lambda: None) -> Iterator[av.Packet]:
    """The streams' packets from the container's present position to its end. An empty one repeats a frame."""
    container = streams[0].container
    assert isinstance(container, InputContainer)
    source, errors, position = container.demux(*streams), 0, 0
    while errors < _MAX_ERRORS_IN_A_ROW:
        try:
            with av.logging.Capture() as log:
                packet = next(source, None)
        except IndexError:  # av 18, at the end of a file in which a stream began late
            return
        except av.FFmpegError:
            if not is_url(container.name):
                check_readable(Path(container.name), position)
            on_damage()
            source, errors = container.demux(*streams), errors + 1
            continue
        if any(name == container.format.name for _, name, _ in log):
            on_damage()
        if packet is None:
            return
        if packet.size or packet.pts is not None:
            errors, position = 0, max(packet.pos or 0, 0)
            yield packet
