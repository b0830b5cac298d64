"""The one writer of an index. Changes gather in memory, and `commit` makes them all at once."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import chain, count, groupby
from operator import attrgetter
from pathlib import Path

import pyarrow as pa

from indexer.block import Block
from indexer.errors import IndexerError, UsageError
from indexer.line import Line
from indexer.readings import Reading
from indexer.store import inbox
from indexer.store.commit import durable, transaction
from indexer.store.corrections import Corrections, as_machine_read
from indexer.store.edits import Edit, replaced_videos
from indexer.store.grouping import Grouped, settled, with_blocks
from indexer.store.index import MANIFEST, Manifest
from indexer.store.locking import locked, make_ready, try_lock
from indexer.store.rows import as_videos, crops_table, lines_table
from indexer.store.schema import ADDED_IN_FORMAT_2, FORMAT_VERSION, TABLES, Video
from indexer.store.shards import list_shards, read_shard, shard_path, write_shard

Shard = tuple[str, int]

CAPACITY = {"crops": 32 * 2**20, "lines": 100_000, "videos": 5_000, "skipped": 5_000}
"""A shard this full takes no more videos: bytes of images for `crops`, rows for the rest."""


@contextmanager
def open_writer(folder: Path) -> Iterator["Writer"]:
    with locked(folder):
        yield Writer(folder)
    if inbox.waiting(folder):  # they came after the last commit, and found the index locked
        commit_corrections(folder)


def commit_corrections(folder: Path) -> bool:
    """Take in those that wait. False if a run is writing, whose next commit does."""
    with inbox.turn(folder):
        if not (held := try_lock(folder)):
            return False
        with held:
            make_ready(folder)
            Writer(folder).commit()
    return True


class Writer:
    """The state of an index with the changes not yet committed. Without `commit`, nothing is written."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._saved = Manifest.read(folder) if (folder / MANIFEST).exists() else None
        if self._saved is None and any(any((folder / table).glob("*")) for table in TABLES):
            raise UsageError(f"{folder} has no {MANIFEST}, and its other files are in the way of a new index")
        self.manifest = replace(self._saved or Manifest())
        self.videos: dict[str, Video] = {}
        """Every known file, by `video_id`."""
        self.strays: dict[str, set[Shard]] = {}
        """By `video_id`, the shards with rows that no video owns. They stay until that video is stored again."""
        self._corrections = Corrections(folder)
        self._home: dict[str, Shard] = {}
        self._members: defaultdict[Shard, dict[str, Video]] = defaultdict(dict)
        self._full_below: Counter[str] = Counter()
        self._fill: Counter[Shard] = Counter()
        self._edits: defaultdict[Shard, Edit] = defaultdict(Edit)
        self._changed: set[Shard] = {(table, 0) for table in TABLES if not list_shards(folder, table)}
        for table in ("videos", "skipped"):
            for number, path in list_shards(folder, table).items():
                self._enter(as_videos(read_shard(path)), (table, number))
        if self.manifest.format < FORMAT_VERSION:  # shards are upgraded as they are read, so only need writing back
            self.manifest.format = FORMAT_VERSION
            outdated = [table for table, added in ADDED_IN_FORMAT_2.items() if added]
            self._changed |= {(table, number) for table in outdated for number in list_shards(folder, table)}

    def put(
        self, video: Video, lines: Sequence[Line], replaces: Video | None = None, blocks: Sequence[Block] | None = None
    ) -> None:
        """Store a video with its lines, and with their blocks if those are known already.

        They take the place of `replaces`, in its shards, in the same step.
        """
        rows = with_blocks(lines_table(video.video_id, video.path, lines), blocks) if lines else None
        self.put_rows(video, rows, [line.image for line in lines], replaces)

    def put_rows(self, video: Video, rows: Grouped | None, images: Sequence[bytes], replaces: Video | None) -> None:
        """As `put`, where the rows have been made already. `images` are the lines' crops."""
        home = self._home[replaces.video_id] if replaces else None
        if replaces:
            self.remove(replaces)
        self.drop_strays(video.video_id)
        texts: list[str | None] = rows.lines["text"].to_pylist() if rows else []
        engines: list[str | None] = rows.lines["ocr_engine"].to_pylist() if rows else []
        video = video._replace(
            lines=len(images),
            unread=engines.count(None),
            unreadable=sum(text is None and engine is not None for text, engine in zip(texts, engines, strict=True)),
            crop_bytes=sum(map(len, images)),
            lines_shard=None,
            crops_shard=None,
        )
        if rows:
            old = replaces or video
            lines_shard = self._open("lines") if old.lines_shard is None else old.lines_shard
            crops_shard = self._open("crops") if old.crops_shard is None else old.crops_shard
            video = video._replace(lines_shard=lines_shard, crops_shard=crops_shard)
            self._edits["blocks", lines_shard].added[video.video_id] = rows.blocks
            self._edits["lines", lines_shard].added[video.video_id] = rows.lines
            self._edits["crops", crops_shard].added[video.video_id] = crops_table(rows.lines, images)
        self._place(video, home)
        if self._corrections.follow(video, replaces):
            self.regroup(video.video_id)

    def update(self, video: Video) -> None:
        """Change a known video's row, and keep its lines. They follow a change of `path`."""
        old = self.videos[video.video_id]
        if video.path != old.path and old.lines_shard is not None:
            for table in ("lines", "blocks"):
                self._edits[table, old.lines_shard].paths[video.video_id] = video.path
        self._place(video, self._leave(old))

    def remove(self, video: Video) -> None:
        """Forget a video, with its lines, blocks and crops."""
        for shard in _shards_of(video):
            self._edits[shard].added.pop(video.video_id, None)
            self._edits[shard].dropped.add(video.video_id)
        self._leave(self.videos[video.video_id])

    def merge(self, video_id: str, into: str) -> None:
        """Forget a video in favour of another with the same content, which takes over its corrections."""
        if self._corrections.merge(self.videos[into], self.videos[video_id]):
            self.regroup(into)
        self.remove(self.videos[video_id])

    def fill(self, video_id: str, line_id: str, old: Reading, new: Reading) -> None:
        """Change a line's reading."""
        video = self.videos[video_id]
        assert video.lines_shard is not None
        self._edits["lines", video.lines_shard].readings[line_id] = new
        if new.text != old.text:
            self.regroup(video_id)
        unread = video.unread + (new.ocr_engine is None) - (old.ocr_engine is None)
        unreadable = video.unreadable + _is_unreadable(new) - _is_unreadable(old)
        self.update(video._replace(unread=unread, unreadable=unreadable))

    def regroup(self, video_id: str) -> None:
        """Have the commit find a video's blocks again, from its lines as they then are."""
        if (number := self.videos[video_id].lines_shard) is not None:
            self._edits["lines", number].stale.add(video_id)

    def settle(self, number: int) -> None:
        """Have the commit bring a shard of `blocks` into step with its lines."""
        self._changed.add(("blocks", number))

    def adopt(self, video: Video) -> None:
        """Enter a video whose rows are there already, as strays."""
        self.strays[video.video_id] -= set(_shards_of(video))
        self._place(video, None)

    def drop_strays(self, video_id: str) -> None:
        for table, number in self.strays.pop(video_id, ()):
            for each in ("lines", "blocks") if table == "lines" else (table,):
                self._edits[each, number].dropped.add(video_id)

    def commit(self) -> None:
        posted = inbox.waiting(self.folder)
        for video_id in self._corrections.add(chain(*posted.values())) & self.videos.keys():
            self.regroup(video_id)
        if not (self._edits or self._changed or posted) and self.manifest == self._saved:
            return
        # Some network file systems lock within one machine only.
        if self._saved and Manifest.read(self.folder).commit != self._saved.commit:
            raise IndexerError(f"another run has written to the index in {self.folder} during this one")
        manifest = replace(self.manifest, commit=self.manifest.commit + 1)
        try:
            with transaction(self.folder) as staging:
                _write_shards(staging, self._new_shards())
                with durable(staging / MANIFEST) as file:
                    file.write(json.dumps(asdict(manifest), indent=2).encode() + b"\n")
        except OSError as error:
            raise IndexerError(f"cannot write to the index in {self.folder}: {error.strerror or error}") from error
        self.manifest, self._saved = manifest, replace(manifest)
        self._edits.clear()
        self._changed.clear()
        for taken in posted:
            with suppress(OSError):  # one that stays is known by its ids
                taken.unlink()

    def _new_shards(self) -> Iterator[tuple[Shard, pa.Table]]:
        for number in sorted({n for table, n in self._changed | set(self._edits) if table in ("lines", "blocks")}):
            yield from zip([("lines", number), ("blocks", number)], self._new_text(number), strict=True)
        for shard in sorted(self._changed | set(self._edits)):
            if shard[0] in ("videos", "skipped"):
                videos = list(self._members[shard].values())
                yield shard, replaced_videos(self._stored(shard), videos)
            elif shard[0] == "crops":
                yield shard, self._edits[shard].apply(self._stored(shard))
        corrections = self._corrections.changed_table(self.videos)
        if corrections is not None or ("corrections", 0) in self._changed:
            yield ("corrections", 0), corrections or self._stored(("corrections", 0))

    def _new_text(self, number: int) -> Grouped:
        edit = self._edits["lines", number]
        lines = edit.apply(as_machine_read(self._stored(("lines", number))))
        lines, unreadable = self._corrections.applied(lines, self.videos)
        for video_id, left in unreadable.items():
            self.update(self.videos[video_id]._replace(unreadable=left))
        return settled(lines, self._edits["blocks", number].apply(self._stored(("blocks", number))), edit.stale)

    def _stored(self, shard: Shard) -> pa.Table:
        path = shard_path(self.folder, *shard)
        return read_shard(path) if path.exists() else pa.Table.from_batches([], TABLES[shard[0]])

    def _open(self, table: str) -> int:
        """The first shard with room, so that what pruning frees is used again."""
        first = next(number for number in count(self._full_below[table]) if self._fill[table, number] < CAPACITY[table])
        self._full_below[table] = first
        return first

    def _place(self, video: Video, home: Shard | None) -> None:
        table = "skipped" if video.status == "skipped" else "videos"
        if home is None or home[0] != table:
            home = table, self._open(table)
        self._enter([video], home)
        self._changed.add(home)

    def _enter(self, videos: list[Video], home: Shard) -> None:
        by_id = {video.video_id: video for video in videos}
        self.videos |= by_id
        self._members[home] |= by_id
        self._home |= dict.fromkeys(by_id, home)
        self._count(videos, home, 1)

    def _leave(self, video: Video) -> Shard:
        del self.videos[video.video_id]
        home = self._home.pop(video.video_id)
        del self._members[home][video.video_id]
        self._count([video], home, -1)
        for table, number in home, *_shards_of(video):
            self._full_below[table] = min(self._full_below[table], number)
        self._changed.add(home)
        return home

    def _count(self, videos: list[Video], home: Shard, sign: int) -> None:
        self._fill[home] += sign * len(videos)
        for table, amount in ("lines", "lines"), ("crops", "crop_bytes"):
            for number, neighbours in groupby(videos, attrgetter(f"{table}_shard")):
                self._fill[table, number] += sign * sum(map(attrgetter(amount), neighbours))


def _write_shards(staging: Path, shards: Iterator[tuple[Shard, pa.Table]]) -> None:
    """Each is written while the next is made."""

    def write(shard: Shard, rows: pa.Table) -> None:
        with durable(shard_path(staging, *shard)) as file:
            write_shard(shard[0], rows, file)

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(lambda: None)
        for shard, rows in shards:
            writing.result()
            writing = thread.submit(write, shard, rows)
        writing.result()


def _is_unreadable(reading: Reading) -> bool:
    return reading.text is None and reading.ocr_engine is not None


def _shards_of(video: Video) -> list[Shard]:
    if video.lines_shard is None or video.crops_shard is None:
        return []
    return [("lines", video.lines_shard), ("blocks", video.lines_shard), ("crops", video.crops_shard)]
