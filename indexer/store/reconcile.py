"""Bringing `lines` and `crops` back into step with `videos`.

A killed run cannot put them out of step, but a deleted shard or a backup taken during a commit can.
Comparing row counts costs one Parquet footer a shard, and only a shard that differs is read.
"""

from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from indexer.store.index import list_shards, read_shard
from indexer.store.schema import Video
from indexer.store.writer import Writer


def reconcile(writer: Writer) -> None:
    """Drop the rows that no video owns, and mark the videos that lack rows to be indexed again."""
    for table in ("crops", "lines"):
        owners: defaultdict[int, list[Video]] = defaultdict(list)
        for number, neighbours in groupby(writer.videos.values(), attrgetter(f"{table}_shard")):
            if number is not None:
                owners[number] += neighbours
        shards = list_shards(writer.folder, table)
        for number in sorted({*owners, *shards}):
            path = shards.get(number)
            if path and _rows_in(path) == sum(video.lines for video in owners[number]):
                continue
            found = Counter(read_shard(path, ["video_id"])["video_id"].to_pylist() if path else [])
            if strays := set(found) - {video.video_id for video in owners[number]}:
                writer.drop_strays((table, number), strays)
            for video in owners[number]:
                if found[video.video_id] != video.lines and not video.retry:
                    field = "last_status" if video.status == "missing" else "status"
                    lost = {field: "failed", "error": f"its rows are gone from {table}/", "retry": True}
                    writer.update(video._replace(**lost))  # type: ignore[arg-type]


def _rows_in(shard: Path) -> int | None:
    with shard.open("rb") as file:
        try:
            return pq.read_metadata(file).num_rows
        except (pa.ArrowException, OSError):
            return None
