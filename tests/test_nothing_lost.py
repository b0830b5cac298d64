"""Rows and readings outlast redos, copies, lost shards and faults in part of a video."""

import os
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest
from clips import captioned
from nights import FIRST_NIGHT, QUICK, background, command, line_counts, posix_only, statuses, table
from stored import line, write_index

import indexer
from indexer.store import Index

CHATTY = "faulty:Chatty"


def texts(index):
    return {path: list(rows.text) for path, rows in table(index, "lines").groupby("path")}


@pytest.fixture
def harbour(archive, index, add):
    """One video, read by the default engine."""
    add("a.mp4")
    indexer.run(archive, index, workers=1)
    assert texts(index) == {"a.mp4": ["Harbour opens", "Storm warning"]}


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_tesseract_in_the_wrong_language_replaces_no_good_reading(archive, index):
    shown = ["Director", "HOME", "No."]
    captioned(archive / "a.mp4", [(text, n, n + 1) for n, text in enumerate(shown)], 3, rate=5)
    os.utime(archive / "a.mp4", (0, 0))
    indexer.run(archive, index, workers=1)
    output = command("ocr", "--index", index, "--all", "--ocr", "tesseract", "--language", "rus", "--workers=1")
    assert texts(index) == {"a.mp4": shown}
    assert "kept their earlier reading" in output


def test_an_unsure_reading_replaces_a_sure_one_only_when_told_to_and_there_is_a_way_back(harbour, index):
    before = texts(index)
    command("ocr", "--index", index, "--all", "--ocr", "faulty:Unsure", "--workers=1")
    assert texts(index) == before
    command("ocr", "--index", index, "--replace", "--ocr", "faulty:Unsure", "--workers=1")
    assert texts(index) == {"a.mp4": ["Onecor"] * 2}
    command("ocr", "--index", index, "--replace", "--workers=1")
    assert texts(index) == before


def test_an_engine_tries_a_line_once_even_if_it_finds_nothing(harbour, index):
    tried = [indexer.read_stored(index, ocr="faulty:Blind", everything=True, workers=1).unreadable for _ in range(2)]
    assert tried == [2, 0]


def test_ocr_can_be_kept_to_some_files_and_to_the_unreadable_lines(first_night, index):
    image = table(first_night / "index", "crops").image[0]
    lines = [line("Read", image=image), line(None, 1, image=image)]
    write_index(index, dict.fromkeys(["news/a.mp4", "news/b.mp4", "film.mp4"], lines))
    assert indexer.status(index).unreadable == 3
    command("ocr", "--index", index, "--ocr", CHATTY, "--unreadable", "--include", "news", "--exclude", "b.mp4")
    assert table(index, "lines").dropna(subset="text").query("text != 'Read'").path.tolist() == ["news/a.mp4"]
    assert indexer.status(index).unreadable == 2


@pytest.mark.parametrize("event", ["touch", "redo", "redo unread", "copy", "new place", "new tags"])
def test_better_readings_outlast_indexing_again(harbour, archive, index, event):
    indexer.read_stored(index, ocr=CHATTY, everything=True, workers=1)
    options, path = {"redo": event.startswith("redo")}, "a.mp4"
    if event == "redo unread":
        options["ocr"] = "none"
    elif event == "copy":
        path = shutil.copy(archive / "a.mp4", archive / "copy.mp4").name
    elif event == "new place":
        archive = shutil.copytree(archive, archive.with_name("elsewhere"))
    elif event == "new tags":
        with (archive / path).open("ab") as file:
            file.write(b"\0\0\0\x08free")
    if not options["redo"]:
        os.utime(archive / path, (5, 5))
    assert indexer.run(archive, index, workers=1, **options).indexed == 1
    assert texts(index)[path] == ["Other reading"] * 2


def test_another_video_in_the_same_place_inherits_nothing(harbour, archive, index):
    indexer.read_stored(index, ocr=CHATTY, everything=True, workers=1)
    captioned(archive / "a.mp4", [("Harbour closes", 0, 1)], 2, size=(768, 192), rate=10)
    os.utime(archive / "a.mp4", (5, 5))
    indexer.run(archive, index, workers=1)
    assert texts(index) == {"a.mp4": ["Harbour closes"]}


def test_a_file_that_has_been_cut_short_keeps_the_lines_that_it_had(archive, index):
    file = captioned(archive / "a.mkv", [("Early", 0, 1), ("Late", 8, 9)], 10, rate=5, options={"g": "5"})
    for size in (file.stat().st_size, file.stat().st_size // 2):
        os.truncate(file, size)
        os.utime(file, (size, size))
        indexer.run(archive, index, workers=1)
    assert (statuses(index), texts(index)) == ({"a.mkv": "partial"}, {"a.mkv": ["Early", "Late"]})
    assert all(table(index, "crops").image)


def test_a_redo_of_a_damaged_file_replaces_its_lines(archive, index):
    file = captioned(archive / "a.mkv", [("Early", 0, 1)], 10, rate=5, options={"g": "5"})
    os.truncate(file, file.stat().st_size // 2)
    os.utime(file, (0, 0))
    indexer.run(archive, index, workers=1)
    [video] = Index(index).videos()
    write_index(index, {"a.mkv": [line("Early", 2)]}, archive, **video._asdict())
    indexer.run(archive, index, redo=True, workers=1)
    assert list(table(index, "lines").start) == [0]


@pytest.mark.parametrize("part", [["--include", "a.mp4"], ["--exclude", "other.mp4"]])
def test_a_setting_for_part_of_the_archive_is_not_remembered(harbour, index, add, part):
    output = command("run", "--index", index, "--redo", *part, "--ocr", "none")
    add("b.mp4", "market")
    command("run", "--index", index)
    assert texts(index)["b.mp4"] == ["Market closed"]
    assert "For this run only" in output
    assert 'remembers from now on: ocr = "none"' in command("run", "--index", index, "--ocr", "none")


@pytest.mark.parametrize("state", ["empty", "absent", "half there"])
def test_lines_outlast_their_shard_of_videos_while_the_archive_is_away(indexed, archive, index, tmp_path, state):
    before = table(index, "lines"), table(index, "crops")
    (index / "videos" / "000000.parquet").unlink()
    away = archive / "news" if state == "half there" else archive
    away.rename(tmp_path / "away")
    if state == "empty":
        archive.mkdir()
    command("run", "--index", index, "--ocr", QUICK, code=0 if state == "half there" else 3)
    assert (len(table(index, "lines")), len(table(index, "crops"))) == (6, 6)
    (tmp_path / "away").replace(away)
    command("run", "--index", index, "--ocr", QUICK)
    assert statuses(index) == dict.fromkeys(FIRST_NIGHT, "ok")
    pd.testing.assert_frame_equal(table(index, "lines"), before[0])
    pd.testing.assert_frame_equal(table(index, "crops"), before[1])


def test_crops_that_nothing_else_speaks_of_stay_until_pruned(indexed, archive, index):
    for name in ("videos", "lines"):
        (index / name / "000000.parquet").unlink()
    (archive / "a.mp4").unlink()
    command("run", "--index", index, "--ocr", QUICK)
    assert (len(table(index, "lines")), len(table(index, "crops"))) == (4, 6)
    command("run", "--index", index, "--prune")
    assert list(table(index, "crops").line_id) == list(table(index, "lines").line_id)


@pytest.fixture
def three_chunks(archive, faulty_log):
    shown = [("First", 10, 20), ("This one line is much longer than any of the others", 170, 180), ("Last", 300, 310)]
    os.utime(captioned(archive / "long.mp4", shown, 360, size=(768, 192), rate=1, options={"g": "10"}), (0, 0))


def test_a_chunk_that_crashes_costs_itself_alone(three_chunks, archive, index):
    output = command("run", "--archive", archive, "--index", index, "--ocr", "faulty:Crashes", "--workers=1", code=1)
    assert (statuses(index), list(table(index, "lines").start)) == ({"long.mp4": "partial"}, [10, 300])
    assert "120.0 s to 240.0 s left out: it crashed" in output
    assert indexer.run(index=index, dry_run=True).planned == []
    command("run", "--index", index, "--retry-failed", "--ocr", QUICK)
    assert (statuses(index), line_counts(index)) == ({"long.mp4": "ok"}, {"long.mp4": 3})
    command("run", "--index", index, "--redo", "--ocr", "faulty:Crashes", code=1)
    assert list(table(index, "lines").start) == [10, 170, 300]


@pytest.mark.parametrize(
    ("error", "reason", "nights"),
    [("ZeroDivisionError()", "a bug in indexer (ZeroDivisionError", 1), ("OSError(5, 'I/O error')", "I/O error", 2)],
)
def test_a_chunk_that_raises_is_reported_and_not_decoded_every_night(
    three_chunks, archive, index, tmp_path, monkeypatch, error, reason, nights
):
    (tmp_path / "sitecustomize.py").write_text(
        "from indexer.ocr import crops\n"
        "def encode(crop, encode=crops.encode):\n"
        f"    if crop.shape[1] > 14 * crop.shape[0]: raise {error}\n"
        "    return encode(crop)\n"
        "crops.encode = encode"
    )
    monkeypatch.syspath_prepend(tmp_path)
    output = command("run", "--archive", archive, "--index", index, "--ocr", "none", "--workers=1", code=1)
    [video] = table(index, "videos").fillna({"traceback": ""}).itertuples()
    assert (video.status, list(table(index, "lines").start)) == ("partial", [10, 300])
    assert reason in video.error
    assert ("in encode" in output) == ("in encode" in video.traceback) == (video.cause == "bug")
    assert 1 + sum(indexer.run(index=index, workers=1).indexed for _ in range(2)) == nights


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ("bytes", "b'text'"),
        ("array", "array([0.9, 0.8])"),
        ("object", "namespace(text='text')"),
        ("percent", "93"),
        ("nan", "nan"),
        ("nothing", "None"),
        ("too few", "[]"),
    ],
)
def test_an_odd_answer_gets_one_message_and_costs_no_line(archive, index, add, monkeypatch, answer, named):
    monkeypatch.setenv("FAULTY_ANSWER", answer)
    add("a.mp4")
    add("b.mp4")
    output = command("run", "--archive", archive, "--index", index, "--ocr", "faulty:Odd", "--workers=1", code=1)
    assert output.count(f"the OCR engine faulty:Odd gave {named} in place of") == 1
    assert table(index, "lines").text_confidence.isna().tolist() == [True] * 4


def test_numpy_numbers_and_subclasses_of_str_are_good_answers(archive, index, add, monkeypatch):
    monkeypatch.setenv("FAULTY_ANSWER", "numpy")
    add("a.mp4", "market")
    assert indexer.run(archive, index, ocr="faulty:Odd", workers=1).ok
    assert texts(index) == {"a.mp4": ["text"]}


@pytest.mark.parametrize("name", ["ocr", "run"])
def test_an_index_alone_makes_no_code_run(archive, index, add, tmp_path, name):
    add("a.mp4")
    indexer.run(archive, index, ocr="none", workers=1)
    add("b.mp4")
    manifest = index / "index.json"
    manifest.write_text(manifest.read_text().replace('"ocr": "none"', '"ocr": "sent:Engine"'))
    (tmp_path / "sent.py").write_text("open('ran', 'w')\nfrom faulty import Quick as Engine")
    for named, code in (([], 2), (["--ocr", "sent:Engine"], 0)):
        with background(name, "--index", index, *named, cwd=tmp_path) as process:
            assert ("an index alone never makes code run" in process.communicate()[0]) != bool(named)
        assert (process.returncode, (tmp_path / "ran").exists()) == (code, bool(named))


def test_a_second_archive_needs_a_name(archive, index, tmp_path):
    assert "--archive NAME=DIR_OR_URL" in command(
        "run", "--archive", tmp_path, "--archive", archive, "--index", index, code=2
    )
    assert not index.exists()


def test_a_video_with_over_2_gib_of_crops(index):
    image = bytes(2**24)
    try:
        write_index(index, {"a.mp4": [line("x", n, image=image) for n in range(130)] + [line("x", image=b"last")]})
        [video] = Index(index).videos()
        assert pq.read_metadata(index / "crops" / "000000.parquet").num_rows == 131
        assert list(Index(index).crops(0, [f"{video.video_id}-000130"]).values()) == [b"last"]
    finally:
        shutil.rmtree(index)


@posix_only
@pytest.mark.parametrize("state", ["gone", "empty", "file"])
def test_a_linked_share_that_is_offline_needs_attention_on_the_first_night(indexed, archive, index, tmp_path, state):
    link, share = archive / ("a.mp4" if state == "file" else "news"), tmp_path / "share"
    link.rename(share)
    link.symlink_to(share)
    command("run", "--index", index)
    share.rename(tmp_path / "unmounted")
    if state == "empty":
        share.mkdir()
    assert f"{link.name} looks like a share that is not mounted" in command("run", "--index", index, code=1)
    command("run", "--index", index, code=0)


@posix_only
def test_a_lock_that_outlives_its_run_says_what_to_do(indexed, index):
    no_flock = "import errno, fcntl\ndef flock(*_): raise OSError(errno.ENOSYS, 'no flock')\nfcntl.flock = flock"
    (index / ".lock").write_text("4242\nanother-node\n")
    with background("run", "--index", index, before=no_flock) as process:
        assert f"delete {index / '.lock'}" in process.communicate()[0]
    (index / ".lock").unlink()
    with background("run", "--index", index, before=no_flock) as process:
        assert "Nothing new" in process.communicate()[0]
