import json
import os
import shutil
import threading

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nights import line_counts, posix_only, snapshot, table
from stored import line, write_index

from indexer.errors import IndexerError, UsageError
from indexer.store import Index, Video, matcher, real_path, stored_path, writer
from indexer.store.reconcile import reconcile
from indexer.store.schema import TABLES
from indexer.store.writer import open_writer


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(writer, "CAPACITY", {"crops": 30, "lines": 5, "videos": 3, "skipped": 3})


def lines(text, count):
    return [line(text, n, image=text.encode()) for n in range(count)]


def contents(index):
    """For each path, its lines' texts, which the crops must spell too."""
    rows = table(index, "lines").merge(table(index, "crops"), on="line_id", how="outer", validate="1:1")
    assert list(rows.text) == [image.decode() for image in rows.image]
    found = {path: list(group.text) for path, group in rows.groupby("path")}
    assert {video.path: video.lines for video in Index(index).videos() if video.lines} == line_counts(index)
    return found


def test_empty_tables_open_in_pandas_with_their_columns(index):
    write_index(index, {})
    for name, schema in TABLES.items():
        frame = pd.read_parquet(index / name)
        assert frame.empty
        assert list(frame.columns) == schema.names
    assert Video._fields == tuple(TABLES["videos"].names)


def test_any_text_survives(index):
    texts = ['"quoted" \\ \n\x00', "2020-01-01", "null", "東京 𝄞", "\u2028"]
    write_index(index, {"a": [line(text) for text in [*texts, "bad \udc80"]]})
    assert list(table(index, "lines").text) == [*texts, "bad ?"]


def test_files_grow_with_bytes_and_not_with_commits(index, monkeypatch):
    monkeypatch.setitem(writer.CAPACITY, "lines", 40)
    for n in range(30):
        write_index(index, {f"{n}.mp4": lines("x", 2)})
    assert [len(Index(index).shards(name)) for name in ("lines", "crops", "videos")] == [2, 1, 1]


def test_crops_are_found_by_id(index):
    write_index(index, {"a": [line("x", image=str(n).encode()) for n in range(600)], "b": lines("b", 1)})
    [a] = (video for video in Index(index).videos() if video.path == "a")
    wanted = {f"{a.video_id}-{n:06}": str(n).encode() for n in (0, 300, 599)}
    assert Index(index).crops(a.crops_shard, [*wanted, "unknown"]) == wanted


STEPS = st.tuples(
    st.sampled_from(["put", "put", "move", "remove", "commit"]), st.sampled_from("abcde"), st.integers(0, 4)
)


@settings(max_examples=25)
@given(st.lists(STEPS, max_size=20))
def test_any_history_leaves_each_video_whole_in_one_shard(tmp_path_factory, steps):
    index, expected = tmp_path_factory.mktemp("history"), {}
    with pytest.MonkeyPatch.context() as patch, open_writer(index) as store:
        patch.setattr(writer, "CAPACITY", {"crops": 10, "lines": 5, "videos": 2, "skipped": 2})
        for n, (action, key, count) in enumerate(steps):
            old = store.videos.get(key)
            if action == "put":
                store.put(Video(key, old.path if old else key, "ok"), lines(f"t{n}", count), replaces=old)
                expected[key] = [f"t{n}"] * count
            elif action == "move" and old:
                store.update(old._replace(path=f"{key}{n}"))
            elif action == "remove" and old:
                store.remove(old)
                del expected[key]
            elif action == "commit":
                store.commit()
        store.commit()
    assert contents(index) == {store.videos[key].path: texts for key, texts in expected.items() if texts}
    owners = [key for shard in Index(index).shards("lines") for key in set(pd.read_parquet(shard).video_id)]
    assert len(owners) == len(set(owners))


def test_a_commit_killed_at_any_step_is_all_or_nothing(index, tmp_path, small_shards, monkeypatch):
    write_index(index, {"a": lines("old", 5), "b": lines("b", 4)})
    before, states = contents(index), []

    def copied_first(function):
        def step(*arguments, **options):
            states.append(shutil.copytree(index, tmp_path / f"state{len(states)}"))
            return function(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        for name in ("fsync", "rename", "replace", "rmdir"):
            patch.setattr(os, name, copied_first(getattr(os, name)))
        write_index(index, {"a": lines("new", 3), "c": lines("c", 6), "d": lines("d", 2)})
    after, outcomes = contents(index), []
    for state in states:
        for path, seen in table(state, "lines").groupby("path"):
            assert list(seen.text) in (before.get(path), after[path])
        with open_writer(state):
            outcomes.append(contents(state))
        assert not list(state.glob(".*/"))
    decided = outcomes.index(after)
    assert 0 < decided < len(states) - 5
    assert outcomes == [before] * decided + [after] * (len(states) - decided)


@posix_only
def test_a_reader_during_commits_sees_whole_videos_once(index, small_shards):
    write_index(index, {"0": lines("t", 3)})
    night = threading.Thread(target=lambda: [write_index(index, {str(n % 7): lines(f"t{n}", 3)}) for n in range(60)])
    night.start()
    while night.is_alive():
        seen = pd.read_parquet(index / "lines").groupby("path").text
        assert set(seen.size()) == {3}
        assert set(seen.nunique()) == {1}
    assert len(contents(index)) == 7


def test_a_backup_taken_during_a_commit_is_reconciled(index, tmp_path):
    write_index(index, {"a": lines("a", 2)})
    shutil.copytree(index / "videos", tmp_path / "older")
    write_index(index, {"b": lines("b", 2)})
    shutil.copytree(tmp_path / "older", index / "videos", dirs_exist_ok=True)
    with open_writer(index) as store:
        reconcile(store)
        store.commit()
    assert contents(index) == {"a": ["a", "a"], "b": ["b", "b"]}
    assert {video.path: video.retry for video in Index(index).videos()} == {"a": False, "b": True}


def test_a_damaged_shard_is_named_and_a_deleted_one_is_made_again(index, small_shards):
    write_index(index, {"a": lines("a", 5), "b": lines("b", 5)})
    shard = Index(index).shards("lines")[1]
    shard.write_bytes(b"not Parquet")
    with open_writer(index) as store, pytest.raises(IndexerError, match=r"000001\.parquet.*delete it"):
        reconcile(store)
    shard.unlink()
    with open_writer(index) as store:
        reconcile(store)
    assert {video.path: video.retry for video in store.videos.values()} == {"a": False, "b": True}


def test_a_newer_format_is_refused_untouched(index):
    write_index(index, {"a": lines("a", 1)})
    (index / "index.json").write_text(json.dumps({"format": 99}))
    before = snapshot(index)
    for opener in (Index, lambda folder: open_writer(folder).__enter__()):
        with pytest.raises(IndexerError, match="format 99"):
            opener(index)
    assert snapshot(index) == before


def test_a_folder_with_other_tables_is_not_taken_over(index):
    (index / "videos").mkdir(parents=True)
    (index / "videos" / "holiday.mp4").touch()
    with pytest.raises(UsageError, match="in the way"):
        write_index(index, {})


def test_a_writer_that_the_lock_did_not_stop_is_noticed(index):
    write_index(index, {})
    with open_writer(index) as store:
        store.put(Video("mine", "mine", "ok"), lines("mine", 1))
        elsewhere = writer.Writer(index)
        elsewhere.put(Video("theirs", "theirs", "ok"), lines("theirs", 1))
        elsewhere.commit()
        with pytest.raises(IndexerError, match="another run"):
            store.commit()
    assert contents(index) == {"theirs": ["theirs"]}


@posix_only
@given(st.lists(st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9", b"\xc3\xa9", b"\xc3", b"a"]), min_size=1))
def test_a_stored_path_is_utf8_and_leads_back_to_the_file(tmp_path_factory, pieces):
    name, root = os.fsdecode(b"".join(pieces)), tmp_path_factory.getbasetemp()
    assert real_path(root, stored_path(name).encode().decode()) == root / name


@pytest.mark.parametrize(
    ("pattern", "selected"),
    [
        ("*.mxf", ["news/2024/a.MXF"]),
        ("news", ["news/2024/a.MXF", "old/news/b.mp4"]),
        ("news/", ["news/2024/a.MXF", "old/news/b.mp4"]),
        ("./news", ["news/2024/a.MXF"]),
        ("news/*", ["news/2024/a.MXF"]),
        ("**/*.mp4", ["old/news/b.mp4", "cafe\u0301 [2020].mp4"]),
        ("b.mp4", ["old/news/b.mp4"]),
        ("Café [2020].mp4", ["cafe\u0301 [2020].mp4"]),
        ("new", []),
    ],
)
def test_patterns(pattern, selected):
    paths = ["news/2024/a.MXF", "old/news/b.mp4", "cafe\u0301 [2020].mp4"]
    assert list(filter(matcher([pattern]), paths)) == selected
