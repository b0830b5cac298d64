"""The pieces in which the page plays a video."""

import io
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import pytest
from clips import encode, scenery
from numbered import MPEG, counting, ffmpeg, number_of, numbered, write
from PIL import Image

from indexer.video import Frame, preview, probe
from indexer.video.info import PIECE_SECONDS
from indexer.video.playback import pieces_from
from indexer.video.sound import SAMPLE_RATE, sound_from

BEEP_AT_3 = "aevalsrc=between(t\\,3\\,3.5)*sin(3000*t)/2:d=5"


def pieces(path, first, count):
    return list(islice(pieces_from(path, probe(path), first), count))


def frames_of(piece):
    with av.open(io.BytesIO(piece.content)) as clip:
        return [Frame(frame.time, frame) for frame in clip.decode(video=0)]


def sound_of(run):
    """One decoder takes the packets of all the pieces, as a browser's does. Returns their times, and one channel."""
    clips = [av.open(io.BytesIO(piece.content)) for piece in run]
    packets = [packet for clip in clips for packet in clip.demux(audio=0) if packet.size]
    decoded = [frame for packet in packets for frame in clips[0].streams.audio[0].codec_context.decode(packet)]
    return [packet.pts for packet in packets], np.concatenate([frame.to_ndarray()[0] for frame in decoded])


def beeps(path, start, seconds):
    """When each loud stretch begins."""
    samples = next(sound_from(path, probe(path), start, round(seconds * SAMPLE_RATE)))[0]
    loud = np.flatnonzero(abs(samples) > 0.08) / SAMPLE_RATE + start
    return loud[np.diff(loud, prepend=-9) > 0.3].tolist()


def with_beep(path, codecs):
    return ffmpeg("-f lavfi -i testsrc=s=160x96:d=5 -f lavfi -i", BEEP_AT_3, "-pix_fmt yuv420p", codecs, path)


@pytest.mark.parametrize(("name", "rate"), [("a.ts", 25), ("a.mkv", 50), ("a.avi", 24)])
def test_every_frame_is_there_once_at_its_own_time(tmp_path, name, rate):
    path = counting(tmp_path / name, 4 * rate, codec="mpeg2video", options=MPEG, rate=rate)
    shown = [frame for piece in [*pieces(path, 3, 2), *pieces(path, 5, 3)] for frame in frames_of(piece)]
    assert [number_of(frame) for frame in shown] == [int(frame.time * rate + 0.11) for frame in shown]
    assert sorted(set(map(number_of, shown))) == list(range(int(3 * PIECE_SECONDS * rate), 4 * rate))


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("a.mov", "-c:v prores -pix_fmt yuv422p10 -c:a pcm_s24le -ac 8"),
        ("a.mpg", "-c:v mpeg2video -c:a mp2"),
        ("a.vob", "-c:v mpeg2video -c:a ac3 -ac 6"),
        ("a.ts", "-c:v mpeg2video -c:a mp2 -output_ts_offset 5000"),
        ("a.mxf", "-c:v mpeg2video -ar 48000"),
        ("a.mkv", "-c:a libvorbis -ar 22050"),
        ("a.avi", "-c:v mpeg4 -c:a pcm_s16le"),
        ("a.mp4", "-c:a aac"),
    ],
)
def test_sound_is_in_step_from_anywhere(tmp_path, name, codecs):
    path = with_beep(tmp_path / name, codecs)
    for start in (0, 2.8):
        assert beeps(path, start, 6) == [pytest.approx(3, abs=0.03)]


@pytest.mark.parametrize(("name", "codecs"), [("a.ts", "-c:v mpeg2video -c:a mp2"), ("a.mkv", "-c:a flac")])
def test_sound_goes_on_through_a_splice(tmp_path, name, codecs):
    first, second = with_beep(tmp_path / name, codecs), with_beep(tmp_path / f"b{name}", f"{codecs} -ar 32000 -ac 2")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert beeps(first, 0, 10) == pytest.approx([3, 8], abs=0.05)
    assert beeps(first, 7, 3) == pytest.approx([8], abs=0.05)


def test_sound_goes_on_after_bad_packets(tmp_path):
    path = with_beep(tmp_path / "a.mpg", "-c:v mpeg2video -c:a mp2")
    data = bytearray(path.read_bytes())
    at = data.index(b"\x00\x00\x01\xc0", len(data) // 4) + 40
    data[at : at + 1500] = b"\xff" * 1500
    path.write_bytes(data)
    assert beeps(path, 0, 5)[-1] == pytest.approx(3, abs=0.03)


def test_pieces_that_were_made_apart_join_without_a_click(tmp_path):
    path = ffmpeg(
        "-f lavfi -i color=s=64x64:d=4 -f lavfi -i aevalsrc=sin(2000*t)/2:s=48000:d=4 -c:a pcm_s16le",
        tmp_path / "a.mov",
    )
    times, samples = sound_of([*pieces(path, 1, 2), *pieces(path, 3, 1), *pieces(path, 4, 2)])
    assert {later - time for time, later in pairwise(times)} == {1024}
    tone = np.sin(2000 * (times[0] + np.arange(len(samples))) / SAMPLE_RATE) / 2 / np.sqrt(2)
    assert abs(samples - tone)[2048:].max() < 0.03


def test_a_held_slide_and_an_image_fill_their_time(tmp_path):
    Image.fromarray(numbered(77)).save(tmp_path / "a.png")
    slide = write(tmp_path / "a.mkv", [numbered(77), numbered(78), numbered(79)], ticks=[0, 750, 1500])
    for [piece], start in (pieces(slide, 20, 1), 20 * PIECE_SECONDS), (pieces(tmp_path / "a.png", 0, 1), 0):
        shown = frames_of(piece)
        assert piece.frames == [0] and piece.damage is None and set(map(number_of, shown)) == {77}
        assert shown[0].time == pytest.approx(start) and shown[-1].time > start + PIECE_SECONDS - 0.1


@pytest.mark.parametrize("options", ["-x264-params colormatrix=YCgCo", "-flags +ildct -top 1", ""])
def test_large_interlaced_and_oddly_coloured_pictures_are_shown(tmp_path, options):
    small = counting(tmp_path / "small.mp4", 3, first=1234)
    path = ffmpeg("-i", small, "-vf scale=1920:1080:flags=neighbor -preset ultrafast", options, tmp_path / "a.mp4")
    first = frames_of(pieces(path, 0, 1)[0])[0]
    assert (number_of(first), first.size) == (1234, (960, 540))
    image, time = preview.still(path, probe(path), 0.05)
    assert time == 0.04 and cv2.imdecode(np.frombuffer(image, np.uint8), 0).shape == (720, 1280)


def test_damage_is_named_where_the_picture_stands_still(tmp_path):
    path = encode(tmp_path / "a.mkv", lambda time: scenery((160, 90), round(time * 25)), 8, codec="mpeg4")
    data = bytearray(path.read_bytes())
    data[len(data) * 2 // 5 : len(data) * 3 // 5] = bytes(len(data) * 3 // 5 - len(data) * 2 // 5)
    path.write_bytes(data)
    damage = [piece.damage for piece in pieces(path, 0, 15)]
    assert damage[0] is damage[-1] is None and "damaged near" in damage[7]
