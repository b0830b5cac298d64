"""Probing and reading, on encoded files whose every frame shows its own number."""

import math
import os
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from clips import draw, scenery
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import (
    MPEG,
    OPEN_GOP,
    X264,
    assert_counts,
    counting,
    first_frame,
    number_of,
    numbered,
    read,
    with_sound,
    write,
)
from PIL import Image

from indexer.errors import NoVideoError, UndecodableError
from indexer.video import probe, read_frames
from indexer.video.interlace import deinterlace, looks_interlaced
from indexer.video.skipping import MAX_GAP, thinned

KINDS = {
    "h264.mp4": {},
    "long_b_runs.mkv": {"options": {**X264, "x264-params": "keyint=40:bframes=12:b-adapt=0:b-pyramid=0:scenecut=0"}},
    "open_gop_at_4000_s.ts": {"options": OPEN_GOP, "ticks": range(100_000, 100_100)},
    "clock_wraps.ts": {"ticks": range(2**33 // 3600 - 80, 2**33 // 3600 + 20)},
    "hevc.mp4": {
        "codec": "libx265",
        "options": {"preset": "ultrafast", "x265-params": "keyint=30:log-level=0:pools=1"},
    },
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"deadline": "realtime", "cpu-used": "8", "g": "30"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": MPEG},
    "mpeg2.MXF": {"codec": "mpeg2video", "options": MPEG, "format": "mxf"},
    "mpeg4.avi": {"codec": "mpeg4", "options": MPEG},
    "h264.avi": {},
    "h264.flv": {},
    "wmv2.wmv": {"codec": "wmv2", "options": {"b": "600k"}},
    "raw.h264": {},
    "raw.m2v": {"codec": "mpeg2video", "options": MPEG},
    "prores.mov": {"codec": "prores", "options": {}, "pixels": "yuv422p10le"},
    "ffv1_intra.mkv": {"codec": "ffv1", "options": {"g": "1"}},
    "ffv1_groups.mkv": {"codec": "ffv1", "options": {"g": "12"}, "pixels": "yuv444p16le"},
    "mjpeg.avi": {"codec": "mjpeg", "options": {"b": "2M"}, "pixels": "yuvj422p"},
    "rgb.mov": {"codec": "qtrle", "options": {}, "pixels": "rgb24"},
    "packed.avi": {"codec": "rawvideo", "options": {}, "pixels": "yuyv422"},
}


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_has_its_time_whole_and_in_chunks(tmp_path, name):
    path = counting(tmp_path / name, **KINDS[name])
    info = probe(path)
    assert (info.width, info.height, info.frame_rate) == (192, 96, 25)
    assert info.duration == pytest.approx(4, abs=0.2)
    assert info.seekable != name.startswith("raw")
    whole, frames = read(path)
    assert_counts(whole, 100)
    assert (frames.damage, frames.end) == (None, pytest.approx(4, abs=0.1))
    joined = {}
    for start, end in pairwise([0, 0.97, 2.0, 3.3, math.inf]):
        chunk, frames = read(path, start, end)
        assert sum(time <= start for time in chunk) == 1
        assert frames.damage is None
        joined |= chunk
    assert joined == whole


@pytest.mark.parametrize(
    ("name", "most"), [("h264.mp4", 60), ("mpeg2.mpg", 40), ("prores.mov", 34), ("ffv1_intra.mkv", 34)]
)
def test_frames_that_tracking_does_not_need_are_skipped(tmp_path, name, most):
    assert len(read(counting(tmp_path / name, **KINDS[name]))[0]) <= most


@pytest.mark.parametrize("name", ["h264.mp4", "prores.mov"])
def test_a_faithful_reading_skips_nothing(tmp_path, name):
    path = counting(tmp_path / name, **KINDS[name])
    with read_frames(path, probe(path), 1.05, 2, faithful=True) as frames:
        assert [number_of(frame) for frame in frames] == list(range(26, 50))


@pytest.mark.parametrize(("rate", "fewest", "most"), [(5, 20, 20), (240, 24, 130)])
def test_slow_video_loses_no_frame_and_fast_video_is_thinned(tmp_path, rate, fewest, most):
    shown, _ = read(counting(tmp_path / "a.mp4", frames=4 * rate, rate=rate))
    assert fewest <= len(shown) <= most
    assert max(shown.values()) == 4 * rate - 1


def test_a_held_slide_is_never_skipped_and_opens_any_chunk_within_it(tmp_path):
    ticks = [*range(10), *range(1509, 1519), *range(1525, 1575, 5)]  # frame 9 is a B-frame, and stays for a minute
    path = counting(tmp_path / "slides.mp4", frames=30, ticks=ticks)
    whole, _ = read(path)
    assert all(ticks[number] == round(time * 25) for time, number in whole.items())
    assert {9, *range(19, 30)} <= set(whole.values())
    chunk, frames = read(path, 20, 40)
    assert (chunk, frames.end) == ({0.36: 9}, pytest.approx(60.36))


@pytest.mark.parametrize("second_clock", [0, 500_000])
@pytest.mark.parametrize("name", ["open_gop_at_4000_s.ts", "mpeg2.mpg"])
def test_a_clock_that_jumps_runs_on(tmp_path, name, second_clock):
    def part(first, clock):
        encoding = KINDS[name] | {"ticks": range(clock + 50, clock + 150)}
        return counting(tmp_path / name, first=first, **encoding).read_bytes()

    path = tmp_path / f"spliced_{name}"
    path.write_bytes(part(0, 0) + part(100, second_clock))
    info = probe(path)
    assert (info.seekable, info.duration) == (False, pytest.approx(8, abs=0.1))
    shown, frames = read(path)
    assert_counts(shown, 200)
    assert frames.damage is None


def test_a_recording_that_begins_in_the_middle_of_a_group_is_not_damaged(tmp_path):
    path = counting(tmp_path / "a.ts", options=OPEN_GOP)
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 188 // 8 * 188 :])
    shown, frames = read(path)
    assert (next(iter(shown.items())), max(shown.values()), frames.damage) == ((0, 25), 99, None)


def test_a_size_change_in_mid_stream(tmp_path):
    small = counting(tmp_path / "a.ts", frames=50, ticks=range(50, 100)).read_bytes()
    large = counting(tmp_path / "a.ts", frames=50, first=50, size=(384, 192), ticks=range(100, 150)).read_bytes()
    path = tmp_path / "both.ts"
    path.write_bytes(small + large)
    assert_counts(read(path)[0], 100)
    with read_frames(path, probe(path)) as frames:
        assert all(frame.grey.shape == ((96, 192) if frame.time < 2 else (192, 384)) for frame in frames)


@pytest.mark.parametrize("name", ["h264.mp4", "long_b_runs.mkv", "open_gop_at_4000_s.ts", "mpeg2.mpg", "mpeg4.avi"])
def test_reading_goes_on_past_damage(tmp_path, name):
    path = counting(tmp_path / name, frames=200, **KINDS[name] | {"ticks": None})
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2048] = np.random.default_rng(0).bytes(2048)
    path.write_bytes(data)
    shown, frames = read(path)
    assert frames.damage.startswith("damaged near")
    assert all(number == round(time * 25) for time, number in shown.items() if not 3 < time < 6.5)
    assert (min(shown.values()), max(shown.values())) == (0, 199)
    assert read(path, 0, 1.5)[1].damage is None


@pytest.mark.parametrize("name", ["h264.mp4", "long_b_runs.mkv", "mpeg4.avi", "mpeg2.MXF", "h264.flv", "prores.mov"])
def test_a_file_cut_short_says_so(tmp_path, name):
    muxer = {"container_options": {"movflags": "faststart"}} if name.endswith(("mp4", "mov")) else {}
    path = counting(tmp_path / name, **KINDS[name], **muxer)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    shown, frames = read(path)
    assert frames.damage
    assert 1.5 < max(shown) < frames.end < 3
    assert read(path, 3.5)[0] == {}


def test_a_damaged_opening_does_not_move_the_rest(tmp_path):
    path = counting(tmp_path / "a.mp4")
    data = bytearray(path.read_bytes())
    data[100:2148] = bytes(2048)
    path.write_bytes(data)
    shown, frames = read(path)
    assert (next(iter(shown.items())), frames.damage) == ((1.0, 25), "damaged before 1.0 s")


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    shown, frames = read(counting(tmp_path / "a.mkv", frames=25, setup=with_sound(4)))
    assert (max(shown.values()), frames.damage) == (24, None)


def test_a_file_with_one_keyframe_in_ten_minutes_is_not_chunked(tmp_path):
    options = {"preset": "ultrafast", "x264-params": "keyint=infinite:scenecut=0"}
    assert not probe(counting(tmp_path / "a.mp4", frames=600, rate=1, options=options)).seekable


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotated_video_comes_out_upright(tmp_path, turns, mirrored):
    upright = draw(scenery((192, 96)), "Up", at=(10, 5), size=40)
    stored = np.rot90(np.fliplr(upright) if mirrored else upright, -turns)
    path = write(
        tmp_path / "a.mp4", [stored] * 2, setup=lambda _, s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    frame = first_frame(path)
    assert frame.size == (probe(path).width, probe(path).height) == (192, 96)
    assert np.corrcoef(frame.grey.ravel(), upright.ravel())[0, 1] > 0.98
    assert np.abs(frame.colour()[..., 1] - upright.astype(int)).mean() < 4


@pytest.mark.parametrize(("aspect", "size"), [(Fraction(4, 3), (256, 96)), (Fraction(3, 4), (192, 128))])
def test_pixels_are_squared_by_stretching(tmp_path, aspect, size):
    path = counting(tmp_path / "a.mp4", 2, setup=lambda _, s: setattr(s.codec_context, "sample_aspect_ratio", aspect))
    assert first_frame(path).grey.shape[::-1] == (probe(path).width, probe(path).height) == size


@pytest.mark.parametrize("name", ["h264.mp4", "mjpeg.avi"])
def test_4k_is_read_at_hd(tmp_path, name):
    frame = first_frame(counting(tmp_path / name, frames=1, first=5, size=(3840, 400), **KINDS[name]))
    assert (frame.grey.shape, number_of(frame)) == ((200, 1920), 5)


def field_pair(step):
    """A still line above a crawl that moves 5 px a field: the woven frame, and the first field's whole picture."""
    still = draw(np.full((480, 640), 40, np.uint8), "Still small print, EFTZ", at=(20, 40), size=14)
    first, second = (draw(still, "Moving news of the day, and more", (20 - 5 * n, 400)) for n in (step, step + 1))
    woven = first.copy()
    woven[1::2] = second[1::2]
    return woven, first


@pytest.mark.parametrize("flags", ["+ilme+ildct", "0"], ids=["flagged", "unflagged"])
def test_interlacing_is_removed_from_a_crawl_and_still_text_stays_sharp(tmp_path, flags):
    pairs = [field_pair(2 * n) for n in range(4)]
    options = {"flags": flags, "qmax": "2", "b": "20M"}
    path = write(tmp_path / "a.mpg", [woven for woven, _ in pairs], "mpeg2video", options)
    with read_frames(path, probe(path)) as frames:
        grey = list(frames)[-1].colour()[..., 1]
    woven, truth = pairs[-1]
    assert cv2.absdiff(grey, truth)[400:440].mean() < cv2.absdiff(woven, truth)[400:440].mean() / 3
    assert cv2.absdiff(grey, truth)[40:60].max() < 30


def test_progressive_print_is_left_alone():
    page = np.full((480, 640), 255, np.uint8)
    for top in range(0, 470, 10):
        page = draw(page, "Effective theses: 38 EEE sees ease " * 4, at=(0, top), size=9, fill=0)
    assert not looks_interlaced(page)
    assert (deinterlace(page, page) == page).all()


def test_timecode(tmp_path):
    def setup(output, _):
        output.metadata["timecode"] = "10:00:00;02"

    assert probe(counting(tmp_path / "a.mov", 3, rate=Fraction(30000, 1001), setup=setup)).timecode == "10:00:00;02"
    assert probe(counting(tmp_path / "b.mov", 3)).timecode is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
@pytest.mark.parametrize("name", ["news:1.mp4", "-é 新闻 %d.MP4", os.fsdecode(b"caf\xe9.mp4")], ids=ascii)
def test_odd_names(tmp_path, monkeypatch, name):
    counting(tmp_path / "a.mp4", frames=5).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert_counts(read(type(tmp_path)(name))[0], 5)


def test_tags_that_are_not_utf8(tmp_path):
    path = counting(tmp_path / "a.mp4", 5, setup=lambda output, _: output.metadata.update(title="cafQ noir"))
    path.write_bytes(path.read_bytes().replace(b"cafQ", b"caf\xe9"))
    assert_counts(read(path)[0], 5)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (np.random.default_rng(0).bytes(50_000), "not a readable video"),
        (b"ffconcat version 1.0\nfile real.ts\n", "playlist"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n", "not a"),
    ],
    ids=["empty", "garbage", "concat", "playlist"],
)
def test_what_is_no_video_is_refused_with_a_reason(tmp_path, content, reason):
    counting(tmp_path / "real.ts", frames=25)
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UndecodableError, match=reason):
        probe(tmp_path / "a.mp4")


def test_a_missing_file_may_come_back(tmp_path):
    with pytest.raises(FileNotFoundError):
        probe(tmp_path / "gone.mp4")


def test_frames_past_the_limit_are_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W10000 H8000 F25:1 Ip A1:1 Cmono\nFRAME\n")
    with pytest.raises(UndecodableError, match=r"10000x8000.*limit"):
        probe(tmp_path / "a.y4m")


def test_sound_with_cover_art_is_no_video(tmp_path):
    def setup(output, stream):
        stream.disposition = av.stream.Disposition.attached_pic
        with_sound(1)(output, stream)

    with pytest.raises(NoVideoError):
        probe(counting(tmp_path / "a.mp4", 1, codec="mjpeg", options={}, pixels="yuvj420p", setup=setup))


@pytest.mark.parametrize("name", ["a.JPG", "a.png", "a.tif", "a.webp"])
def test_an_image_is_one_upright_frame(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(numbered(5))).save(tmp_path / name, exif=exif)
    info = probe(tmp_path / name)
    shown, frames = read(tmp_path / name)
    assert (info.width, info.height, shown, frames.end) == (192, 96, {0: 5}, 1)


def test_deep_and_transparent_images_keep_their_contrast(tmp_path):
    Image.fromarray(numbered(5).astype(np.uint16) * 257).save(tmp_path / "deep.tif")
    Image.fromarray(np.dstack([np.full((96, 192), 255, np.uint8), numbered(5)])).save(tmp_path / "clear.png")
    assert read(tmp_path / "deep.tif")[0] == {0: 5}
    assert np.ptp(first_frame(tmp_path / "clear.png").grey) > 80


def test_a_broken_image_is_refused(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"not a picture")
    with pytest.raises(UndecodableError, match="not a readable image"):
        probe(tmp_path / "a.jpg")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0.001, 0.5), min_size=1, max_size=60), st.sampled_from([8, 12, 32]))
def test_thinning_keeps_both_ends_and_opens_no_long_gap(steps, rate):
    times = np.cumsum(steps).tolist()
    kept = list(thinned(times, float, rate))
    assert (kept[0], kept[-1]) == (times[0], times[-1])
    assert all(b - a <= MAX_GAP or times.index(b) == times.index(a) + 1 for a, b in pairwise(kept))


def test_a_scan_can_import_the_description_without_the_decoder():
    code = "import sys, indexer.video.info; sys.exit(bool({'av', 'cv2', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
