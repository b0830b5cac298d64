"""The script reader's training lines."""

from random import Random

import numpy as np
import pytest
from PIL import features

from indexer.ocr import load_engine, read_crop
from indexer.ocr.glyphs import GLYPHS
from indexer.training.lettering import SYSTEM_FONTS
from indexer.training.reading.lines import Piece, random_crop
from indexer.training.reading.shards import LEVELS_A_DEVIATION, compressed, principal_axes
from indexer.training.reading.typefaces import Typeface
from indexer.vision.nets import load_net


def pieces(*texts):
    path = next((path for folder in SYSTEM_FONTS for path in folder.rglob("DejaVuSans.ttf")), None)
    if path is None or not features.check("raqm"):
        pytest.skip("needs DejaVu Sans, and FriBiDi to lay it out")
    return [Piece(text, Typeface(path, frozenset()), n > 0) for n, text in enumerate(texts)]


def test_labels_name_shapes_from_left_to_right():
    glyphs = "".join(piece.glyphs for piece in pieces("РОЙ", "25", "שלום", "한", "北京", "აბგ"))
    assert glyphs == "POИ\u0306 25 םולש \u1112\u1161\u11ab 字字 \ufffd\ufffd\ufffd"


def test_a_seed_gives_the_same_crop_and_the_crop_shows_its_text():
    line, ground = pieces("Вечерние", "новости"), [np.full((200, 200), 90, np.uint8)]
    crop, again = (random_crop(Random(1), line, ground, worn=0) for _ in range(2))
    assert np.array_equal(crop, again)
    assert read_crop(load_engine("ppocr"), crop).text == "Вечерние новости"


def test_stored_components_have_one_scale():
    random = np.random.default_rng(0)
    columns = (random.normal(5, 1, (1500, 2304)) * random.uniform(0.1, 9, 2304)).astype(np.float32)
    stored = compressed(columns, principal_axes(columns))
    assert stored.std(axis=0) == pytest.approx(LEVELS_A_DEVIATION, rel=0.02)


def test_the_shipped_net_has_this_alphabet():
    [glyphs] = load_net("scripts").run(None, {"features": np.zeros((8, 2304), np.float32)})
    assert glyphs.shape == (8, len(GLYPHS))
