"""Frames like those of the paper's database: English captions of any grey, laid straight on photographs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from indexer.arrays import Grey
from indexer.training.backdrops import cut, wear
from indexer.training.lettering import Style, letter, paint
from indexer.training.phrases import phrase
from indexer.vision.box import Box

FRAME_SIZES = ((288, 352), (576, 720))
MIN_CONTRAST = 40
"""Grey levels between a caption and nine tenths of the picture behind it. Less is not meant to be read."""


class Caption(NamedTuple):
    text: str
    box: Box
    grey: int


def captioned_frame(random: Random, picture: Grey, fonts: Sequence[Path]) -> tuple[Grey, list[Caption]]:
    """A piece of `picture` in one of the paper's two frame sizes, with a few captions, blurred and compressed."""
    height, width = random.choice(FRAME_SIZES)
    frame = cut(random, picture, height, width).astype(np.float32)
    captions: list[Caption] = []
    for _ in range(height // 40):
        style = Style(random.choice(fonts), random.uniform(10, height / 16))
        text = phrase(random, "latin", random.randint(1, 4))
        ink, box = letter(text, style)
        if not text.isascii() or box.width > width - 20 or box.width < 2 * box.height:
            continue
        left = round(random.uniform(8, width - 8 - box.width) - box.left)
        top = round(random.uniform(8, height - 8 - box.height) - box.top)
        box = box.moved(left, top)
        greys = list(_legible_greys(box.cut(frame)))
        if greys and not any(box.grown(2 * box.height, box.height / 2).overlap(other.box) for other in captions):
            grey = random.choice(greys)
            paint(frame, ink, left, top, Style(style.font, style.height, grey))
            captions.append(Caption(text, box, grey))
    return wear(random, frame, 0.0), captions


def _legible_greys(behind: Grey) -> Iterator[int]:
    dark, light = np.percentile(behind, [10, 90])
    return (grey for grey in range(0, 256, 5) if grey <= dark - MIN_CONTRAST or grey >= light + MIN_CONTRAST)
