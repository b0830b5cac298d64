"""Captions that follow each other and are nearly alike: each has its row."""

import random

import pytest
from clips import captioned, draw, encode, scenery
from PIL import ImageFont
from seeing import assert_timed, lines_of, system_font

SENTENCES = [
    "That is just what he wants",
    "Visiting hours on Ward A",
    "FTSE +0.3%",
    "Price 1.50",
    "El papa esta en casa",
]
EDITS = {"e": "éo", "a": "áäo", "n": "ñm", "o": "ö", "+": "-", ".": ",", "h": ["sh"], "A": "B", "5": "6", "3": "8"}


def one_after_another(path, first, second, at, font="DejaVuSans.ttf", size=28, centred=False):
    font = system_font(font)
    lefts = (320 - ImageFont.truetype(font, size).getlength(text) // 2 if centred else 40 for text in (first, second))
    cards = [
        draw(scenery(), text, (left, 280), size, font=font) for text, left in zip((first, second), lefts, strict=True)
    ]
    return encode(path, lambda time: cards[time >= at], at + 1.5)


@pytest.mark.parametrize("seed", range(30))
def test_one_changed_letter_sign_or_mark_gives_two_rows(tmp_path, seed):
    chance = random.Random(seed)
    text = chance.choice(SENTENCES)
    place = chance.choice([n for n, letter in enumerate(text) if letter in EDITS])
    pair = chance.sample([text, text[:place] + chance.choice(EDITS[text[place]]) + text[place + 1 :]], 2)
    at, font = chance.randint(20, 75) / 25, chance.choice(["DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf"])
    lines = lines_of(one_after_another(tmp_path / "a.mp4", *pair, at, font, chance.randint(20, 34), seed % 2))
    assert [line.start for line in lines] == pytest.approx([0, at], abs=0.1), pair
    assert lines[0].end == pytest.approx(at, abs=0.1)


def test_near_captions_keep_their_rows_and_times(tmp_path):
    captions = ["No.", "I know what you did", "just what he wants", "just what she wants", "FTSE +0.3%", "FTSE -0.3%"]
    ends = [0.8 + 1.5 * n for n in range(len(captions))]
    shown = list(zip(captions, [0, *ends], ends, strict=False))
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, ends[-1])), shown)


def test_a_changed_vowel_sign_gives_two_rows(tmp_path):
    clip = one_after_another(tmp_path / "a.mp4", "वह घर जाता है", "वह घर जाती है", 1.5, "NotoSansDevanagari-Regular.ttf")
    assert [line.start for line in lines_of(clip)] == pytest.approx([0, 1.5], abs=0.1)


def test_what_stays_of_a_shortened_line_has_a_row(tmp_path):
    shown = [("Harbour bridge reopens today", 0, 1.5), ("Harbour bridge", 1.5, 4)]
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, 5)), shown, within=0.3)
