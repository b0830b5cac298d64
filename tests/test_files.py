"""Files as archives really hold them."""

import os
import shutil
import socket
import sys
import threading
import time
from types import SimpleNamespace

import av
import numpy as np
import pytest
from clips import captioned
from nights import QUICK, assert_same, background, line_counts, posix_only, spawned, statuses, table

from indexer.archive.fingerprint import fingerprint
from indexer.executor.on_dask import OnDask
from indexer.jobs.run import run
from indexer.pipeline.records import spans
from indexer.store import Index
from indexer.video.info import VideoInfo

NAMES = ["two words.mp4", "café.mp4", "東京/ニュース.mp4", "-rf.mp4", "LOUD.MP4", "50% [a].Mov"]
if sys.platform == "linux":
    NAMES += ["news:1.mp4", "new\nline.mp4", os.fsdecode(b"caf\xe9/d\xe9j\xe0.mp4"), r"caf\xe9/d\xe9j\xe0.mp4"]
UNDECODABLE = ["empty.mp4", "garbage.mp4", "playlist.mp4", "concat.mp4"]


def sound_with_cover(path):
    with av.open(str(path), "w", format="mp4") as output:
        sound, cover = output.add_stream("aac", rate=8000, layout="mono"), output.add_stream("png")
        codec = cover.codec_context
        codec.width, codec.height, codec.pix_fmt = 64, 64, "rgb24"
        cover.disposition = av.stream.Disposition.attached_pic
        output.mux(cover.encode(av.VideoFrame(64, 64, "rgb24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        output.mux(sound.encode(silence) + sound.encode() + cover.encode())


@pytest.fixture(scope="module")
def messy(masters, tmp_path_factory):
    """One run over an archive with every kind of file, its index inside it."""
    archive = tmp_path_factory.mktemp("messy") / "archive"
    hidden = [".snapshot/a.mp4", "#recycle/a.mp4", "$RECYCLE.BIN/a.mp4", "@eaDir/a.mp4", "._a.mp4", "../outside.mp4"]
    for name in [*NAMES, *hidden]:
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(masters / "market.mp4", archive / name)
    for name in ("notes.txt", "LOUD.srt", "poster.jpg", "empty.mp4"):
        (archive / name).touch()
    (archive / "garbage.mp4").write_bytes(np.random.default_rng(0).bytes(50_000))
    sound_with_cover(archive / "radio.mp4")
    if os.name == "posix":
        os.mkfifo(archive / "pipe.mp4")
        for link, target in {"loop": ".", "up": "..", "self.mp4": "self.mp4", "alias": "東京", "x.mp4": "gone"}.items():
            (archive / link).symlink_to(target)

    shown = [("Before the damage", 0, 2), ("After the damage", 8, 10)]
    encoding = {"size": (640, 192), "codec": "mpeg2video", "options": {"b": "2M", "g": "12"}}
    captioned(archive / "TAPE.MXF", shown[:1], 2, **encoding)
    whole = captioned(archive / "holed.ts", shown, 10, **encoding).read_bytes()
    middle = len(whole) // 2
    (archive / "holed.ts").write_bytes(whole[:middle] + np.random.default_rng(1).bytes(2048) + whole[middle + 2048 :])
    whole = captioned(archive / "cut.mkv", shown, 10, **encoding).read_bytes()
    (archive / "cut.mkv").write_bytes(whole[: len(whole) * 6 // 10])

    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (archive / "playlist.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        (archive / "concat.mp4").write_text("ffconcat version 1.0\nfile LOUD.MP4\n")
        summary = run(archive, archive / "index", ocr=QUICK, workers=2)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            server.accept()
    return SimpleNamespace(archive=archive, index=archive / "index", summary=summary)


def test_any_name_is_indexed_and_leads_back_to_its_file(messy):
    good = [path for path, status in statuses(messy.index).items() if status == "ok"]
    assert sorted(map(Index(messy.index).file, good)) == sorted(messy.archive / name for name in [*NAMES, "TAPE.MXF"])
    assert [line_counts(messy.index)[path] for path in good] == [1] * len(good)


def test_what_is_not_a_video_is_passed_over_and_counted(messy):
    assert len(statuses(messy.index)) == len(NAMES) + len(UNDECODABLE) + 3
    assert messy.summary.passed_over == 10 + 6 * (os.name == "posix")


def test_an_unreadable_file_fails_with_its_reason(messy):
    videos = table(messy.index, "videos").query("status == 'failed'")
    assert dict(videos[["path", "error"]].values) == messy.summary.failed
    assert set(videos.path) == set(UNDECODABLE)
    assert all(messy.summary.failed.values())
    assert not set(UNDECODABLE) & set(line_counts(messy.index))


def test_a_damaged_file_is_partial_and_keeps_the_text_around_the_damage(messy):
    videos, lines = table(messy.index, "videos").set_index("path"), table(messy.index, "lines")
    assert set(videos.query("status == 'partial'").error.dropna().index) == {"holed.ts", "cut.mkv"}
    assert list(lines.query("path == 'holed.ts'").start) == pytest.approx([0, 8], abs=0.2)
    assert list(lines.query("path == 'cut.mkv'").start) == [0]
    assert videos.duration["cut.mkv"] < 8


def test_what_will_not_decode_waits_until_the_user_asks(messy, no_cluster):
    again = run(index=messy.index)
    assert (again.ok, again.passed_over) == (True, messy.summary.passed_over)
    assert {path for _, path in run(index=messy.index, retry_failed=True, dry_run=True).planned} == set(UNDECODABLE)


@posix_only
def test_no_permission_costs_no_rows_and_is_tried_again(indexed, archive, index, add):
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root reads everything")
    before = line_counts(index)
    add("locked.mp4").chmod(0)
    (archive / "news").chmod(0)
    try:
        with background("run", "--index", index, "--prune", "--yes", "--ocr", QUICK, prefix=prefix) as process:
            assert "Cannot look into news: Permission denied" in process.communicate()[0]
    finally:
        (archive / "news").chmod(0o755)
    assert process.returncode == 1
    assert line_counts(index) == before
    assert dict(table(index, "videos").query("status != 'ok'")[["path", "error"]].values) == {
        "locked.mp4": "Permission denied"
    }
    (archive / "locked.mp4").chmod(0o644)
    assert run(index=index, ocr=QUICK, workers=1).indexed == 1


def test_a_file_still_being_copied_is_left_for_a_later_run(archive, index):
    whole = captioned(archive / "new.ts", [("First", 0, 1), ("Last", 5, 6)], 6, size=(320, 192)).read_bytes()
    done = threading.Event()

    def copy(file):
        while not done.wait(0.7):
            file.write(whole[file.tell() :][:188])

    with (archive / "new.ts").open("wb", buffering=0) as file:
        file.write(whole[: len(whole) // 376 * 188])
        copier = threading.Thread(target=copy, args=[file])
        copier.start()
        summary = run(archive, index, ocr="none", workers=1)
        done.set()
        copier.join()
        file.write(whole[file.tell() :])
    assert (summary.deferred, summary.pending, statuses(index)) == (1, 1, {})
    os.utime(archive / "new.ts", (time.time() - 60,) * 2)
    run(index=index, ocr=QUICK, workers=1)
    assert (statuses(index), line_counts(index)) == ({"new.ts": "ok"}, {"new.ts": 2})


def test_tapes_of_one_size_with_the_same_ends_are_told_apart(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(b"bars" * 2**20 + name.encode() * 2**20 + b"\0" * 2**22)
    assert fingerprint(tmp_path / "a") != fingerprint(tmp_path / "b")


def test_still_images_are_taken_when_asked_for_and_never_go_missing_by_a_setting(archive, index, masters, tmp_path):
    with av.open(masters / "market.mp4") as video:
        next(video.decode()).to_image().save(archive / "slide.JPG")
    os.utime(archive / "slide.JPG", (0, 0))
    assert run(archive, index).passed_over == 1
    for wanted in ("true", "false"):
        (tmp_path / "stills.toml").write_text(f"workers = 1\n[analysis]\nocr = 'none'\nstill_images = {wanted}")
        run(index=index, config=tmp_path / "stills.toml")
        assert (statuses(index), line_counts(index)) == ({"slide.JPG": "ok"}, {"slide.JPG": 1})


@pytest.mark.parametrize(
    ("duration", "seekable", "starts"),
    [(0, True, [0]), (170, True, [0]), (400, True, [0, 120, 240]), (400, False, [0]), (1e12, True, [0])],
)
def test_chunks_depend_on_the_video_alone(duration, seekable, starts):
    found = spans([VideoInfo(duration, 640, 360, "h264", 25.0, seekable=seekable)])
    assert [span[1:] for span in found] == list(zip(starts, [*starts[1:], float("inf")], strict=True))


def test_a_long_video_is_shared_out_and_gives_the_same_rows(archive, index, tmp_path):
    shown = [("Across the boundary", 115, 125), ("At the end", 236, 240)]
    captioned(archive / "long.mp4", shown, 240, size=(384, 192), rate=1, options={"g": "10"})
    run(archive, index, ocr="none", workers=2)
    assert table(index, "lines")[["start", "end"]].values.tolist() == [[115, 125], [236, 240]]
    assert list(table(index, "videos").duration) == [240]
    run(archive, tmp_path / "alone", ocr="none", workers=1)
    assert_same(index, tmp_path / "alone")


def test_a_long_video_that_was_cut_lasts_as_long_as_what_is_left(archive, index):
    whole = captioned(archive / "cut.mkv", [("Early", 1, 5)], 400, size=(384, 192), rate=1, options={"g": "5"})
    os.truncate(whole, whole.stat().st_size // 5)
    os.utime(whole, (0, 0))
    assert "cut short" in run(archive, index, ocr="none", workers=1).partial["cut.mkv"]
    assert 40 < table(index, "videos").duration[0] < 110


def test_memory_holds_a_bounded_number_of_tasks_however_many_files_wait(archive, index, monkeypatch):
    for n in range(200):
        (archive / f"{n}.mp4").touch()
        os.utime(archive / f"{n}.mp4", (n, n))
    submit, held = OnDask.submit, []

    def counted(self, task):
        submit(self, task)
        held.append((len(self._client.futures), len(self._client.cluster.scheduler.tasks)))

    monkeypatch.setattr(OnDask, "submit", counted)
    assert len(run(archive, index, ocr="none", workers=1).failed) == 200
    assert np.max(held) < 20


def test_a_plain_script_with_no_main_guard_gets_readings_and_imports_no_decoder(archive, index, add, tmp_path):
    add("a.mp4")
    (tmp_path / "script.py").write_text(
        "import sys\nfrom indexer.jobs.run import run\n"
        "print(run('archive', progress=False).lines, {'av', 'cv2', 'onnxruntime'} & set(sys.modules))"
    )
    with spawned([sys.executable, "script.py"], cwd=tmp_path) as process:
        assert process.communicate()[0] == "2 set()\n"
    assert list(table(index, "lines").text) == ["Harbour opens", "Storm warning"]
