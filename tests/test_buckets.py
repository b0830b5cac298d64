"""Roots in object storage."""

import json
import os
import random
import re
import shutil
import socket
from importlib.util import find_spec
from itertools import count

import fsspec
import numpy as np
import pandas as pd
import pytest
from buckets import KEY, SECRET, TOKEN, Gateway, aws_settings, seaweed
from clips import captioned, encode, scenery
from nights import QUICK, command, line_counts, snapshot, statuses, table

from indexer.archive.fingerprint import fingerprint
from indexer.jobs.run import run
from indexer.jobs.status import status
from indexer.pipeline.records import spans
from indexer.remote import Remote, blocks, paced, pinned, stores
from indexer.search.searcher import Searcher
from indexer.video import probe, read_frames
from indexer.web.app import create_app

needs_s3 = pytest.mark.skipif(not (shutil.which("weed") and find_spec("s3fs")), reason="needs SeaweedFS and s3fs")
INLINE = {"cluster": "inline", "ocr": QUICK}
_numbers = count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")) as store, Gateway(store) as gateway:
        yield gateway


@pytest.fixture
def s3(server, monkeypatch, masters):
    """The gateway, with `root`, an empty place in the bucket, and `put` to fill that."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in (aws_settings(server.url) | {"AWS_MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(stores, "_connections", {})
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 2)
    monkeypatch.setattr("indexer.jobs.storing.QUIET_SECONDS", 0)
    prefix = f"night {next(_numbers)}"

    def put(objects):
        """Each is bytes, or the name of a master."""
        read = {key: (masters / f"{v}.mp4").read_bytes() if isinstance(v, str) else v for key, v in objects.items()}
        server.store.put("archive", {f"{prefix}/{key}": content for key, content in read.items()})

    server.reset()
    server.root, server.prefix, server.put = f"s3://archive/{prefix}", prefix, put
    return server


def fetched(s3, name):
    return sum(request.sent for request in s3.requests if request.path.endswith(name))


def reading(name):
    return lambda handler: handler.command == "GET" and handler.path.endswith(name)


@needs_s3
def test_a_bucket_gives_the_rows_of_a_folder_and_a_quiet_night_only_lists(s3, archive, index, add, tmp_path):
    for name in ("a.mp4", "news/50% [b]+c?é#.mp4", "#recycle/d.mp4"):
        add(name)
    shown = [("Before", 0, 1), ("After", 2, 3)]
    stream = captioned(archive / "tape.ts", shown, 3, size=(384, 192), codec="mpeg2video").read_bytes()
    (archive / "cut.ts").write_bytes(stream[: len(stream) // 2])
    (archive / "notes.txt").write_text("notes")
    (archive / "concat.mp4").write_text(f"ffconcat version 1.0\nfile {archive / 'a.mp4'}\n")
    (archive / "list.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{s3.url}/x.ts\n#EXT-X-ENDLIST\n")
    files = {file.relative_to(archive).as_posix(): file.read_bytes() for file in archive.rglob("*.*")}
    s3.put(files)
    ours, theirs = run(s3.root, index, ocr=QUICK, workers=1), run(archive, tmp_path / "disk", **INLINE)
    assert (ours.failed, ours.partial, ours.passed_over_by) == (theirs.failed, theirs.partial, theirs.passed_over_by)
    assert (set(ours.failed), ours.lines > 5) == ({"concat.mp4", "list.mp4"}, True)
    for name in ("lines", "crops"):
        pd.testing.assert_frame_equal(table(index, name), table(tmp_path / "disk", name))
    assert [fetched(s3, name) for name in ("/a.mp4", "/tape.ts", "/x.ts")] == [len(files["a.mp4"]), len(stream), 0]

    s3.reset()
    before = snapshot(index)
    assert run(index=index).unchanged == 6
    assert [request.is_listing for request in s3.requests] == [True]
    assert snapshot(index) == before


@needs_s3
def test_a_listing_is_paged_and_one_that_breaks_off_makes_nothing_missing(s3, archive, index, add, monkeypatch):
    monkeypatch.setattr(stores, "PAGE_KEYS", 10)
    s3.put({f"{n:04}.txt": b"" for n in range(15)} | {"z.mp4": "market"})
    add("a.mp4")
    assert run([archive, f"cloud={s3.root}"], index, **INLINE).passed_over == 15
    assert sum(request.is_listing for request in s3.requests) == 2
    s3.fault = lambda handler: (500, "InternalError") if "continuation" in handler.path else None
    assert "InternalError" in run(index=index, prune=True, yes=True).offline["cloud"]
    assert statuses(index) == {"a.mp4": "ok", "cloud/z.mp4": "ok"}


@needs_s3
def test_a_large_object_that_workers_share_costs_little_more_than_its_bytes(s3, tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (9, 96, 160), np.uint8)
    lossless = {"preset": "ultrafast", "qp": "0", "g": "1"}
    file = encode(tmp_path / "a.mov", lambda time: pictures[round(time * 2) % 9], 600, 2, options=lossless)
    s3.put({"a.mov": file.read_bytes()})
    remote = pinned(Remote(f"{s3.root}/a.mov"))
    fingerprint(remote)
    for info, start, end in spans([probe(remote)]):
        blocks._held.clear()  # each chunk falls to another worker
        with read_frames(paced(remote, info.duration), info, max(start - 2, 0), end + 1) as frames:
            assert {frame.time for frame in frames} >= {start + n / 2 for n in range(240)}
    assert 1 < fetched(s3, "a.mov") / file.stat().st_size < 1.3


@needs_s3
@pytest.mark.parametrize(
    ("fault", "reason"),
    [((503, "SlowDown"), "throttling"), ("drop", "dropped"), ((400, "ExpiredToken"), "have expired")],
)
def test_trouble_at_the_store_passes(s3, index, caplog, fault, reason):
    s3.put({"bad.mp4": "harbour", "hiccup.mp4": "market"})
    hiccups = [fault]
    s3.fault = lambda h: fault if reading("bad.mp4")(h) else hiccups.pop() if hiccups and reading(".mp4")(h) else None
    output = command("run", "--archive", s3.root, "--index", index, "--cluster=inline", "--ocr", QUICK, code=1)
    assert (statuses(index), hiccups) == ({"bad.mp4": "failed", "hiccup.mp4": "ok"}, [])
    assert reason in output
    told = output + caplog.text + table(index, "videos").to_csv() + repr(snapshot(index))
    assert not any(secret in told for secret in (KEY, SECRET, TOKEN))
    s3.reset()
    assert run(index=index, **INLINE).ok
    assert line_counts(index) == {"bad.mp4": 2, "hiccup.mp4": 1}


@needs_s3
def test_a_read_that_fails_in_the_middle_of_a_video_is_not_taken_for_damage(s3, tmp_path):
    file = encode(tmp_path / "a.mkv", lambda time: scenery(seed=round(time * 25)), 8, codec="ffv1", options={})
    s3.put({"a.mkv": file.read_bytes()})

    def late(handler):
        end = int(handler.headers.get("Range", "-0").split("-")[1])
        return (403, "AccessDenied") if 0.5 < end / file.stat().st_size < 0.9 else None

    remote, s3.fault, times = pinned(Remote(f"{s3.root}/a.mkv")), late, []
    with pytest.raises(OSError, match="denies access"), read_frames(paced(remote, 600), probe(file)) as frames:
        times.extend(frame.time for frame in frames)
    assert 0 < times[-1] < 6


@needs_s3
def test_a_bucket_that_shuts_in_mid_run_fails_no_file_and_the_other_roots_go_on(s3, archive, index, add):
    s3.put({"b.mp4": "market", "c.mp4": "market"})
    add("a.mp4")
    s3.fault = lambda handler: (400, "ExpiredToken") if s3.requests else None
    summary = run([archive, f"cloud={s3.root}"], index, **INLINE)
    assert (statuses(index), summary.pending, summary.ok) == ({"a.mp4": "ok"}, 2, False)
    assert "have expired" in summary.offline["cloud"]


@needs_s3
def test_an_object_in_cold_storage_is_reported_and_indexed_once_it_is_restored(s3, index):
    """SeaweedFS has no cold storage, so the gateway answers as Amazon's reference says."""
    s3.put({"frozen.mp4": "harbour", "tiered.mp4": "market"})
    restored = []

    def listed(handler, body):
        state = b"<StorageClass>DEEP_ARCHIVE</StorageClass>"
        if restored and handler.headers["x-amz-optional-object-attributes"] == "RestoreStatus":
            state += b"<RestoreStatus><RestoreExpiryDate>2099-01-01T00:00:00.000Z</RestoreExpiryDate></RestoreStatus>"
        return re.sub(rb"(frozen.mp4</Key>.*?)<StorageClass>\w+</StorageClass>", rb"\1" + state, body, count=1)

    s3.rewrite = listed
    s3.fault = lambda handler: (403, "InvalidObjectState") if reading(".mp4")(handler) and not restored else None
    summary = run(s3.root, index, **INLINE)
    assert (summary.cold, list(summary.failed), fetched(s3, "frozen.mp4")) == (1, ["tiered.mp4"], 0)
    assert ["cold storage" in problem.reason for problem in status(index).problems] == [True, True]
    restored.append(True)
    assert run(index=index, **INLINE).indexed == 2


@needs_s3
def test_an_archive_that_moves_into_a_bucket_keeps_its_rows(s3, indexed, archive, index):
    before = table(index, "lines")
    s3.put({file.relative_to(archive).as_posix(): file.read_bytes() for file in archive.rglob("*.mp4")})
    summary = run(s3.root, index, accept_times=True, **INLINE)
    assert (summary.accepted, summary.indexed, status(index).archive) == (4, 0, s3.root)
    pd.testing.assert_frame_equal(table(index, "lines"), before)


@needs_s3
def test_the_page_plays_from_a_bucket_and_says_why_it_cannot(s3, index):
    s3.put({"a.mp4": "harbour"})
    run(s3.root, index, **INLINE)
    page, video = create_app(Searcher(index)).test_client(), table(index, "videos").video_id.item()
    assert page.get(f"/frame/{video}?t=1").data.startswith(b"\xff\xd8")
    assert b"mdat" in page.get(f"/piece/{video}/0").data
    s3.fault = lambda handler: (403, "AccessDenied")
    assert "denies access" in page.get(f"/frame/{video}?t=1").text


@needs_s3
@pytest.mark.parametrize(
    ("root", "setting", "code", "named"),
    [
        ("s3://typo/x", {}, 3, "no such bucket"),
        ("s3://archive/typo", {}, 2, "is the prefix right?"),
        ("s3://archive", {"AWS_SECRET_ACCESS_KEY": "wrong"}, 3, "does not accept the credentials"),
        ("s3://archive", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, 3, "no credentials"),
        ("s3://archive", {"AWS_ENDPOINT_URL_S3": "closed"}, 3, "does not answer"),
        (f"s3://{KEY}:{SECRET}/x@archive", {}, 2, "must hold no credentials"),
        (f"cloud=s3://archive/x?X-Amz-Security-Token={TOKEN}", {}, 2, "must hold no credentials"),
        (f"https://{KEY}:{SECRET}@127.0.0.1/archive", {}, 2, "s3://BUCKET/PREFIX"),
    ],
)
def test_a_root_that_cannot_be_used_is_named_without_a_secret(s3, index, monkeypatch, root, setting, code, named):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name, value in setting.items():
            monkeypatch.setenv(name, value.replace("closed", f"http://127.0.0.1:{closed.getsockname()[1]}"))
        output = command("run", "--archive", root, "--index", index, code=code)
    assert named in output
    assert not any(secret in output for secret in (KEY, SECRET, TOKEN))
    assert not index.exists()


@pytest.fixture
def memory():
    store = fsspec.filesystem("memory")
    yield store
    store.rm("/shelf", recursive=True)


def test_any_store_that_fsspec_knows_will_do(memory, masters, index):
    memory.pipe({"/shelf/news/a.mp4": (masters / "harbour.mp4").read_bytes(), "/shelf/a.txt": b""})
    run("m=memory://shelf/", index, **INLINE)
    assert (line_counts(index), run(index=index).unchanged) == ({"m/news/a.mp4": 2}, 1)
    assert json.loads((index / "index.json").read_text())["roots"] == {"m": "memory://shelf"}


@pytest.mark.parametrize("seed", range(5))
def test_any_reads_give_an_objects_bytes_in_bounded_memory(memory, monkeypatch, seed):
    monkeypatch.setattr(blocks, "HELD_BYTES", 1 << 19)
    chance = random.Random(seed)
    content = chance.randbytes(chance.randrange(1 << 21))
    memory.pipe(f"/shelf/{seed}", content)
    with Remote(f"memory://shelf/{seed}").open() as file:
        for _ in range(200):
            at = file.seek(chance.randrange(len(content) + 9)) if chance.random() < 0.3 else file.tell()
            size = chance.choice([0, 1, 1 << 15, 1 << 16, chance.randrange(1 << 20)])
            assert file.read(size) == content[at : at + size]
    assert len(blocks._held) * blocks.BLOCK_BYTES <= 1 << 19
