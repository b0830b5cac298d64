"""Blocks as the timeline markers of DaVinci Resolve, which travel in an EDL."""

from collections.abc import Iterator
from operator import itemgetter

from indexer.export.programmes import USUAL_RATE, Programme, one_line
from indexer.times import timecode_at

COLOURS = {"slate": "Red", "name": "Green", "credits": "Yellow", "subtitle": "Cyan", "ticker": "Purple"}
NO_TIMECODE = "00:00:00:00"


def as_edl(programme: Programme) -> Iterator[bytes]:
    """A frame holds one marker, so of blocks that start together the later ones move on by a frame."""
    video, frame = programme.video, -1
    first, rate = video.timecode or NO_TIMECODE, video.timecode_rate or max(video.frame_rate or USUAL_RATE, 1)
    first = timecode_at(0, first, rate) or NO_TIMECODE
    yield f"TITLE: {one_line(video.path)}\nFCM: {'DROP' if ';' in first else 'NON-DROP'} FRAME\n\n".encode()
    for number, block in enumerate(sorted(programme.blocks, key=itemgetter("start")), 1):
        frame = max(round(block["start"] * rate), frame + 1)
        span = " ".join(timecode_at(each / rate, first, rate) or NO_TIMECODE for each in (frame, frame + 1))
        name = one_line(f"{block['kind']}: {block['text']}".replace("\n", " / ")).replace("|", "¦")
        colour, frames = COLOURS.get(block["kind"], "Blue"), max(round(block["end"] * rate) - frame, 1)
        yield f"{number:03}  001      V     C        {span} {span}  \n".encode()
        yield f" |C:ResolveColor{colour} |M:{name} |D:{frames}\n\n".encode()
