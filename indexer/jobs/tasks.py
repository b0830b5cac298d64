"""What runs in a worker process. Decoders and models are imported only there, so the parent stays light."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.archive.fingerprint import fingerprint
from indexer.errors import IndexerError
from indexer.executor.child import Pulse
from indexer.jobs.versions import installation
from indexer.settings import Analysis
from indexer.video.info import VideoInfo

if TYPE_CHECKING:
    from indexer.pipeline.stitch import Chunk

CHUNK_SECONDS = 120
_LONGEST = 7 * 86400
"""A header that declares more seconds than this is not believed."""


@dataclass(frozen=True)
class Setup:
    """What a worker process needs to know before its first task."""

    analysis: Analysis
    decodes: bool
    """False for a job that only reads stored crops."""
    hang_timeout: float
    run_id: str
    installed: tuple[tuple[str, str], ...] = ()
    """The installation to match, for a worker that may be on another machine."""
    landmarks: tuple[Path, ...] = ()
    """Files of the archive, of which such a worker must see at least one."""


@dataclass
class Opened:
    fingerprint: str
    info: VideoInfo
    chunk: "Chunk | None"
    """The whole result, for a video of one chunk."""


def spans(info: VideoInfo) -> list[tuple[float, float]]:
    """A video's chunks. They depend on the video alone, so that the rows do not depend on the workers."""
    count = round(info.duration / CHUNK_SECONDS) if info.seekable and info.duration < _LONGEST else 1
    starts = [float(CHUNK_SECONDS * n) for n in range(max(1, count))]
    return list(zip(starts, [*starts[1:], math.inf], strict=True))


def prepare(pulse: Pulse, setup: Setup) -> None:
    """Check this machine, and load the models and the engine."""
    own = installation(setup.analysis) if setup.installed else {}
    for part, expected in setup.installed:
        if own.get(part) != expected:
            raise IndexerError(f"it differs in its {part}: {own.get(part)}, where this run has {expected}")
    if setup.landmarks and not any(file.exists() for file in setup.landmarks):
        raise IndexerError(f"it does not see the archive: there is no {setup.landmarks[0]}")
    if setup.decodes:
        from indexer.pipeline.chunk import warm_up

        warm_up(setup.analysis)
    else:
        from indexer.ocr import load_engine

        load_engine(setup.analysis.ocr, setup.analysis.language)


def open_video(pulse: Pulse, analysis: Analysis, file: Path) -> Opened:
    """Probe a file. Most are one chunk, and are indexed at once to save a trip through the scheduler."""
    from indexer.video import probe

    content, info = fingerprint(file), probe(file)
    whole = len(spans(info)) == 1
    return Opened(content, info, index_span(pulse, analysis, file, info, 0.0, math.inf) if whole else None)


def index_span(pulse: Pulse, analysis: Analysis, file: Path, info: VideoInfo, start: float, end: float) -> "Chunk":
    from indexer.pipeline.chunk import index_chunk

    return index_chunk(file, info, start, end, analysis, pulse)


def read_images(pulse: Pulse, analysis: Analysis, images: list[bytes]) -> list[tuple[str | None, float | None]]:
    from indexer.ocr import load_engine, read_crop
    from indexer.ocr.crops import decode

    engine, readings = load_engine(analysis.ocr, analysis.language), []
    for image in images:
        text, confidence = read_crop(engine, decode(image))
        readings.append((text, confidence))
        pulse()
    return readings
