"""Joining pieces, and sampling frames, on made-up records."""

from itertools import accumulate
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.pipeline.records import Chunk, Piece
from indexer.pipeline.stitch import stitch
from indexer.vision.box import Box
from indexer.vision.samples import MEMORY_SECONDS, PERIOD_SECONDS, samples
from indexer.vision.sighting import Ending


def piece(text, start, end, confidence=1.0, width=0.4, left=0.1, score=1.0, **fields):
    box = Box(left, 0.8, left + width, 0.85, score)
    reading = text, confidence, "ppocr"
    return Piece(start, end, left, 0.8, width, 0.05, "static", 1, b"", *reading, first=box, last=box, **fields)


def joined(*pieces):
    return [(line.text, line.start, line.end) for line in stitch([Chunk(None, list(pieces), 99)])]


def test_an_unsure_reading_gives_way_to_a_sure_one():
    assert joined(piece("Harbcur rnaster", 0, 2, 0.85), piece("Harbour master", 2, 5)) == [("Harbour master", 0, 5)]


def test_sure_readings_that_differ_by_a_letter_stay_apart():
    assert len(joined(piece("Platform A", 0, 2), piece("Platform B", 2, 4))) == 2


def test_readings_that_differ_by_a_digit_stay_apart_even_when_unsure():
    assert len(joined(piece("HOME 1 AWAY 0", 0, 2, 0.9), piece("HOME 1 AWAY 1", 2, 4, 0.9))) == 2


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        # What the tracker lost is joined by its readings, and what it saw change is not.
        (piece("वह घर जाता है", 0, 2, 0.9), piece("वह घर जाती है", 2, 4, 0.9), 1),
        (piece("वह घर जाता है", 0, 2, 0.9, ending=Ending.CHANGED), piece("वह घर जाती है", 2, 4, 0.9), 2),
        (piece("Harbour", 0, 2, ending=Ending.CHANGED), piece("Harbour", 2, 4), 1),
        (piece("FTSE +0.3%", 0, 2), piece("FTSE -0.3%", 2, 4), 2),
        # Its doubts are settled only by readings that are sure of every letter.
        (piece("El papa", 0, 2, ending=Ending.ALTERED), piece("El papá", 2, 4), 2),
        (piece("El papa", 0, 2, 0.97, ending=Ending.ALTERED), piece("El papá", 2, 4), 1),
        (piece(None, 0, 2, None, ending=Ending.ALTERED), piece(None, 2, 4, None), 1),
        # A line that is typed on begins as the whole does.
        (piece("Breaking n", 0, 0.5, width=0.2), piece("Breaking news", 0.5, 4), 1),
        (piece("No.", 0, 0.8, width=0.1), piece("I know what you did", 0.8, 4), 2),
        # A faint line may be away for longer, or show in part.
        (piece("COAST TV", 0, 2, score=0.7), piece("COAST TV", 3, 5), 1),
        (piece("COAST TV", 0, 2), piece("COAST TV", 3, 5), 2),
        (piece("coast.example", 0, 2, score=0.7), piece("example", 2, 5, width=0.2), 1),
        # But two sure readings of its whole length tell a change.
        (piece("FTSE -0.3%", 0, 2, score=0.7, ending=Ending.CHANGED), piece("FTSE +0.3%", 2, 4), 2),
        (piece("COAST NEWS", 0, 2, 0.9, score=0.7, ending=Ending.CHANGED), piece("GOAST NEWS", 2, 4), 1),
        # A moment's unsure reading is no change, unless a figure differs.
        (piece("THE LIGHTHOUSE", 0, 2, ending=Ending.CHANGED), piece("THE LIGHTHIOUSE", 2, 2.4, 0.97), 1),
        (piece("Lane 4 finishes", 0, 2, ending=Ending.CHANGED), piece("Lane 5 finishes", 2, 2.4, 0.97), 2),
        # A sign that moves with the camera turns up elsewhere.
        (piece("BAKERY", 0, 2, width=0.1, wanders=True), piece("BAKERY", 3, 5, width=0.1, left=0.3), 1),
        (piece("BAKERY", 0, 2, width=0.1), piece("BAKERY", 2, 5, width=0.1, left=0.3), 2),
        # A line that is found twice over is one line, unless the two read otherwise.
        (piece("Harbour master", 0, 5), piece("master", 1, 4, width=0.2), 1),
        (piece("Harbour master", 0, 5), piece("Live", 1, 4, width=0.2), 2),
    ],
)
def test_which_pieces_are_one_line(first, second, rows):
    assert len(joined(first, second)) == rows


@given(st.lists(st.floats(0.4, 30), min_size=1, max_size=12), st.floats(2, 20))
def test_chunks_of_any_length_give_each_line_once(durations, length):
    ends = list(accumulate(durations))
    shown = [(f"Line {n}", start, end) for n, (start, end) in enumerate(zip([0, *ends], ends, strict=False))]
    chunks = []
    for n in range(int(ends[-1] / length) + 1):
        first, last = n * length, (n + 1) * length
        seen = [piece(t, max(a, first - 2), min(b, last + 0.8)) for t, a, b in shown if a < last and b > first]
        chunks.append(Chunk(None, seen, last))
    assert [(line.text, line.start, line.end) for line in stitch(chunks)] == shown


@given(st.lists(st.sampled_from([0.02, 0.04, 0.16, 0.2, 3.0]), min_size=1, max_size=200))
def test_every_frame_that_stays_for_a_period_is_sampled_and_memory_is_bounded(gaps):
    frames = [SimpleNamespace(time=round(time, 2)) for time in accumulate(gaps, initial=0)]
    sampled = []
    for sample in samples(frames, 0.02):
        sampled.append(sample.time)
        assert len(sample.frames) < MEMORY_SECONDS / 0.02
    held = [frame.time for frame, gap in zip(frames, gaps, strict=False) if gap >= PERIOD_SECONDS]
    assert {frames[0].time, *held, frames[-1].time} <= set(sampled)
    assert sampled == sorted(set(sampled))
    assert len(sampled) <= frames[-1].time / PERIOD_SECONDS + 3


def test_a_line_that_was_last_seen_in_part_goes_on_in_its_other_part():
    whole, right = piece("Sail away across the water", 0, 1, score=0.8), piece("the water", 1, 3, left=0.35, width=0.15)
    assert joined(whole, right, piece("Sail away", 2.5, 3, width=0.15, score=0.8)) == [(whole.text, 0, 3)]
