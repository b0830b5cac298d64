"""Bringing the tables back into step, without deleting anything that might not be made again.

A killed run cannot put them out of step, but a deleted shard or a backup taken during a commit can.
Comparing row counts costs one Parquet footer a shard, and only a shard that differs is read.
"""

from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from indexer.store.schema import Video
from indexer.store.shards import list_shards, read_shard, shard_path
from indexer.store.writer import Writer


def reconcile(writer: Writer) -> None:
    """Mark the videos that lack rows to be indexed again, and give rows that lack a video one."""
    lacking = _compare(writer, "crops") | _compare(writer, "lines")
    _adopt(writer)
    lines, blocks = (list_shards(writer.folder, table) for table in ("lines", "blocks"))
    for number in {*lines, *blocks}:
        if number not in blocks or _lines_held(blocks[number]) != (number in lines and _rows_in(lines[number])):
            writer.settle(number)
    for video_id, table in lacking.items():
        video = writer.videos[video_id]
        if not (video.retry and (video.last_status or video.status) == "failed"):
            field = "last_status" if video.status == "missing" else "status"
            lost = {field: "failed", "error": f"its rows are gone from {table}/", "cause": "passing", "retry": True}
            writer.update(video._replace(**lost))  # type: ignore[arg-type]


def _compare(writer: Writer, table: str) -> dict[str, str]:
    """Note the table's rows that no video owns. Returns its name for each video that lacks rows there."""
    owners: defaultdict[int, list[Video]] = defaultdict(list)
    for number, neighbours in groupby(writer.videos.values(), attrgetter(f"{table}_shard")):
        if number is not None:
            owners[number] += neighbours
    shards = list_shards(writer.folder, table)
    lacking: dict[str, str] = {}
    for number in sorted({*owners, *shards}):
        path = shards.get(number)
        if path and _rows_in(path) == sum(video.lines for video in owners[number]):
            continue
        found = Counter(read_shard(path, ["video_id"])["video_id"].to_pylist() if path else [])
        for video_id in set(found) - {video.video_id for video in owners[number]}:
            writer.strays.setdefault(video_id, set()).add((table, number))
        lacking |= {video.video_id: table for video in owners[number] if found[video.video_id] != video.lines}
    return lacking


def _adopt(writer: Writer) -> None:
    """Make a row of `videos` from stray lines, so that they stay until their file is indexed again or pruned."""
    if not writer.strays:
        return
    paths = {video.path for video in writer.videos.values()}
    for number in sorted({number for shards in writer.strays.values() for table, number in shards if table == "lines"}):
        rows = read_shard(shard_path(writer.folder, "lines", number), ["video_id", "path", "text", "ocr_engine"])
        counts = [([], "count_all"), ("text", "count"), ("ocr_engine", "count")]
        for row in rows.group_by(["video_id", "path"], use_threads=False).aggregate(counts).to_pylist():
            video_id, lines, tried = row["video_id"], row["count_all"], row["ocr_engine_count"]
            if video_id in writer.videos or row["path"] in paths:
                continue
            crops = min((number for table, number in writer.strays[video_id] if table == "crops"), default=0)
            video = Video(video_id, row["path"], "failed", "its row is gone from videos/", cause="passing", retry=True)
            video = video._replace(lines=lines, unread=lines - tried, unreadable=tried - row["text_count"])
            writer.adopt(video._replace(lines_shard=number, crops_shard=crops))
            paths.add(video.path)


def _rows_in(shard: Path) -> int | None:
    return footer.num_rows if (footer := _footer(shard)) else None


def _lines_held(blocks: Path) -> int | None:
    """How many lines a shard of `blocks` names."""
    if not (footer := _footer(blocks)):
        return None
    chunks = (footer.row_group(g).column(c) for g in range(footer.num_row_groups) for c in range(footer.num_columns))
    return sum(chunk.num_values for chunk in chunks if chunk.path_in_schema.startswith("line_ids."))


def _footer(shard: Path) -> pq.FileMetaData | None:
    with shard.open("rb") as file:
        try:
            return pq.read_metadata(file)
        except (pa.ArrowException, OSError):
            return None
