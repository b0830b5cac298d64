"""The vision code's special cases, one test each, on frames that are drawn and not encoded."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from clips import draw, scenery
from seeing import system_font

from indexer.video.frame import LightFrame
from indexer.vision import comparison, localize, refit, trace
from indexer.vision.box import Box
from indexer.vision.localize import find_lines
from indexer.vision.motion import velocity_of
from indexer.vision.samples import samples
from indexer.vision.sighting import Ending
from indexer.vision.track import STILL
from indexer.vision.tracker import Tracker

BACKDROP = scenery()
NAME = "Margaret Okafor"
CARD = draw(BACKDROP, NAME)


@cache
def name_box():
    [box] = find_lines(CARD)
    return box


def sampled(paint, times):
    return samples(
        (LightFrame(time, (640, 360), paint(time), (np.full((180, 320), 128, np.uint8),) * 2) for time in times), 0.04
    )


def sightings(paint, seconds, localizer=find_lines):
    tracker = Tracker(localizer, 360)
    found = [each for sample in sampled(paint, np.arange(0, seconds, 0.04).round(2)) for each in tracker.step(sample)]
    return sorted(found + tracker.end_tracks(seconds) + tracker.end_crawls(seconds), key=lambda each: each.start)


def lives(*arguments):
    return [(round(each.start, 1), round(each.end, 1)) for each in sightings(*arguments)]


def noisy(picture, time, spread=6):
    noise = np.random.default_rng(round(100 * time)).normal(0, spread, picture.shape)
    return (picture + noise).clip(0, 255).astype(np.uint8)


def once(box):
    """A localizer that finds `box` at its first look, and nothing after."""
    answers = [[box]]
    return lambda *_: answers.pop() if answers else []


@pytest.fixture
def matcher_calls(monkeypatch):
    calls, compare = [], comparison.compare
    monkeypatch.setattr(comparison, "compare", lambda *views: calls.append(1) or compare(*views))
    return calls


def test_the_matcher_is_not_asked_where_nothing_has_changed_or_nothing_is_left(matcher_calls):
    assert lives(lambda time: CARD if 1 <= time < 3 else BACKDROP, 4) == [(1, 3)]
    assert not matcher_calls


def test_a_settled_line_is_matched_at_every_other_sample(matcher_calls):
    assert lives(lambda time: noisy(CARD, time, 30), 16, once(name_box())) == [(0, 16)]
    assert 10 < len(matcher_calls) < 30


def test_a_bad_frame_does_not_end_a_track():
    assert lives(lambda time: BACKDROP if time == 1.2 else CARD, 3, once(name_box())) == [(0, 3)]


def wiped_off(time, seconds=0.8, rest=0):
    edge = round(np.interp(time, [1.3, 1.3 + seconds], [name_box().right, name_box().left + rest]))
    return noisy(np.hstack([CARD[:, :edge], BACKDROP[:, edge:]]), time, 1)


def test_a_line_that_is_wiped_off_lasts_while_a_good_part_shows():
    wipes = [
        sightings(lambda time, seconds=seconds: wiped_off(time, seconds), 3) for seconds in (0.7, 0.75, 0.8, 0.85, 0.9)
    ]
    assert all(1.7 < pieces[-1].end < 2.2 for pieces in wipes)
    assert any(
        len(pieces) == 1 for pieces in wipes
    )  # elsewhere half a letter passes for another, which stitching mends


def test_a_line_that_stays_in_part_ends_when_it_began_to_go():
    whole, *_ = sightings(lambda time: wiped_off(time, 2.4), 5)
    assert (whole.ending, whole.end) == (Ending.SHORTENED, pytest.approx(1.5, abs=0.35))


@pytest.mark.parametrize(("after", "ending"), [("Harbour master", Ending.CHANGED), ("", Ending.LOST)])
def test_other_letters_on_the_same_scenery_are_a_change(after, ending):
    other = draw(BACKDROP, after)
    assert sightings(lambda time: CARD if time < 1.3 else other, 2)[0].ending is ending


def test_the_rest_of_a_half_found_line_joins_it():
    first_look = once(name_box()._replace(right=name_box().centre[0]))

    def paint(time):
        return draw(CARD, "|", (500, 280)) if time > 2 else CARD

    [sighting] = sightings(paint, 4, lambda *_: first_look() or [name_box()])
    assert (sighting.start, sighting.place(3).width) == (0, pytest.approx(name_box().width))


def test_print_too_small_to_read_is_not_followed():
    assert sightings(lambda _: CARD, 1, once(name_box()._replace(bottom=name_box().top + 4))) == []


def test_a_flicker_is_no_line():
    assert lives(lambda time: CARD if 1.15 < time < 1.35 else BACKDROP, 3) == []


def test_what_only_passes_by_is_no_line():
    def paint(time):
        return draw(BACKDROP, NAME, (40 + 40 * time, 100 + 40 * time)) if 1 < time < 1.8 else BACKDROP

    assert lives(paint, 3) == []


def sign(size):
    street = draw(scenery((900, 520)), "CORNER BAKERY", (330, 230), size=size)
    return lambda time: street[round(80 + 4 * np.sin(2 * time)) :, round(130 + 1.2 * size * np.sin(time)) :][:360, :640]


def test_a_sign_that_moves_with_the_camera_scores_less_and_needs_size():
    [moving] = sightings(sign(24), 3)
    assert moving.wanders
    assert moving.box.score < sightings(lambda _: sign(24)(0), 3)[0].box.score - 0.1
    assert lives(lambda _: sign(9)(0), 3) == [(0, 3)]
    assert sum(end - start for start, end in lives(sign(9), 3)) < 1  # until it is seen to move


def test_a_line_that_the_localizer_finds_only_once_scores_less():
    def paint(time):
        return draw(CARD, str(int(time)) * 3, (500, 280))

    [sighting] = sightings(paint, 5, once(name_box()))
    assert sighting.box.score < name_box().score - 0.2


def test_a_label_that_the_localizer_joins_to_its_ticker_is_cut_from_it():
    strip = draw(
        np.full((360, 2400), 30, np.uint8), "Ferry crews return to work after a week of talks " * 3, (0, 300), 22
    )
    label = draw(np.full((360, 100), 30, np.uint8), "LATEST", (14, 300), 22)

    def paint(time):
        return np.hstack([label if time > 2 else label * 0 + 30, strip[:, round(100 * time) :][:, :540]])

    def joined(grey, region):
        return [box._replace(left=14) if grey[300:330, :100].max() > 99 else box for box in find_lines(grey, region)][
            -1:
        ]

    assert next(round(each.start) for each in sightings(paint, 3.5, joined) if each.motion == "static") == 2


def velocity(paint, times, at, score=0.8):
    sample = next(sample for sample in sampled(paint, times) if sample.time >= at)
    return velocity_of(sample, name_box()._replace(score=score))


def test_a_box_that_the_neighbouring_frames_lack_is_a_false_alarm_unless_the_frame_is_a_slide():
    assert velocity(lambda time: CARD if time == 0.8 else BACKDROP, np.arange(0, 2, 0.04).round(2), 0.8) is None
    assert velocity(lambda time: CARD if time == 2 else BACKDROP, [0, 2, 4], 2) == STILL


def test_slow_motion_is_told_from_jitter():
    def paint(time):
        return cv2.warpAffine(CARD, np.array([[1, 0, 0], [0, 1, -16 * (time - 0.8)]]), (640, 360))

    assert velocity(paint, np.arange(0, 2, 0.04).round(2), 0.8) == pytest.approx((0, -16), abs=3)


def page(lines, size, pitch, frame=(1280, 720), **style):
    picture = np.full(frame[::-1], 30, np.uint8)
    for n, text in enumerate(lines):
        picture = draw(picture, text, (100, 100 + pitch * n), size, font=system_font("DejaVuSans.ttf"), **style)
    return picture


def test_small_print_gets_a_closer_look():
    boxes = find_lines(page(["Terms and conditions apply to all tickets"] * 8, 13, 19, (1920, 1080)))
    assert [round((box.top - 100) / 19) for box in sorted(boxes, key=lambda box: box.top)] == list(range(8))
    assert min(box.width for box in boxes) > 200


def test_columns_that_the_net_runs_together_are_parted_but_spaced_letters_are_not(monkeypatch):
    monkeypatch.setattr(
        localize, "lines_at_scale", lambda grey, region, scale: [Box(38, 104, 420, 126, 0.9)] * (scale > 0.5)
    )
    dark = np.zeros_like(BACKDROP)
    assert len(find_lines(draw(draw(dark, "Set decorator", (40, 98)), "Peter Novak", (265, 98)))) == 2
    assert len(find_lines(draw(dark, "          ".join("FINIS"), (40, 98)))) == 1


def test_a_line_does_not_inherit_the_life_of_a_false_alarm_under_it():
    def localize(grey, region):
        return find_lines(grey, region) or [name_box()._replace(right=name_box().left + 40, score=0.56)]

    speckled = noisy(BACKDROP, 0, 12)
    found = sightings(lambda time: np.maximum(speckled, CARD) if time > 1 else speckled, 2, localize)
    assert max(found, key=lambda line: line.box.width).start == pytest.approx(1, abs=0.1)


def test_a_block_of_print_is_not_one_large_line(monkeypatch):
    lines = [Box(100, 100 + 30 * n, 500, 124 + 30 * n, 0.9) for n in range(3)]
    block = Box(90, 95, 520, 190, 0.92)
    monkeypatch.setattr(localize, "lines_at_scale", lambda grey, region, scale: list(lines) if scale > 0.5 else [block])
    assert sorted(find_lines(np.zeros_like(BACKDROP))) == lines


def cells(*bands):
    """The net's answer for lines 16 pixels high. A band is its columns, and its centre at each, in pixels."""
    answer = np.zeros((32, 16, 40), np.float32)
    answer[:8] = answer[16:24] = -9
    for columns, centre in bands:
        for x in columns:
            for y in range(round(centre(x) / 2) - 2, round(centre(x) / 2) + 3):
                answer[y % 4 * 2 + x % 2, y // 4, x // 2] = 3
                answer[12 + y % 4, y // 4, x // 2] = (centre(x) - 2 * y - 1) / 16
    return np.ascontiguousarray(answer.transpose(1, 2, 0))


def test_close_lines_whose_bands_touch_are_two():
    boxes = localize.group(cells((range(40), lambda _: 40), (range(40), lambda _: 50)), 0.3)
    assert sorted(round(box.centre[1]) for box in boxes) == [40, 50]


def test_the_localizer_is_shown_what_lies_above_and_below_a_new_line():
    with trace.tracing() as traced:
        [sighting] = sightings(lambda time: CARD if time > 0.6 else BACKDROP, 1.5)
    line, band = sighting.place(1), next(band for time, band in traced.looks if time > 0.6)
    assert band.top < line.top - 6
    assert band.bottom > line.bottom + 6


def test_a_slanted_line_is_turned_and_a_bent_one_gets_a_taller_box():
    [slanted] = localize.group(cells((range(60), lambda x: 40 + x / 5)), 0.3)
    assert (slanted.angle, slanted.height) == pytest.approx((0.05, 16), rel=0.05)
    [bent] = localize.group(cells((range(60), lambda x: 40 + abs(x - 30) / 2.5)), 0.3)
    assert not bent.angle
    assert bent.height > 21


@pytest.mark.parametrize(("gap", "lines"), [(4, 1), (6, 2)])
def test_words_of_one_size_may_stand_a_line_height_apart(gap, lines):
    assert len(localize.group(cells((range(20), lambda _: 40), (range(20 + gap, 60), lambda _: 40)), 0.3)) == lines


def refitted(monkeypatch, *looks):
    """The width and score of a line 200 by 20 pixels, after the second looks have found these widths and scores."""
    sighting = replace(sightings(lambda _: CARD, 0.5)[0], box=Box(0, 0, 200, 20, 0.9))
    found = (Box(0, 0, width, 20, score) for width, score in looks)
    monkeypatch.setattr(refit, "_found_again", lambda *_: next(found))
    monkeypatch.setattr(refit, "_without_blank_ends", lambda _, line: line)
    box = refit.refitted(sighting).box
    return box.width, box.score


def test_a_second_look_takes_blank_ends_off_a_box():
    [sighting] = sightings(lambda _: CARD, 0.5)
    picture = np.pad(sighting.picture, ((0, 0), (300, 0)), constant_values=sighting.picture[:, 0].mean())
    box = sighting.box.moved(300, 0)._replace(left=10)
    assert refit._without_blank_ends(picture, box).width == pytest.approx(sighting.box.width, abs=box.height)


@pytest.mark.parametrize(("gap", "left"), [(18, 40), (7, 10)])
def test_a_second_look_takes_in_a_near_letter_but_not_the_next_column(gap, left):
    picture = np.zeros((40, 200), np.float32)
    picture[14:26, 10 : 40 - gap] = picture[14:26, 40:160] = 200
    assert refit._within_gaps(picture, Box(10, 10, 160, 30), Box(40, 10, 160, 30)).left == left


@pytest.mark.parametrize(("ink", "left"), [(slice(18, 38), 18), (slice(10, 30), 40), (slice(0, 38), 40)])
def test_a_line_takes_in_a_letter_at_its_end_but_no_bullet_and_no_rule(ink, left):
    picture = np.zeros((40, 200), np.float32)
    picture[19:21, ink] = picture[14:26, 41:160] = 200
    assert refit._with_cut_letters(picture, Box(40, 10, 160, 30)).left == left


def test_a_doubtful_line_is_looked_at_in_a_second_size(monkeypatch):
    assert refitted(monkeypatch, (200, 0.9)) == (200, pytest.approx(0.9))
    assert refitted(monkeypatch, (200, 0.8), (200, 0.2)) == (200, pytest.approx(0.7))


@pytest.mark.parametrize(
    ("found", "score", "kept"), [(150, 0.95, 150), (150, 0.7, 200), (60, 0.95, 200), (180, 0.95, 196)]
)
def test_a_second_look_shortens_a_line_only_if_sure_and_by_more_than_a_letter(monkeypatch, found, score, kept):
    assert refitted(monkeypatch, (found, score), (found, score))[0] == kept
