"""Segmentation and the real Tesseract program."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from clips import draw, scenery
from PIL import features

from indexer.errors import IndexerError
from indexer.ocr import read_crop
from indexer.ocr.tesseract import Tesseract

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")


def engine_and_font(language):
    font = next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None) or pytest.skip("needs DejaVu Sans")
    try:
        return Tesseract(language), font
    except IndexerError:
        pytest.skip(f"needs Tesseract's {language}")


def caption(text, **style):
    return draw(scenery()[100:140, :330], text, at=(8, 3), size=26, **style)


@needs_tesseract
def test_light_dark_and_outlined_text_are_read_in_order():
    crops = [caption("Harbour opens"), 255 - caption("Storm warning"), caption("Market 1984", outline=2)]
    readings = Tesseract().read([crops[0], np.zeros((20, 90), np.uint8), *crops[1:]])
    assert [text for text, _ in readings] == ["Harbour opens", "", "Storm warning", "Market 1984"]
    assert all(confidence > 0.7 for text, confidence in readings if text)


@needs_tesseract
def test_noise_gets_no_invented_text():
    noise = np.random.default_rng(0).integers(0, 256, (30, 300), dtype=np.uint8)
    assert read_crop(Tesseract(), noise).text is None


@needs_tesseract
def test_cyrillic():
    engine, font = engine_and_font("rus")
    assert read_crop(engine, caption("Новости дня", font=font)).text == "Новости дня"


@needs_tesseract
@pytest.mark.skipif(not features.check("raqm"), reason="Pillow cannot shape Arabic without raqm")
def test_arabic_comes_in_reading_order():
    engine, font = engine_and_font("ara")
    assert read_crop(engine, caption("أخبار العالم اليوم", font=font)).text == "أخبار العالم اليوم"


@needs_tesseract
def test_a_missing_language_is_named():
    with pytest.raises(IndexerError, match=r"no language 'xyz'.*eng"):
        Tesseract("eng+xyz")


def test_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IndexerError, match="tesseract is not installed"):
        Tesseract()
