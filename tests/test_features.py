"""The paper's features, against its equations written out plainly."""

import math

import numpy as np
import pytest
from clips import draw
from hypothesis import given
from hypothesis import strategies as st

from indexer.vision import features
from indexer.vision.features import FEATURES, to_strip

NOISE = np.random.default_rng(0).uniform(0, 255, (16, 40)).astype(np.float32)


def line(ink, paper):
    return to_strip(draw(np.full((30, 220), paper, np.uint8), "GREY LEVELS", at=(2, -2), size=30, fill=ink))


def test_the_gradient_is_the_magnitude_of_two_2x2_derivatives():
    g = features.gradient(NOISE)
    for y, x in np.ndindex(15, 39):
        (a, b), (c, d) = NOISE[y : y + 2, x : x + 2]
        assert g[y, x] == pytest.approx(math.hypot((b + d - a - c) / 2, (c + d - a - b) / 2), abs=1e-3)


def test_cgv_follows_equations_2_to_4():
    g = NOISE.astype(float)
    cgv = features.constant_gradient_variance(g, flat=0)
    for y in range(4, 12):
        for x in range(4, 36):
            around = g[y - 4 : y + 5, x - 4 : x + 5]
            local_mean = around.sum() / 81
            local_variance = ((around - local_mean) ** 2).sum() / 81
            assert cgv[y, x] == pytest.approx((g[y, x] - local_mean) * math.sqrt(g.var() / local_variance))


def test_cgv_has_no_mean_and_the_global_variance_everywhere_as_equation_5_says():
    random = np.random.default_rng(0)
    g = np.hstack([random.normal(20, 2, (200, 200)), random.normal(90, 25, (200, 200))])
    cgv = features.constant_gradient_variance(g, flat=0)
    for region in (cgv[:, :190], cgv[:, 210:]):
        assert region.mean() == pytest.approx(0, abs=0.01 * g.std())
        assert (region**2).mean() == pytest.approx(g.var(), rel=0.03)


def test_the_distance_map_follows_equation_1():
    edges = NOISE > 245
    distances = features.distance_map(edges)
    for point in np.ndindex(edges.shape):
        assert distances[point] == pytest.approx(min(math.dist(point, edge) for edge in np.argwhere(edges)), abs=1e-3)


def test_the_dct_is_the_sum_of_cosines_without_the_mean():
    coefficients = features.dct_feature(NOISE)[1].reshape(16, 16)

    def wave(frequency):
        return np.cos(np.pi * (np.arange(16) + 0.5) * frequency / 16) * math.sqrt((2 if frequency else 1) / 16)

    for v, u in np.ndindex(16, 16):
        expected = (NOISE[:, 4:20] * np.outer(wave(v), wave(u))).sum() if u or v else 0
        assert coefficients[v, u] == pytest.approx(expected, abs=0.01)


def test_windows_are_16_square_and_4_apart():
    windows = features.windows(NOISE)
    assert len(windows) == 7
    assert all((window == NOISE[:, 4 * n : 4 * n + 16].ravel()).all() for n, window in enumerate(windows))


def test_cgv_hardly_changes_with_the_greys_and_derivatives_do():
    def change(name):
        bold, faint = FEATURES[name](line(255, 0)), FEATURES[name](line(90, 160))
        return np.linalg.norm(bold - faint) / np.linalg.norm(bold)

    assert change("cgv") < 0.2 < 0.6 < change("derivative")


@given(st.integers(1, 90), st.integers(1, 300), st.booleans(), st.sampled_from(list(FEATURES)))
def test_any_crop_gives_finite_windows(height, width, flat, name):
    crop = np.random.default_rng(0).integers(0, 1 if flat else 256, (height, width), dtype=np.uint8)
    vectors = FEATURES[name](to_strip(crop))
    assert vectors.shape[1] == (1024 if name == "fusion" else 256)
    assert len(vectors) and np.isfinite(vectors).all()
