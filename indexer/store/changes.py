"""From what a person asks for to corrections: each is checked against its line as the index has it now."""

import os
import time
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from indexer.block import KINDS
from indexer.errors import UsageError
from indexer.store import Index, inbox
from indexer.store.anchors import Anchor
from indexer.store.checks import Check, Row, digest, tidied
from indexer.store.grouping import read_lines
from indexer.store.schema import Correction
from indexer.store.shards import shard_path
from indexer.store.writer import commit_corrections

LONGEST_TEXT_CHARACTERS = 2000


def current_lines(index: Index, line_ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """Those of the lines that exist, with their video's `fingerprint`, and as waiting corrections will leave them.

    `shown` is the line's check without those.
    """
    videos = index.table("videos", ["video_id", "lines_shard", "fingerprint"])
    named = pa.array({line_id.partition("-")[0] for line_id in line_ids}, pa.string())
    by_shard: defaultdict[int, dict[str, str | None]] = defaultdict(dict)
    for video in videos.filter(pc.is_in(videos["video_id"], named)).to_pylist():
        by_shard[video["lines_shard"] or 0][video["video_id"]] = video["fingerprint"]
    posted = list(chain(*inbox.waiting(index.folder).values()))  # before the lines, lest a commit come in between
    found = {}
    for number, fingerprints in by_shard.items():
        if (shard := shard_path(index.folder, "lines", number)).exists():
            lines = read_lines(shard, fingerprints)
            for line in lines.filter(pc.is_in(lines["line_id"], pa.array(line_ids, pa.string()))).to_pylist():
                found[line["line_id"]] = line | {"fingerprint": fingerprints[line["video_id"]], "shown": Check.of(line)}
    for each in posted:
        if (line := found.get(each.line_id or "")) and line["start"] == each.start:
            line |= after(line, each)
    return found


def after(line: Row, correction: Correction) -> dict[str, Any]:
    """The columns that a correction changes. The kind that the machine would give is not known here."""
    if correction.change == "kind":
        return {"kind": correction.value or line["kind"], "given_kind": correction.value}
    if correction.hands_back:
        return {"text": machine_text(line), "correction": None, "machine_text": None}
    return {"text": correction.value, "correction": correction.change, "machine_text": machine_text(line)}


def machine_text(line: Row) -> str | None:
    return line["machine_text" if line["correction"] else "text"]


def correction_of(line: Row | None, seen: Check | None, column: str, value: str | None) -> Correction | None:
    """The correction that gives a line's `text` or `kind` a value, or None if it has that already.

    An empty text means not text, and None leaves the matter to the machine. Raises a UsageError that says why not.
    """
    if not line or (seen and seen.place != Check.of(line).place):
        raise UsageError("its line is gone, or has been found anew by a later run")
    value = None if value is None else tidied(value)
    if column == "kind":
        if value is not None and value not in KINDS:
            raise UsageError(f"{value!r} is not a kind: use {', '.join(KINDS)} or `not text`")
        change, is_so = "kind", line["given_kind"] is None if value is None else value == line["kind"]
    elif value is None:
        change, is_so = "text", not line["correction"]
    elif len(value) > LONGEST_TEXT_CHARACTERS or any(unicodedata.category(c) in ("Cc", "Cs") for c in value):
        raise UsageError(f"a line's text has at most {LONGEST_TEXT_CHARACTERS:,} characters, and no control codes")
    else:
        change = "text" if value else "not text"
        is_so = value == tidied(line["text"]) if value else line["correction"] == change
    if is_so:
        return None
    if seen and getattr(seen, column) not in (getattr(line["shown"], column), digest(line[column])):
        raise UsageError(f"its {column} has changed meanwhile, to {line[column] or 'none'!r}")
    if change == "text" and value == tidied(machine_text(line)):
        value = None
    kept = {name: line[name] for name in ("video_id", "path", "line_id", "fingerprint", *Anchor._fields)}
    kept |= {"change": change, "value": value or None, "machine_text": machine_text(line), "earlier": line[column]}
    return Correction(correction_id=os.urandom(8).hex(), corrected_at=time.time_ns() // 1000, replaced_at=None, **kept)


def described(correction: Correction) -> str:
    earlier, value = (f'"{text}"' if text else "no text" for text in (correction.earlier, correction.value))
    if correction.change == "kind":
        return f"the kind {correction.earlier} is now {correction.value or 'left to the machine'}"
    if correction.change == "not text":
        return f"{earlier if correction.earlier else 'the row'} is marked as not text"
    return f"{earlier} is now {value}" if correction.value else f"{earlier} gives way to the machine's reading"


def submit(index: Index, corrections: Sequence[Correction]) -> bool:
    """Store corrections. False if they wait for the next commit of a run."""
    inbox.post(index.folder, corrections)
    return commit_corrections(index.folder)
