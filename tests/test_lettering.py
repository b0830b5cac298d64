"""Lines that are not plain captions: turned, spaced, lone, recoloured, or set apart only by their colour."""

import numpy as np
import pytest
from clips import draw, encode, scenery
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from seeing import assert_timed, lines_of, system_font, texts

from indexer.ocr.characters import Character, words
from indexer.ocr.look_alikes import settled
from indexer.vision.box import Box

SIZE = (640, 360)


def shown(path, card, backdrop=None, start=0.6, end=2.2):
    backdrop = scenery() if backdrop is None else backdrop
    return encode(path / "clip.mp4", lambda time: card if start <= time < end else backdrop, end + 0.6)


def layer(text, at, size, font="DejaVuSans-Bold.ttf", **style):
    ink = Image.new("LA", SIZE)
    face = ImageFont.truetype(system_font(font), size)
    ImageDraw.Draw(ink).text(at, text, (255, 255), face, "mm", stroke_width=2, stroke_fill=(0, 255), **style)
    return ink


def over(backdrop, ink):
    picture = Image.fromarray(backdrop.copy())
    picture.paste(ink.getchannel("L"), mask=ink.getchannel("A"))
    return np.array(picture)


@pytest.mark.parametrize("degrees", [-30, -12, 7, 20, 30])
def test_slanted_lines_are_read_and_boxed(tmp_path, degrees):
    ink = layer("Grand opening today\nDoors close at ten", (320, 180), 28, spacing=12)
    ink = ink.rotate(degrees, Image.Resampling.BICUBIC)
    lines = sorted(lines_of(shown(tmp_path, over(scenery(), ink))), key=lambda line: line.text, reverse=True)
    assert_timed(lines, [("Grand opening today", 0.6, 2.2), ("Doors close at ten", 0.6, 2.2)])
    sides = np.array([(line.left, line.top, line.left + line.width, line.top + line.height) for line in lines])
    around = np.r_[sides[:, :2].min(axis=0), sides[:, 2:].max(axis=0)] * (SIZE * 2)
    assert around == pytest.approx(ink.getbbox(), abs=16)


def test_columns_of_chinese_and_japanese_are_lines(tmp_path):
    card, columns = scenery(), ["山の向こうに海がある", "北方的冬天很漫长"]
    for left, column in zip((520, 470), columns, strict=True):
        for row, sign in enumerate(column):
            card = draw(card, sign, (left, 20 + 31 * row), 28, outline=2, font=system_font("wqy-microhei.ttc"))
    lines = lines_of(shown(tmp_path, card))
    assert sorted(texts(lines)) == sorted(columns)
    assert all(line.height * SIZE[1] > 5 * line.width * SIZE[0] for line in lines)


def test_a_column_of_figures_is_not_one_line(tmp_path):
    card = np.full(SIZE[::-1], 30, np.uint8)
    for row, (figure, name) in enumerate(zip("3572", ["Leeds", "Derby", "Wigan", "Luton"], strict=True)):
        card = draw(draw(card, name, (160, 80 + 42 * row)), figure, (420, 80 + 42 * row))
    assert sorted(texts(lines_of(shown(tmp_path, card)))) == [*"2357", "Derby", "Leeds", "Luton", "Wigan"]


@pytest.mark.parametrize(("ink", "panel"), [((220, 30, 30), (0, 150, 0)), ((40, 110, 255), (150, 100, 0))])
def test_text_that_differs_only_in_colour(tmp_path, ink, panel):
    backdrop = np.dstack([scenery()] * 3)
    backdrop[280:340, 30:610] = panel
    picture = Image.fromarray(backdrop.copy())
    ImageDraw.Draw(picture).text((60, 290), "Bridge closed until May", ink, ImageFont.truetype("DejaVuSans-Bold", 32))
    assert np.ptp(np.array(picture.convert("L"))[285:335, 40:600]) < 4
    card = draw(np.array(picture), "Travel news", (60, 40), fill=(255, 255, 255))
    expected = [("Travel news", 0.6, 3.0), ("Bridge closed until May", 0.6, 3.0)]
    assert_timed(lines_of(shown(tmp_path, card, backdrop, end=3.0)), expected, within=0.15)


@pytest.mark.parametrize(("title", "pitch"), [("EPILOGUE", 62), ("THE LAST TRAIN", 40)])
def test_a_widely_spaced_title_is_one_line_of_whole_words(tmp_path, title, pitch):
    card = backdrop = np.full(SIZE[::-1], 25, np.uint8)
    for n, letter in enumerate(title):
        card = over(card, layer(letter, (320 + pitch * (n - len(title) / 2 + 0.5), 180), 28, "DejaVuSerif.ttf"))
    assert_timed(lines_of(shown(tmp_path, card, backdrop)), [(title, 0.6, 2.2)])


def test_each_figure_of_a_countdown_is_a_row(tmp_path):
    dark = np.full(SIZE[::-1], 25, np.uint8)
    cards = [over(dark, layer(figure, (320, 180), 150)) for figure in "98765432"]
    lines = lines_of(encode(tmp_path / "leader.mp4", lambda time: cards[int(time)], 8))
    assert_timed(lines, [(figure, n, n + 1) for n, figure in enumerate("98765432")])


@pytest.mark.parametrize("colour", [(30, 60, 255), (255, 40, 160), (255, 220, 0)])
def test_a_karaoke_line_is_one_row_while_its_colour_is_wiped_on(tmp_path, colour):
    backdrop, text = np.dstack([scenery() + 40] * 3), "Roll the old chariot along"
    font = system_font("DejaVuSans-Bold.ttf")
    plain, sung = (draw(backdrop, text, (110, 300), 26, fill, 2, font) for fill in ((255, 255, 255), colour))

    def paint(time):
        wiped = round(110 + 400 * (time - 0.6) / 3.6)
        return np.hstack([sung[:, :wiped], plain[:, wiped:]]) if 0.6 <= time < 4.4 else backdrop

    assert_timed(lines_of(encode(tmp_path / "song.mp4", paint, 5)), [(text, 0.6, 4.4)], within=0.2)


def test_the_rest_of_a_video_settles_look_alike_capitals():
    russian, english = ["Новости дня", "Прогноз погоды"] * 5, ["The news at ten", "Weather"] * 5
    assert settled(["TACC", None, "1984", *russian])[:3] == ["ТАСС", None, "1984"]
    assert settled(["САРЕ", "МОСКВА", *english])[:2] == ["CAPE", "МОСКВА"]
    assert settled(["TAXI", "HOME TEAM", *russian, *english])[:2] == ["TAXI", "HOME TEAM"]


@pytest.mark.parametrize(
    ("read", "rival", "stored"),
    [
        ("Publicitv", "y", "Publicity"),
        ("Publicitv", "", "Publicitv"),
        ("Okonkwv", "y", "Okonkwv"),
        ("hard", "m", "hard"),
    ],
)
def test_a_doubtful_last_letter_is_changed_only_to_make_a_known_word_of_an_unknown_one(read, rival, stored):
    line = [Character(letter, 0.99, step) for step, letter in enumerate(read[:-1])]
    assert words([*line, Character(read[-1], 0.7, len(read), rival)])[0].text == stored


@settings(derandomize=True, deadline=None)
@given(st.floats(-1.6, 1.6), st.floats(20, 200), st.floats(8, 40), st.floats(0, 1))
def test_turning_two_boxes_together_keeps_what_they_share(angle, width, height, share):
    one = Box(300, 200, 300 + width, 200 + height)
    other = one.moved(share * width, height / 4)
    a, b = one.turned(angle, (50, 70)), other.turned(angle, (50, 70))
    assert a.overlap(b) == pytest.approx(one.overlap(other), abs=0.01 * one.area)
    assert a.shared_width(b) == pytest.approx(one.shared_width(other), abs=1e-6)
    assert a.level_with(b)
    assert a.envelope[:4] == pytest.approx([*np.min(a.corners(), axis=0), *np.max(a.corners(), axis=0)], abs=0.01)
