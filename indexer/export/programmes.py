"""What the formats that give a file for each video are made from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa

from indexer.remote import Location
from indexer.store import Video

Row = dict[str, Any]
USUAL_SIZE, USUAL_RATE = (1920, 1080), 25.0
"""For a video whose own are not known."""


class Batch(NamedTuple):
    """Whole videos: their rows in reading order, and by `video_id` each one's record and file."""

    lines: pa.Table
    blocks: pa.Table
    videos: Mapping[str, tuple[Video, Location]]


class Programme(NamedTuple):
    """A video, or one programme of a multiplex, with the blocks that have text."""

    video: Video
    file: Location
    number: int | None
    blocks: list[Row]
    lines: Mapping[str, list[Row]]
    """By `block_id`."""

    def pixels(self, block: Row) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of a block in the upright frame. A roll's is all of its way."""
        width, height = self.video.width or USUAL_SIZE[0], self.video.height or USUAL_SIZE[1]
        top, bottom = (0, 1) if block["motion"] == "roll" else (block["top"], block["top"] + block["height"])
        shares = block["left"], top, block["left"] + block["width"], bottom
        x, y, right, low = (round(min(max(s, 0), 1) * n) for s, n in zip(shares, (width, height) * 2, strict=True))
        return x, y, max(right, x + 1), max(low, y + 1)


def programmes_of(batch: Batch) -> Iterator[Programme]:
    lines = defaultdict(list)
    for line in batch.lines.select(["block_id", "start", "end", "top", "left", "text"]).to_pylist():
        lines[line["block_id"]].append(line)
    with_text = batch.blocks.filter(batch.blocks["text"].is_valid()).drop_columns("line_ids").to_pylist()
    for (video_id, number), blocks in groupby(with_text, itemgetter("video_id", "programme")):
        yield Programme(*batch.videos[video_id], number, list(blocks), lines)


def one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
