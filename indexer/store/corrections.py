"""The `corrections` table, and what it does to `lines`.

A commit takes the corrections off a shard, makes its changes to the machine's rows, and puts them on again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from indexer.store.edits import updated
from indexer.store.rows import as_records, from_text, to_table
from indexer.store.schema import CORRECTIONS, LINES, Correction, Video
from indexer.store.shards import list_shards, read_shard

MARKS = ("correction", "machine_text", "given_kind")
"""The columns of `lines` that only corrections fill."""


def read_corrections(index: Path) -> list[Correction]:
    shards = list_shards(index, "corrections").values()
    return [correction for shard in shards for correction in as_records(Correction, read_shard(shard))]


def as_machine_read(lines: pa.Table) -> pa.Table:
    """Lines with the machine's `text`. They need `line_id` and the columns of MARKS."""
    import pyarrow.compute as pc  # slow to import, and a night with nothing new has no use for it

    if all(lines[name].null_count == len(lines) for name in MARKS):
        return lines
    marked = lines.filter(pc.or_(lines["correction"].is_valid(), lines["given_kind"].is_valid()))
    texts = pc.if_else(marked["correction"].is_valid(), marked["machine_text"], marked["text"]).to_pylist()
    columns = {"line_id": marked["line_id"].to_pylist(), "text": texts, **from_text(texts)}
    columns |= {name: [None] * len(texts) for name in MARKS}
    return updated(
        lines, "line_id", to_table({key: columns[key] for key in columns if key in lines.column_names}, LINES)
    )


class Corrections:
    """The table as a writer holds it. No row is ever deleted: one that no longer holds gets a `replaced_at`."""

    def __init__(self, index: Path) -> None:
        self._saved = read_corrections(index)
        self._ids = {correction.correction_id for correction in self._saved}
        self._of_video: defaultdict[str, list[Correction]] = defaultdict(list)
        for correction in self._saved:
            self._of_video[correction.video_id].append(correction)
        self._by_content = {correction.fingerprint: correction.video_id for correction in self._saved}
        self._new: set[str] = set()
        self._redone: set[str] = set()

    def add(self, corrections: Iterable[Correction]) -> set[str]:
        """Returns the videos that they are for. A commit that was killed may have taken some in already."""
        fresh = [correction for correction in corrections if correction.correction_id not in self._ids]
        for correction in fresh:
            self._of_video[correction.video_id].append(correction)
            self._ids.add(correction.correction_id)
            self._new.add(correction.correction_id)
            self._by_content[correction.fingerprint] = correction.video_id
        return {correction.video_id for correction in fresh}

    def follow(self, video: Video, old: Video | None) -> bool:
        """Note that a video has new rows, and say whether it has corrections.

        It takes over those of `old`. One that has none gets copies of those of a file with its content.
        """
        own = self._of_video.pop(video.video_id, []) + self._of_video.pop(old.video_id if old else "", [])
        if not own and video.fingerprint and (twin := self._by_content.get(video.fingerprint)):
            held = (each for each in self._of_video.get(twin, []) if each.replaced_at is None)
            own = [each._replace(correction_id=f"{each.correction_id[:16]}-{video.video_id}") for each in held]
        if own:
            self._of_video[video.video_id] = [
                each._replace(video_id=video.video_id) for each in sorted(own, key=_in_time)
            ]
            self._redone.add(video.video_id)
        return bool(own)

    def merge(self, video: Video, other: Video) -> bool:
        """As `follow`, for two videos that each have their own. Of two corrections of one line, the later holds."""
        has_some = self.follow(video, other)
        if has_some:
            self._new |= {each.correction_id for each in self._of_video[video.video_id]}
            self._by_content[video.fingerprint] = video.video_id
        return has_some

    def applied(self, lines: pa.Table, videos: Mapping[str, Video]) -> tuple[pa.Table, dict[str, int]]:
        """A shard as the machine read it, now corrected; and how many unreadable lines that leaves in each video."""
        import pyarrow.compute as pc

        present = pc.unique(lines["video_id"]).to_pylist() if self._of_video else []
        changes: dict[str, dict[str, Any]] = {}
        unreadable = {}
        for key in (key for key in present if key in self._of_video and key in videos):
            own = lines.filter(pc.equal(lines["video_id"], key))
            self._of_video[key] = self._placed(self._of_video[key], own, videos[key])
            texts = dict(zip(own["line_id"].to_pylist(), own["text"].to_pylist(), strict=True))
            for each in self._of_video[key]:
                if each.line_id and each.line_id in texts and each.replaced_at is None:
                    row = changes.setdefault(each.line_id, {"text": texts[each.line_id], **dict.fromkeys(MARKS)})
                    if each.change == "kind":
                        row["given_kind"] = each.value
                    else:
                        row |= {"text": each.value, "correction": each.change, "machine_text": texts[each.line_id]}
            tried = own.filter(pc.and_(own["text"].is_null(), own["ocr_engine"].is_valid()))["line_id"].to_pylist()
            unreadable[key] = sum(not changes.get(line_id, {}).get("correction") for line_id in tried)
        if not changes:
            return lines, unreadable
        columns = {name: [row[name] for row in changes.values()] for name in ("text", *MARKS)}
        columns |= {"line_id": list(changes), **from_text(columns["text"])}
        return updated(lines, "line_id", to_table(columns, LINES)), unreadable

    def _placed(self, corrections: list[Correction], lines: pa.Table, video: Video) -> list[Correction]:
        """Each with the line that it is for, and the earlier ones that a new one overrules marked as replaced."""
        from indexer.store.anchors import Anchor, Finder

        is_redone = video.video_id in self._redone
        if not is_redone and self._new.isdisjoint(each.correction_id for each in corrections):
            return corrections
        finder, line_ids = Finder(lines), lines["line_id"].to_pylist()
        blocks = dict(zip(line_ids, lines["block_id"].to_pylist(), strict=True))
        placed = list(corrections)
        holders: dict[object, list[int]] = defaultdict(list)
        for number, each in enumerate(corrections):
            if each.replaced_at is not None:
                continue
            anchor, is_new = Anchor(*(getattr(each, name) for name in Anchor._fields)), each.correction_id in self._new
            if is_new or is_redone:
                readings = each.machine_text, each.value if each.change == "text" else None
                row = finder.find(anchor, readings, each.line_id, each.fingerprint == video.fingerprint)
                placed[number] = each = each._replace(line_id=None if row is None else line_ids[row])
            is_kind = each.change == "kind"
            subject = ((is_kind and blocks.get(each.line_id)) or each.line_id or anchor, is_kind)
            for rival in holders[subject]:
                if is_new:
                    placed[rival] = placed[rival]._replace(replaced_at=each.corrected_at)
                elif not (is_kind and placed[rival].value == each.value):  # a redo has made one line of two
                    placed[rival] = placed[rival]._replace(line_id=None)
            holders[subject] = [number] if is_new else [*holders[subject], number]
            if each.hands_back:
                placed[number] = each._replace(replaced_at=each.corrected_at)
        return placed

    def changed_table(self, videos: Mapping[str, Video]) -> pa.Table | None:
        """The table as it is now, if that is not as it was when this was last asked."""
        rows = sorted((_at_home(each, videos) for own in self._of_video.values() for each in own), key=_in_time)
        saved, self._saved = self._saved, rows
        self._new.clear()
        self._redone.clear()
        columns = {name: [getattr(row, name) for row in rows] for name in Correction._fields}
        return None if rows == saved else to_table(columns, CORRECTIONS)


def unplaced(corrections: Iterable[Correction], videos: Collection[Video]) -> list[Correction]:
    """Those that hold and have no line, in files that have not been pruned."""
    known = {name for video in videos for name in (video.video_id, video.path)}
    return [
        each for each in corrections if not (each.line_id or each.replaced_at) and known & {each.video_id, each.path}
    ]


def _at_home(correction: Correction, videos: Mapping[str, Video]) -> Correction:
    video = videos.get(correction.video_id)
    if video and video.path != correction.path:
        correction = correction._replace(path=video.path)
    return correction if video and video.lines else correction._replace(line_id=None)


def _in_time(correction: Correction) -> tuple[int, str]:
    return correction.corrected_at, correction.correction_id
