"""`indexer look`: draw what the pipeline sees in a video."""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from indexer.errors import IndexerError, UsageError, counted, printable
from indexer.export.files import check_free, write
from indexer.export.formats import source_name
from indexer.jobs.read import read_files, video_file
from indexer.pipeline.chunk import MOST_THREADS, analyse_chunk, localizer
from indexer.pipeline.drawing import annotated, contact_sheet, thumbnail
from indexer.pipeline.fates import fates_at
from indexer.pipeline.finish import finish
from indexer.pipeline.records import CHUNK_SECONDS, spans
from indexer.settings import Settings, StrPath, load_settings
from indexer.times import parse_time, precise_clock
from indexer.video import Frame, probe, read_frames
from indexer.video.info import VideoInfo
from indexer.vision.box import Box
from indexer.vision.localize import faint_lines
from indexer.vision.trace import tracing

MOST_FRAMES = 240
SETTLE_SECONDS = 1.0
"""A change is shown this long after it begins, together with all that begins meanwhile."""
MOVING_SETTLE_SECONDS = 2.0
SEEK_SECONDS = 10
"""Frames that lie further apart are sought, and nearer ones are decoded in one go."""
CORES = min(os.cpu_count() or 1, MOST_THREADS)
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


def look(
    path: StrPath,
    output: StrPath,
    *,
    at: float | str | None = None,
    programme: int | None = None,
    config: StrPath | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    ocr: str | None = None,
    language: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> list[str]:
    """Write a picture of the frame `at` a time with its candidates, or else a contact sheet. Returns its words."""
    settings = load_settings(config, cluster=cluster, workers=workers, ocr=ocr, language=language)
    file, target, time = video_file(path), Path(output).expanduser(), parse_time(at)
    if target.suffix.lower() not in _FORMATS:
        raise UsageError(f"the output {output} should end in .png or .jpg")
    check_free(target, overwrite)
    info = probe(file, programme)
    picture, words = _sheet(file, info, settings, progress) if time is None else _explained(file, info, time, settings)
    picture.save(content := io.BytesIO(), _FORMATS[target.suffix.lower()], quality=90)
    write(target, [content.getvalue()], overwrite)
    return words


def _explained(file: Path, info: VideoInfo, time: float, settings: Settings) -> tuple[Image.Image, list[str]]:
    """The chunk that holds `time` is analysed as in a run, but in this process and with a trace."""
    if time >= info.duration:
        raise UsageError(f"{precise_clock(time)} is past the end of {file.name}, at {precise_clock(info.duration)}")
    [span] = (span for span in spans([info]) if span.start <= time < span.end)
    if min(span.end, info.duration) - span.start > 2 * CHUNK_SECONDS:  # a long file that a run reads in one go
        span = span._replace(start=max(0, time - CHUNK_SECONDS / 2), end=time + CHUNK_SECONDS / 2)
    [frame] = _frames_at(file, info, [time])
    with tracing() as trace:
        result = finish([analyse_chunk(file, span, settings.analysis, cores=settings.workers or CORES)])
    if result.failed:
        raise IndexerError(f"cannot read {file.name}: {result.problem}")
    found = localizer(settings.analysis)(frame.grey, Box(0, 0, *frame.size))
    faint = faint_lines(frame.grey) if settings.analysis.localizer == "net" else []
    fates = [fate._replace(words=printable(fate.words)) for fate in fates_at(time, trace, result.lines, found, faint)]
    stored = sum(fate.stored for fate in fates)
    where = f"{source_name(file.name, info.programme)} at {precise_clock(time)}"
    heading = printable(f"{where}: {stored} stored, {len(fates) - stored} not. Elsewhere the localizer sees no text.")
    words = [heading, *(f"{number}. {fate.words}" for number, fate in enumerate(fates, 1))]
    return annotated(frame.colour(), fates, heading), words + [f"Partial: {result.problem}"] * bool(result.problem)


def _sheet(file: Path, info: VideoInfo, settings: Settings, shown: bool) -> tuple[Image.Image, list[str]]:
    [text] = read_files([file], settings, shown)
    if text.failed:
        raise IndexerError(f"cannot read {file.name}: {text.problem}")
    lines = [line for line in text.rows.lines.to_pylist() if line["programme"] == info.programme]
    changes = _changes(lines)
    times = changes[:: len(changes) // (MOST_FRAMES + 1) + 1] or [0.0]
    cells = []
    for time, frame in zip(times, _frames_at(file, info, times), strict=True):
        on_screen = [line for line in lines if line["start"] <= time < line["end"]]
        boxes = [
            Box(0, 0, line["width"], line["height"]).moved(line["left"], line["top"])
            for line in on_screen
            if line["motion"] != "roll"  # its box is where it was at another time
        ]
        cells.append(thumbnail(frame.colour(), boxes, f"{precise_clock(time)}   {counted(len(on_screen), 'line')}"))
    heading = (
        f"{source_name(file.name, info.programme)}: {counted(len(lines), 'line')}, {counted(len(changes), 'change')}"
    )
    heading = printable(heading + f", of which {len(times)} are shown" * (len(times) < len(changes)))
    return contact_sheet(cells, heading), [heading] + [f"Partial: {text.problem}"] * bool(text.problem)


def _changes(lines: list[dict]) -> list[float]:
    """Few times at which, between them, every line is on screen."""
    times: list[float] = []
    for line in sorted(lines, key=lambda line: line["start"]):
        if not (times and line["start"] <= times[-1] < line["end"]):
            wait = SETTLE_SECONDS if line["motion"] == "static" else MOVING_SETTLE_SECONDS
            times.append(min(line["start"] + wait, (line["start"] + line["end"]) / 2))
    return sorted(times)


def _frames_at(file: Path, info: VideoInfo, times: Sequence[float]) -> Iterator[Frame]:
    """The frame on screen at each of some rising times."""
    waiting = deque(times)
    while waiting:
        with read_frames(file, info, (first := waiting[0]), faithful=True, threads=CORES) as frames:
            for frame in frames:
                while waiting and waiting[0] < frames.end:
                    waiting.popleft()
                    yield frame
                if not waiting or (info.seekable and waiting[0] - frames.end > SEEK_SECONDS):
                    break
        if waiting and waiting[0] == first:
            raise IndexerError(f"no frame of {file.name} decodes at {precise_clock(first)}")
