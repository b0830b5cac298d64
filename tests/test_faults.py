"""Engines, processes and disks that fail."""

import os
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from nights import (
    FIRST_NIGHT,
    QUICK,
    assert_same,
    background,
    command,
    line_counts,
    posix_only,
    snapshot,
    statuses,
    table,
    wait_for,
)

from indexer.errors import IndexerError
from indexer.jobs.run import run
from indexer.jobs.status import status

pytestmark = posix_only

COMMIT_OFTEN = "from indexer.executor import loop; loop.COMMIT_SECONDS = 0.05"


@pytest.fixture
def poisoned(add, faulty_log):
    """Newest first, these come as good, bad, good."""
    add("last.mp4", "market")
    add("bad.mp4", "poison")
    add("first.mp4")


def attempts(log):
    return log.read_text().split() if log.exists() else []


@pytest.mark.parametrize(
    ("engine", "reason", "tries", "retry"),
    [("Crashes", "crashed", 2, False), ("Hangs", "no progress", 2, True)],
)
def test_a_file_that_breaks_its_worker_costs_itself_alone(
    poisoned, archive, index, faulty_log, tmp_path, engine, reason, tries, retry
):
    (tmp_path / "night.toml").write_text("hang_timeout = '1.5s'\nworkers = 1" if engine == "Hangs" else "workers = 1")
    options = ["--index", index, "--config", tmp_path / "night.toml"]
    assert reason in command("run", "--archive", archive, "--ocr", f"faulty:{engine}", *options, code=1)
    assert statuses(index) == {"bad.mp4": "failed", "first.mp4": "ok", "last.mp4": "ok"}
    assert len(set(attempts(faulty_log))) == tries
    assert not any(psutil.pid_exists(int(pid)) for pid in attempts(faulty_log))
    assert run(index=index, dry_run=True).planned == [("retry", "bad.mp4")] * retry
    if retry:
        assert "1 failed again" in command("run", "--ocr", f"faulty:{engine}", *options, code=0)


@pytest.mark.parametrize("engine", ["CrashesOnce", "KilledTwice"])
def test_a_worker_that_dies_does_not_count_against_the_file(poisoned, archive, index, engine):
    assert run(archive, index, ocr=f"faulty:{engine}", workers=1).ok
    assert line_counts(index) == {"first.mp4": 2, "bad.mp4": 1, "last.mp4": 1}


def test_a_line_that_the_engine_failed_on_is_read_by_the_next_run_from_its_crop(poisoned, archive, index):
    summary = run(archive, index, ocr="faulty:RaisesOnce", workers=1)
    assert (summary.ok, list(summary.partial), status(index).unread) == (False, ["bad.mp4"], 1)
    assert "the licence server is down" in table(index, "videos").traceback.dropna().item()
    assert run(index=index, ocr="faulty:RaisesOnce", workers=1).indexed == 0
    assert table(index, "videos").error.isna().all()
    assert table(index, "lines").text.notna().all()


def test_a_missing_engine_stops_the_run_and_is_not_remembered(indexed, archive, index, tmp_path):
    before = snapshot(index)
    assert "no_such_module" in command("run", "--index", index, "--ocr", "no_such_module:Engine", code=3)
    assert snapshot(index) == before
    assert "unknown OCR" in command("run", "--archive", archive, "--index", tmp_path / "new", "--ocr", "best", code=2)
    assert not (tmp_path / "new").exists()


@pytest.fixture
def waiting(poisoned, archive, index, faulty_log, tmp_path, request):
    """A run that has finished one video and is held in the second, until the log is deleted."""
    (tmp_path / "night.toml").write_text("hang_timeout = 3\nworkers = 1\n[analysis]\nocr = 'faulty:Waits'")
    options = ["--archive", archive, "--index", index, "--config", tmp_path / "night.toml"]
    with background("run", *options, before=getattr(request, "param", "")) as process:
        wait_for(lambda: attempts(faulty_log) or process.poll())
        time.sleep(0.3)
        yield process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_commits_what_is_finished(waiting, index, faulty_log, number):
    os.killpg(waiting.pid, number)
    output = waiting.communicate()[0]
    assert waiting.returncode == 128 + number
    assert "Traceback" not in output
    assert statuses(index) == {"first.mp4": "ok"}
    assert status(index).pending == 2
    assert not any(psutil.pid_exists(int(pid)) for pid in attempts(faulty_log))


@pytest.mark.parametrize("waiting", [COMMIT_OFTEN], indirect=True, ids=["committing"])
def test_a_run_holds_its_index_alone_and_kill_9_leaves_no_lock_and_no_worker(waiting, index, faulty_log):
    wait_for(lambda: statuses(index) == {"first.mp4": "ok"})
    for name in ("run", "ocr"):
        assert "another run" in command(name, "--index", index, code=3)
    family = [psutil.Process(waiting.pid), *psutil.Process(waiting.pid).children()]
    assert {each.laddr.ip for process in family for each in process.net_connections()} <= {"127.0.0.1"}
    waiting.kill()
    waiting.communicate(timeout=30)  # returns when the worker, which shares the pipe, has gone too
    assert run(index=index, ocr=QUICK, workers=1).indexed == 2


def test_a_sleep_longer_than_the_hang_timeout_is_no_hang(waiting, index, faulty_log):
    os.killpg(waiting.pid, signal.SIGSTOP)
    time.sleep(3.2)
    os.killpg(waiting.pid, signal.SIGCONT)
    time.sleep(0.4)
    faulty_log.unlink()
    assert waiting.wait(60) == 0
    assert attempts(faulty_log) == []
    assert set(statuses(index).values()) == {"ok"}


def test_an_archive_that_goes_away_in_mid_run_fails_no_file(waiting, archive, index, faulty_log, tmp_path):
    archive.rename(tmp_path / "unmounted")
    faulty_log.unlink()
    assert "went away" in waiting.communicate()[0]
    assert waiting.returncode == 3
    assert "failed" not in statuses(index).values()


def test_after_a_full_disk_the_next_run_ends_as_an_unbroken_one(first_night, archive, index):
    shutil.copytree(first_night / "archive", archive, dirs_exist_ok=True)
    run(archive, index, ocr=QUICK, include="a.mp4", workers=1)
    before = table(index, "lines")
    room = (index / "crops" / "000000.parquet").stat().st_size + 4000
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    with background("run", "--index", index, "--ocr", QUICK, before=limit) as process:
        assert "cannot write to the index" in process.communicate()[0]
    assert process.returncode == 3
    assert table(index, "lines").equals(before)
    assert not list(index.glob(".*/"))
    assert run(index=index, ocr=QUICK, workers=1).indexed == len(FIRST_NIGHT) - 1
    assert_same(index, first_night / "index")


def test_an_index_that_is_a_file_is_refused(archive, index):
    index.touch()
    with pytest.raises(IndexerError, match="not a folder"):
        run(archive, index)


def test_a_terminal_gets_a_bar_and_a_log_gets_lines(archive, index, add):
    import pty
    import termios

    add("a.mp4")
    options = ["run", "--archive", archive, "--index", index, "--ocr=none", "--redo"]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with background(*options, stderr=terminal) as process:
        assert "Indexed 1 video" in process.communicate()[0]
    os.set_blocking(screen, False)
    assert re.search(r"\rIndexing 100%\|.*left, 1 of 1 files, \d+x real time", os.read(screen, 10_000).decode())
    os.close(screen), os.close(terminal)
    stamp = r"\n\d{4}-\d\d-\d\d \d\d:\d\d:\d\d "
    with background(*options, before="from indexer import progress; progress._LOG_SECONDS = 0") as process:
        assert re.search(stamp + r"Indexing 100%, 1 of 1 files, \d+x real time, 00:00 left\n", process.communicate()[0])


def test_at_the_time_limit_the_begun_video_is_finished_and_no_other_is_begun(poisoned, archive, index, faulty_log):
    def pass_the_limit():
        wait_for(lambda: attempts(faulty_log))
        patch.setattr(time, "time", lambda now=time.time: now() + 120)
        faulty_log.unlink()

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as threads:
        threads.submit(pass_the_limit)
        summary = run(archive, index, ocr="faulty:Waits", workers=1, time_limit="2m")
    assert (summary.ok, summary.pending) == (True, 1)
    assert statuses(index) == {"first.mp4": "ok", "bad.mp4": "ok"}
