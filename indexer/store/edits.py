"""What a commit does to one shard. Columns that someone else has added are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from indexer.readings import Reading
from indexer.store.rows import from_text, to_table, videos_table
from indexer.store.schema import LINES, Video


@dataclass
class Edit:
    """For a shard of `lines`, `blocks` or `crops`."""

    dropped: set[str] = field(default_factory=set)
    """The videos whose stored rows go."""
    added: dict[str, pa.Table] = field(default_factory=dict)
    """New rows, by `video_id`."""
    paths: dict[str, str] = field(default_factory=dict)
    """New paths, by `video_id`."""
    readings: dict[str, Reading] = field(default_factory=dict)
    """By `line_id`."""
    stale: set[str] = field(default_factory=set)
    """For `lines`: the videos whose blocks are to be found again."""

    def apply(self, shard: pa.Table) -> pa.Table:
        import pyarrow.compute as pc  # slow to import, and a night with nothing new has no use for it

        if self.dropped:
            shard = shard.filter(pc.invert(pc.is_in(shard["video_id"], pa.array(self.dropped, pa.string()))))
        shard = pa.concat_tables([shard, *self.added.values()], promote_options="default")
        if self.paths:
            paths = {"video_id": list(self.paths), "path": list(self.paths.values())}
            shard = updated(shard, "video_id", to_table(paths, LINES))
        if self.readings:
            columns = {name: [getattr(each, name) for each in self.readings.values()] for name in Reading._fields}
            columns |= from_text(columns["text"]) | {"line_id": list(self.readings)}
            shard = updated(shard, "line_id", to_table(columns, LINES))
        return shard


def replaced_videos(shard: pa.Table, videos: Sequence[Video]) -> pa.Table:
    """A shard of `videos` with these rows in place of its own."""
    import pyarrow.compute as pc

    rows = videos_table(videos)
    source = pc.index_in(rows["video_id"], shard["video_id"])
    for name in shard.column_names[len(Video._fields) :]:
        rows = rows.append_column(name, shard[name].take(source))
    return rows


def updated(shard: pa.Table, key: str, changes: pa.Table) -> pa.Table:
    """`shard` with the other columns of `changes` set in the rows that `key` finds."""
    import pyarrow.compute as pc

    source = pc.index_in(shard[key], changes[key])
    for name in changes.drop_columns(key).column_names:
        column = pc.if_else(pc.is_valid(source), changes[name].take(source), shard[name])
        shard = shard.set_column(shard.schema.get_field_index(name), name, column)
    return shard
