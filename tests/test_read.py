"""`indexer read`, and the executor that stays in this process."""

import io
import json
import os
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner
from clips import captioned, draw, encode, scenery
from nights import QUICK, assert_same, table

import indexer
from indexer.cli import main
from indexer.errors import IndexerError


@pytest.fixture(autouse=True)
def here(masters, tmp_path, monkeypatch):
    for name in ("harbour.mp4", "market.mp4"):
        shutil.copy2(masters / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def read(*arguments, code=0):
    result = CliRunner().invoke(main, ["read", "--cluster=inline", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_a_video_is_printed_and_nothing_is_written():
    before = os.listdir()  # noqa: PTH208
    assert read("harbour.mp4", "--cluster=local").stdout.splitlines() == [
        "00:00:00.000  00:00:01.000  static  other     Harbour opens",
        "00:00:01.000  00:00:02.000  static  other     Storm warning",
    ]
    assert os.listdir() == before  # noqa: PTH208


def test_the_data_frame_has_the_rows_of_a_run(archive, index, monkeypatch):
    shown = [("Across the boundary", 115, 125), ("At the end", 236, 240)]
    os.utime(captioned(archive / "long.mp4", shown, 240, size=(384, 192), rate=1, options={"g": "10"}), (0, 0))
    indexer.run(archive, index)
    monkeypatch.chdir(archive)
    lines = indexer.read("long.mp4")
    assert list(lines.text) == [text for text, _, _ in shown]
    pd.testing.assert_frame_equal(lines.drop(columns=["timecode", "end_timecode"]), table(index, "lines"))


def test_tables_of_several_videos():
    both = "market.mp4", "harbour.mp4"
    assert read(*both).stdout.splitlines()[::3] == list(both)
    rows = pd.read_csv(io.StringIO(read(*both, "--format=csv").stdout))
    assert list(rows.text) == ["Market closed", "Harbour opens", "Storm warning"]
    read(*both, "--output=all.jsonl")
    assert list(pd.read_json("all.jsonl", lines=True).path) == list(rows.path)


def test_subtitles_are_one_file_for_one_video_and_a_folder_for_several(tmp_path):
    expected = "1\n00:00:00,000 --> 00:00:01,000\nMarket closed\n\n"
    assert read("market.mp4", "--format=srt").stdout == expected
    read("market.mp4", "--output=one.srt")
    read("market.mp4", "harbour.mp4", "--format=srt", "--output=both")
    assert (tmp_path / "one.srt").read_text() == (tmp_path / "both/market.mp4.srt").read_text() == expected
    assert "Storm warning" in (tmp_path / "both/harbour.mp4.srt").read_text()


def test_the_dialogue_of_a_film_is_one_file_without_the_logo(tmp_path):
    cues = [("We sailed at dawn,", "and nobody saw us go."), ("Did you see the light?",)]
    backdrop = draw(scenery(), "COAST TV", (30, 20), 18, outline=1)

    def paint(time):
        rows, picture = cues[time >= 3], backdrop
        for n, text in enumerate(reversed(rows)):
            picture = draw(picture, text, (320 - 5 * len(text), 315 - 26 * n), 21, outline=2)
        return picture

    encode(tmp_path / "film.mkv", paint, 6, rate=5)
    read("film.mkv", "--kind", "subtitle", "--output", "film.srt")
    written = [cue.splitlines() for cue in (tmp_path / "film.srt").read_text().strip().split("\n\n")]
    assert [tuple(cue[2:]) for cue in written] == cues
    assert written[0][1][-12:] == written[1][1][:12]
    assert indexer.read("film.mkv", kind="logo", cluster="inline").text.tolist() == ["COAST TV"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.mp4"], "there is no file gone.mp4"),
        (["."], "is a folder"),
        (["market.mp4", "--output=harbour.mp4", "--format=csv"], "--overwrite"),
        (["market.mp4", "--output=text.xlsx"], "give --format"),
        (["market.mp4", "harbour.mp4", "--output=both.srt"], "name a folder"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(monkeypatch, arguments, message):
    monkeypatch.setattr("indexer.jobs.read.start_workers", lambda *_: pytest.fail("work began"))
    assert message in read(*arguments, code=2).stderr


def test_a_bad_file_is_named_and_the_others_are_read(tmp_path):
    (tmp_path / "empty.mp4").touch()
    result = read("empty.mp4", "market.mp4", "--format=jsonl", code=1)
    assert "Failed: empty.mp4: the file is empty" in result.stderr
    assert json.loads(result.stdout)["text"] == "Market closed"
    with pytest.raises(IndexerError, match="the file is empty"):
        indexer.read("empty.mp4", cluster="inline")


def test_a_damaged_file_gives_its_lines_and_a_warning(tmp_path):
    file = captioned(tmp_path / "cut.mkv", [("Early", 0, 1)], 10, rate=5, options={"g": "5"})
    os.truncate(file, file.stat().st_size // 2)
    with pytest.warns(UserWarning, match="cut short"):
        assert list(indexer.read(file, cluster="inline").text) == ["Early"]


def test_a_run_in_this_process_gives_the_same_index(first_night, index, faulty_log):
    indexer.run(first_night / "archive", index, ocr=QUICK, cluster="inline")
    assert faulty_log.read_text().split() == [str(os.getpid())]
    assert_same(index, first_night / "index")


@pytest.mark.parametrize("damaged", [False, True])
def test_spare_cores_change_no_row(tmp_path, damaged):
    shown = [(f"Platform {n} is closed", n, n + 0.8) for n in range(5)]
    content = bytearray((file := captioned(tmp_path / "long.ts", shown, 5)).read_bytes())
    if damaged:
        content[len(content) // 2 : len(content) // 2 + 900] = bytes(900)
        file.write_bytes(content)
    alone, helped = (read("long.ts", "--cluster=local", f"--workers={n}", "--format=csv") for n in (1, 3))
    assert (alone.stdout, alone.stderr.count("Partial")) == (helped.stdout, helped.stderr.count("Partial"))
    assert "Platform 4 is closed" in alone.stdout
