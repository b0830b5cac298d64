"""Opening a file safely, and getting packets out of it past any damage."""

import logging
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import av.logging
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from indexer.errors import UndecodableError

RAW_FORMATS = frozenset({"h264", "hevc", "mpegvideo", "m4v", "vc1", "h263", "dnxhd", "mjpeg"})
"""Bare streams: no timestamps, no index, no duration."""

BROADCAST_FORMATS = frozenset({"mpegts", "mpeg"})
"""Their clock may jump, and their duration is only the last timestamp less the first."""

_CONTAINERS = "mov,matroska,avi,mxf,gxf,lxf,dv,nut,yuv4mpegpipe,ivf,wtv,asf,flv,live_flv,ogg,rm,nsv"
_SOUND = "mp3,aac,ac3,wav,flac,aiff"

# FFmpeg recognises playlists and concat scripts by their content, and would open what they name.
_OPTIONS = {
    "format_whitelist": ",".join([_CONTAINERS, _SOUND, *RAW_FORMATS, *BROADCAST_FORMATS]),
    "protocol_whitelist": "file",
}
_MAX_ERRORS_IN_A_ROW = 100

# Demuxers that skip over damage say so only in FFmpeg's log, which `packets` listens to.
av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").addHandler(logging.NullHandler())
logging.getLogger("libav").propagate = False


def check_readable(path: Path, position: int = 0) -> None:
    """Raise the system's own OSError if the file cannot be read. FFmpeg uses the same codes for bad data."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UndecodableError("not a regular file")
    if not status.st_size:
        raise UndecodableError("the file is empty")
    with path.open("rb") as file:
        file.seek(position)
        file.read(1 << 16)


def open_container(path: Path) -> InputContainer:
    """Open `path` and nothing else. Close the result."""
    check_readable(path)
    try:
        # An absolute path, because "news:1.mp4" would name a protocol.
        return av.open(str(path.absolute()), container_options=_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        check_readable(path)
        if isinstance(error, MemoryError):
            raise OSError(error.errno, error.strerror) from error
        if "whitelist" in str(error.log):
            raise UndecodableError("not a video file, but a playlist, a script or an unsupported format") from error
        raise UndecodableError(f"not a readable video file: {error.strerror}") from error


def select_stream(container: InputContainer, index: int) -> VideoStream:
    """The video stream at `index`, set to decode on one thread, with the others switched off."""
    for other in container.streams:
        if other.index != index:
            other.discard = Discard.all
    stream = container.streams[index]
    assert isinstance(stream, VideoStream)
    stream.codec_context.thread_count = 1
    return stream


def packets(stream: VideoStream, on_damage: Callable[[], None] = lambda: None) -> Iterator[av.Packet]:
    """The stream's packets from the container's present position to the end of the file."""
    container = stream.container
    assert isinstance(container, InputContainer)
    source, errors, position = container.demux(stream), 0, 0
    while errors < _MAX_ERRORS_IN_A_ROW:
        try:
            with av.logging.Capture() as log:
                packet = next(source, None)
        except av.FFmpegError:
            check_readable(Path(container.name), position)
            on_damage()
            source, errors = container.demux(stream), errors + 1
            continue
        if any(name == container.format.name for _, name, _ in log):
            on_damage()
        if packet is None:
            return
        if packet.size:  # an empty packet repeats a frame, but would tell the decoder that the stream has ended
            errors, position = 0, max(packet.pos or 0, 0)
            yield packet
