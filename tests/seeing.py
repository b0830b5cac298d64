"""Index one clip in this process, as a worker would."""

import math
from itertools import pairwise

import pytest
from PIL import ImageFont

from indexer.pipeline.chunk import analyse_chunk
from indexer.pipeline.finish import finish
from indexer.pipeline.records import Span
from indexer.settings import Analysis
from indexer.video import probe


def result_of(path, cuts=(), **analysis):
    info, spans = probe(path), pairwise([0, *cuts, math.inf])
    return finish([analyse_chunk(path, Span(info, start, end), Analysis(**analysis)) for start, end in spans])


def lines_of(path, cuts=(), **analysis):
    result = result_of(path, cuts, **analysis)
    assert [failure.traceback for failure in result.failures if failure.cause == "bug"] == []
    return result.lines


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
