"""The Parquet files of a table. Whatever release wrote one, it is read as this release's format."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from indexer.errors import IndexerError
from indexer.store.rows import FROM_TEXT, from_text, to_table
from indexer.store.schema import ADDED_IN_FORMAT_2, LINES, TABLES, VIDEOS

CROPS_IN_A_GROUP = 256
"""Showing one crop reads its whole row group."""


def shard_path(folder: Path, table: str, number: int) -> Path:
    return folder / table / f"{number:06}.parquet"


def list_shards(folder: Path, table: str) -> dict[int, Path]:
    return {int(path.stem): path for path in sorted((folder / table).glob("[0-9]" * 6 + ".parquet"))}


def write_shard(table: str, rows: pa.Table, file: object) -> None:
    if table == "crops":  # the images are compressed already
        options = {"row_group_size": CROPS_IN_A_GROUP, "write_statistics": ["line_id"], "use_dictionary": ["video_id"]}
        pq.write_table(rows, file, compression={"line_id": "zstd", "video_id": "zstd", "image": "none"}, **options)
    else:
        pq.write_table(rows, file, compression="zstd")


def read_shard(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """One shard as it is at one moment, whatever a run does to it meanwhile.

    With no `columns` named, they are the table's own and then any that someone else has added.
    """
    table = path.parent.name
    schema = TABLES[table]
    with path.open("rb") as handle:  # Arrow itself cannot open a name that is not UTF-8
        try:
            file = pq.ParquetFile(handle)
            stored = file.schema_arrow.names
            wanted = list(columns or dict.fromkeys(schema.names + stored))
            lacking = set(schema.names) - set(stored)
            if lost := sorted(lacking - ADDED_IN_FORMAT_2[table]):
                raise IndexerError(f"{path} has no column {lost[0]}: {_advice(table)}")
            derived = lacking | set(FROM_TEXT) if lacking and table == "lines" else lacking
            if derived.intersection(wanted):
                rows = _UPGRADES[table](file.read(use_threads=False), path.parents[1])
            else:
                rows = file.read(wanted, use_threads=False)
            return _as_declared(rows.select(wanted), schema)
        except (pa.ArrowException, OSError) as error:
            raise IndexerError(f"cannot read {path} ({str(error).strip()}): {_advice(table)}") from error


def _advice(table: str) -> str:
    if table == "corrections":
        return "restore it from a backup, since nothing can make it again"
    remedy = "makes it again from lines" if table == "blocks" else "indexes its videos again"
    return f"restore it, or delete it and the next run {remedy}"


def _as_declared(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """A file that pandas has written again has other types, and notes on pandas' own index."""
    declared = pa.schema([schema.field(field.name) if field.name in schema.names else field for field in rows.schema])
    return rows.replace_schema_metadata() if rows.schema == declared else rows.cast(declared)


def _upgraded_lines(rows: pa.Table, _index: Path) -> pa.Table:
    fresh = to_table(from_text(rows["text"].to_pylist()), LINES)
    rows = rows.drop_columns([name for name in FROM_TEXT if name in rows.column_names])
    added = dict(zip(fresh.column_names, fresh.columns, strict=True))
    return _with(rows, added | {"tried_by": rows["ocr_engine"]}, LINES)


def _upgraded_videos(rows: pa.Table, index: Path) -> pa.Table:
    import pyarrow.compute as pc  # slow to import, and a night with nothing new has no use for it

    unreadable: Counter[str] = Counter()
    for number in pc.unique(rows["lines_shard"]).drop_null().to_pylist():
        if (shard := shard_path(index, "lines", number)).exists():
            lines = read_shard(shard, ["video_id", "text", "ocr_engine"])
            tried = lines.filter(pc.and_(lines["text"].is_null(), lines["ocr_engine"].is_valid()))
            unreadable.update(tried["video_id"].to_pylist())
    statuses = pc.coalesce(rows["last_status"], rows["status"]).to_pylist()
    added = {
        "timecode_rate": pc.if_else(rows["timecode"].is_valid(), rows["frame_rate"], None),
        "unreadable": pa.array([unreadable[key] for key in rows["video_id"].to_pylist()], pa.int64()),
        "cause": pa.array(["damage" if status == "partial" else None for status in statuses], pa.string()),
    }
    return _with(rows, added, VIDEOS)


def _with(rows: pa.Table, columns: dict[str, pa.Array], schema: pa.Schema) -> pa.Table:
    """`rows` with the columns that they lack: as given, or else null."""
    for field in schema:
        if field.name not in rows.column_names:
            rows = rows.append_column(field.name, columns.get(field.name, pa.nulls(len(rows), field.type)))
    return rows


_UPGRADES: dict[str, Callable[[pa.Table, Path], pa.Table]] = {
    "lines": _upgraded_lines,
    "videos": _upgraded_videos,
    "skipped": _upgraded_videos,
}
"""From a shard of format 1, in an index's folder, to format 2."""
