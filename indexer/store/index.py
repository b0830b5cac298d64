"""Reading an index. This takes no lock and writes nothing."""

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from indexer.errors import IndexerError, UsageError
from indexer.remote import Location
from indexer.store.grouping import Grouped, read_grouped
from indexer.store.paths import locate
from indexer.store.rows import as_videos
from indexer.store.schema import FORMAT_VERSION, TABLES, Video
from indexer.store.shards import list_shards, read_shard, shard_path

MANIFEST = "index.json"


@dataclass
class Manifest:
    """What an index knows beside its tables."""

    format: int = FORMAT_VERSION
    commit: int = 0
    """Goes up by one with every change."""
    archive: str = ""
    """The first root's folder or URL, if there is a root without a name."""
    roots: dict[str, str] = field(default_factory=dict)
    """The other roots, by name. One that has been retired has "" for as long as it has rows."""
    offline: list[str] = field(default_factory=list)
    """The names of the roots that the latest run had to leave alone."""
    mounts: list[str] = field(default_factory=list)
    """Folders of the archive that have been seen to lie on a file system of their own."""
    analysis: dict[str, Any] = field(default_factory=dict)
    settings: str | None = None
    """The `settings` that the latest run gave to its videos."""
    pending: int = 0
    """Files that the latest run found and has not indexed."""
    exclude: list[str] = field(default_factory=list)
    """The latest run's patterns: what they leave out does not count as pending."""
    unlisted: dict[str, str] = field(default_factory=dict)
    """Folders that the latest run could not list, and why."""

    @property
    def places(self) -> dict[str, str]:
        return {"": self.archive, **self.roots}

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            saved = json.loads((folder / MANIFEST).read_bytes())
            newer = saved["format"] > FORMAT_VERSION
        except (FileNotFoundError, NotADirectoryError):
            raise UsageError(f"no index in {folder}: make one with `indexer run`, or name it with --index") from None
        except (ValueError, KeyError, TypeError) as error:
            raise IndexerError(f"{folder / MANIFEST} is damaged ({error}): restore it from a backup") from error
        if newer:
            raise IndexerError(
                f"the index in {folder} has format {saved['format']}, newer than this release's {FORMAT_VERSION}: "
                "upgrade indexer"
            )
        return cls(**{known.name: saved[known.name] for known in fields(cls) if known.name in saved})


class Index:
    """An existing index of a format that this release reads; anything else raises an IndexerError."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self.manifest = Manifest.read(self.folder)

    @property
    def archive(self) -> Location:
        """The first root."""
        return self.file("")

    def file(self, path: str) -> Location:
        """Where the video with this stored `path` was last seen."""
        return locate(self.manifest.places, path)

    def shards(self, table: str) -> list[Path]:
        """A table's files. A run replaces them whole and adds new ones, but never removes one."""
        return list(list_shards(self.folder, table).values())

    def table(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A whole table, or some of its columns."""
        schema = pa.schema([TABLES[table].field(name) for name in columns or TABLES[table].names])
        shards = [read_shard(shard, schema.names) for shard in self.shards(table)]
        return pa.concat_tables(shards) if shards else pa.Table.from_batches([], schema)

    def videos(self) -> list[Video]:
        return as_videos(self.table("videos"))

    def grouped(self, shard: int, video_ids: Collection[str] | None = None) -> Grouped:
        """The lines and blocks of some videos, in reading order. `shard` is their `lines_shard`."""
        return read_grouped(self.folder, shard, video_ids)

    def crops(self, shard: int, line_ids: Collection[str]) -> dict[str, bytes]:
        """The images of some lines, by `line_id`. `shard` is their video's `crops_shard`."""
        wanted = set(line_ids)
        images: dict[str, bytes] = {}
        with shard_path(self.folder, "crops", shard).open("rb") as handle:
            file = pq.ParquetFile(handle)
            for group in range(file.num_row_groups):
                span = file.metadata.row_group(group).column(0).statistics
                if span is None or any(span.min <= line_id <= span.max for line_id in wanted):
                    rows = file.read_row_group(group, ["line_id", "image"], use_threads=False)
                    found = zip(rows["line_id"].to_pylist(), rows["image"], strict=True)
                    images |= {line_id: image.as_py() for line_id, image in found if line_id in wanted}
        return images
