"""What runs in a worker process. Decoders and models are imported only there, so the parent stays light."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from indexer.archive.fingerprint import fingerprint
from indexer.errors import IndexerError
from indexer.executor import Executor, Pulse, start_executor
from indexer.pipeline.records import Chunk, Result, Span, spans
from indexer.readings import Reading
from indexer.settings import Analysis, Settings
from indexer.versions import engine_version, installation
from indexer.video.info import VideoInfo

LANDMARKS = 10
"""How many of a job's files a worker on another machine looks for, to show that it sees the archive."""


@dataclass
class Opened:
    fingerprint: str
    programmes: list[VideoInfo]
    result: Result | None
    """Known at once for a video of one chunk."""


def start_workers(
    settings: Settings, analysis: Analysis, tasks: int, files: Sequence[Path] | None = None
) -> AbstractContextManager[Executor]:
    """Workers that have been checked, for about `tasks` tasks. `files` are the videos, if any are decoded."""
    elsewhere = settings.cluster not in ("local", "inline")
    installed = installation(analysis) if elsewhere else {}
    landmarks = files[:: len(files) // LANDMARKS + 1] if elsewhere and files else []
    return start_executor(settings, partial(_prepare, analysis, files is not None, installed, landmarks), tasks)


def _prepare(
    analysis: Analysis, decodes: bool, installed: dict[str, str], landmarks: Sequence[Path], pulse: Pulse
) -> None:
    """Check this machine, and load the models and the engine."""
    own = installation(analysis) if installed else {}
    for part, expected in installed.items():
        if own.get(part) != expected:
            raise IndexerError(f"it differs in its {part}: {own.get(part)}, where this run has {expected}")
    if landmarks and not any(file.exists() for file in landmarks):
        raise IndexerError(f"it does not see the archive: there is no {landmarks[0]}")
    if decodes:
        from indexer.pipeline.chunk import warm_up

        warm_up(analysis)
    else:
        from indexer.ocr import load_engine

        load_engine(analysis.ocr, analysis.language)


def open_video(pulse: Pulse, analysis: Analysis, file: Path) -> Opened:
    """Probe a file. Most are one chunk, and are finished at once to save two trips through the scheduler."""
    from indexer.video import probe_programmes

    content, programmes = fingerprint(file), probe_programmes(file, pulse)
    first, *others = spans(programmes)
    result = None if others else finish_video(pulse, [analyse_span(pulse, analysis, file, first)])
    return Opened(content, programmes, result)


def analyse_span(pulse: Pulse, analysis: Analysis, file: Path, span: Span) -> Chunk:
    from indexer.pipeline.chunk import analyse_chunk

    return analyse_chunk(file, span, analysis, pulse)


def finish_video(pulse: Pulse, chunks: list[Chunk]) -> Result:
    from indexer.pipeline.finish import finish

    return finish(chunks)


def read_images(pulse: Pulse, analysis: Analysis, images: list[bytes]) -> list[Reading]:
    from indexer.ocr import load_engine, read_crop
    from indexer.ocr.crops import decode

    engine, readings = load_engine(analysis.ocr, analysis.language), []
    for image in images:
        readings.append(Reading(*read_crop(engine, decode(image)), analysis.engine_name, engine_version(analysis)))
        pulse()
    return readings
