"""The array helpers that stand in for slower library calls must give what those give."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.arrays import quantile
from indexer.scaling import resized
from indexer.vision.average import Average
from indexer.vision.box import Box
from indexer.vision.views import best_shift, strokes

NOISE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (200, 400), np.uint8), (0, 0), 1.5)


@given(st.lists(st.floats(-1e3, 1e3), min_size=1), st.floats(0, 1))
def test_quantile(values, share):
    assert quantile(np.array(values), share) == pytest.approx(np.quantile(values, share), abs=1e-6)


@given(st.integers(130, 600), st.integers(130, 400))
def test_resizing(width, height):
    assert cv2.norm(resized(NOISE, width, height), cv2.resize(NOISE, (width, height)), cv2.NORM_INF) <= 2


@given(st.integers(-3, 3), st.integers(-3, 3), st.sampled_from([4, 12]))
def test_a_narrow_and_a_wide_search_find_the_same_shift(across, down, slack):
    detail = strokes(NOISE.astype(np.float32))
    template = Box(100, 90, 180, 110).moved(across, down).cut(detail)
    found = best_shift(template, Box(100, 90, 180, 110).grown(slack, slack).cut(detail))
    assert found == pytest.approx((across, down, 1), abs=0.1)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=8))
def test_a_line_has_one_average_wherever_it_stood(steps):
    box = Box(100, 90, 200, 114)
    still, moving = Average(box), Average(box)
    still.add(NOISE, box, 10)
    for step in steps:
        moving.add(np.roll(NOISE, step, axis=1), box.moved(step, 0), 10)
    assert abs(moving.mean() - still.mean()).max() < 1
