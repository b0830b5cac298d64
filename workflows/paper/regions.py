"""The experiment's database: the edge localizer's candidates in rendered frames."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from indexer.arrays import Grey
from indexer.errors import UsageError
from indexer.training.candidates import judge
from indexer.training.captions import captioned_frame
from indexer.training.lettering import SYSTEM_FONTS
from indexer.vision.box import Box
from indexer.vision.edges import find_lines

CAPTION_FONTS = re.compile(r"(DejaVu(Sans|Serif)(Condensed)?|Liberation(Sans|Serif))(-Regular|-Bold|-BoldItalic)?\.ttf")


class Region(NamedTuple):
    crop: Grey
    framed: Grey
    """The crop with a fifth of its height more above and below."""
    is_text: bool
    score: float
    picture: int
    """Which background it lies on."""
    grey: int = 0
    text: str = ""
    """The caption, if the region holds all of it."""
    with_margins: Grey | None = None


class Found(NamedTuple):
    """One frame's candidates, and how many of its captions they cover."""

    regions: list[Region]
    captions: int
    captions_found: int


def caption_fonts() -> list[Path]:
    fonts = sorted(font for folder in SYSTEM_FONTS for font in folder.rglob("*.ttf"))
    if fonts := [font for font in fonts if CAPTION_FONTS.fullmatch(font.name)]:
        return fonts
    raise UsageError("install the DejaVu or the Liberation fonts")


def frames(pictures: dict[int, Grey], fonts: Sequence[Path], seed: int) -> Iterator[Found]:
    """An endless run of frames, over each of the numbered pictures in turn."""
    random, numbers = Random(seed), list(pictures)
    for turn in count():
        number = numbers[turn % len(numbers)]
        frame, captions = captioned_frame(random, pictures[number], fonts)
        regions, found = [], set()
        for box in find_lines(frame):
            is_text = judge(box, [caption.box for caption in captions])
            if is_text:
                caption = max(captions, key=lambda caption: caption.box.overlap(box))
                found.add(caption)
                # A window beyond the caption's ends would be labelled text and show none.
                on_text = box._replace(left=max(box.left, caption.box.left), right=min(box.right, caption.box.right))
                text = caption.text if on_text.width > caption.box.width - caption.box.height / 3 else ""
                margins = box.grown(0.4 * box.height, 0.3 * box.height).cut(frame).copy() if text else None
                regions.append(Region(*_crops(on_text, frame), True, box.score, number, caption.grey, text, margins))
            elif is_text is False:
                regions.append(Region(*_crops(box, frame), False, box.score, number))
        yield Found(regions, len(captions), len(found))


def _crops(box: Box, frame: Grey) -> tuple[Grey, Grey]:
    return box.cut(frame).copy(), box.grown(0, box.height / 5).cut(frame).copy()
