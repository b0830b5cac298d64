"""What a later run does about an archive that has changed."""

import json
import os
import shutil

import pandas as pd
import pytest
from clips import captioned
from nights import FIRST_NIGHT, QUICK, assert_same, command, line_counts, posix_only, snapshot, statuses, table

from indexer.errors import IndexerError
from indexer.jobs import analysing
from indexer.jobs.run import run
from indexer.jobs.status import status

pytestmark = pytest.mark.usefixtures("indexed")

ALL_OK = dict.fromkeys(FIRST_NIGHT, "ok")
LINES = {"a.mp4": 2, "b.mp4": 1, "news/c.mp4": 2, "news/d.mp4": 1}


def ids(index):
    return {path: list(rows.line_id) for path, rows in table(index, "lines").groupby("path")}


def test_a_night_with_nothing_new_writes_nothing(index, no_cluster):
    before = snapshot(index)
    assert "Nothing new" in command("run", "--index", index)
    assert snapshot(index) == before


def test_only_new_and_changed_files_are_indexed_and_the_result_is_a_fresh_index(archive, index, add, tmp_path):
    before = ids(index)
    add("copy of a.mp4")
    add("b.mp4", "harbour")
    os.utime(archive / "news/c.mp4", (5, 5))
    summary = run(index=index, ocr=QUICK, workers=1)
    assert (summary.indexed, summary.unchanged, summary.pending) == (3, 2, 0)
    after = ids(index)
    assert after["news/c.mp4"] == before["news/c.mp4"]
    assert not set(after["b.mp4"]) & set(before["b.mp4"])
    assert not set(after["copy of a.mp4"]) & set(after["a.mp4"])
    run(archive, tmp_path / "fresh", ocr=QUICK, workers=2)
    assert_same(index, tmp_path / "fresh")


def test_moved_and_swapped_files_keep_their_rows(archive, index, no_cluster):
    before = ids(index)
    for source, target in [("news", "old"), ("a.mp4", "x"), ("b.mp4", "a.mp4"), ("x", "b.mp4")]:
        (archive / source).rename(archive / target)
    assert run(index=index, exclude="old").moved == 4
    now = {"b.mp4": "a.mp4", "a.mp4": "b.mp4", "old/c.mp4": "news/c.mp4", "old/d.mp4": "news/d.mp4"}
    assert ids(index) == {path: before[source] for path, source in now.items()}
    assert statuses(index) == dict.fromkeys(now, "ok")


def test_a_file_moved_over_another_replaces_it(archive, index, no_cluster):
    before = ids(index)
    (archive / "a.mp4").replace(archive / "b.mp4")
    run(index=index)
    assert ids(index)["b.mp4"] == before["a.mp4"]
    assert list(table(index, "videos").path) == ["b.mp4", "news/c.mp4", "news/d.mp4"]


def test_a_copy_put_where_the_original_was_has_its_own_ids(archive, index):
    (archive / "a.mp4").rename(archive / "z.mp4")
    run(index=index)
    shutil.copy2(archive / "z.mp4", archive / "a.mp4")
    assert run(index=index, ocr=QUICK, workers=1).indexed == 1
    assert table(index, "lines").line_id.is_unique
    assert line_counts(index) == LINES | {"z.mp4": 2}


def test_a_file_that_is_gone_keeps_its_rows_until_it_returns_or_is_pruned(archive, index, tmp_path, no_cluster):
    (archive / "a.mp4").rename(tmp_path / "a.mp4")
    (archive / "b.mp4").unlink()
    assert run(index=index).missing == 2
    assert statuses(index) == ALL_OK | {"a.mp4": "missing", "b.mp4": "missing"}
    assert line_counts(index) == LINES
    (tmp_path / "a.mp4").rename(archive / "a.mp4")
    assert run(index=index, prune=True).pruned == 1
    assert statuses(index) == {"a.mp4": "ok", "news/c.mp4": "ok", "news/d.mp4": "ok"}
    assert list(table(index, "crops").line_id) == list(table(index, "lines").line_id)
    assert "b.mp4" not in line_counts(index)


@pytest.mark.parametrize("gone", [["news/c.mp4", "news/d.mp4"], ["a.mp4", "b.mp4", "news/c.mp4"]])
def test_pruning_an_emptied_mount_point_or_a_large_share_needs_confirmation(archive, index, gone):
    for path in gone:
        (archive / path).unlink()
    assert "--prune --yes" in command("run", "--index", index, "--prune", code=1)
    assert line_counts(index) == LINES
    command("run", "--index", index, "--prune", "--yes")
    assert set(line_counts(index)) == set(LINES) - set(gone)


@posix_only
def test_a_linked_share_that_drops_is_not_pruned(archive, index, tmp_path, no_cluster):
    (archive / "news").rename(tmp_path / "share")
    (archive / "news").symlink_to(tmp_path / "share")
    assert run(index=index).unchanged == 4
    (tmp_path / "share").rename(tmp_path / "unmounted")
    for _ in range(2):
        assert "not mounted" in run(index=index, prune=True).warnings[0]
    assert line_counts(index) == LINES


@pytest.mark.parametrize("state", ["absent", "empty", "another disk", "another folder", "its own subfolder"])
def test_a_wrong_archive_is_an_error_that_changes_nothing(archive, index, add, tmp_path, state):
    before, given = snapshot(index), archive
    if state == "its own subfolder":
        given = archive / "news"
    else:
        shutil.rmtree(archive)
    if state == "empty":
        archive.mkdir()
    elif state == "another disk":
        add("other.mp4", "market")
    elif state == "another folder":
        add("a.mp4", "market")
        given = archive.rename(tmp_path / "other")
    output = command("run", "--archive", given, "--index", index, "--prune", "--yes", code=3)
    assert ("is it mounted?" if state in ("absent", "empty") else "not the archive") in output
    assert snapshot(index) == before


def test_the_same_archive_at_a_new_mount_point_with_coarser_times(archive, index, tmp_path, no_cluster):
    moved = archive.rename(tmp_path / "elsewhere")
    for file in moved.rglob("*.mp4"):
        os.utime(file, (int(file.stat().st_mtime),) * 2)
    assert run(moved, index).unchanged == 4
    assert status(index).archive == moved


def test_an_archive_copied_without_its_times_is_recognised_and_any_other_can_be_vouched_for(archive, index, tmp_path):
    copy = shutil.copytree(archive, tmp_path / "copy", copy_function=shutil.copy)
    assert [action for action, _ in run(copy, index, dry_run=True).planned] == ["changed"] * 4
    with pytest.raises(IndexerError, match="--same-archive"):
        run(archive / "news", index, dry_run=True)
    assert run(archive / "news", index, same_archive=True).moved == 2


def test_a_dry_run_lists_the_work_newest_first_and_changes_nothing(archive, index, add, no_cluster):
    for path in ("older.mp4", "b.mp4", "proxy/p.mp4", "newer.mp4"):
        add(path)
    (archive / "a.mp4").rename(archive / "z.mp4")
    (archive / "news/c.mp4").unlink()
    before = snapshot(index)
    listed = command("run", "--index", index, "--dry-run", "--prune", "--exclude", "proxy").splitlines()
    steps = ["move a.mp4 -> z.mp4", "prune news/c.mp4", "new newer.mp4", "changed b.mp4", "new older.mp4"]
    assert [" ".join(line.split()) for line in listed[:5]] == steps
    assert snapshot(index) == before
    run(archive, index.with_name("new"), dry_run=True)
    assert not index.with_name("new").exists()


def test_patterns_steer_a_run_and_make_nothing_missing(index, add):
    for path in ("news/e.mp4", "news/e_proxy.mp4", "sport/f.mp4"):
        add(path)
    summary = run(index=index, include="news", exclude=["*_proxy.*", "c.mp4"], ocr=QUICK, workers=1)
    assert statuses(index) == ALL_OK | {"news/e.mp4": "ok"}
    assert summary.pending == status(index).pending == 1


def test_new_settings_apply_to_new_files_and_are_remembered_and_only_redo_reprocesses(archive, index):
    def engines():
        return dict(table(index, "lines").fillna({"ocr_engine": "none"})[["path", "ocr_engine"]].values)

    assert run(index=index, ocr="none", workers=1).indexed == 0
    os.utime(captioned(archive / "new.mp4", [("New tonight", 0, 1)], 1), (0, 0))
    run(index=index, workers=1)
    assert engines() == dict.fromkeys(FIRST_NIGHT, QUICK) | {"new.mp4": "none"}
    assert status(index).outdated == 4
    before = ids(index)
    assert run(index=index, redo=True, include="news", workers=1).indexed == 2
    assert engines() == dict.fromkeys(FIRST_NIGHT, QUICK) | {"new.mp4": "none"}
    assert ids(index) == before
    assert status(index).outdated == 2


def test_a_time_limit_spreads_a_redo_over_nights(index, monkeypatch):
    next_task, begun = analysing.Analysing.next_task, []

    def two_a_night(self, deadline):
        task = next_task(self, deadline if len(begun) < 2 else 0)
        begun.extend([task] if task else [])
        return task

    assert run(index=index, redo=True, time_limit=1e-6, ocr=QUICK, workers=1).redo_left == status(index).redo_left == 4
    assert run(index=index).indexed == 0
    monkeypatch.setattr(analysing.Analysing, "next_task", two_a_night)
    times = table(index, "videos").indexed_at
    for left in (2, 0):
        begun.clear()
        assert run(index=index, redo=True, ocr=QUICK, workers=1).redo_left == left
        assert line_counts(index) == LINES
    assert (table(index, "videos").indexed_at > times).all()


def test_old_rows_stay_when_their_replacement_fails(archive, index):
    before = table(index, "lines")
    (archive / "b.mp4").write_bytes(b"ruined")
    summary = run(index=index, redo=True, include=["b.mp4", "d.mp4"], ocr="faulty:Crashes", workers=1)
    assert set(summary.failed) == {"b.mp4", "news/d.mp4"}
    pd.testing.assert_frame_equal(table(index, "lines"), before)


def test_a_deleted_shard_is_made_again(index, first_night):
    (index / "crops" / "000000.parquet").unlink()
    assert run(index=index, ocr=QUICK, workers=1).indexed == 4
    assert_same(index, first_night / "index")


def test_status(archive, index, add, tmp_path):
    (archive / "empty\x1b[2J.mp4" if os.name == "posix" else archive / "empty.mp4").touch()
    (archive / "b.mp4").unlink()
    run(index=index, ocr=QUICK, workers=1)
    add("waiting.mp4")
    report = json.loads(command("status", "--index", index, "--json"))
    assert report["videos"] == {"ok": 3, "partial": 0, "failed": 1, "missing": 1}
    assert (report["lines"], report["unread"], report["pending"]) == (6, 0, 1)
    assert report["hours"] == pytest.approx(6 / 3600, rel=0.02)
    assert [problem["status"] for problem in report["problems"] if problem["reason"]] == ["failed", "missing"]
    archive.rename(tmp_path / "unmounted")
    text = command(
        "status",
        "--index",
        index,
    )
    assert "not online" in text
    assert "missing  b.mp4: not found" in text
    assert "\x1b" not in text
