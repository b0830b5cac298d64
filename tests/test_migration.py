"""The frozen index of format 1, and indexes whose columns someone has changed."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from nights import background, command, posix_only, snapshot, table
from stored import line, write_index

import indexer
from indexer.search import export, search
from indexer.search.searcher import Searcher
from indexer.store import Index
from indexer.store.schema import FORMAT_VERSION, TABLES
from indexer.web.app import create_app

FROZEN = Path(__file__).parent / "format1"
pytestmark = pytest.mark.filterwarnings("ignore:Part of the archive")


@pytest.fixture
def released(archive, index, tmp_path):
    """The frozen index, and its archive with the times that it had."""
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    for video in pd.concat(pd.read_parquet(index / name) for name in ("videos", "skipped")).itertuples():
        if video.status != "missing":
            os.utime(archive / video.path, ns=(video.mtime_ns,) * 2)
    manifest = index / "index.json"
    manifest.write_text(manifest.read_text().replace('"/media/archive"', json.dumps(str(archive))))


def assert_whole(index):
    """Every value that the first release wrote is still there."""
    for name in ("lines", "crops", "videos"):
        old = table(FROZEN / "index", name)
        pd.testing.assert_frame_equal(table(index, name)[old.columns], old)


def assert_upgraded(index):
    assert_whole(index)
    assert Index(index).manifest.format == FORMAT_VERSION
    for name, schema in TABLES.items():
        assert all(list(pd.read_parquet(shard).columns) == schema.names for shard in Index(index).shards(name))
    assert table(index, "lines").script.value_counts().to_dict() == {"Latn": 6, "Cyrl": 1}
    blocks = pd.read_parquet(index / "blocks").explode("line_ids").sort_values("line_ids")
    assert (
        blocks[["line_ids", "block_id"]].values.tolist()
        == table(index, "lines")[["line_id", "block_id"]].values.tolist()
    )
    videos = table(index, "videos").set_index("path")
    assert videos.query("unreadable > 0").unreadable.to_dict() == {"hebrew.mp4": 1}
    assert (videos.cause["cut.mkv"], videos.timecode_rate["slate.mov"]) == ("damage", 25)


def assert_usable(index, output):
    [hit] = search("reel slate", index).itertuples()
    assert hit.timecode == "10:00:01:01"
    assert search("продолжение", index).ocr_engine.tolist() == ["tesseract:rus"]
    assert len(pd.read_csv(export(output / "all.csv", index=index, overwrite=True)[0])) == 9
    assert len(export(output / "subtitles", "srt", index, overwrite=True)) == 5
    page = create_app(Searcher(index)).test_client()
    assert "Reel one slate" in page.get(f"/video/{hit.video_id}").text
    assert hit.line_id in page.get("/?q=slate").text
    assert page.get(f"/crop/{hit.video_id}/{hit.line_id}").mimetype == "image/jpeg"
    assert page.get(f"/frame/{hit.video_id}?t=1.5").mimetype == "image/jpeg"
    report = indexer.status(index)
    assert (report.lines, report.unread, report.unreadable, report.pending) == (9, 1, 1, 0)


def test_a_correction_upgrades_format_1(released, index, tmp_path):
    [file] = export(tmp_path / "all.csv", index=index)
    file.write_text(file.read_text("utf-8").replace("Reel one slate", "Reel two slate"), "utf-8")
    assert len(indexer.correct(file, index).changed) == 1
    assert search("reel two", index).machine_text.tolist() == ["Reel one slate"]
    assert Index(index).manifest.format == FORMAT_VERSION


def test_format_1_is_used_as_it_is_and_read_only(released, index, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (index / ".cache").touch()  # unlike permissions, this stops root too
    before = snapshot(index)
    assert_usable(index, tmp_path)
    assert indexer.run(index=index, dry_run=True).planned == [("missing", "gone.mp4")]
    assert snapshot(index) == before


def test_the_first_run_upgrades_it_and_decodes_nothing(released, index, tmp_path, no_cluster):
    crops = snapshot(index / "crops")
    assert indexer.run(index=index).unchanged == 7
    assert_upgraded(index)
    assert_usable(index, tmp_path)
    assert snapshot(index / "crops") == crops


def test_ocr_upgrades_it_without_the_videos(released, archive, index):
    shutil.rmtree(archive)
    indexer.read_stored(index, include="nothing")
    assert_upgraded(index)
    assert indexer.read_stored(index, workers=1).read == 1
    assert search("not read yet", index).path.tolist() == ["unread.mp4"]
    assert pd.read_parquet(index / "blocks").query("path == 'unread.mp4'").text.tolist() == ["Not read yet"]


KILL_AT_STEP = """
import itertools, os
steps = itertools.count()
def fatal(function):
    return lambda *arguments, **options: os._exit(9) if next(steps) == {} else function(*arguments, **options)
os.fsync, os.rename, os.replace, os.rmdir = map(fatal, (os.fsync, os.rename, os.replace, os.rmdir))
"""


@posix_only
def test_a_kill_at_any_step_of_the_upgrade_loses_nothing(released, index, tmp_path, no_cluster):
    for step in range(100):
        copy = shutil.copytree(index, tmp_path / f"killed{step}")
        with background("run", "--index", copy, before=KILL_AT_STEP.format(step)) as process:
            if process.wait() == 0:
                break
        assert process.returncode == 9
        assert_whole(copy)
        assert_usable(copy, tmp_path)
        indexer.run(index=copy)
        assert_upgraded(copy)
    assert 15 < step < 99


def rewrite(index, name, change):
    [shard] = Index(index).shards(name)
    change(pd.read_parquet(shard)).to_parquet(shard)


@pytest.mark.parametrize("name", ["lines", "crops", "videos"])
def test_a_commit_keeps_columns_that_someone_has_added(index, name):
    write_index(index, {"a.mp4": [line("First")]})
    rewrite(index, name, lambda rows: rows.assign(note="checked"))
    write_index(index, {"b.mp4": [line("Second")]})
    assert pd.read_parquet(index / name).note.fillna("").tolist() == ["checked", ""]
    assert search("second", index).path.tolist() == ["b.mp4"]


@pytest.mark.parametrize(("name", "column"), [("lines", "start"), ("videos", "status")])
def test_a_missing_column_is_named(index, name, column):
    write_index(index, {"a.mp4": [line("First")]})
    rewrite(index, name, lambda rows: rows.drop(columns=column))
    assert f"000000.parquet has no column {column}" in command("search", "first", "--index", index, code=3)


def test_the_default_engine_reads_what_the_first_release_could_not(released, archive, index):
    shutil.rmtree(archive)
    assert indexer.read_stored(index, everything=True, workers=1).read == 9
    assert search("מירושלים", index)[["path", "script"]].values.tolist() == [["hebrew.mp4", "Hebr"]]
    assert indexer.read_stored(index, everything=True).read == 0
