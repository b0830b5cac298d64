"""The quick reader, and what it hands on to PP-OCR."""

import numpy as np
import pytest
from test_read_scripts import CJK, SANS, crop_of

from indexer.ocr import cascade, load_engine, ppocr, read_crop
from indexer.ocr.quick import Word, _doubts, quick_words


@pytest.fixture
def handed_on(monkeypatch):
    """The widths of the crops that PP-OCR is given."""
    widths, read = [], ppocr.read
    monkeypatch.setattr(ppocr, "read", lambda crop, quick: widths.append(crop.shape[1]) or read(crop, quick))
    return widths


@pytest.mark.parametrize("text", ["Harbour master retires", "STORM WARNING 21:45", "The bridge reopens today."])
def test_clean_latin_type_never_reaches_ppocr(text, handed_on):
    assert read_crop(load_engine("ppocr"), crop_of(text)).text == text
    assert handed_on == []


@pytest.mark.parametrize(("text", "font"), [("МОСКВА", SANS), ("CNN для всех", SANS), ("NHK 新聞", CJK), ("7", SANS)])
def test_other_scripts_look_alikes_and_lone_signs_are_handed_on_whole(text, font, handed_on):
    crop = crop_of(text, font)
    assert read_crop(load_engine("ppocr"), crop).text == text
    assert handed_on[0] == crop.shape[1]


def test_only_the_word_in_doubt_is_read_again(handed_on):
    crop = crop_of(text := "The northern harbour reopens on Monday")
    words = quick_words(crop)
    words[2] = words[2]._replace(text="harhour", doubt=0.5)
    assert cascade._read(crop, words)[0] == text
    assert handed_on == [pytest.approx(crop.shape[1] / 5, rel=0.2)]


@pytest.mark.parametrize(
    ("thorough", "quick", "kept"),
    [
        ("Enjoyed contibution", Word("contribution", 0.4, 0, 1), "Enjoyed contribution"),
        ("Enjoyed contibution", Word("contribution", 0.9, 0, 1), "Enjoyed contibution"),
        ("Storm warning", Word("warming", 0.3, 0, 1), "Storm warning"),
        ("Gate A12", Word("All", 0.3, 0, 1), "Gate A12"),
    ],
)
def test_an_unknown_word_gives_way_to_a_known_one_that_the_quick_reader_saw(monkeypatch, thorough, quick, kept):
    monkeypatch.setattr(ppocr, "read", lambda *_: (thorough, 0.95))
    assert cascade._thoroughly(None, [quick])[0] == kept


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ([(0, 1, 0), (0.4, 0.6, 0), (1, 0, 0)], 0),  # where the letter ends does not matter
        ([(1, 0, 0), (0.4, 0.6, 0), (1, 0, 0)], 0.4),  # it may not be there
        ([(0, 1, 0), (0.6, 0.4, 0), (0, 1, 0)], 0.4),  # it may be single
        ([(0, 1, 0), (1, 0, 0), (0.7, 0, 0.3)], 0.3),  # another may follow
    ],
)
def test_doubt_counts_only_what_would_change_the_reading(columns, doubt):
    chances = np.array(columns, np.float32)
    assert _doubts(chances, chances.argmax(axis=1)).sum() == pytest.approx(doubt)
