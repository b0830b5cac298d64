"""The rows that an export holds."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.export.programmes import Batch
from indexer.search.catalogue import with_timecodes
from indexer.search.columns import strings
from indexer.search.filtering import passing_all
from indexer.search.hits import Hits
from indexer.search.query import Filters
from indexer.store import Index, Video, matcher
from indexer.store.grouping import Grouped
from indexer.store.schema import BLOCKS, LINES

ROWS_AT_ONCE = 100_000


def selected(rows: Grouped, videos: list[Video], filters: Filters, whole_blocks: bool) -> Grouped:
    """What passes the filters, with timecodes. A block passes if a line does, and no reading in it is too unsure."""
    lines, blocks = rows
    passing = lines.filter(passing_all(filters, lines))
    kept = pc.is_in(blocks["block_id"], pc.unique(passing["block_id"]))
    if filters.min_confidence:
        unsure = pc.invert(passing_all(Filters(min_confidence=filters.min_confidence), lines))
        doubted = lines.filter(pc.and_(unsure, lines["text"].is_valid()))["block_id"]
        kept = pc.and_not(kept, pc.is_in(blocks["block_id"], pc.unique(doubted)))
    clocks = {video.video_id: (video.timecode, video.timecode_rate) for video in videos if video.timecode}
    if whole_blocks:
        return Grouped(lines, with_timecodes(blocks.filter(kept), clocks))
    return Grouped(with_timecodes(passing, clocks), blocks.filter(kept))


def batches_of(index: Index, filters: Filters, hits: Hits | None, whole_blocks: bool) -> Iterator[Batch]:
    """A shard at a time, with only the blocks that hold `hits`. There is always one batch, for its columns."""
    yield Batch(*selected(Grouped(LINES.empty_table(), BLOCKS.empty_table()), [], filters, whole_blocks), {})
    found = None if hits is None else _blocks_of(hits)
    selects, shards = matcher(filters.paths or ["*"]), defaultdict(list)
    for video in index.videos():
        if selects(video.path) and (found is None or video.video_id in found):
            shards[video.lines_shard or 0].append(video)
    for number, videos in sorted(shards.items()):
        lines, blocks = index.grouped(number, [video.video_id for video in videos])
        if found is not None:
            wanted = strings([block_id for video in videos for block_id in found[video.video_id]])
            blocks = blocks.filter(pc.is_in(blocks["block_id"], wanted))
        files = {video.video_id: (video, index.file(video.path)) for video in videos}
        yield Batch(*selected(Grouped(lines, blocks), videos, filters, whole_blocks), files)


def batches_of_hits(hits: Hits) -> Iterator[Batch]:
    """Their rows, best first."""
    for table in _tables(hits, hits.best()):
        yield Batch(table, BLOCKS.empty_table(), {})


def _blocks_of(hits: Hits) -> dict[str, set[str]]:
    """By `video_id`."""
    found = defaultdict(set)
    for table in _tables(hits, np.arange(len(hits))):
        for video_id, block_id in zip(table["video_id"].to_pylist(), table["block_id"].to_pylist(), strict=True):
            found[video_id].add(block_id)
    return found


def _tables(hits: Hits, numbers: np.ndarray) -> Iterator[pa.Table]:
    return map(hits.table, np.array_split(numbers, len(numbers) // ROWS_AT_ONCE + 1))
