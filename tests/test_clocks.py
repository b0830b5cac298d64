"""A running clock is one row, and a score is not a clock."""

import os

import pytest
from clips import draw, encode, scenery
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import line

import indexer
from indexer.pipeline import chunk
from indexer.pipeline.blocks import find_blocks
from indexer.pipeline.blocks.clocks import with_clocks_joined


def shown(texts, seconds=1.0, start=0.0):
    return [line(text, start + n * seconds, start + (n + 1) * seconds, top=0.05) for n, text in enumerate(texts)]


def joined(lines):
    return [(each.text, each.last_text, each.start, each.end) for each in with_clocks_joined(lines)]


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["23:59:58", "23:59:59", "00:00:00", "00:00:01"], 1),
        (["12:59:59 PM", "1:00:00 PM"], 1),
        (["1:01", "1:00", "0:59", "0:58"], 1),
        (["18.58 GMT", "18.59 GMT", "19.00 GMT"], 60),
        (["03/04/98 10:15:07", "03/04/98 10:15:08", None, "03/04/98 10:15:10"], 1),
        (["44:10", "44:11", "44:72", "44:13", "44:14"], 1),
    ],
)
def test_ticks_become_one_line(texts, seconds):
    assert joined(shown(texts, seconds)) == [(texts[0], texts[-1], 0, len(texts) * seconds)]


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["1:0", "1:1", "2:1"], 1),
        (["20:18", "20:19", "20:20", "20:21"], 25),
        (["HOME 3 AWAY 5", "HOME 3 AWAY 6", "HOME 3 AWAY 7"], 1),
        (["10:15", "11:30", "12:45"], 1),
        (["1:02:33", "1:04:10", "1:07:52"], 4),
        (["9.58", "9.69", "9.72"], 1),
    ],
)
def test_scores_and_times_that_do_not_run_keep_their_rows(texts, seconds):
    assert [each[:2] for each in joined(shown(texts, seconds))] == [(text, None) for text in texts]
    assert "clock" not in {block.kind for block in find_blocks(shown(texts, seconds))}


def test_a_score_beside_a_clock_begins_a_new_row_when_it_changes():
    texts = [f"06:{10 + n} FCB {n // 4}-0 RMA" for n in range(8)]
    assert joined(shown(texts)) == [(texts[0], texts[3], 0, 4), (texts[4], texts[7], 4, 8)]


def test_a_clock_that_stops_and_goes_on_is_one_and_one_that_jumps_is_two():
    lines = [*shown(["5:03", "5:02", "5:01"]), *shown(["5:00"], 40, 3), *shown(["4:59", "4:58"], 1, 43)]
    lines += shown(["12:00", "11:59", "11:58"], 1, 45)
    assert joined(lines) == [("5:03", "4:58", 0, 45), ("12:00", "11:58", 45, 48)]


def test_a_timecode_that_is_seldom_read_is_one():
    lines = [line(text, t, t + 0.2) for text, t in (("01:00:00:00", 0), ("01:02:10;05", 130), ("01:05:00:12", 300))]
    assert joined(lines) == [("01:00:00:00", "01:05:00:12", 0, 300.2)]


def test_a_timetable_does_not_hide_a_clock():
    times = [
        line(f"{n // 4}:{n % 4}5", 3.5, 9, left=0.1 * (n % 8), top=0.2 + 0.06 * (n // 8), width=0.05) for n in range(80)
    ]
    rows = joined([*shown([f"18:07:1{n}" for n in range(9)]), *times])
    assert (rows[0], len(rows)) == (("18:07:10", "18:07:18", 0, 9), 81)


@settings(max_examples=25)
@given(st.integers(0, 86399), st.sets(st.integers(1, 28), max_size=8))
def test_stored_ticks_stay_as_rows_of_one_block(first, lost):
    times = (divmod((first + n) % 86400, 60) for n in range(30))
    ticks = shown([f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}" for minutes, seconds in times])
    kept = [tick for n, tick in enumerate(ticks) if n not in lost]
    [block] = find_blocks(kept)
    assert (block.kind, block.lines) == ("clock", list(range(len(kept))))
    assert block.fields == [("first", ticks[0].text), ("last", ticks[-1].text)]


def test_a_clock_in_a_video_is_read_only_now_and_then(tmp_path, monkeypatch):
    """It is set back after 26 seconds, while its ticks are waiting unread."""
    backdrop, readings, examined = scenery((480, 192)), [], chunk.examined

    def paint(time):
        second = int(time)
        return draw(backdrop, f"18:07:{second + 20}" if second < 26 else f"09:30:{second - 16}", (40, 30), outline=1)

    file = encode(tmp_path / "clock.mp4", paint, 31, rate=5)
    monkeypatch.setattr(chunk, "examined", lambda *given: readings.append(1) or examined(*given))
    lines = indexer.read(os.fspath(file), cluster="inline")
    assert lines[["kind", "text", "last_text"]].to_numpy().tolist() == [
        ["clock", "18:07:20", "18:07:45"],
        ["clock", "09:30:10", "09:30:14"],
    ]
    assert [*lines.start, *lines.end] == pytest.approx([0, 26, 26, 31], abs=0.25)
    assert len(readings) < 16
