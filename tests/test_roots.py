"""An index of several roots, and files that move to new storage."""

import os
import shutil

import pandas as pd
import pytest
from nights import FIRST_NIGHT, QUICK, command, line_counts, posix_only, snapshot, statuses, table

from indexer.executor.on_dask import OnDask
from indexer.jobs.run import run
from indexer.jobs.status import status
from indexer.jobs.turns import Turns
from indexer.settings import load_settings
from indexer.store import Index

INLINE = {"cluster": "inline", "ocr": QUICK}


def ids(index):
    return {path: list(rows.line_id) for path, rows in table(index, "lines").groupby("path")}


def copy_anew(source, target):
    """As `cp -r` does, an hour ago."""
    for file in shutil.copytree(source, target, dirs_exist_ok=True).rglob("*.mp4"):
        os.utime(file, (1_750_000_000,) * 2)
    return target


@pytest.fixture
def tapes(indexed, archive, index, tmp_path):
    """A second root, which has taken over the folder `news`."""
    folder = (archive / "news").rename(tmp_path / "tapes")
    assert run(f"tapes={folder}", index).moved == 2
    return folder


def test_a_further_root_changes_no_path_and_no_id(indexed, archive, index, add, tmp_path):
    before = ids(index)
    add("../more/x/a.mp4", "market")
    command("run", "--index", index, "--archive", f"more={tmp_path / 'more'}", "--ocr", QUICK, "--cluster=inline")
    after = ids(index)
    assert len(after.pop("more/x/a.mp4")) == 1
    assert after == before
    assert run(index=index).unchanged == 5
    assert Index(index).file("more/x/a.mp4") == tmp_path / "more/x/a.mp4"
    assert [(root.name, root.videos) for root in status(index).roots] == [("", 4), ("more", 1)]


def test_files_that_move_between_roots_keep_their_rows(tapes, first_night, archive, index, no_cluster):
    before = ids(first_night / "index")
    assert ids(index)["tapes/c.mp4"] == before["news/c.mp4"]
    shutil.move(copy_anew(tapes, archive / "back"), archive / "news")
    for file in tapes.iterdir():
        file.unlink()
    summary = run(index=index)
    assert (summary.moved, summary.ok, ids(index)) == (2, True, before)


@pytest.mark.parametrize("state", ["absent", "empty", "another disk"])
def test_a_root_that_is_offline_is_left_alone_while_the_others_go_on(tapes, index, add, tmp_path, state):
    tapes.rename(tmp_path / "unmounted")
    if state != "absent":
        tapes.mkdir()
    if state == "another disk":
        add("../tapes/other.mp4", "market")
    add("new.mp4", "market")
    options = ["--index", index, "--prune", "--yes", "--ocr", QUICK, "--cluster=inline"]
    for code in (1, 0):
        assert "Left alone: tapes." in command("run", *options, code=code)
    assert statuses(index) == dict.fromkeys(["a.mp4", "b.mp4", "new.mp4", "tapes/c.mp4", "tapes/d.mp4"], "ok")
    assert "not online" in next(line for line in command("status", "--index", index).splitlines() if "tapes" in line)
    shutil.rmtree(tapes, ignore_errors=True)
    (tmp_path / "unmounted").rename(tapes)
    assert run(index=index).unchanged == 5


def test_an_empty_mount_point_does_not_lose_its_rows_to_a_mirror(tapes, archive, index, tmp_path):
    copy_anew(tapes, archive / "mirror")
    run(index=index, **INLINE)
    before = ids(index)
    tapes.rename(tmp_path / "unmounted")
    tapes.mkdir()
    assert list(run(index=index).offline) == ["tapes"]
    assert ids(index) == before


def test_each_root_has_its_own_guard_against_pruning(tapes, archive, index):
    (archive / "b.mp4").unlink()
    summary = run("tapes=", index, prune=True)
    assert (summary.pruned, summary.missing, summary.ok) == (1, 2, False)
    assert run(index=index, prune=True, yes=True).pruned == 2
    run(index=index)
    assert (list(line_counts(index)), Index(index).manifest.roots) == (["a.mp4"], {})


def test_a_root_can_be_renamed_and_moved(tapes, index, tmp_path, no_cluster):
    before = ids(index)["tapes/c.mp4"]
    assert run(["tapes=", f"reels={tapes}"], index).moved == 2
    assert run({"reels": tapes.rename(tmp_path / "elsewhere")}, index).unchanged == 4
    assert (ids(index)["reels/c.mp4"], list(Index(index).manifest.roots)) == (before, ["reels"])


@posix_only
def test_a_linked_folder_becomes_a_root_of_its_name_and_nothing_changes(indexed, archive, index, tmp_path, no_cluster):
    (archive / "news").symlink_to((archive / "news").rename(tmp_path / "share"))
    run(index=index)
    summary = run(f"news={tmp_path / 'share'}", index)
    assert (summary.unchanged, summary.ok) == (4, True)


def test_a_root_inside_another_is_listed_once(indexed, archive, index, no_cluster):
    run(f"inner={archive / 'news'}", index)
    assert list(statuses(index)) == ["a.mp4", "b.mp4", "inner/c.mp4", "inner/d.mp4"]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (["news=more"], "has a folder news of its own"),
        (["again=archive"], "To rename it"),
        (["x=more", "x=archive/news"], "two roots have the name x"),
        (["x=typo"], "does not exist"),
        (["x=archive/a.mp4"], "is a file"),
        ([".x=more"], "cannot name a root"),
        (["="], "needs a root"),
    ],
)
def test_a_wrong_root_changes_nothing(indexed, archive, index, tmp_path, monkeypatch, given, named):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(archive / "news", tmp_path / "more")
    before = snapshot(index)
    assert named in command("run", "--index", index, *(f"--archive={each}" for each in given), code=2)
    assert snapshot(index) == before


def test_an_empty_option_retires_nothing_and_an_unknown_store_is_not_remembered(indexed, index):
    before = snapshot(index)
    command("run", "--index", index, "--archive", "")
    assert "cannot use nosuch://" in command("run", "--index", index, "--archive", "x=nosuch://place", code=3)
    assert snapshot(index) == before


def test_an_index_cannot_lie_in_a_bucket(archive):
    assert "only a root" in command("run", "--archive", archive, "--index", "s3://bucket/index", code=2)


@pytest.mark.parametrize(
    "text",
    [
        "archive = ['first', 'tapes=disk/tapes', 'cloud=s3://bucket/video']",
        "archive = 'first/'\n[roots]\ntapes = './disk/tapes'\ncloud = 'S3://bucket/video/'",
        "archive = ['first', 'tapes = disk/tapes']\n[roots.tapes]\nreaders = 2\n[roots.cloud]\npath = 's3a://bucket/video'",
    ],
)
def test_the_ways_to_write_roots_in_a_config_file(tmp_path, text):
    (tmp_path / "night.toml").write_text(text)
    settings = load_settings(tmp_path / "night.toml")
    places = [settings.root(name).path for name in ("", "tapes", "cloud")]
    assert places == [tmp_path / "first", tmp_path / "disk/tapes", "s3://bucket/video"]


def test_an_option_changes_one_roots_path_and_a_folder_may_have_an_equals_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "year=1999").mkdir()
    (tmp_path / "night.toml").write_text("[roots]\na = {path = 'a', readers = 2}\nb = 'b'")
    settings = load_settings("night.toml", archive=("year=1999", "a=other"))
    assert [settings.root(name).path.name for name in ("", "a", "b")] == ["year=1999", "other", "b"]
    assert (settings.readers_of("a"), settings.readers_of("b")) == (2, settings.readers)


def test_a_copy_to_new_storage_is_noticed_and_accepted_without_decoding(indexed, archive, index, add, tmp_path):
    before = table(index, "lines")
    copy = copy_anew(archive, tmp_path / "new")
    content = (copy / "b.mp4").read_bytes()
    (copy / "b.mp4").write_bytes(content.replace(b"Lavf", b"Edit"))
    os.utime(copy / "b.mp4", (5, 5))
    options = ["run", "--archive", copy, "--index", index, "--cluster=inline", "--ocr", QUICK]
    assert "About 3 files differ only in their times" in command(*options, "--time-limit=0.001s")
    assert "about 3 files (indexer run --accept-times)" in command("status", "--index", index)
    output = command(*options, "--accept-times")
    assert ("Indexed 1 video" in output, "3 accepted with new times." in output) == (True, True)
    kept = (rows.query("path != 'b.mp4'").reset_index(drop=True) for rows in (table(index, "lines"), before))
    pd.testing.assert_frame_equal(*kept)
    assert run(index=index).unchanged == 4


@pytest.mark.parametrize("how", ["at once", "over two nights", "under other names"])
def test_a_folder_moved_by_copy_and_delete_keeps_its_rows_once(indexed, archive, index, how):
    before = ids(index)
    copy, name = copy_anew(archive / "news", archive / "old"), "{}"
    if how == "over two nights":
        assert run(index=index, **INLINE).indexed == 2
    elif how == "under other names":
        name = "copy of {}"
        for file in list(copy.iterdir()):
            file.rename(copy / name.format(file.name))
    shutil.rmtree(archive / "news")
    summary = run(index=index, **INLINE)
    assert (summary.indexed, summary.missing) == (2 * (how == "under other names"), 0)
    moved = {f"old/{name.format(each)}": before.pop(f"news/{each}") for each in ("c.mp4", "d.mp4")}
    assert ids(index) == before | moved
    assert list(table(index, "crops").line_id) == list(table(index, "lines").line_id)
    assert run(index=index).unchanged == len(table(index, "videos")) == len(FIRST_NIGHT)


def correct(index, path, texts):
    """Retype some of a video's lines, by their numbers, in a spreadsheet."""
    sheet = index.with_name("sheet.csv")
    command("export", "--index", index, "--path", f"./{path}", "--output", sheet, "--overwrite")
    rows = pd.read_csv(sheet, dtype=str)
    rows.loc[list(texts), "text"] = list(texts.values())
    rows.to_csv(sheet, index=False)
    command("correct", sheet, "--index", index)


def test_corrections_follow_a_file_to_another_root_and_to_new_storage(indexed, archive, index, tmp_path):
    correct(index, "news/c.mp4", {0: "Mended"})
    copy_anew(archive / "news", tmp_path / "tapes")
    shutil.rmtree(archive / "news")
    run(f"tapes={tmp_path / 'tapes'}", index)
    os.utime(tmp_path / "tapes/c.mp4", (5, 5))
    assert run(index=index, accept_times=True, **INLINE).accepted == 1
    assert list(table(index, "lines").query("text == 'Mended'").path) == ["tapes/c.mp4"]
    assert list(pd.read_parquet(index / "corrections").path) == ["tapes/c.mp4"]


def test_the_corrections_of_a_file_and_of_its_copy_come_together(indexed, archive, index):
    correct(index, "news/c.mp4", {0: "Before the copy", 1: "Overruled"})
    copy_anew(archive / "news", archive / "old")
    run(index=index, **INLINE)
    correct(index, "old/c.mp4", {1: "After the copy"})
    shutil.rmtree(archive / "news")
    run(index=index)
    assert list(table(index, "lines").query("path == 'old/c.mp4'").text) == ["Before the copy", "After the copy"]
    assert (status(index).corrections, status(index).unplaced_corrections) == (2, 0)


def test_no_root_gets_more_readers_than_it_may_have_and_the_others_go_on(archive, index, tmp_path, monkeypatch):
    for folder in (archive, tmp_path / "slow"):
        folder.mkdir(exist_ok=True)
        for n in range(12):
            (folder / f"{n}.mp4").touch()
            os.utime(folder / f"{n}.mp4", (n + 100 * (folder != archive),) * 2)
    (tmp_path / "night.toml").write_text("workers = 2\n[roots.slow]\npath = 'slow'\nreaders = 1")
    collect, out = OnDask.collect, []

    def counted(self, timeout):
        folders = [task.arguments[1].parent.name for task in [*self._running.values(), *self._unsent]]
        out.append((folders.count("slow"), folders.count("archive")))
        collect(self, timeout)

    monkeypatch.setattr(OnDask, "collect", counted)
    assert len(run(archive, index, config=tmp_path / "night.toml", ocr="none").failed) == 24
    assert max(out) == out[0] == (1, 4)


def test_resumed_videos_get_two_turns_in_three():
    turns = Turns([""] * 5, lambda root: 100, resumed={4})
    assert turns.take() == 4
    turns.add(4, 5)
    assert [turns.take() for _ in range(10)] == [4, 0, 4, 4, 1, 4, 4, 2, 3, None]


def test_what_is_passed_over_is_itemised(indexed, archive, index):
    for name in ("a.srt", "b.SRT", "c.xml", "README", ".DS_Store"):
        (archive / name).touch()
    output = command("run", "--index", index)
    assert "Passed over, other extensions: 2 .srt, 1 without one, 1 .xml.\n" in output
    assert "Passed over, hidden: 1.\n" in output


def test_status_says_how_much_waits_and_how_long_it_will_take(archive, index, add):
    add("a.mp4")
    run(archive, index, time_limit=1e-3, **INLINE)
    assert (status(index).backlog.hours, status(index).backlog.seconds_to_index) == (None, None)
    run(index=index, **INLINE)
    size = sum(add(name).stat().st_size for name in ("b.mp4", "c.mp4", "d.mp4"))
    report = status(index)
    assert [(past.ending, past.indexed, past.video_seconds) for past in report.runs] == [
        ("out of time", 0, 0),
        ("done", 1, 2),
    ]
    assert (report.backlog.bytes, report.backlog.hours * 3600) == (size, pytest.approx(6))
    assert report.backlog.seconds_to_index == pytest.approx(3 * report.runs[1].seconds)
    assert "about 6.0 s of video" in command("status", "--index", index)
