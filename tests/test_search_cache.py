import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from nights import background, posix_only
from stored import line, write_index

from indexer.search import cache, search
from indexer.search.query import Filters, parse_query
from indexer.search.searcher import Searcher
from indexer.store import Index, writer


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Twelve videos in twelve shards."""
    monkeypatch.setitem(writer.CAPACITY, "lines", 2)
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / "own" / name)
    videos = {f"{n:02}.mp4": [line(f"report {n}"), line("weather", 5)] for n in range(12)}
    return write_index(tmp_path / "index", videos)


def segments(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.rglob("*.arrow")}


def test_a_night_rebuilds_only_what_it_changed(index):
    assert len(search("report", index)) == 12
    before = segments(index)
    write_index(index, {"new.mp4": [line("report tonight")]})
    assert search("tonight", index).path.tolist() == ["new.mp4"]
    assert before.items() < segments(index).items()

    write_index(index, {"03.mp4": [line("corrected")]})
    assert search("report 3", index).empty
    assert search("corrected", index).path.tolist() == ["03.mp4"]
    assert len(before.keys() - segments(index).keys()) == 1


def test_ranking_and_repeats_span_segments(index):
    write_index(index, {"last.mp4": [line("weather warning tonight")]})
    assert search("weather", index, limit=6).path.tolist() == [*(f"0{n}.mp4" for n in range(4)), "last.mp4", "04.mp4"]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_rebuilds_itself(index, kept):
    expected = search("report", index).line_id.tolist()
    for file in index.rglob("*.arrow"):
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content[: int(len(content) * kept)])
    assert search("report", index).line_id.tolist() == expected


def test_an_index_that_cannot_be_written_to(index, tmp_path):
    (index / ".cache").touch()  # unlike permissions, this stops root too
    assert len(search("report", index)) == 12
    own = segments(tmp_path / "own")
    assert own and not segments(index)
    assert len(search("weather", index)) == 12
    assert segments(tmp_path / "own") == own


def test_nowhere_to_keep_a_cache(index):
    for folder in cache.Cache(Index(index)).folders:
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.touch()
    assert len(search("report", index)) == 12


def test_first_searches_at_once(index):
    command = [sys.executable, "-m", "indexer", "search", "report", "--index", index]
    searches = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [len(process.communicate()[0].splitlines()) for process in searches] == [12, 12, 12]


def test_searching_while_a_run_commits(index):
    searcher, counts = Searcher(index), []
    with ThreadPoolExecutor(1) as pool:
        night = pool.submit(lambda: [write_index(index, {f"n{n}.mp4": [line("report")]}) for n in range(12)])
        while len(counts) < 3 or not night.done():
            hits = searcher.find(parse_query("report"), Filters())
            ids = hits.table(hits.best())["line_id"].to_pylist()
            assert len(set(ids)) == len(ids)
            counts.append(len(ids))
        night.result()
    assert counts == sorted(counts)
    assert len(searcher.find(parse_query("report"), Filters())) == 24


def test_a_zeroed_block_anywhere_in_the_cache_changes_no_hit(tmp_path):
    index = write_index(tmp_path / "index", {"a.mp4": [line(f"report {n}", 5 * n) for n in range(300)]})
    serving = Searcher(index)
    serving.segments()
    [file] = index.rglob("*.arrow")
    for block in range(0, file.stat().st_size - 4096, 4096):
        times = file.stat().st_atime_ns, file.stat().st_mtime_ns
        with file.open("r+b") as stream:
            stream.seek(block)
            stream.write(bytes(4096))
        os.utime(file, ns=times)
        hits = (serving if block % 8192 else Searcher(index)).find(parse_query("report"), Filters())
        assert sorted(hits.table(hits.best())["text"].to_pylist()) == sorted(f"report {n}" for n in range(300))


@posix_only
def test_a_full_disk_changes_no_hit(index, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    env = {"XDG_CACHE_HOME": str(tmp_path / "own")}
    with background("search", "report", "--index", index, before=full, env=env) as process:
        assert process.communicate()[0].count("[report]") == 12
    assert process.returncode == 0
