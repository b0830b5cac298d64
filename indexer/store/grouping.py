"""`blocks` follows from `lines`. A line whose `block_id` is null is waiting for its video's blocks to be found."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from indexer.block import Block
from indexer.line import Line
from indexer.store.edits import updated
from indexer.store.rows import LINE_COLUMNS, to_table
from indexer.store.schema import BLOCKS, LINES
from indexer.store.shards import read_shard, shard_path


class Grouped(NamedTuple):
    """The rows of `lines` and of `blocks` for some videos."""

    lines: pa.Table
    blocks: pa.Table


def with_blocks(lines: pa.Table, blocks: Sequence[Block] | None = None) -> Grouped:
    """Find the blocks of whole videos. `blocks` are those of a single video, where a worker has found them."""
    from tqdm import tqdm  # most readers find the blocks stored, and need not wait for this

    line_ids, paths = lines["line_id"].to_pylist(), lines["path"].to_pylist()
    videos = defaultdict(list)
    for row, video_id in enumerate(lines["video_id"].to_pylist()):
        videos[video_id].append(row)
    of_blocks: dict[str, list[Any]] = {name: [] for name in BLOCKS.names}
    of_lines: dict[str, list[Any]] = {name: [] for name in ("line_id", "block_id", "kind", "reading_order")}
    hidden = None if len(videos) > 1 else True  # None leaves it to tqdm: only on a terminal
    for video_id, rows in tqdm(videos.items(), "Finding blocks", unit="video", delay=2, leave=False, disable=hidden):
        first = len(of_lines["line_id"])
        for number, block in enumerate(_found(lines.take(rows)) if blocks is None else blocks):
            block_id, own = f"{video_id}-b{number:06}", [line_ids[rows[n]] for n in block.lines]
            fields = [{"key": _valid(key), "value": _valid(value)} for key, value in block.fields]
            added = {"block_id": block_id, "video_id": video_id, "path": paths[rows[0]], "line_ids": own}
            for name, value in (block._asdict() | added | {"fields": fields}).items():
                of_blocks.get(name, []).append(value)
            of_lines["line_id"] += own
            of_lines["block_id"] += [block_id] * len(own)
            of_lines["kind"] += [block.kind] * len(own)
        of_lines["reading_order"] += range(len(of_lines["line_id"]) - first)
    return Grouped(updated(lines, "line_id", to_table(of_lines, LINES)), to_table(of_blocks, BLOCKS))


def settled(lines: pa.Table, blocks: pa.Table, stale: Collection[str] = ()) -> Grouped:
    """A shard of each table, in step. Blocks are found again for `stale` videos, and wherever the two disagree."""
    import pyarrow.compute as pc

    def among(table: pa.Table, video_ids: Collection[str]) -> pa.Array:
        return pc.is_in(table["video_id"], pa.array(video_ids, pa.string()))

    sizes = pa.table({"video_id": blocks["video_id"], "lines": pc.list_value_length(blocks["line_ids"])})
    held = _by_video(sizes, ("lines", "sum"))
    marked, present = _by_video(lines, ("block_id", "count")), _by_video(lines, ("line_id", "count"))
    sound = {video for video, count in present.items() if count == marked[video] == held.get(video)} - set(stale)
    blocks = blocks.filter(among(blocks, sound))
    if len(sound) == len(present):
        return Grouped(lines, blocks)
    fresh = with_blocks(lines.filter(pc.invert(among(lines, sound))))
    lines = updated(lines, "line_id", fresh.lines.select(["line_id", "block_id", "kind", "reading_order"]))
    return Grouped(lines, pa.concat_tables([blocks, fresh.blocks], promote_options="default"))


def read_lines(shard: Path, video_ids: Collection[str] | None = None) -> pa.Table:
    """A shard of `lines`, or some of its videos, with its own columns only. In format 1, blocks are found meanwhile."""
    lines = _of(read_shard(shard, LINES.names), video_ids)
    return with_blocks(lines).lines if lines["block_id"].null_count else lines


def _of(rows: pa.Table, video_ids: Collection[str] | None) -> pa.Table:
    import pyarrow.compute as pc

    return (
        rows if video_ids is None else rows.filter(pc.is_in(rows["video_id"], pa.array(list(video_ids), pa.string())))
    )


def read_grouped(folder: Path, number: int, video_ids: Collection[str] | None = None) -> Grouped:
    """The lines and blocks in one shard, of all its videos or of some. Each video's come in reading order."""
    import pyarrow.compute as pc

    tables = []
    for name, schema in ("lines", LINES), ("blocks", BLOCKS):
        path = shard_path(folder, name, number)
        tables.append(_of(read_shard(path, schema.names) if path.exists() else schema.empty_table(), video_ids))
    lines, blocks = settled(*tables)
    videos = pc.unique(lines["video_id"])

    def in_order(rows: pa.Table, column: str) -> pa.Table:
        keys = pa.table({"video": pc.index_in(rows["video_id"], videos), "place": rows[column]})
        return rows.take(pc.sort_indices(keys, [("video", "ascending"), ("place", "ascending")]))

    return Grouped(in_order(lines, "reading_order"), in_order(blocks, "block_id"))


def _found(lines: pa.Table) -> list[Block]:
    # It loads a model, and most readers find the blocks stored.
    from indexer.pipeline.blocks.given import corrected_blocks

    kinds = {number: kind for number, kind in enumerate(lines["given_kind"].to_pylist()) if kind}
    not_text = {number for number, change in enumerate(lines["correction"].to_pylist()) if change == "not text"}
    return corrected_blocks([Line(image=b"", **row) for row in lines.select(LINE_COLUMNS).to_pylist()], kinds, not_text)


def _by_video(rows: pa.Table, aggregate: tuple[str, str]) -> dict[str, int]:
    totals = rows.group_by("video_id", use_threads=False).aggregate([aggregate])
    return dict(zip(totals["video_id"].to_pylist(), totals["_".join(aggregate)].to_pylist(), strict=True))


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
