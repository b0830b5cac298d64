"""Blocks as SRT and WebVTT. Text from a video stays text in both."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from operator import itemgetter
from typing import NamedTuple

from indexer.export.programmes import Programme, Row, one_line
from indexer.times import precise_clock

HANDOVER_SECONDS = 0.5
"""A subtitle that outlasts the next one's start by no more than this was only fading out."""

# SRT has no escapes. An invisible character after a tag's opening keeps players from taking it for one.
_SRT_MARKUP = re.compile(r"<(?=\s*/?\s*[A-Za-z/>])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)")


class Cue(NamedTuple):
    start: float
    end: float
    rows: list[str]


def as_srt(programme: Programme) -> Iterator[bytes]:
    for number, (start, end, rows) in enumerate(cues_of(programme), 1):
        plain = "\n".join(_SRT_MARKUP.sub("\\g<0>\u2060", row) for row in rows)
        yield f"{number}\n{precise_clock(start, ',')} --> {precise_clock(end, ',')}\n{plain}\n\n".encode()


def as_vtt(programme: Programme) -> Iterator[bytes]:
    yield b"WEBVTT\n\n"
    for start, end, rows in cues_of(programme):
        plain = html.escape("\n".join(rows), False)
        yield f"{precise_clock(start)} --> {precise_clock(end)}\n{plain}\n\n".encode()


def cues_of(programme: Programme) -> list[Cue]:
    """A cue for each block. Those of dialogue never overlap, since players would stack them from the bottom up."""
    cues = [_cue(block) for block in programme.blocks if block["kind"] != "subtitle"]
    dialogue = sorted((block for block in programme.blocks if block["kind"] == "subtitle"), key=itemgetter("start"))
    together: list[Row] = []
    end = 0.0
    for block, following in zip_longest(dialogue, dialogue[1:]):
        together.append(block)
        end = max(end, block["end"])
        if following and min(end - HANDOVER_SECONDS, following["end"]) > following["start"]:
            continue
        end = min(end, following["start"]) if following else end
        lines = [line for each in together for line in programme.lines[each["block_id"]] if line["text"]]
        cues += [_cue(block)._replace(end=end)] if len(together) == 1 else _as_shown(lines, end)
        together = []
    return sorted((cue for cue in cues if cue.rows and cue.end > cue.start), key=lambda cue: cue.start)


def _cue(block: Row) -> Cue:
    return Cue(block["start"], block["end"], [row for text in block["text"].split("\n") if (row := one_line(text))])


def _as_shown(lines: list[Row], end: float) -> Iterator[Cue]:
    """Where subtitles share the screen, there is a new cue whenever a line comes or goes."""
    changes: list[float] = []
    for time in sorted(line[side] for line in lines for side in ("start", "end")):
        if not changes or changes[-1] + HANDOVER_SECONDS < time < end - HANDOVER_SECONDS:
            changes.append(time)
    waiting = sorted(lines, key=lambda line: -line["start"])
    shown: list[Row] = []
    for start, stop in pairwise([*changes, end]):
        middle = (start + stop) / 2
        shown = [line for line in shown if line["end"] > middle]
        while waiting and (waiting[-1]["start"] < middle or stop == end):
            shown.append(waiting.pop())
        yield Cue(
            start, stop, list(dict.fromkeys(one_line(line["text"]) for line in sorted(shown, key=itemgetter("top"))))
        )
