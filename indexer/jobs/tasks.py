"""What runs in a worker process. Decoders and models are imported only there, so the parent stays light."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from toolz import partition_all

from indexer.archive.fingerprint import fingerprint
from indexer.errors import IndexerError
from indexer.executor import Executor, Pulse, start_executor
from indexer.jobs.packing import Packed, pack, unpack
from indexer.pipeline.records import Result, Span, spans
from indexer.readings import Reading
from indexer.remote import Location, Remote, paced
from indexer.settings import Analysis, Settings
from indexer.versions import engine_version, installation
from indexer.video.info import VideoInfo

if TYPE_CHECKING:
    from indexer.archive.changes import Work
    from indexer.archive.roots import Roots
    from indexer.store.grouping import Grouped

LANDMARKS = 10
"""How many of a root's files a worker on another machine looks for, to show that it sees the root."""
LONGEST_AT_ONCE_SECONDS = 600
"""The starting process hears of a longer video before it is analysed, even if it cannot be cut."""
SMALL_OBJECT_BYTES = 16 << 20
"""Up to here, fetching all of an object takes less time than probing it by ranges."""
CROPS_AT_ONCE = 12
"""Few enough for a slow engine to be done before it is taken to hang."""

Landmarks = Sequence[Sequence[Location]]
"""Some files of each root."""


@dataclass
class Opened:
    fingerprint: str
    programmes: list[VideoInfo]
    result: Result | None
    """Known at once for a short video."""


class Label(NamedTuple):
    video_id: str
    path: str


class Finished(NamedTuple):
    result: Result
    rows: "Grouped | None" = None
    """In place of the result's lines and blocks."""
    crops: Sequence[int] = ()
    """For each line, the number of its crop among those of all the chunks."""


def landmarks_among(work: Sequence["Work"], roots: "Roots") -> Landmarks:
    by_root = defaultdict(list)
    for item in work:
        by_root[roots.name_of(item.file.path)].append(item.file)
    return [list(map(roots.file, files[:: len(files) // LANDMARKS + 1])) for files in by_root.values()]


def start_workers(
    settings: Settings, analysis: Analysis, tasks: int, landmarks: Landmarks | None = None
) -> AbstractContextManager[Executor]:
    """Workers that have been checked, for about `tasks` tasks. Without `landmarks`, no video is decoded."""
    checks = (installation(analysis), landmarks or []) if settings.is_elsewhere else ({}, [])
    return start_executor(settings, partial(_prepare, analysis, landmarks is not None, *checks), tasks)


def _prepare(analysis: Analysis, decodes: bool, installed: dict[str, str], landmarks: Landmarks, pulse: Pulse) -> None:
    """Check this machine, and load the models and the engine."""
    own = installation(analysis) if installed else {}
    for part, expected in installed.items():
        if own.get(part) != expected:
            raise IndexerError(f"it differs in its {part}: {own.get(part)}, where this run has {expected}")
    for files in landmarks:
        if not any(file.exists() for file in files):
            raise IndexerError(
                f"it does not see the archive: there is no {files[0]}. Set worker_path if it is elsewhere"
            )
    if decodes:
        from indexer.pipeline.chunk import warm_up

        warm_up(analysis)
    else:
        from indexer.ocr import load_engine

        load_engine(analysis.ocr, analysis.language)


def open_video(pulse: Pulse, analysis: Analysis, file: Location, known_as: str | None = None, cores: int = 1) -> Opened:
    """Probe a file. Most are one chunk, and are finished at once to save two trips through the scheduler."""
    from indexer.pipeline.chunk import analyse_chunk
    from indexer.pipeline.finish import finish
    from indexer.video import probe_programmes

    is_fetched = False
    if isinstance(file, Remote) and not known_as and (is_fetched := file.stat().st_size <= SMALL_OBJECT_BYTES):
        file.expect([(0, SMALL_OBJECT_BYTES)])
    if (content := fingerprint(file)) == known_as:
        return Opened(content, [], Result())
    cuts = spans(programmes := probe_programmes(file, pulse))
    # Other workers would fetch again what this one holds already.
    if (len(cuts) > 1 and not is_fetched) or sum(info.duration for info in programmes) > LONGEST_AT_ONCE_SECONDS:
        return Opened(content, programmes, None)
    chunks = [analyse_chunk(paced(file, span.info.duration), span, analysis, pulse, cores) for span in cuts]
    return Opened(content, programmes, finish(chunks))


def analyse_span(pulse: Pulse, analysis: Analysis, file: Location, span: Span, cores: int = 1) -> Packed:
    from indexer.pipeline.chunk import analyse_chunk

    return pack(analyse_chunk(paced(file, span.info.duration), span, analysis, pulse, cores))


def finish_video(pulse: Pulse, cuts: list[Span], texts: list[bytes], label: Label | None) -> Finished:
    """Join a video's chunks and, if it has a label, make its rows. Its crops need not travel here and back."""
    from indexer.pipeline.finish import finish

    result = finish(unpack(cuts, texts))
    crops = [int(line.image) for line in result.lines]
    if not (label and crops):
        return Finished(result, None, crops)
    from indexer.store.grouping import with_blocks
    from indexer.store.rows import lines_table

    rows = with_blocks(lines_table(*label, result.lines), result.blocks)
    return Finished(replace(result, lines=[], blocks=[]), rows, crops)


def read_images(pulse: Pulse, analysis: Analysis, images: list[bytes]) -> list[Reading]:
    from indexer.ocr import load_engine, read_crops
    from indexer.ocr.crops import decode
    from indexer.ocr.look_alikes import settled

    engine, readings = load_engine(analysis.ocr, analysis.language), []
    for batch in partition_all(CROPS_AT_ONCE, images):
        read = read_crops(engine, list(map(decode, batch)))
        readings += [Reading(*each, analysis.engine_name, engine_version(analysis)) for each in read]
        pulse()
    if analysis.ocr != "ppocr":
        return readings
    texts = settled([reading.text for reading in readings])  # the images are of one video
    return [reading._replace(text=text) for reading, text in zip(readings, texts, strict=True)]
