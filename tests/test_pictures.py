"""What decoding must keep: transparency, the frames that others need, and the timecode."""

import av
import cv2
import numpy as np
import pytest
from clips import captioned, draw, scenery
from numbered import counting, ffmpeg, first_frame, number_of, numbered, write
from PIL import Image
from seeing import assert_timed, lines_of

import indexer
from indexer.video import probe, read_frames

TITLE = draw(np.zeros((120, 320), np.uint8), "Harbour opens", at=(20, 60))


def from_rgba(path, pictures, encoding):
    source = f"-f rawvideo -pix_fmt rgba -s {pictures[0].shape[1]}x{pictures[0].shape[0]} -r 10 -i -"
    return ffmpeg(source, encoding, path, stdin=b"".join(picture.tobytes() for picture in pictures))


def flat(level, alpha):
    return np.dstack([np.full_like(alpha, level)] * 3 + [alpha])


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("a.mov", "-c:v qtrle"),
        ("a.mov", "-c:v png"),
        ("a.mov", "-c:v prores_ks -pix_fmt yuva444p10le"),
        ("a.mkv", "-c:v ffv1 -pix_fmt yuva420p"),
        ("a.avi", "-c:v utvideo -pix_fmt gbrap"),
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p"),
        ("a.webm", "-c:v libvpx -pix_fmt yuva420p -auto-alt-ref 0"),
    ],
)
def test_letters_on_transparency_show(tmp_path, name, encoding, level):
    frame = first_frame(from_rgba(tmp_path / name, [flat(level, TITLE)] * 2, encoding))
    expected = 128 + (level - 128) * (TITLE / 255)
    for picture in (frame.grey, frame.colour()[..., 1]):
        assert np.corrcoef(picture.ravel(), expected.ravel())[0, 1] > 0.95
        assert np.ptp(picture) > 100


def test_a_title_is_timed_by_when_it_can_be_seen(tmp_path):
    hidden, shown = (np.dstack([255 - TITLE] * 3 + [alpha]) for alpha in (TITLE * 0, TITLE))
    path = from_rgba(tmp_path / "a.mov", [hidden] * 10 + [shown] * 20 + [hidden] * 10, "-c:v qtrle")
    assert_timed(lines_of(path), [("Harbour opens", 1, 3)])


def test_an_alpha_channel_that_is_not_used_hides_nothing(tmp_path):
    picture = np.dstack([numbered(5)] * 3 + [np.zeros((96, 192), np.uint8)])
    assert number_of(first_frame(from_rgba(tmp_path / "a.avi", [picture] * 3, "-c:v rawvideo -pix_fmt bgra"))) == 5


def drifting(count):
    texture = cv2.add(scenery((640, 192)), cv2.resize(numbered(9), (640, 192)) // 3)
    return [texture[:, 3 * n : 3 * n + 320] for n in range(count)]


def pictures(path, faithful):
    with read_frames(path, probe(path), faithful=faithful) as frames:
        shown = {frame.time: frame.grey.tobytes() for frame in frames}
    assert frames.damage is None
    return shown


def test_vp8_keeps_its_loop_filter(tmp_path):
    path = write(tmp_path / "a.webm", drifting(50), "libvpx", {"b": "40k", "deadline": "realtime"})
    assert pictures(path, faithful=False) == pictures(path, faithful=True)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_only_hevcs_highest_sub_layer_is_skipped(tmp_path, name):
    settings = "temporal-layers=3:bframes=3:b-adapt=0:no-deblock=1:no-sao=1:log-level=0:pools=1"
    layered = write(tmp_path / "layered.mp4", drifting(49), "libx265", {"x265-params": settings})
    data = bytearray(layered.read_bytes())
    with av.open(str(layered)) as container:
        for packet in container.demux():
            if bytes(packet)[4:6] == b"\x06\x02":  # other encoders mark the middle layer as no reference, as they may
                data[packet.pos + 4] = 0x04
    layered.write_bytes(data)
    path = ffmpeg("-i", layered, "-c copy", tmp_path / name)
    skipping, full = pictures(path, faithful=False), pictures(path, faithful=True)
    assert skipping.items() <= full.items()
    assert (len(skipping), len(full)) == (25, 49)


def with_timecode(path, rate, label="10:00:00:10"):
    return counting(path, 4 * rate, rate=rate, setup=lambda output, _: output.metadata.update(timecode=label))


def test_a_timecode_track_counts_at_its_own_rate(tmp_path):
    fast, slow = counting(tmp_path / "fast.mov", 50, rate=50), with_timecode(tmp_path / "slow.mov", 25)
    info = probe(ffmpeg("-i", fast, "-i", slow, "-map 0:v -map 1:d -c copy", tmp_path / "a.mov"))
    assert (info.frame_rate, info.timecode, info.timecode_rate) == (50, "10:00:00:10", 25)
    card = captioned(tmp_path / "card.mov", [("Reel one", 2, 3)], 3, rate=50)
    both = ffmpeg("-i", card, "-i", slow, "-map 0:v -map 1:d -c copy", tmp_path / "c.mov")
    assert indexer.read(both, cluster="inline").timecode[0] in ("10:00:02:10", "10:00:02:11")
    assert probe(with_timecode(tmp_path / "b.mov", 50)).timecode_rate == 50
    assert probe(fast).timecode_rate is None


def test_an_mxf_timecode_counts_at_its_own_rate(tmp_path):
    path = ffmpeg("-f lavfi -i color=s=192x96:r=50:d=0.2 -timecode 00:00:00:10", tmp_path / "a.mxf")
    base = b"\x15\x02\x00\x02\x00"
    path.write_bytes(path.read_bytes().replace(base + bytes([50]), base + bytes([25])))
    assert (probe(path).timecode, probe(path).timecode_rate) == ("00:00:00:10", 25)


def test_an_edit_list_moves_the_timecode_with_the_picture(tmp_path):
    whole = with_timecode(tmp_path / "whole.mov", 25)
    trimmed = ffmpeg("-ss 2.4 -i", whole, "-map 0 -c copy", tmp_path / "a.mov")
    assert (number_of(first_frame(trimmed)), probe(trimmed).timecode) == (60, "10:00:02:20")
    assert probe(whole).timecode == "10:00:00:10"


def test_motion_jpeg_with_exif(tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "A camera"
    Image.fromarray(numbered(5)).convert("RGB").save(tmp_path / "a.jpg", exif=exif)
    assert number_of(first_frame(ffmpeg("-i", tmp_path / "a.jpg", "-c copy", tmp_path / "a.avi"))) == 5
