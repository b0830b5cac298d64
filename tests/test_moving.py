"""Crawls and rolls: each item or line once, whole, from entering to leaving."""

import cv2
import numpy as np
import pytest
from clips import draw, encode, scenery
from seeing import assert_timed, lines_of, system_font, texts

from indexer.vision import tracker

ITEMS = [
    "Ferry crews return to work after a week of talks with the harbour board",
    "Markets close higher",
    "Rovers sign a new keeper for 12 million",
]
WIDTH, HEIGHT = 640, 200


def ticker(separator="      ", speed=160, items=ITEMS, label=0):
    """How to paint a ticker, and when each item is on screen. A negative speed runs to the right."""
    font, pieces, spans, x = system_font("DejaVuSans.ttf"), [], [], WIDTH
    for text in items:
        words = draw(np.zeros((36, 1400), np.uint8), text, (0, 5), size=20, font=font)
        sign = draw(np.zeros((36, 200), np.uint8), f"|{separator}|", (0, 5), size=20, font=font)
        words, sign = words[:, : cv2.boundingRect(words)[2] + 3], sign[:, 6 : cv2.boundingRect(sign)[2] - 2]
        spans.append((text, (x - WIDTH) / abs(speed), (x + words.shape[1] - label) / abs(speed)))
        pieces += [words, sign]
        x += words.shape[1] + sign.shape[1]
    blank = np.zeros((36, WIDTH), np.uint8)
    strip = np.maximum(np.hstack([blank, *pieces[:: 1 if speed > 0 else -1], blank]), 30)
    backdrop = scenery((WIDTH, HEIGHT))
    tab = draw(np.full((36, label + 1), 220, np.uint8), "LATEST", (10, 5), size=20, fill=0, font=font)

    def paint(time):
        offset = min(round(time * abs(speed)), strip.shape[1] - WIDTH)
        picture = backdrop.copy()
        picture[150:186] = strip[:, offset if speed > 0 else strip.shape[1] - WIDTH - offset :][:, :WIDTH]
        picture[150:186, :label] = tab[:, :label]
        return picture

    return paint, spans


@pytest.mark.parametrize(
    ("separator", "speed"),
    [
        ("      ", 160),
        (" • ", -160),
        ("  |  ", 420),
        (" +++ ", 60),
        (" ■ ", 240),
        (" • ", 25),
        ("   ©   ", 160),
    ],
)
def test_a_crawl_gives_each_item_once(tmp_path, separator, speed):
    paint, spans = ticker(separator, speed)
    lines = lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1))
    assert_timed(lines, spans, within=max(0.5, 30 / abs(speed)))  # The first two letters must be in to be seen.
    assert {line.motion for line in lines} == {"crawl"}


@pytest.mark.parametrize("rate", [2, 3, 6])
def test_a_crawl_at_a_low_frame_rate(tmp_path, rate):
    paint, spans = ticker(speed=120)
    assert texts(lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1, rate=rate))) == ITEMS


def test_a_crawl_that_pauses_or_has_a_bad_frame(tmp_path):
    paint, spans = ticker()

    def halting(time):
        return scenery((WIDTH, HEIGHT)) if 6.35 < time < 6.45 else paint(time - min(max(time - 3, 0), 1))

    assert texts(lines_of(encode(tmp_path / "a.mp4", halting, spans[-1][2] + 2))) == ITEMS


def test_a_lone_letter_on_a_ticker_is_no_item(tmp_path):
    paint, spans = ticker(items=[ITEMS[1], "Mk", ITEMS[2]], separator=" • ")
    assert texts(lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1))) == ITEMS[1:]


def test_a_ticker_without_spaces_keeps_the_item_that_the_video_cuts(tmp_path):
    item = "港口大桥经过两年维修今天重新开放通车渡轮时刻表将从下周一开始调整请乘客留意最新通知并提前安排出行"
    strip = draw(np.full((HEIGHT, 2400), 30, np.uint8), item, (WIDTH, 150), 24, font=system_font("wqy-microhei.ttc"))
    [line] = lines_of(encode(tmp_path / "a.mp4", lambda time: strip[:, round(160 * time) :][:, :WIDTH], 5))
    assert line.text.startswith(item[:20])


def test_live_subtitles_that_step_up_are_followed(tmp_path):
    said = ["The bridge is open again", "after two years of work", "and traffic is flowing"]

    def paint(time):
        picture, shown = scenery(), said[: int(time / 1.5) + 1]
        for n, text in enumerate(reversed(shown)):
            picture = draw(picture, text, (40, 300 - 32 * n), 24)
        return picture

    lines = lines_of(encode(tmp_path / "a.mp4", paint, 4.4), ocr="none")
    assert [(round(line.start, 1), line.end) for line in lines] == [(0, 4.4), (1.5, 4.4), (3, 4.4)]


def test_an_interlaced_crawl(tmp_path):
    field, spans = ticker(speed=200)

    def paint(time):
        picture = field(time)
        picture[1::2] = field(time + 0.02)[1::2]
        return picture

    options = {"crf": "18", "preset": "veryfast", "x264-params": "tff=1"}
    assert_timed(lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1, options=options)), spans, within=0.5)


def test_a_ticker_that_runs_under_its_label(tmp_path):
    paint, spans = ticker(label=100)
    lines = lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1))
    assert texts(line for line in lines if line.motion == "static") == ["LATEST"]
    assert_timed([line for line in lines if line.motion == "crawl"], spans, within=0.5)


@pytest.mark.parametrize("cuts", [[3], [4.9, 9.8], [2, 4, 6, 8, 10, 12]])
def test_a_crawl_across_chunks(tmp_path, cuts):
    paint, spans = ticker()
    assert_timed(lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1), cuts), spans, within=0.5)


@pytest.mark.parametrize("label", [0, 100])
def test_words_that_the_ends_of_the_video_cut_are_left_out(tmp_path, label):
    paint, _ = ticker(label=label)
    lines = lines_of(encode(tmp_path / "a.mp4", lambda time: paint(time + 4.55), 3.45))
    lines = [line for line in lines if line.motion == "crawl"]
    assert texts(lines)[1] == ITEMS[1]
    assert f" {ITEMS[0]}".endswith(f" {lines[0].text}")
    assert f"{ITEMS[2]} ".startswith(f"{lines[2].text} ")


def test_a_long_ticker_keeps_a_short_strip(tmp_path, monkeypatch):
    paint, spans = ticker(speed=480, items=ITEMS * 6)
    widths, take_items = [], tracker.Crawl.take_items
    monkeypatch.setattr(tracker.Crawl, "take_items", lambda c: widths.append(len(c._weight)) or take_items(c))
    assert len(lines_of(encode(tmp_path / "a.mp4", paint, spans[-1][2] + 1), ocr="none")) == len(spans)
    assert max(widths[len(widths) // 2 :]) < 1.3 * max(widths[: len(widths) // 2])


CREDITS = [
    ("Director", "Maeve Calloway"),
    ("Camera", "Tomas Lindqvist"),
    ("Sound", "Amara Okafor"),
    ("Himself", "Wen Jiang"),
    ("Himself", "Peter Novak"),
    ("Editor", "Lucia Ferrari"),
]


def credits_page():
    page = np.zeros((360 + 34 * len(CREDITS) + 400, 640), np.uint8)
    for n, (role, name) in enumerate(CREDITS):
        page = draw(draw(page, role, (170, 360 + 34 * n), size=20), name, (330, 360 + 34 * n), size=20)
    return page


@pytest.mark.parametrize(("speed", "cuts"), [(75, []), (200, []), (75, [2, 4, 6])])
def test_rolling_credits_in_two_columns(tmp_path, speed, cuts):
    page = credits_page()
    clip = encode(tmp_path / "a.mp4", lambda time: page[round(time * speed) :][:360], 590 / speed)
    lines = lines_of(clip, cuts)
    timed = [(text, (34 * n + 5) / speed, (34 * n + 382) / speed) for n, pair in enumerate(CREDITS) for text in pair]
    assert_timed(lines, timed, within=0.5)
    assert {line.motion for line in lines} == {"roll"}


def test_a_page_that_scrolls_by_fits_and_starts(tmp_path):
    page = credits_page()

    def paint(time):
        return page[round(np.interp(time, [0, 1.5, 2.1, 4, 4.5, 6], [200, 200, 270, 270, 330, 330])) :][:360]

    assert texts(lines_of(encode(tmp_path / "a.mp4", paint, 6))) == [text for pair in CREDITS for text in pair]


@pytest.mark.parametrize("arrival", [0.9, 1.3, 1.7])
@pytest.mark.parametrize("way_in", [(-500, 0), (0, 120)])
def test_a_caption_that_slides_into_place_is_one_still_line(tmp_path, arrival, way_in):
    backdrop = scenery()

    def paint(time):
        away = max(0, (arrival - time) / 0.7)
        at = (60 + way_in[0] * away, 280 + way_in[1] * away)
        return draw(backdrop, "Margaret Okafor", at) if time < arrival + 1.5 else backdrop

    [line] = lines_of(encode(tmp_path / "a.mp4", paint, 4))
    assert (line.text, line.motion) == ("Margaret Okafor", "static")
    assert (line.start, line.end) == pytest.approx((arrival - 0.2, arrival + 1.5), abs=0.35)
    assert (line.left, line.top) == pytest.approx((60 / 640, 286 / 360), abs=0.02)
