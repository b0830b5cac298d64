"""`indexer evaluate`, and the label files that it and `indexer train` read."""

import json

import pytest
from click.testing import CliRunner
from nights import command
from stored import line, write_index

from indexer.cli import main
from indexer.errors import UsageError
from indexer.training.evaluation import evaluate
from indexer.training.labels import Label, read_labels


@pytest.fixture
def labels(tmp_path):
    def labels(*rows, header="path,start,end,text"):
        (tmp_path / "labels.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return tmp_path / "labels.csv"

    return labels


def test_each_kind_of_fault_is_reported(index, labels):
    rows = [
        line("HARBOUR OPENS!", 0, 2.2),
        line("Storm warming", 3, 5),
        *(line("Market closed", 6, 7), line("Market closed", 7, 8)),
        *(line("Prime", 9, 11), line("Minister", 9, 11, left=0.6)),
        line("Late again", 13, 14),
        line("xq\x1b[2J", 30, 31),
    ]
    write_index(index, {"a.mp4": rows, "blank.mp4": [line("lll")], "unlabelled.mp4": [line("Other")]})
    texts = ["Harbour opens", "Storm warning", "Market closed", "Prime Minister", "Late again", "Never seen"]
    file = labels(*(f"a.mp4,{3 * n},{3 * n + 2},{text}" for n, text in enumerate(texts)), "blank.mp4,,,")
    command = ["evaluate", "--labels", str(file), "--index", str(index)]
    result = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert [(fault["kind"], fault["text"]) for fault in result["faults"]] == [
        ("wrong", "Storm warning"),
        ("split", "Market closed"),
        ("split", "Prime Minister"),
        ("mistimed", "Late again"),
        ("missed", "Never seen"),
        ("extra", "xq\x1b[2J"),
        ("extra", "lll"),
    ]
    assert (result["right"], result["lines"], result["words_read"], result["words"]) == (1, 6, 9, 12)
    printed = CliRunner().invoke(main, command, color=True).stdout
    assert "wrong     a.mp4  0:00:03  Storm warning  (read as Storm warming)" in printed
    assert "1 missed, 1 wrong, 2 split, 1 mistimed" in printed
    assert "\x1b" not in printed


def test_lines_that_differ_by_a_digit_each_get_their_own_row(index, labels):
    write_index(index, {"a.mp4": [line("HOME 1 AWAY 0", 0, 5.1), line("HOME 1 AWAY 1", 5.1, 9)]})
    assert evaluate(labels("a.mp4,0,5,HOME 1 AWAY 0", "a.mp4,5,9,HOME 1 AWAY 1"), index).right == 2


def test_a_row_that_runs_two_lines_together_faults_both(index, labels):
    write_index(index, {"a.mp4": [line("HOME 1 AWAY 0", 0, 9)]})
    counts = evaluate(labels("a.mp4,0,5,HOME 1 AWAY 0", "a.mp4,5,9,HOME 1 AWAY 1"), index).counts
    assert (counts["mistimed"], counts["wrong"], counts["missed"]) == (2, 1, 0)


def test_boxes_find_rows_that_are_unread(index, labels):
    write_index(index, {"a.mp4": [line(None, ocr_engine=None)]})
    rows = "a.mp4,0,1,Below,.1,.8,.5,.05", "a.mp4,0,1,Above,.1,.1,.5,.05"
    result = evaluate(labels(*rows, header="path,start,end,text,left,top,width,height"), index)
    assert [(fault.kind, fault.text) for fault in result.faults] == [("unread", "Below"), ("missed", "Above")]
    with pytest.raises(UsageError, match="indexer ocr"):
        evaluate(labels("a.mp4,0,1,Below"), index)


def test_a_video_that_the_index_lacks_is_named(index, labels):
    write_index(index, {"a.mp4": []})
    with pytest.raises(UsageError, match=r"b\.mp4, which is not in the index"):
        evaluate(labels("b.mp4,0,1,Text"), index)


@pytest.mark.parametrize(
    "content",
    [
        'path,start,end,text\nnews/a.mp4,75.5,3605,"Café, 1984"\n',
        "\ufeffPath;Start;End;Text;Notes\r\nnews\\a.mp4;75,5;3605;Café, 1984;checked\r\n;;;;\r\n",
        "My labels\n\ntext\tend\tstart\tpath\n Cafe\u0301,  1984 \t1:00:05\t01:15.5\t./news/a.mp4\n",
    ],
    ids=["plain", "spreadsheet", "typed"],
)
def test_labels_as_people_save_them(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content.encode())
    assert read_labels(tmp_path / "labels.csv") == [Label("news/a.mp4", 75.5, 3605, "Café, 1984")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"file,from,to\n", "needs a header"),
        (b"path,start,end,text\n", "no labels"),
        (b"path,start,end,text\na.mp4,1,2,caf\xe9", "not UTF-8"),
        (b"path,start,end,text\na.mp4,10:00:00:05,2,A", "row 2.*not a time"),
        (b'path,start,end,text\na.mp4,1,2,"A\na.mp4,3,4,B\na.mp4,5,6,C', "row 2.*not closed"),
        (b"path,start,end,text\na.mp4,3,2,A", "row 2.*not after"),
        (b"path,start,end,text\na.mp4,1,2,Hello, world", "row 2.*quotes"),
        (b"path,start,end,text,left,top,width,height\na.mp4,1,2,A,40,280,200,30", "row 2.*fractions"),
    ],
)
def test_labels_that_cannot_be_read_with_certainty_are_refused(tmp_path, content, message):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_labels(tmp_path / "labels.csv")


def test_an_export_is_a_label_file_whatever_its_rows(tmp_path):
    lines = [line("-0.3%"), line(None, 2), line(None, 4, motion="crawl")]
    index = write_index(tmp_path / "index", {"-a.mp4": lines})
    command("export", "--index", index, "--output", tmp_path / "labels.csv")
    result = evaluate(tmp_path / "labels.csv", index)
    assert (result.lines, result.right, result.faults) == (1, 1, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path,start,end,text,left,left\na.mp4,0,1,Storm,,\n", "two columns are called left"),
        ('path,start,end,text\na.mp4,0,1,"Storm\na.mp4,1,2,Rain\n', "a quote is not closed"),
    ],
)
def test_labels_that_could_be_read_in_two_ways_are_refused(tmp_path, content, cause):
    (file := tmp_path / "labels.csv").write_text(content)
    with pytest.raises(UsageError, match=cause):
        read_labels(file)
