import csv
import json
import math
import shutil
import subprocess

import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import line, write_index

from indexer.cli import main
from indexer.errors import IndexerError, UsageError
from indexer.export.formats import as_jsonl
from indexer.search import export

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\t=1", "a;=1"]
MARKUP = ["<b>bold</b> & co", "{\\an8}top", "a --> b", "1984", "two\n\nlines", "C:\\New"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "index"
    write_index(folder, {"news/a.mxf": [line("Café «Zürich», 北京", 3605, 3607.5)]}, timecode="10:00:00:00")
    videos = {
        "news/a.mp4": [
            line("second", 1, 3, top=0.86),
            line("first", 1, 3),
            line(None, 2),
            line("zero", 0.04, 9, top=0),
        ],
        "=sheet.mp4": [line(text, n) for n, text in enumerate(FORMULAS)],
        "markup.mp4": [line(text, n) for n, text in enumerate(MARKUP)],
        "blank.mp4": [line(None)],
    }
    return write_index(folder, videos)


def run(index, *arguments):
    return CliRunner().invoke(main, ["export", "--index", str(index), *map(str, arguments)], catch_exceptions=False)


def in_reading_order(index):
    videos = pd.read_parquet(index / "lines").groupby("path", sort=False)
    return pd.concat(lines.sort_values("reading_order") for _, lines in videos)


def test_csv_suits_a_spreadsheet(index, tmp_path):
    assert run(index, "--output", tmp_path / "all.csv").exit_code == 0
    assert (tmp_path / "all.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["line_id"] for row in rows] == in_reading_order(index).line_id.tolist()
    assert [rows[0][name] for name in ("text", "start", "timecode")] == ["Café «Zürich», 北京", "3605", "11:00:05:00"]
    guarded = [row["text"] for row in rows if row["path"] == "'=sheet.mp4"]
    assert [text.replace("'", "") for text in guarded] == FORMULAS
    assert not any(cell.lstrip()[:1] in tuple("=+-@") for text in guarded for cell in text.split(";"))


def test_json_lines_hold_the_table_unchanged(index):
    rows = [json.loads(row) for row in run(index, "--format", "jsonl", "--output", "-").stdout.splitlines()]
    stored = in_reading_order(index)
    assert [row["text"] or "" for row in rows] == stored.text.fillna("").tolist()
    assert [row["keywords"] for row in rows] == stored.keywords.map(list).tolist()
    assert set(rows[0]) == {*stored.columns, "timecode", "end_timecode"}


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.none() | st.text(), st.none() | st.floats(), st.lists(st.text())), min_size=1))
def test_any_values_survive_json_lines(rows):
    schema = pa.schema({"text": pa.string(), "start": pa.float64(), "keywords": pa.list_(pa.string())})
    table = pa.table(list(zip(*rows, strict=True)), schema=schema)
    written = b"".join(as_jsonl([table.slice(1), table.slice(0, 1)])).decode()
    expected = [(text, start if math.isfinite(start or 0) else None, words) for text, start, words in rows]
    assert [tuple(json.loads(row).values()) for row in written.splitlines()] == expected[1:] + expected[:1]


def test_some_videos_or_a_query(index, tmp_path):
    export(tmp_path / "news.csv", index=index, path="news", end=100, min_confidence=0.5)
    assert sorted(pd.read_csv(tmp_path / "news.csv").text) == ["first", "second", "zero"]
    export(tmp_path / "hits.csv", index=index, query="first secand")
    assert pd.read_csv(tmp_path / "hits.csv")[["caption", "exact"]].to_numpy().tolist() == [["first second", False]]
    export(tmp_path / "none.csv", index=index, query="absent")
    assert pd.read_csv(tmp_path / "none.csv").empty
    [file] = export(tmp_path / "subtitles", "vtt", index, query="zurich")
    assert file.read_text("utf-8") == "WEBVTT\n\n01:00:05.000 --> 01:00:07.500\nCafé «Zürich», 北京\n\n"


def test_subtitles_mirror_the_archive(index, tmp_path):
    files = export(tmp_path, "srt", index)
    names = ["=sheet.mp4.srt", "markup.mp4.srt", "news/a.mp4.srt", "news/a.mxf.srt"]
    assert sorted(file.relative_to(tmp_path).as_posix() for file in files) == names
    assert (tmp_path / "news/a.mp4.srt").read_text() == (
        "1\n00:00:00,040 --> 00:00:09,000\nzero\n\n2\n00:00:01,000 --> 00:00:03,000\nfirst\nsecond\n\n"
    )


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffmpeg_reads_subtitles_as_plain_text(index, tmp_path, format):
    def events(file):
        result = subprocess.run(["ffmpeg", "-v", "warning", "-i", file, "-f", "ass", "-"], capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
        return [row.split(",", 9) for row in result.stdout.decode().splitlines() if row.startswith("Dialogue")]

    export(tmp_path, format, index)
    assert events(tmp_path / f"news/a.mxf.{format}")[0][1:3] == ["1:00:05.00", "1:00:07.50"]
    assert len(events(tmp_path / f"news/a.mp4.{format}")) == 2
    texts = [event[9].replace("\u2060", "").replace("\\", "") for event in events(tmp_path / f"markup.mp4.{format}")]
    assert texts == ["<b>bold</b> & co", "{an8}top", "a --> b", "1984", "two lines", "C:New"]


@pytest.mark.parametrize(("format", "output", "kept"), [("csv", "a.csv", "a.csv"), ("srt", "", "markup.mp4.srt")])
def test_nothing_is_overwritten_unasked(index, tmp_path, format, output, kept):
    (tmp_path / kept).write_text("mine")
    result = run(index, "--format", format, "--output", tmp_path / output)
    assert result.exit_code == 2 and "--overwrite" in result.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    assert run(index, "--format", format, "--output", tmp_path / output, "--overwrite").exit_code == 0
    assert "bold" in (tmp_path / kept).read_text("utf-8")


def test_wrong_outputs(index, tmp_path):
    for output, format in [(tmp_path, "csv"), (tmp_path / "a.xlsx", None), ("-", "srt"), (index / "lines/a.csv", None)]:
        with pytest.raises(UsageError):
            export(output, format, index)
    astray = write_index(tmp_path / "index", {"../a.mp4": [line("text")]})
    with pytest.raises(IndexerError, match="leads out"):
        export(tmp_path / "out", "srt", astray)


def test_names_that_leave_no_room_for_the_extension(tmp_path):
    names = ["é" * 124 + f"{n}.mp4" for n in range(2)]
    index = write_index(tmp_path / "index", {name: [line(name[-5])] for name in [*names, "short.mp4"]})
    files = export(tmp_path / "out", "srt", index)
    assert [file.read_text().split()[-1] for file in files] == ["0", "1", "t"]
    assert all(file.name.startswith("é" * 100) for file in files[:2])


def test_each_programme_has_its_own_subtitles(tmp_path):
    index = write_index(tmp_path / "index", {"a.ts": [line("One", programme=1), line("Two", programme=2)]})
    written = {file.name: file.read_text().split()[-1] for file in export(tmp_path / "out", "srt", index)}
    assert written == {"a.ts.1.srt": "One", "a.ts.2.srt": "Two"}
