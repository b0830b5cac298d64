"""What a commit does to one shard of `lines` or `crops`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from indexer.store.rows import to_table
from indexer.store.schema import LINES
from indexer.words import keywords


@dataclass
class Edit:
    dropped: set[str] = field(default_factory=set)
    """The videos whose stored rows go."""
    added: dict[str, pa.Table] = field(default_factory=dict)
    """New rows, by `video_id`."""
    paths: dict[str, str] = field(default_factory=dict)
    """New paths, by `video_id`."""
    readings: dict[str, tuple[str | None, float | None, str]] = field(default_factory=dict)
    """New text, confidence and engine, by `line_id`."""

    def apply(self, shard: pa.Table) -> pa.Table:
        if self.dropped:
            shard = _without(shard, self.dropped)
        shard = pa.concat_tables([shard, *self.added.values()])
        if self.paths:
            shard = _updated(shard, ["video_id", "path"], self.paths.items())
        if self.readings:
            rows = ((line_id, *reading, keywords(reading[0])) for line_id, reading in self.readings.items())
            shard = _updated(shard, ["line_id", "text", "text_confidence", "ocr_engine", "keywords"], rows)
        return shard


def _rows(columns: list[str], values: Iterable[tuple[object, ...]]) -> pa.Table:
    schema = pa.schema([LINES.field(name) for name in columns])
    return to_table((dict(zip(columns, row, strict=True)) for row in values), schema)


def _without(shard: pa.Table, video_ids: set[str]) -> pa.Table:
    import pyarrow.compute as pc  # slow to import, and a run that only adds has no use for it

    unwanted = _rows(["video_id"], zip(video_ids))["video_id"]
    return shard.filter(pc.invert(pc.is_in(shard["video_id"], unwanted)))


def _updated(shard: pa.Table, columns: list[str], values: Iterable[tuple[object, ...]]) -> pa.Table:
    """The first of `columns` is the key that finds the rows, and the others are set."""
    import pyarrow.compute as pc

    changes = _rows(columns, values)
    source = pc.index_in(shard[columns[0]], changes[columns[0]])
    for name in columns[1:]:
        column = pc.if_else(pc.is_valid(source), changes[name].take(source), shard[name])
        shard = shard.set_column(shard.schema.get_field_index(name), name, column)
    return shard
