"""`indexer correct`, with files as spreadsheets save them."""

import csv
import io

import pytest
from nights import command, snapshot, table
from stored import line, write_index

from indexer import correct
from indexer.errors import UsageError
from indexer.export.spreadsheets import is_retyped
from indexer.search import export

pytestmark = pytest.mark.filterwarnings("ignore:Part of the archive")
TEXTS = ["Ingrid Halvorsan", "007", "3-1", "=SUM(A1); -x", 'He said "no, never"', "北京 Zürich", "Ill", None]


@pytest.fixture
def rows(index, tmp_path):
    write_index(index, {"a.mp4": [line(text, 13.105 + 5 * n) for n, text in enumerate(TEXTS)]})
    with export(tmp_path / "export.csv", index=index)[0].open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def saved(rows, file, encoding="utf-8-sig", above="", below="", **dialect):
    writer = csv.DictWriter(content := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    file.write_bytes((above + content.getvalue() + below).encode(encoding, "replace"))
    return file


def texts(index):
    return table(index, "lines").text.fillna("").tolist()


def german_excel(rows):
    for row in rows:
        row |= {"start": row["start"].replace(".", ""), "left": row["left"].replace(".", ","), "wanders": "FALSCH"}
    rows[1]["text"], rows[2]["text"] = "7", "03. Jan"
    return {"delimiter": ";", "below": ";;;\r\n"}


def excel(rows):
    rows[1]["text"], rows[2]["text"], rows[3]["text"] = "7", "1-Mar", "=SUM(A1);' -x"
    for row in rows:
        row["start"] = f"{float(row['start']):.0f}"
    return {"above": "Names to check,,\r\n\r\n"}


def sorted_with_fewer_columns(rows):
    rows[:] = [{name.title(): row[name] for name in ("check", "kind", "text", "line_id")} for row in rows[::-1]]
    return {"delimiter": "\t", "encoding": "utf-8", "lineterminator": "\n"}


def without_check(rows):
    rows[:] = [{name: row[name] for name in ("line_id", "start", "text", "kind")} for row in rows]
    return {"quoting": csv.QUOTE_ALL}


def without_unicode(rows):
    return {"encoding": "ascii"}


@pytest.mark.parametrize(
    "spreadsheet", [lambda rows: {}, german_excel, excel, sorted_with_fewer_columns, without_check, without_unicode]
)
def test_edits_are_taken_and_nothing_else(rows, index, tmp_path, spreadsheet):
    rows[0]["text"], rows[4]["kind"], rows[6]["text"], rows[7]["text"] = " Ingrid  Halvorsen", "Logo ", "", "Faint"
    file = saved(rows, tmp_path / "edited.csv", **spreadsheet(rows))
    said = command("correct", file, "--index", index)
    assert texts(index) == ["Ingrid Halvorsen", *TEXTS[1:6], "", "Faint"] and table(index, "lines").kind[4] == "logo"
    assert 'a.mp4 0:00:13: "Ingrid Halvorsan" is now "Ingrid Halvorsen"' in said and "Made 4 corrections" in said
    assert "Made 0 corrections" in command("correct", file, "--index", index)


def test_rows_that_no_longer_match_are_refused_by_name(rows, index, tmp_path):
    now = [line(text, 13.105 + 5 * n) for n, text in enumerate(TEXTS)]
    now[1].text, now[2].text, now[4].start = "0O7", "3-7", 34.0
    write_index(index, {"a.mp4": now[:7]})
    for number in (0, 1, 4, 7):
        rows[number]["text"] = f"Edit {number}"
    rows[3]["text"], rows[5]["text"], rows[6]["kind"] = "#NAME?", "?? Z?rich HB", "poem"
    said = command("correct", saved(rows, tmp_path / "edited.csv"), "--index", index, code=1).splitlines()
    assert texts(index) == ["Edit 0", "0O7", "3-7", *TEXTS[3:7]]
    reasons = {
        1: "changed meanwhile, to '0O7'",
        3: "formula",
        4: "starts at 34 s",
        5: "UTF-8",
        6: "not a kind",
        7: "gone",
    }
    for (number, reason), refusal in zip(reasons.items(), said[1:-1], strict=True):
        assert f"row {number + 2} ({rows[number]['line_id']})" in refusal and reason in refusal


def test_an_id_that_now_stands_for_another_line_takes_no_edit(rows, index, tmp_path):
    write_index(index, {"a.mp4": [line(TEXTS[0], 13.105, top=0.2), line(TEXTS[0], 13.105)]})
    rows[0]["text"] = "Ingrid Halvorsen"
    report = correct(saved(rows, tmp_path / "edited.csv"), index)
    assert len(report.refused) == 1 and texts(index) == [TEXTS[0]] * 2


def test_not_text_as_a_kind_two_minds_and_a_dry_run(rows, index, tmp_path):
    rows[7]["kind"] = "Not text"
    file = saved([*rows, rows[0] | {"text": "One"}, rows[0] | {"text": "Two"}], tmp_path / "edited.csv")
    before = snapshot(index)
    assert len(correct(file, index, dry_run=True).changed) == 2 and snapshot(index) == before
    assert "row 10 gives it another text" in correct(file, index).refused[0]
    assert table(index, "lines").correction.dropna().to_dict() == {0: "text", 7: "not text"}


def test_files_that_cannot_be_taken_say_why(rows, index, tmp_path):
    shifted = [row | {"text": other["text"]} for row, other in zip(rows, rows[1:] + rows[:1], strict=True)]
    for message, content, options in [
        ("sorted or shifted", shifted, {}),
        ("CSV UTF-8", rows, {"encoding": "cp1252"}),
        ("needs a header", [{"path": "a.mp4", "text": "x"}], {}),
        ("needs the column check", [{"line_id": rows[0]["line_id"], "text": "x"}], {}),
    ]:
        with pytest.raises(UsageError, match=message):
            correct(saved(content, tmp_path / "edited.csv", **options), index)
    assert table(index, "lines").correction.isna().all()


@pytest.mark.parametrize(
    ("text", "by_a_spreadsheet", "by_a_person"),
    [
        ("007", ["7"], ["008", "OO7"]),
        ("1,984", ["1984", "1.984"], ["1985", "19840"]),
        ("5.80", ["5.8", "5,8"], ["58", "5.8 m"]),
        ("123456789012345678", ["1.23457E+17", "123456789012345000"], ["223456789012345678"]),
        ("+0.3%", ["0.30%"], ["-0.3%", "0.8%"]),
        ("3-1", ["03-Jan", "1-Mar", "03/01/2027"], ["3-7", "1-3", "3-1 win"]),
        ("03/14/89", ["3/14/1989", "1989-03-14"], ["03/14/88", "3/15/1989"]),
        ("March 1989", ["Mar-89"], ["March 1988", "May 1989"]),
        ("21:09", ["21:09:00", "09:09:00 PM"], ["21:08", "09:21"]),
        ("True", ["TRUE", "WAHR"], ["Truce", "true"]),
        ("1O:30", [], ["10:30"]),
    ],
)
def test_what_a_spreadsheet_does_by_itself_is_no_edit(text, by_a_spreadsheet, by_a_person):
    assert [cell for cell in by_a_spreadsheet + by_a_person if is_retyped(text, cell)] == by_a_spreadsheet
