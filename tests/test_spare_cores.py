"""Spare cores decode and read ahead, and change nothing but the time."""

import threading

import pytest
from clips import draw, encode, scenery

from indexer.pipeline.chunk import analyse_chunk
from indexer.pipeline.records import Span
from indexer.pipeline.threads import AHEAD_ITEMS
from indexer.settings import Analysis
from indexer.video import probe

THREADS = set()


class OnOneThread:
    def read(self, crops):
        THREADS.add(threading.get_ident())
        return [("Read", 0.9) for _ in crops]


@pytest.fixture(scope="module")
def timetable(tmp_path_factory):
    """Five lines that change every second, beside a running clock."""
    backdrop = scenery((640, 288))

    def paint(time):
        picture = draw(backdrop, f"18:07:{20 + int(time)}", (480, 20), outline=1)
        for row in range(5):
            picture = draw(picture, f"Train {317 * (5 * int(time) + row + 4)}", (30, 20 + 50 * row), outline=1)
        return picture

    return encode(tmp_path_factory.mktemp("spare") / "timetable.mp4", paint, 16, rate=5)


def test_many_lines_and_a_clock_give_the_same_pieces(timetable):
    alone, helped = (analyse_chunk(timetable, Span(probe(timetable)), Analysis(), cores=n) for n in (1, 3))
    assert len(alone.lines) > AHEAD_ITEMS
    assert helped.lines == alone.lines
    assert helped.cpu.keys() == alone.cpu.keys()


def test_an_engine_of_ones_own_is_called_from_one_thread(timetable):
    chunk = analyse_chunk(timetable, Span(probe(timetable)), Analysis(ocr=f"{__name__}:OnOneThread"), cores=3)
    assert {piece.text for piece in chunk.lines} == {"Read"}
    assert {threading.get_ident()} == THREADS
