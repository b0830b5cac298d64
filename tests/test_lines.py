"""Still text: every line once, whole, at its time."""

import csv
import gc
import json

import cv2
import numpy as np
import pandas as pd
import pytest
from clips import captioned, draw, encode, scenery
from PIL import Image, ImageDraw, ImageFont
from seeing import assert_timed, lines_of, result_of, system_font, texts

import indexer
from indexer.ocr.crops import decode
from indexer.search import export, search
from indexer.video.frame import Frame
from indexer.vision.localize import find_lines

BACKDROP = scenery()
NAME = "Margaret Okafor"


def rough(seed, size=(640, 360)):
    """A busy shot, with both glare and shadow."""
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (30, 50), dtype=np.uint8), size)


def test_small_captions_back_to_back_on_a_still_picture(tmp_path):
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    cards = [draw(scenery((1280, 720)), f"Caption {word}", (90, 640), size=16) for word in words]
    clip = encode(tmp_path / "a.mp4", lambda time: cards[int(time)], 10)
    assert_timed(lines_of(clip), [(f"Caption {word}", n, n + 1) for n, word in enumerate(words)])


@pytest.mark.parametrize("phase", [0.0, 0.12, 0.28])
def test_half_a_second_of_two_letters(tmp_path, phase):
    shown = [("No.", 1 + phase, 1.5 + phase), ("OK", 2.4 + phase, 2.9 + phase)]
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, 4)), shown)


def test_half_a_second_of_one_chinese_character(tmp_path):
    card = draw(BACKDROP, "好", (300, 280), size=32, font=system_font("wqy-microhei.ttc"))
    clip = encode(tmp_path / "a.mp4", lambda time: card if 1 <= time < 1.5 else BACKDROP, 2.5)
    assert_timed(lines_of(clip), [("好", 1, 1.5)])


@pytest.mark.parametrize("ocr", ["ppocr", "none"])
@pytest.mark.parametrize("dropout", [2.0, 2.2])
def test_noise_jitter_and_a_dropout_leave_one_row(tmp_path, ocr, dropout):
    random, card = np.random.default_rng(0), draw(BACKDROP, NAME)

    def paint(time):
        picture = card if 0.6 <= time < 4 and not dropout <= time < dropout + 0.07 else BACKDROP
        picture = np.roll(picture, random.integers(-1, 2, 2), (0, 1))
        return (picture + random.normal(0, 8, picture.shape)).clip(0, 255).astype(np.uint8)

    lines = lines_of(encode(tmp_path / "a.mp4", paint, 4.6, options={"crf": "28", "preset": "ultrafast"}), ocr=ocr)
    assert_timed(lines, [(None if ocr == "none" else NAME, 0.6, 4)])


@pytest.mark.parametrize("ocr", ["ppocr", "none"])
def test_a_caption_survives_hard_cuts(tmp_path, ocr):
    shots = [draw(shot, NAME, outline=2) for shot in (rough(1), BACKDROP * 0 + 230, rough(2), BACKDROP)]
    lines = lines_of(encode(tmp_path / "a.mp4", lambda time: shots[int(time)], 4), ocr=ocr)
    assert_timed(lines, [(None if ocr == "none" else NAME, 0, 4)])


@pytest.mark.parametrize("scores", [("0", "1"), ("8", "9"), ("5", "6"), ("1", "10")])
def test_a_changed_digit_starts_a_new_row(tmp_path, scores):
    shown = [(f"HOME 1 AWAY {scores[0]}", 0.4, 3.5), (f"HOME 1 AWAY {scores[1]}", 3.5, 5)]
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, 5.4)), shown)


@pytest.mark.parametrize("size", [14, 22])
def test_every_change_of_a_score_has_its_row(tmp_path, size):
    cards = [draw(BACKDROP, f"45-{20 + n}", size=size) for n in range(11)]
    lines = lines_of(encode(tmp_path / "a.mp4", lambda time: cards[int(time)], 11))
    assert_timed(lines, [(f"45-{20 + n}", n, n + 1) for n in range(11)])


def test_the_same_name_twice_gives_two_rows(tmp_path):
    shown = [(NAME, 1, 3), (NAME, 20, 22)]
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, 23, rate=10)), shown)


def typed(progress):
    return draw(BACKDROP, "Breaking news tonight"[: round(21 * progress)])


def faded(progress):
    return cv2.addWeighted(typed(1), progress, BACKDROP, 1 - progress, 0)


def wiped(progress):
    edge = 40 + round(300 * progress)
    return np.hstack([typed(1)[:, :edge], BACKDROP[:, edge:]])


def zoomed(progress):
    size = 12 + 28 * progress
    return draw(BACKDROP, "Breaking news tonight", (320 - 5 * size, 180 - size / 2), size=size)


@pytest.mark.parametrize("seconds", [0.6, 2.5])
@pytest.mark.parametrize("effect", [typed, faded, wiped, zoomed])
def test_a_line_that_comes_on_with_an_effect_is_stored_whole(tmp_path, effect, seconds):
    def paint(time):
        return effect(min(1, (time - 0.5) / seconds)) if 0.5 < time < 5 else BACKDROP

    [line] = lines_of(encode(tmp_path / "a.mp4", paint, 5.5))
    assert line.text == "Breaking news tonight"
    assert 0.45 < line.start < 0.5 + max(0.7, seconds / 2)
    assert line.end == pytest.approx(5, abs=0.1)


def test_a_slow_drift_and_zoom_leave_one_row(tmp_path):
    card = draw(BACKDROP, NAME, (200, 160))

    def paint(time):
        camera = cv2.getRotationMatrix2D((100, 100), 0, 1 + 0.04 * time)
        return cv2.warpAffine(card, camera, (640, 360))

    [line] = lines_of(encode(tmp_path / "a.mp4", paint, 6), ocr="none")
    assert (line.start, line.end, line.motion) == (0, 6, "static")


def test_a_sign_in_a_shaky_shot_does_not_flood_the_table(tmp_path):
    street = draw(scenery((900, 520)), "CORNER BAKERY", (330, 230), size=30)

    def paint(time):
        x, y = round(130 + 90 * np.sin(1.3 * time) + 12 * np.sin(7 * time)), round(80 + 25 * np.sin(2.1 * time))
        return street[y : y + 360, x : x + 640]

    assert texts(lines_of(encode(tmp_path / "a.mp4", paint, 12))) == ["CORNER BAKERY"]


def test_captions_on_the_first_and_the_last_frame_alone(tmp_path):
    shown = [("Reel one slate", 0, 0.04), ("End of reel", 2.96, 3)]
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, 3)), shown, within=0.03)


def test_captions_of_one_frame_each_at_two_frames_a_second(tmp_path):
    shown = [("Harbour opens", 0.5, 1), ("Storm warning", 1, 1.5), ("Harbour opens", 1.5, 2)]
    assert_timed(lines_of(captioned(tmp_path / "a.mp4", shown, 3, rate=2)), shown)


def test_times_follow_the_timestamps(tmp_path):
    times = [n / 30 for n in range(60)] + [2 + n / 5 for n in range(10)] + [4, 64, 64.2, 64.4]
    shown = [("Thirty a second", 0.5, 1.5), ("Five a second", 2.4, 3.6), ("One held slide", 4, 64)]
    clip = captioned(tmp_path / "a.mkv", shown, 0, rate=30, times=times)
    assert_timed(lines_of(clip), shown)
    assert_timed(lines_of(clip, cuts=[20, 40]), shown)


def test_an_hour_in_the_time_is_the_same_everywhere_and_a_channel_name_is_one_row(archive, index, tmp_path):
    logo = draw(BACKDROP, "HARBOUR TV", (40, 30), size=22)
    card = draw(logo, "Harbour lights")
    times = [*range(0, 3600, 10), *(3600 + n / 5 for n in range(50))]
    encode(archive / "a.mp4", lambda time: card if 3605 <= time < 3608 else logo, 0, rate=5, times=times)
    indexer.run(archive, index, progress=False)

    table = pd.read_parquet(index / "lines")
    assert table[["text", "start", "end"]].values.tolist() == [["HARBOUR TV", 0, 3610], ["Harbour lights", 3605, 3608]]
    assert sorted(search("harbour", index).start) == [0, 3605]
    written = {kind: export(tmp_path / kind, kind, index, query="lights")[0] for kind in ("csv", "jsonl", "srt", "vtt")}
    content = {kind: file.read_text("utf-8-sig") for kind, file in written.items()}
    assert float(next(csv.DictReader(content["csv"].splitlines()))["start"]) == 3605
    assert json.loads(content["jsonl"])["start"] == 3605
    assert "01:00:05,000 --> 01:00:08,000" in content["srt"]
    assert "01:00:05.000 --> 01:00:08.000" in content["vtt"]


@pytest.mark.parametrize(
    ("text", "frame", "style"),
    [
        ("COUNCIL VOTES ON NEW TRAM LINE", (640, 360), {"font": "DejaVuSansCondensed-Bold.ttf", "outline": 2}),
        ("Déjà vu à Zürich, señor", (640, 360), {"font": "DejaVuSans.ttf"}),
        (
            "The committee met on Tuesday and agreed to publish the whole report in the autumn",
            (1920, 1080),
            {"size": 46},
        ),
        ("Terms and conditions apply", (640, 360), {"font": "DejaVuSans.ttf", "size": 8}),
        ("Terms and conditions apply", (1920, 1080), {"font": "DejaVuSans.ttf", "size": 14}),
        ("WAR", (1280, 720), {"size": 330}),
    ],
)
def test_lines_of_every_shape_are_read_exactly(tmp_path, text, frame, style):
    style = style | {"font": style.get("font") and system_font(style["font"])}
    card = draw(scenery(frame), text, (24, 200), **style)
    assert texts(lines_of(encode(tmp_path / "a.mp4", lambda _: card, 1, rate=10))) == [text]


def test_white_on_pure_black_and_where_it_is(tmp_path):
    card = draw(BACKDROP * 0, "THE END", (250, 160), size=36)
    [line] = lines_of(encode(tmp_path / "a.mp4", lambda _: card, 1))
    left, top, width, height = cv2.boundingRect(card)
    assert line.text == "THE END"
    box = (line.left * 640, line.top * 360, line.width * 640, line.height * 360)
    assert box == pytest.approx((left, top, width, height), abs=0.7 * height)
    assert line.confidence > 0


@pytest.mark.parametrize("text", ["საქართველოს ახალი ამბები", "Հայաստանի նորություններ"])
def test_an_unreadable_script_keeps_its_row_and_crop(tmp_path, text):
    card = draw(BACKDROP, text, font=system_font("DejaVuSans.ttf"))
    [line] = lines_of(encode(tmp_path / "a.mp4", lambda _: card, 1))
    assert (line.text, line.text_confidence, line.ocr_engine) == (None, None, "ppocr")
    assert decode(line.image).shape[1] > 150


def test_chunks_of_a_transport_stream_give_the_same_lines(tmp_path):
    shown = [("Before the cut", 1, 3.9), ("Across the cut", 3.9, 8), ("Starts on the cut", 8, 11)]
    options = {"b": "2M", "bf": "2", "g": "15"}
    clip = captioned(tmp_path / "a.ts", shown, 12, codec="mpeg2video", options=options, clock=4000)
    whole, chunked = lines_of(clip), lines_of(clip, cuts=[4, 6, 8])
    assert_timed(whole, shown)
    assert_timed(chunked, [(line.text, line.start, line.end) for line in whole], within=0.001)
    assert len(lines_of(clip, cuts=[4, 6, 8], ocr="none")) == len(shown)


def test_scenery_gives_no_rows(tmp_path):
    shots = [rough(seed, (900, 360)) for seed in range(4)]
    clip = encode(tmp_path / "a.mp4", lambda time: shots[int(time)][:, round(time * 40) :][:, :640], 4)
    assert lines_of(clip) == []


def test_a_spreadsheet_of_1334_cells_is_read(tmp_path):
    cells = np.random.default_rng(0).choice(range(1000, 9999), (46, 29), replace=False).astype(str)
    sheet, font = Image.new("L", (1920, 1080), 255), ImageFont.truetype(system_font("DejaVuSans.ttf"), 12)
    for (row, column), cell in np.ndenumerate(cells):
        ImageDraw.Draw(sheet).text((40 + 64 * column, 40 + 22 * row), cell, 0, font)
    result = result_of(encode(tmp_path / "a.mp4", lambda _: np.array(sheet), 0.6, rate=5))
    assert not result.failures
    assert len(set(texts(result.lines)) & set(cells.flat)) > 0.9 * cells.size


def test_the_cells_of_a_tight_table_stay_apart():
    cells = np.random.default_rng(0).integers(10_000, 100_000, (12, 28))
    sheet, font = Image.new("L", (1920, 300), 245), ImageFont.truetype(system_font("DejaVuSerif.ttf"), 14)
    for (row, column), cell in np.ndenumerate(cells):
        ImageDraw.Draw(sheet).text((20 + 67 * column, 10 + 23 * row), f"{cell:,}", 20, font)
    assert sum(box.width < 67 for box in find_lines(np.array(sheet))) > 0.9 * cells.size


def test_a_frame_past_the_limit_costs_itself_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.vision.tracker.MAX_LINES_A_FRAME", 1)
    cards = [
        draw(BACKDROP, "Before"),
        draw(draw(BACKDROP, NAME, (40, 60)), "Harbour master", (300, 60)),
        draw(BACKDROP, "After"),
    ]
    result = result_of(encode(tmp_path / "a.mp4", lambda time: cards[int(time)], 3))
    assert texts(result.lines) == ["Before", "After"]
    assert result.problem == "a frame at 1.2 s is left out: it has more than 1 lines"


@pytest.mark.parametrize("size", [(2, 2), (16, 16), (2000, 8), (8, 2000), (64, 36)])
def test_frames_of_any_shape_are_indexed(tmp_path, size):
    assert lines_of(encode(tmp_path / "a.mp4", lambda time: scenery(size, int(3 * time)), 2)) == []


def test_text_on_both_sides_of_a_change_of_size(tmp_path):
    parts = [
        captioned(tmp_path / f"{n}.ts", [(text, 0, 2)], 2, size=size, clock=2 * n + 1).read_bytes()
        for n, (text, size) in enumerate([("Small picture", (480, 270)), ("Large picture", (960, 540))])
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert_timed(lines_of(tmp_path / "a.ts"), [("Small picture", 0, 2), ("Large picture", 2, 4)], within=0.2)


def test_no_frame_is_left_for_the_garbage_collector(tmp_path):
    """One frame keeps all of its decoder's buffers alive, and a worker seldom collects."""
    path = encode(tmp_path / "a.mp4", lambda time: draw(scenery(), "Harbour master", (40, 280), 28), 2)
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is Frame for each in gc.get_objects())
        assert lines_of(path)
        assert sum(type(each) is Frame for each in gc.get_objects()) == before
    finally:
        gc.enable()
