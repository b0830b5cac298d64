"""The few processes in which the page's videos are decoded, so that a file that crashes or hangs one costs no more."""

from collections.abc import Callable, Generator, Hashable
from threading import Condition
from typing import TYPE_CHECKING, Any

from indexer.archive.fingerprint import fingerprint
from indexer.executor.child import Child
from indexer.executor.seam import Pulse
from indexer.failure import Failure
from indexer.remote import Location
from indexer.video.info import VideoInfo
from indexer.web.courses import Course, Wanted

if TYPE_CHECKING:
    from indexer.video.playback import Piece

PROCESSES = 3
PATIENCE_SECONDS = 60


class Decoders:
    """Threads may share it. A process is started when it is first needed, and ends when it has long been idle."""

    def __init__(self) -> None:
        self._idle: list[tuple[Hashable, Child | None]] = [(None, None)] * PROCESSES
        """Each process with what it is in the middle of. The one that has waited longest is first."""
        self._freed = Condition()

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        grace: float = 0.0,
        resumes: Hashable = None,
        leaves: Hashable = None,
        wanted: Callable[[], bool] = lambda: True,
    ) -> Any:
        """What `function(pulse, *arguments)` returns, or a Failure.

        It goes to the process whose last call `leaves` what this one `resumes`, if there is one.
        """
        with self._freed:
            self._freed.wait_for(lambda: self._idle)
            chosen = min(
                self._idle, key=lambda idle: (not resumes or idle[0] != resumes, not (idle[1] and idle[1].alive))
            )
            self._idle.remove(chosen)
        position, child = chosen
        try:
            if not wanted():
                return Failure("late", "it was no longer wanted")
            child = child if child and child.alive else Child()
            child.send(function, *arguments)
            position = leaves or position
            return child.result(PATIENCE_SECONDS, grace)
        finally:
            with self._freed:
                self._idle.append((position, child))
                self._freed.notify()


# What follows runs in those processes. They return plain values, so that the server need not load a decoder.

_playing: dict[Hashable, Generator["Piece", None, None]] = {}
"""The videos that this process played last, each by the piece that comes next."""
_KEPT_OPEN = 2


def warm_up(_: Pulse) -> None:
    from indexer.video import playback, probing  # noqa: F401


def examine(pulse: Pulse, file: Location) -> tuple[str, list[VideoInfo]]:
    from indexer.video import probe_programmes

    return fingerprint(file), probe_programmes(file, pulse)


def still(_: Pulse, file: Location, info: VideoInfo, time: float) -> tuple[bytes, float]:
    from indexer.video import preview

    return preview.still(file, info, time)


def spot(_: Pulse, file: Location, info: VideoInfo, wanted: Wanted, crop: bytes) -> tuple[float, Course]:
    from indexer.web import spotting

    return spotting.spot(file, info, wanted, crop)


def piece(
    _: Pulse, file: Location, info: VideoInfo, state: Hashable, number: int
) -> tuple[bytes, list[float], str | None]:
    """`state` changes when the file does."""
    from indexer.video.playback import pieces_from

    pieces = _playing.pop((state, number), None) or pieces_from(file, info, number)
    content, frames, damage = next(pieces)
    _playing[state, number + 1] = pieces
    for old in list(_playing)[:-_KEPT_OPEN]:
        _playing.pop(old).close()
    return content, frames, damage
