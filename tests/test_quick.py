"""The quick reader, and what it hands on to PP-OCR."""

import numpy as np
import pytest
from test_read_scripts import CJK, SANS, crop_of

from indexer.ocr import cascade, load_engine, ppocr, read_crop
from indexer.ocr.characters import alphabet, characters, words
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
    quick = quick_words(crop)
    quick[2] = quick[2]._replace(text="harhour", doubt=0.5)
    assert cascade._read(crop, quick)[0] == text
    assert handed_on == [pytest.approx(crop.shape[1] / 5, rel=0.2)]


@pytest.mark.parametrize(
    ("thorough", "quick", "doubt", "kept"),
    [
        ("Enjoyed contibution", "contribution", 0.4, "Enjoyed contribution"),
        ("Enjoyed contibution", "contribution", 0.9, "Enjoyed contibution"),
        ("Storm warning", "warming", 0.3, "Storm warning"),
        ("Gate A12", "All", 0.3, "Gate A12"),
        ("Wll all of it", "all of it", 0.1, "Wll all of it"),
        ("Rowaway now", "Row away now", 0.9, "Row away now"),
        ("Richardson", "Richard son", 0.3, "Richardson"),
    ],
)
def test_an_unknown_word_gives_way_to_known_ones_that_the_quick_reader_saw(monkeypatch, thorough, quick, doubt, kept):
    monkeypatch.setattr(ppocr, "read", lambda *_: (thorough, 0.95))
    assert cascade._thoroughly(None, [Word(text, doubt, 0, 1) for text in quick.split()])[0] == kept


@pytest.mark.parametrize(
    ("seen", "chance", "read"), [("fnal", 0.2, "final"), ("fnal", 0.01, "fnal"), ("pant", 0.2, "pant")]
)
def test_a_letter_that_ppocr_nearly_saw_completes_an_unknown_word(seen, chance, read):
    logits = np.full((2 * len(seen), len(alphabet())), -20, np.float32)
    logits[1::2, 0] = logits[np.arange(0, len(logits), 2), [alphabet().index(letter) for letter in seen]] = 0
    logits[1:4:2, alphabet().index("i")] = np.log(chance)
    assert [word.text for word in words(characters(logits))] == [read]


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
