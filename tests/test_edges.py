"""The paper's localizer."""

import numpy as np
import pytest
from clips import draw, scenery

from indexer.vision.box import Box
from indexer.vision.edges import MAX_LINES, find_lines


def ink_box(text, at, size):
    rows, columns = np.nonzero(draw(np.zeros((720, 1280), np.uint8), text, at=at, size=size))
    return Box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def best_fit(boxes, line):
    return max(box.overlap(line) / (box.area + line.area - box.overlap(line)) for box in boxes)


@pytest.mark.parametrize("size", [12, 20, 36, 70, 130])
@pytest.mark.parametrize("dark", [False, True])
def test_a_line_of_any_size_and_either_polarity_is_boxed(size, dark):
    picture = draw(scenery((1280, 720)), "Harbour News 24", at=(100, 300), size=size, fill=220)
    boxes = find_lines(255 - picture if dark else picture)
    assert best_fit(boxes, ink_box("Harbour News 24", (100, 300), size)) > 0.65


def test_a_paragraph_is_cut_at_its_baselines():
    texts, picture = ["The council met on Tuesday", "and voted to close", "the old market hall for a time"], scenery()
    for row, text in enumerate(texts):
        picture = draw(picture, text, at=(40, 100 + 27 * row), size=22)
    boxes = find_lines(picture)
    assert len(boxes) == 3
    assert all(best_fit(boxes, ink_box(text, (40, 100 + 27 * row), 22)) > 0.6 for row, text in enumerate(texts))


def test_a_region_gives_only_its_own_lines_in_the_pictures_pixels():
    picture = draw(draw(scenery(), "Above the fold", at=(40, 40)), "Harbour News 24", at=(140, 280))
    [box] = find_lines(picture, Box(100.5, 250, 700, 340))
    assert best_fit([box], ink_box("Harbour News 24", (140, 280), 28)) > 0.65


def test_edges_of_one_direction_alone_are_no_candidates():
    bars = np.tile(np.repeat(np.array([30, 220], np.uint8), 4), (360, 80))
    assert find_lines(bars) == find_lines(np.ascontiguousarray(bars.T)) == find_lines(scenery()) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (30, 30), (300, 400)])
def test_noise_of_any_shape_gives_a_bounded_answer(shape):
    assert len(find_lines(np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8))) <= MAX_LINES
