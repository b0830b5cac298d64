"""Index one clip in this process, as a worker would."""

import math
from itertools import pairwise

import pytest
from PIL import ImageFont

from indexer.pipeline.chunk import index_chunk
from indexer.pipeline.stitch import stitch
from indexer.settings import Analysis
from indexer.video import probe


def lines_of(path, cuts=(), **analysis):
    info, spans = probe(path), pairwise([0, *cuts, math.inf])
    return stitch([index_chunk(path, info, start, end, Analysis(**analysis)) for start, end in spans])


def texts(lines):
    return [line.text for line in lines]


def assert_timed(lines, expected, within=0.1):
    """`expected` holds (text, start, end)."""
    assert texts(lines) == [text for text, _, _ in expected]
    for line, (_, start, end) in zip(lines, expected, strict=True):
        assert (line.start, line.end) == pytest.approx((start, end), abs=within), line.text


def system_font(name):
    try:
        return ImageFont.truetype(name).path
    except OSError:
        pytest.skip(f"needs the font {name}")
