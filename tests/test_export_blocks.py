"""The exports that are made of blocks, each read back by the library that its users have."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from layouts import card, cue, slate, strap
from stored import line, write_index

from indexer.cli import main
from indexer.errors import UsageError
from indexer.search import export

FIELDS = {"Title": "=Low Tide", "Reel": "12", "Taped": "04/05/91", "Length": "28:40"}
LOGO = line("COAST TV", 0, 40, left=0.85, top=0.05, width=0.1, height=0.04)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks") / "index"
    tape = [
        LOGO,
        *slate(FIELDS, 0),
        *strap("Anna Berg", "Marine biologist", 10),
        *card("Photographer", ["Tom Reed"], 30),
    ]
    write_index(folder, {"tapes/a b.mxf": tape}, timecode="10:00:00:00", width=720, height=576)
    film = [LOGO, *cue(["We left before dawn,", "and nobody saw us go."], 2, 5.1), *cue(["Did you see it?"], 5, 7)]
    film += [*cue(["I told you so,"], 8, 12, row=0), *cue(["did I not?"], 8, 10), *cue(["more than once."], 10, 12)]
    return write_index(folder, {"film.mkv": film[::-1], "blank.mp4": []})


def run(index, *arguments):
    return CliRunner().invoke(main, ["export", "--index", str(index), *map(str, arguments)], catch_exceptions=False)


def test_the_catalogue_has_a_row_for_each_field(index):
    rows = list(csv.reader(run(index, "--format=catalogue", "--output=-").stdout.lstrip("\ufeff").splitlines()))
    assert rows[0] == ["path", "start", "timecode", "kind", "key", "value"]
    assert rows[1] == ["tapes/a b.mxf", "0", "10:00:00:00", "slate", "Title", "'=Low Tide"]
    assert [row[2:] for row in rows[5:]] == [
        ["10:00:10:00", "name", "name", "Anna Berg"],
        ["10:00:10:00", "name", "title", "Marine biologist"],
        ["10:00:30:00", "credits", "Photographer", "Tom Reed"],
    ]
    assert run(index, "--format=catalogue", "--output=-", "--query=reel").stdout.count("slate") == len(FIELDS)
    assert run(index, "--format=catalogue", "--output=-", "--kind=logo").stdout.count("\n") == 1


def test_tables_take_a_kind_and_have_both_timecodes(index):
    rows = map(json.loads, run(index, "--format=jsonl", "--output=-", "--kind=name").stdout.splitlines())
    assert [(row["text"], row["timecode"], row["end_timecode"]) for row in rows] == [
        (text, "10:00:10:00", "10:00:14:00") for text in ("Anna Berg", "Marine biologist")
    ]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_dialogue_is_one_file_of_whole_cues_that_never_overlap(index, tmp_path, format):
    pysubs2 = pytest.importorskip("pysubs2")
    [file] = export(tmp_path / f"film.{format}", index=index, kind="subtitle")
    assert [(event.start, event.end, event.plaintext) for event in pysubs2.load(file)] == [
        (2000, 5000, "We left before dawn,\nand nobody saw us go."),
        (5000, 7000, "Did you see it?"),
        (8000, 10000, "I told you so,\ndid I not?"),
        (10000, 12000, "I told you so,\nmore than once."),
    ]
    assert run(index, "--format", format, "--output=-", "--kind=subtitle").stdout == file.read_text()


def test_one_file_cannot_hold_two_videos_and_may_hold_none_of_one(index, tmp_path):
    with pytest.raises(UsageError, match="name a folder"):
        export(tmp_path / "all.srt", index=index)
    assert not any(tmp_path.iterdir())
    assert export(tmp_path / "blank.vtt", index=index, path="blank.mp4")[0].read_text() == "WEBVTT\n\n"


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_libass_draws_the_top_line_on_top(tmp_path):
    lines = [*cue(["Yes,", "and the second line is much the longer one."], 0, 3), *cue(["Is it?"], 3, 5)]
    export(tmp_path / "a.srt", index=write_index(tmp_path / "index", {"a.mp4": lines[::-1]}))
    source = ["-f", "lavfi", "-i", "color=black:640x360", "-ss", "1", "-vf", "subtitles=a.srt", "-frames:v", "1"]
    command = ["ffmpeg", "-v", "error", *source, "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    ink = np.frombuffer(subprocess.check_output(command, cwd=tmp_path), np.uint8).reshape(360, 640) > 128
    rows = np.flatnonzero(ink.any(axis=1))
    upper, lower = (np.ptp(np.flatnonzero(ink[half].any(axis=0))) for half in np.array_split(rows, 3)[::2])
    assert lower > 3 * upper


def test_iiif(index, tmp_path):
    prezi = pytest.importorskip("iiif_prezi3")
    [file] = export(tmp_path, "iiif", index, path="tapes", canvas="https://archive.example/{name}/c1")
    assert file == tmp_path / "tapes/a b.mxf.json"
    page = json.loads(prezi.AnnotationPage(**json.loads(file.read_bytes())).json())
    [name] = (item for item in page["items"] if item["body"][1]["value"] == "name")
    assert (name["motivation"], name["body"][1]["purpose"]) == ("supplementing", "tagging")
    assert (name["body"][0]["type"], name["body"][0]["value"]) == ("TextualBody", "Anna Berg\nMarine biologist")
    assert name["target"] == "https://archive.example/a%20b/c1#xywh=58,432,138,63&t=10.0,14.0"
    for wrong in ("archive/{name}", "https://archive.example/{title}"):
        with pytest.raises(UsageError, match="canvas"):
            export(tmp_path / "wrong", "iiif", index, canvas=wrong)


def test_mmif(index, tmp_path):
    mmif = pytest.importorskip("mmif")
    [file] = export(tmp_path / "a.mmif", index=index, path="tapes")
    document = mmif.Mmif(file.read_text())
    [video], [view] = document.get_documents_by_type(mmif.DocumentTypes.VideoDocument), document.views
    assert video.location.endswith("/archive/tapes/a%20b.mxf")
    [frame] = view.get_annotations(mmif.AnnotationTypes.TimeFrame, label="name")
    assert [frame.get(name) for name in ("start", "end", "timeUnit")] == [10000, 14000, "milliseconds"]
    aligned = {each.at_type.shortname: each for each in frame.get_all_aligned()}
    assert aligned["TextDocument"].text_value == "Anna Berg\nMarine biologist"
    assert aligned["BoundingBox"].get("coordinates") == [[58, 432], [196, 495]]


@pytest.mark.parametrize(
    ("first", "rate", "expected"),
    [
        ("10:00:00:00", 25, ["10:00:00:00", "10:00:00:01", "10:01:10:00"]),
        ("00:59:00;02", 30000 / 1001, ["00:59:00;02", "00:59:00;03", "01:00:10;00"]),
        (None, 25, ["00:00:00:00", "00:00:00:01", "00:01:10:00"]),
    ],
)
def test_edl(tmp_path, first, rate, expected):
    otio = pytest.importorskip("opentimelineio")
    lines = [
        LOGO,
        *slate({"Reel": "12 |D:9", "Taped": "04/05/91", "Length": "28:40"}, 0),
        *strap("Anna Berg", "Nurse", 70),
    ]
    index = write_index(tmp_path / "index", {"a.mxf": lines}, timecode=first, timecode_rate=rate if first else None)
    [file] = export(tmp_path / "a.edl", index=index)
    clips = list(otio.adapters.read_from_file(str(file), rate=rate).find_clips())
    assert [clip.source_range.start_time.to_timecode() for clip in clips] == expected
    notes = [note for clip in clips for note in clip.metadata["cmx_3600"]["comments"]]
    assert notes[2] == f"|C:ResolveColorGreen |M:name: Anna Berg / Nurse |D:{round(4 * rate)}"
    assert [note.count("|") for note in notes] == [3, 3, 3]
