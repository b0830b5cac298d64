"""Videos that outlast a night."""

import os
import random
import signal
from pathlib import Path

import pytest
from clips import captioned
from nights import QUICK, assert_same, background, line_counts, posix_only, statuses, table, wait_for

from indexer.archive.roots import File
from indexer.jobs import analysing, tasks
from indexer.jobs.packing import Packed
from indexer.jobs.run import run
from indexer.jobs.status import status
from indexer.jobs.unfinished import Unfinished
from indexer.store import Index

INLINE = {"cluster": "inline", "ocr": QUICK}
POISON = "This one line is much longer than any of the others"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """An archive with one video of six chunks, and its index."""
    folder = tmp_path_factory.mktemp("unbroken")
    shown = [("First", 10, 20), ("Across the boundary", 230, 250), (POISON, 420, 430), ("Last", 700, 710)]
    file = captioned(
        folder / "archive/long.mp4", shown, 720, size=(768, 192), times=range(0, 725, 5), options={"g": "2"}
    )
    os.utime(file, (1_800_000_000 - 10**8,) * 2)
    assert run(folder / "archive", folder / "index", **INLINE).lines == 4
    return folder


@pytest.fixture
def long(unbroken, archive):
    os.link(unbroken / "archive/long.mp4", archive / "long.mp4")


@pytest.fixture
def night(archive, index, monkeypatch):
    """A run that is out of time after so many tasks that decode. Returns the start of each chunk that it analysed."""
    next_task = analysing.Analysing.next_task

    def one_night(length, **options):
        starts, others = [], []

        def counted(self, deadline):
            task = next_task(self, deadline if len(starts + others) < length else 0)
            if task and task.function is tasks.analyse_span:
                starts.append(task.arguments[2].start)
            elif task and task.function is tasks.open_video and "long" not in task.arguments[1].name:
                others.append(task)
            return task

        monkeypatch.setattr(analysing.Analysing, "next_task", counted)
        run(archive, index, **INLINE | options)
        return starts

    return one_night


def test_a_file_that_needs_two_nights_is_finished_in_three_and_starves_no_other(long, unbroken, index, add, night):
    for n in range(6):
        os.utime(add(f"{n}.mp4", "market"), (n, n))
    assert night(3) == [0, 120, 240]
    assert (line_counts(index), status(index).backlog.unfinished) == ({}, 1)
    starts = night(3)
    assert 0 < len(statuses(index)) == 3 - len(starts)
    assert starts + night(3) == [360, 480, 600]
    ours = table(index, "lines").query("path == 'long.mp4'").reset_index(drop=True)
    assert ours.equals(table(unbroken / "index", "lines"))
    assert not (index / ".unfinished").exists()


@posix_only
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_finished_chunks_outlast_a_stop_and_a_kill(long, unbroken, archive, index, faulty_log, night, tmp_path, number):
    (tmp_path / "faulty.py").write_text(f"{Path(__file__).with_name('faulty.py').read_text()}\nQuick = Waits")
    options = ["--archive", archive, "--index", index, "--ocr", QUICK, "--workers=1"]
    with background("run", *options, cwd=tmp_path) as process:
        wait_for(lambda: faulty_log.exists() or process.poll())
        wait_for(lambda: [begun.records for begun in Unfinished(index).begun().values()] == [3])
        process.send_signal(number)
        process.communicate()
    assert (statuses(index), line_counts(index)) == ({}, {})
    assert status(index).runs[-1].ending == ("stopped" if number == signal.SIGTERM else "running, or killed")
    assert status(index).backlog.hours * 3600 == pytest.approx(360, abs=2)
    assert night(9) == [360, 480, 600]
    assert_same(index, unbroken / "index")


def test_crops_that_pile_up_are_committed_before_their_time(archive, index, add, monkeypatch):
    for name in ("a.mp4", "b.mp4", "c.mp4"):
        add(name, "market")
    monkeypatch.setattr("indexer.jobs.storing.MOST_WAITING_BYTES", 1)
    monkeypatch.setattr("indexer.executor.loop.COMMIT_SECONDS", 10**9)
    run(archive, index, **INLINE)
    assert Index(index).manifest.commit == 3


def test_chunks_that_were_made_with_other_settings_are_not_used(long, night):
    assert night(1) == night(1, ocr="none") == [0]
    assert night(1, ocr="none") == [120]


def test_the_chunks_of_a_file_that_is_gone_are_deleted(long, archive, index, night):
    night(1)
    (archive / "long.mp4").unlink()
    run(index=index)
    assert not (index / ".unfinished").exists()


def test_a_chunk_that_failed_is_the_only_one_to_be_done_again(long, unbroken, index, night, monkeypatch):
    from indexer.pipeline import chunk

    def fails_once(file, span, *rest, analyse=chunk.analyse_chunk):
        if span.start == 240:
            monkeypatch.setattr(chunk, "analyse_chunk", analyse)
            raise OSError(5, "I/O error")
        return analyse(file, span, *rest)

    monkeypatch.setattr(chunk, "analyse_chunk", fails_once)
    night(9)
    assert statuses(index) == {"long.mp4": "partial"}
    assert night(9) == [240]
    assert_same(index, unbroken / "index")


def test_a_file_that_cannot_be_cut_and_was_stopped_in_goes_last(archive, index, add, monkeypatch):
    os.utime(add("old.mp4", "market"), (5, 5))
    add("whole.mp4")
    monkeypatch.setattr(tasks, "LONGEST_AT_ONCE_SECONDS", 1.5)

    def stopped(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(analysing, "analyse_span", stopped)
    for expected in ({}, {"old.mp4": "ok"}):
        with pytest.raises(KeyboardInterrupt):
            monkeypatch.setattr("indexer.executor.loop.COMMIT_SECONDS", 0)
            run(archive, index, **INLINE)
        assert statuses(index) == expected


@pytest.mark.parametrize("seed", range(20))
def test_whatever_is_torn_or_spoilt_is_dropped_and_the_rest_is_used(tmp_path, seed):
    chance, unfinished, video = random.Random(seed), Unfinished(tmp_path), (File("a.mp4", 1, 1), "content", 5, 600.0)
    made = [Packed(chance.randbytes(40), (chance.randbytes(99),) * n, 0.0, True) for n in range(5)]
    chunks, sizes = unfinished.chunks_of(*video), []
    for number, chunk in enumerate(made):
        chunks.add(number, chunk)
        [file] = unfinished.folder.iterdir()
        sizes.append(file.stat().st_size)
    content, at = file.read_bytes(), chance.randrange(sizes[-1])
    file.write_bytes(content[:at] + (bytes([content[at] ^ 0xFF]) + content[at + 1 :]) * (seed % 2))
    assert len(unfinished.begun()) <= 1
    chunks = unfinished.chunks_of(*video)
    assert list(chunks.texts) == [number for number, size in enumerate(sizes) if size <= at]
    for number in range(len(chunks.texts), 5):
        chunks.add(number, made[number])
    assert unfinished.chunks_of(*video).images() == [chunk.images for chunk in made]
