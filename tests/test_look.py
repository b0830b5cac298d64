"""`indexer look`."""

import re

import numpy as np
import pytest
from clips import captioned, draw, encode, scenery
from nights import command
from PIL import Image, ImageColor

import indexer
from indexer.pipeline.drawing import DROPPED, FRAME_PIXELS, STORED, THUMBNAIL_PIXELS
from indexer.vision import localize, tracker, verify


@pytest.fixture
def clip(tmp_path):
    return captioned(tmp_path / "a.mp4", [("Harbour opens", 0.4, 2), ("Storm warning", 2, 4)], 5)


def outline(picture, colour):
    """The bounds of what has that colour in a 16:9 frame, as fractions of it."""
    frame = np.array(Image.open(picture))[: FRAME_PIXELS * 9 // 16]
    rows, columns = np.nonzero((frame == ImageColor.getrgb(colour)).all(axis=2))
    return columns.max() / frame.shape[1], rows.min() / len(frame), rows.max() / len(frame)


def test_a_stored_line_is_drawn_where_it_is_with_its_reading(clip, tmp_path):
    output = command("look", clip, "--at", "0:03", "--output", tmp_path / "a.png")
    assert "1. stored from 00:00:02.000 to 00:00:04.000, read as “Storm warning”" in output
    line = indexer.read(clip, cluster="inline").iloc[1]
    expected = line.left + line.width, line.top, line.top + line.height
    assert outline(tmp_path / "a.png", STORED) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("owner", "name", "value", "words"),
    [
        (localize, "LIKELY_SCORE", 1.5, r"dropped: the localizer's score is 0\.\d+, below 1\.5"),
        (tracker, "SMALLEST_PIXELS", 50, r"dropped: its height in pixels is \d+\.?\d*, below 50"),
        (tracker, "SHORTEST_LIFE_SECONDS", 9, "dropped: its time on screen in seconds is 2, below 9"),
        (verify.Verifier, "least_confidence", lambda *_: 9, r"the verifier's confidence is \d\.\d+, below the 9\.00"),
    ],
)
def test_a_dropped_line_has_its_rule_value_and_threshold(clip, tmp_path, monkeypatch, owner, name, value, words):
    monkeypatch.setattr(owner, name, value)
    assert re.search(words, indexer.look(clip, tmp_path / "a.png", at=3.5)[1])
    assert outline(tmp_path / "a.png", DROPPED)[1] == pytest.approx(0.77, abs=0.03)


def test_a_line_between_two_samples_is_explained_too(tmp_path):
    card = draw(scenery(), "Blink and miss it")
    clip = encode(tmp_path / "a.mp4", lambda time: card if 0.9 < time < 1.1 else scenery(), 2)
    assert "not followed: the localizer scores it" in indexer.look(clip, tmp_path / "a.jpg", at=1)[1]


def test_the_contact_sheet_has_a_frame_for_each_change(clip, tmp_path):
    assert "2 lines, 2 changes" in command("look", clip, "--output", tmp_path / "sheet.png")
    boxed = (np.array(Image.open(tmp_path / "sheet.png")) == ImageColor.getrgb(STORED)).all(axis=2).any(axis=0)
    assert set(np.flatnonzero(boxed) // THUMBNAIL_PIXELS) == {0, 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--at=9", "--output=b.png"], "past the end"),
        (["--output=a.txt"], ".png or .jpg"),
        (["--output=mine.png"], "--overwrite"),
    ],
)
def test_wrong_usage(clip, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.png").touch()
    assert message in command("look", clip, *options, code=2)
