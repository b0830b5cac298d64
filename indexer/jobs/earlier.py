"""What a video that is indexed again keeps of its earlier rows: better readings, and lines it can no longer reach."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from indexer.line import Line
from indexer.readings import better
from indexer.store import Index, Video
from indexer.store.corrections import MARKS, as_machine_read
from indexer.store.rows import LINE_COLUMNS
from indexer.store.shards import read_shard, shard_path
from indexer.store.writer import Writer

SAME_LINE_SHARE = 0.6
"""Two rows are one line if they share this much of their joint time, and of their joint area."""
SAME_RECORDING_SHARE = 0.8
"""A damaged file is the recording that was there before if this share of its lines is as it was."""


class EarlierRows:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._shard: tuple[object, pa.Table] | None = None

    def kept_with(self, lines: list[Line], video: Video, old: Video | None) -> list[Line]:
        """`lines`, with what is worth keeping from `old`, or else from another file with the same content."""
        source = self.source_of(video.fingerprint, old)
        if not source or not (stored := self._stored(source)):
            return lines
        ids, earlier = zip(*stored, strict=True)
        same_content = source.fingerprint == video.fingerprint
        newly_damaged = video.cause == "damage" and not (same_content and source.cause == "damage")
        lacks_some = source is old and (newly_damaged or video.cause not in (None, "ocr", "damage"))
        if lacks_some or not same_content:
            images = self._images(source, ids)
            earlier = tuple(replace(line, image=images.get(key, b"")) for key, line in stored)
        places, merged, unchanged = _Places(earlier), [], 0
        for line in lines:
            twin = places.same_as(line)
            if twin and (same_content or twin.image == line.image):
                unchanged += 1
                line = replace(line, **better(twin.reading, line.reading)._asdict())
            merged.append(line)
        looks_the_same = unchanged >= SAME_RECORDING_SHARE * len(lines) and _stream(source) == _stream(video)
        if lacks_some and (looks_the_same or (same_content and not newly_damaged)):
            found = _Places(lines)
            merged += [line for line in earlier if line.image and not found.touches(line)]
            merged.sort(key=lambda line: (line.programme or 0, line.start))
        return merged

    def source_of(self, content: str | None, old: Video | None) -> Video | None:
        return old if old and old.lines else self._writer.videos.get(self._by_content.get(content, ""))

    @cached_property
    def _by_content(self) -> dict[str | None, str]:
        """Made before the first video is stored, so of earlier runs only."""
        videos = self._writer.videos.values()
        return {video.fingerprint: video.video_id for video in videos if video.lines and video.fingerprint}

    def _stored(self, video: Video) -> list[tuple[str, Line]]:
        """A video's committed lines with their ids, and without their images."""
        import pyarrow.compute as pc

        path = shard_path(self._writer.folder, "lines", video.lines_shard or 0)
        if not path.exists():
            return []
        state = path, self._writer.manifest.commit
        if not self._shard or self._shard[0] != state:  # videos that were stored together are mostly redone together
            self._shard = state, as_machine_read(read_shard(path, ["line_id", "video_id", *LINE_COLUMNS, *MARKS]))
        rows = self._shard[1].filter(pc.equal(self._shard[1]["video_id"], video.video_id))
        rows = rows.select(["line_id", *LINE_COLUMNS])
        return [(row.pop("line_id"), Line(image=b"", **row)) for row in rows.to_pylist()]

    def _images(self, video: Video, line_ids: Sequence[str]) -> dict[str, bytes]:
        number = video.crops_shard or 0
        exists = shard_path(self._writer.folder, "crops", number).exists()
        return Index(self._writer.folder).crops(number, line_ids) if exists else {}


class _Places:
    """Some lines, to be found by their time and place."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = sorted(lines, key=lambda line: line.start)
        self._extents = np.array([_extent(line) for line in self._lines]).reshape(-1, 2, 3)
        self._starts, self._latest_end = self._extents[:, 0, 0].copy(), np.maximum.accumulate(self._extents[:, 1, 0])
        self._programmes = np.array([line.programme or 0 for line in self._lines])

    def same_as(self, line: Line) -> Line | None:
        first, shares = self._shares(line)
        fit = np.minimum(shares[:, 0], shares[:, 1] * shares[:, 2])
        return self._lines[first + int(shares.prod(axis=1).argmax())] if fit.max(initial=0) > SAME_LINE_SHARE else None

    def touches(self, line: Line) -> bool:
        """Whether some line is, or is a part of, this one."""
        _, shares = self._shares(line, of_smaller=True)
        return bool((shares.min(axis=1, initial=1) > SAME_LINE_SHARE).any())

    def _shares(self, line: Line, of_smaller: bool = False) -> tuple[int, Array]:
        """The first of the lines near `line` in time, and for each the share in common of time, width and height."""
        near = slice(int(self._latest_end.searchsorted(line.start)), int(self._starts.searchsorted(line.end)))
        (low, high), lows, highs = np.array(_extent(line)), self._extents[near, 0], self._extents[near, 1]
        common = (np.minimum(highs, high) - np.maximum(lows, low)).clip(0)
        whole = np.minimum(highs - lows, high - low) if of_smaller else np.maximum(highs, high) - np.minimum(lows, low)
        # An index of format 1 knows no programmes.
        same_programme = np.isin(self._programmes[near], (line.programme or 0, 0)) | (line.programme is None)
        return near.start, common / (whole + 1e-9) * same_programme[:, None]


def _stream(video: Video) -> tuple[object, ...]:
    return video.width, video.height, video.codec, video.frame_rate


def _extent(line: Line) -> list[list[float]]:
    return [[line.start, line.left, line.top], [line.end, line.left + line.width, line.top + line.height]]
