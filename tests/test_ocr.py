"""The OCR hook and the default engine."""

from types import SimpleNamespace

import numpy as np
import pytest
from clips import draw
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import IndexerError, UsageError
from indexer.ocr import load_engine, read_crop, read_crops
from indexer.ocr.crops import decode, encode
from indexer.ocr.hook import Reading, settled

CROP = draw(np.full((36, 220), 40, np.uint8), "Harbour 24", (8, 0))


class Scripted:
    def __init__(self, *answers):
        self.answers, self.shapes = list(answers), []

    def read(self, crops):
        self.shapes += [crop.shape for crop in crops]
        return [self.answers.pop(0) for _ in crops]


@pytest.mark.parametrize("crop", [CROP, 255 - CROP, CROP // 8 + 100, decode(encode(CROP))])
def test_the_default_engine_reads_either_polarity_faint_text_and_stored_crops(crop):
    assert read_crop(load_engine("ppocr"), crop).text == "Harbour 24"


@settings(max_examples=25)
@given(st.integers(1, 90), st.integers(1, 400), st.integers(0, 255))
def test_a_blank_crop_of_any_size_has_no_text(height, width, grey):
    assert read_crop(load_engine("ppocr"), np.full((height, width), grey, np.uint8)) == (None, None)


@pytest.mark.parametrize(
    ("answers", "kept"),
    [
        ([("sure", 0.99)], ("sure", 0.99)),
        ([("unsure", 0.8), ("better", 0.9)], ("better", 0.9)),
        ([("unsure", 0.8), ("worse", 0.6)], ("unsure", 0.8)),
        ([("guess", 0.3)], (None, None)),
    ],
)
def test_a_second_reading_is_spent_only_where_it_may_help(answers, kept):
    engine = Scripted(*answers)
    assert settled(engine, engine.read([CROP])[0], lambda: CROP[:30]) == kept
    assert [height for height, _ in engine.shapes] == [36, 30][: len(answers)]


def test_many_crops_get_their_first_reading_in_one_call():
    engine, calls = Scripted(("a", 0.99), ("b", 0.8), ("", 0.0), ("better", 0.9)), []
    engine.read = lambda crops, read=engine.read: calls.append(len(crops)) or read(crops)
    assert [reading.text for reading in read_crops(engine, [CROP] * 3)] == ["a", "better", None]
    assert calls == [3, 1]


@pytest.mark.parametrize(
    ("name", "error"), [("best", UsageError), ("no_such_module:engine", IndexerError), ("math:pi", UsageError)]
)
def test_an_engine_that_cannot_be_had_is_named(name, error):
    with pytest.raises(error, match=name):
        load_engine(name)


@pytest.mark.parametrize(("earlier", "calls"), [([0.9], 2), ([0.9, 0.99], 2), ([0.9, 0.9], 1)])
def test_a_line_that_has_twice_stayed_unsure_is_read_once(earlier, calls):
    asked = []
    engine = SimpleNamespace(read=lambda crops: asked.append(crops) or [("coast.exarnple", 0.9)])
    before = [Reading("coast.example", confidence) for confidence in earlier] + [Reading("Storm", 0.8)]
    assert settled(engine, engine.read([CROP])[0], CROP.copy, before).text == "coast.exarnple"
    assert len(asked) == calls
