"""Recordings that change part-way, that have other tracks, or that lack some of what they should hold."""

import math
import os
import pickle
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import captioned
from nights import command, table
from numbered import MPEG, assert_counts, counting, ffmpeg, number_of, numbered, read, with_sound
from seeing import assert_timed, lines_of

import indexer
from indexer import video
from indexer.errors import UndecodableError
from indexer.pipeline.records import spans
from indexer.search import search
from indexer.video import preview, probe, read_frames
from indexer.video.sound import sound_from

H264 = {}
MPEG2 = {"codec": "mpeg2video", "options": MPEG}
MPEG4 = {"codec": "mpeg4", "options": MPEG}
VP8 = {"codec": "libvpx", "options": {"deadline": "realtime", "b": "600k", "g": "25"}}
VP9 = {"codec": "libvpx-vp9", "options": {"deadline": "realtime", "cpu-used": "8", "g": "25"}}
WMV = {"codec": "wmv2", "options": {"b": "600k"}}
SORENSON = {"codec": "flv", "options": {"b": "600k"}}
FRAGMENTS = {"container_options": {"movflags": "frag_keyframe+empty_moov"}}
FLV_HEADER_BYTES = 13


def three_parts(path, usual, other, skip=0, clock_runs_on=False):
    """128 frames. The second part has another encoding and size, and the third is short."""
    data = b""
    for first, frames, size, encoding in [(0, 70, 192, usual), (70, 50, 384, other), (120, 8, 192, usual)]:
        clock = 50 + first if clock_runs_on else 0
        part = counting(path, frames, first, (size, 96), ticks=range(clock, clock + frames), **encoding).read_bytes()
        data += part[skip if data else 0 :]
    path.write_bytes(data)
    return path


def on_pid(pid, number=1):
    return {"container_options": {"mpegts_start_pid": str(pid), "mpegts_service_id": str(number)}}


JOINED = {
    "joined.mkv": (H264, MPEG4),
    "live.webm": (VP8 | {"container_options": {"live": "1"}}, VP9),
    "joined.flv": (H264, SORENSON),
    "reconnected.flv": (H264, H264, FLV_HEADER_BYTES),
    "reconnected_with_new_codec.flv": (H264, SORENSON, FLV_HEADER_BYTES),
    "chained.ogv": (VP8, VP8),
    "joined.mp4": (H264, MPEG4),
    "fragments.mp4": (FRAGMENTS, MPEG4 | FRAGMENTS),
    "joined.avi": (MPEG4, H264),
    "joined.wmv": (WMV, WMV),
    "joined.mxf": (MPEG2, MPEG2),
    "joined.mpg": (MPEG2, H264),
    "new_stream.mpg": (MPEG2, H264, 0, True),
    "new_pid.ts": (MPEG2, MPEG2 | on_pid(0x200), 0, True),
    "new_codec.ts": (MPEG2, H264, 0, True),
    "new_service.ts": (H264, H264 | on_pid(0x200, number=7)),
    "new_codec.m2ts": (H264, MPEG2),
    "new_container.mkv": (H264, MPEG2 | {"format": "mpegts"}),
}


@pytest.mark.parametrize("name", JOINED)
def test_time_runs_on_through_every_part(tmp_path, name):
    path = three_parts(tmp_path / name, *JOINED[name])
    info = pickle.loads(pickle.dumps(probe(path)))
    assert (info.duration, info.width, info.seekable) == (pytest.approx(5.12, abs=0.09), 192, False)
    whole, frames = read(path)
    assert all(abs(number - time * 25) <= 2 for time, number in whole.items())
    assert {0, 69, 70, 119, 120, 127} <= set(whole.values())
    assert (frames.damage, frames.end) == (None, pytest.approx(5.12, abs=0.09))
    joined = {}
    for start, end in pairwise([0, 1.3, 2.9, 4.1, 5, math.inf]):
        joined |= read(path, start, end)[0]
    assert joined == whole


def test_a_long_joined_file_keeps_its_rows(tmp_path):
    def part(text, seconds):
        return captioned(
            tmp_path / "a.mkv", [(text, seconds - 5, seconds - 2)], seconds, (320, 120), rate=2
        ).read_bytes()

    path = tmp_path / "joined.mkv"
    path.write_bytes(part("Harbour opens", 200) + part("Market closed", 10))
    lines = lines_of(path, [span.start for span in spans([probe(path)])[1:]])
    assert_timed(lines, [("Harbour opens", 195, 198), ("Market closed", 205, 208)], within=0.3)


def test_a_part_that_was_cut_short_does_not_hide_the_next(tmp_path):
    first = counting(tmp_path / "a.mkv").read_bytes()
    path = tmp_path / "crashed.mkv"
    path.write_bytes(first[: len(first) // 2] + counting(tmp_path / "b.mkv", 50, first=100).read_bytes())
    shown, frames = read(path)
    assert {0, 100, 149} <= set(shown.values())
    assert frames.damage.startswith("cut short")


@pytest.mark.parametrize("delay", [12, 40], ids=["during the picture", "after it"])
def test_sound_that_begins_late(tmp_path, delay):
    film, sound = counting(tmp_path / "a.mp4", 750), f"-itsoffset {delay} -f lavfi -i sine=d=2"
    shown, frames = read(ffmpeg("-i", film, sound, "-c:v mpeg2video -q:v 2 -c:a ac3", tmp_path / "late.vob"))
    assert (max(shown.items()), frames.damage) == ((29.96, 749), None)


@pytest.mark.parametrize("name", ["a.vob", "a.mkv"])
def test_a_picture_that_begins_late(tmp_path, name):
    film = counting(tmp_path / "a.mp4", 50)
    encoding = "-f lavfi -i sine=d=30 -c:v mpeg2video -q:v 4 -fps_mode passthrough -c:a mp2"
    shown, frames = read(ffmpeg("-itsoffset 12 -i", film, encoding, tmp_path / name))
    assert (min(shown.items()), max(shown.values()), frames.damage) == ((0, 0), 49, None)


def test_a_short_first_part_is_seen_between_the_samples_of_a_long_one(tmp_path):
    short, long = (counting(tmp_path / "a.ts", frames, rate=1).read_bytes() for frames in (4, 600))
    (tmp_path / "a.ts").write_bytes(short + long)
    assert probe(tmp_path / "a.ts").duration == pytest.approx(604, abs=0.1)


@pytest.mark.parametrize("name", ["a.mkv", "a.flv", "a.asf", "a.ts"])
def test_the_length_is_the_pictures(tmp_path, name):
    path = counting(tmp_path / name, 50, setup=with_sound(9))
    assert (probe(path).duration, read(path)[1].end) == pytest.approx((2, 2), abs=0.05)
    assert read(path)[1].damage is None


@pytest.mark.parametrize("name", ["a.mkv", "a.mov"])
@pytest.mark.parametrize("other", ["s=640x640:d=0.04", "s=640x640:r=0.25:d=8", "s=96x48:d=8"])
def test_a_poster_thumbnails_or_a_smaller_copy_are_not_read(tmp_path, name, other):
    film = counting(tmp_path / "film.mp4", 200)
    tracks = "-map 0 -map 1 -c:v:0 mjpeg -c:v:1 copy"
    path = ffmpeg(f"-f lavfi -i color={other} -i", film, tracks, tmp_path / name)
    assert_counts(read(path)[0], 200)


def test_a_poster_does_not_stand_in_for_a_film_that_does_not_decode(tmp_path):
    tracks = "-f lavfi -i color=d=0.04 -map 0 -map 1 -c:v:0 copy -c:v:1 mjpeg"
    path = ffmpeg("-i", counting(tmp_path / "film.mp4"), tracks, tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes().replace(b"V_MPEG4/ISO/AVC", b"V_UNKNOWN/CODEC"))
    with pytest.raises(UndecodableError, match="no decoder"):
        probe(path)


def test_a_track_that_takes_over_from_another_is_followed(tmp_path):
    early, late = counting(tmp_path / "a.mp4", 90), counting(tmp_path / "b.mp4", 75, first=75, size=(384, 192))
    path = ffmpeg("-i", early, "-itsoffset 3 -i", late, "-map 0 -map 1 -c copy", tmp_path / "a.mkv")
    shown, frames = read(path)
    assert_counts(shown, 150)
    assert frames.damage is None


def multiplex(tmp_path, programmes):
    """Stream 0 counts from 0, stream 1 from 1000 and stream 2, which is larger, from 2000. Stream 3 is a tone."""
    inputs = [("-i", counting(tmp_path / f"{n}.mp4", 50, 1000 * n, (192 + 96 * (n == 2), 96))) for n in range(3)]
    listing = " ".join(f"-program program_num={number}:{streams}" for number, streams in programmes.items())
    streams = "-f lavfi -i sine=d=2 -map 0 -map 1 -map 2 -map 3 -c:v copy"
    return ffmpeg(*(word for pair in inputs for word in pair), streams, listing, tmp_path / "multiplex.ts")


def numbers_by_programme(path):
    found = {}
    for info in video.probe_programmes(path):
        with read_frames(path, info) as frames:
            numbers = [number_of(frame) for frame in frames]
        assert frames.damage is None
        found[info.programme] = (numbers[0], numbers[-1])
    return found


def test_a_run_reads_each_programme_and_says_which(archive, index, tmp_path):
    parts = [captioned(tmp_path / f"{text}.mp4", [(text, 1, 2)], 3) for text in ("Harbour opens", "Market closed")]
    inputs = [argument for part in parts for argument in ("-i", part)]
    programmes = ["-program", "program_num=4:st=0", "-program", "program_num=9:st=1"]
    ffmpeg(*inputs, "-map", "0", "-map", "1", "-c", "copy", *programmes, archive / "a.ts")
    os.utime(archive / "a.ts", (0, 0))
    indexer.run(archive, index, workers=1)
    assert table(index, "lines")[["programme", "text"]].values.tolist() == [[4, "Harbour opens"], [9, "Market closed"]]
    assert "a.ts (programme 9)" in command("search", "market", "--index", index)
    assert search("opens market", index).empty


def test_each_programme_is_read_once(tmp_path):
    path = multiplex(tmp_path, {30: "st=0:st=3", 20: "st=1:st=2", 40: "st=0", 10: "st=3"})
    assert numbers_by_programme(path) == {20: (2000, 2049), 30: (0, 49)}
    assert [probe(path), probe(path, 30)] == video.probe_programmes(path)
    with pytest.raises(UndecodableError, match="no programme 5"):
        probe(path, 5)


def test_one_programme_has_no_number_whatever_its_renditions(tmp_path):
    assert numbers_by_programme(multiplex(tmp_path, {1: "st=0:st=1:st=2", 2: "st=3"})) == {None: (2000, 2049)}


def test_a_programme_is_followed_to_its_new_stream(tmp_path):
    before = multiplex(tmp_path, {1: "st=0", 2: "st=1", 3: "st=2"}).read_bytes()
    path = multiplex(tmp_path, {1: "st=1", 2: "st=2", 4: "st=0"})
    path.write_bytes(before + path.read_bytes())
    assert numbers_by_programme(path) == {1: (0, 1049), 2: (1000, 2049), 3: (2000, 2049), 4: (0, 49)}


def test_previews_show_and_sound_their_programme(tmp_path):
    path = multiplex(tmp_path, {1: "st=0:st=2", 2: "st=1:st=3"})
    image, _ = preview.still(path, probe(path, 2), 1)
    assert cv2.absdiff(cv2.imdecode(np.frombuffer(image, np.uint8), 0), numbered(1025))[:64].mean() < 5
    assert [next(sound_from(path, probe(path, number), 1, 4800)).any() for number in (1, 2)] == [False, True]


def zeroed(path, start, end):
    """Blank a share of the file, as bad sectors do."""
    data = np.frombuffer(path.read_bytes(), np.uint8).copy()
    data[round(start * len(data)) : round(end * len(data))] = 0
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.avi", MPEG4), ("b.avi", H264), ("a.mpg", MPEG2), ("a.mxf", MPEG2), ("a.wmv", WMV), ("a.ogv", VP8)],
)
def test_bad_sectors_are_noticed_and_move_nothing(tmp_path, name, encoding):
    shown, frames = read(zeroed(counting(tmp_path / name, 300, **encoding), 0.3, 0.5))
    assert frames.damage.startswith("damaged near")
    assert all(number == round(time * 25) for time, number in shown.items() if time > 9)
    assert max(shown.values()) == 299


@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
def test_a_blank_end_is_noticed_where_no_length_is_declared(tmp_path, name):
    path = counting(tmp_path / name, **MPEG2)
    path.write_bytes(path.read_bytes() + bytes(100_000))
    assert read(path)[1].damage


def test_a_part_that_does_not_open_is_noticed(tmp_path):
    second = counting(tmp_path / "b.mp4").read_bytes()
    path = counting(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes() + second[: len(second) // 2])
    shown, frames = read(path)
    assert_counts(shown, 100)
    assert frames.damage == "some of the file does not decode"


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.flv", "a.asf", "a.ts", "a.nut"])
def test_a_held_picture_is_no_damage(tmp_path, name):
    film = counting(tmp_path / "film.mp4", 60, ticks=[*range(20), *range(100, 120), *range(200, 220)])
    path = ffmpeg("-i", film, "-f lavfi -i anoisesrc=d=9:r=44100 -c:v copy -c:a aac", tmp_path / name)
    shown, frames = read(path)
    assert (max(shown), frames.damage) == (pytest.approx(8.76), None)


def bytes_read():
    counters = Path("/proc/self/io")
    if not counters.exists():
        pytest.skip("needs Linux's count of the bytes read")
    return int(counters.read_text().split()[1])


HOUR = {"frames": 1800, "rate": 1, "ticks": range(0, 3600, 2)}
OFTEN = {"preset": "ultrafast", "crf": "10", "x264-params": "keyint=5:scenecut=0"}
ONCE = OFTEN | {"x264-params": "keyint=infinite:scenecut=0"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("no_cues.mkv", {"options": OFTEN, "container_options": {"live": "1"}}),
        ("plain.flv", {"options": OFTEN}),
        ("one_keyframe.mkv", {"options": ONCE}),
        ("one_keyframe.ts", {"options": ONCE}),
    ],
)
def test_an_hour_that_cannot_seek_is_read_only_a_few_times(tmp_path, name, encoding):
    path = counting(tmp_path / name, **HOUR, **encoding)
    before, info, numbers = bytes_read(), probe(path), set()
    probed = bytes_read()
    for _, start, end in spans([info]):
        with read_frames(path, info, start, end) as frames:
            numbers |= {round(frame.time) // 2 for frame in frames}
    assert numbers == set(range(1800))
    assert bytes_read() - probed < 1.5 * path.stat().st_size
    assert name.endswith(".ts") or probed - before < 2.5 * path.stat().st_size


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_an_ordinary_hour_is_cheap_to_probe_and_is_chunked(tmp_path, name):
    path = counting(tmp_path / name, **HOUR, options=OFTEN)
    before, info = bytes_read(), probe(path)
    assert bytes_read() - before < path.stat().st_size / 4
    assert len(spans([info])) == 30
