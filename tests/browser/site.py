"""An archive and an index that need several pages, and a server for them."""

import os
import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
from clips import captioned, draw, encode, scenery
from layouts import card, slate, strap
from numbered import MPEG, counting, ffmpeg
from stored import line, write_index

from indexer.archive.fingerprint import fingerprint
from indexer.store import Index

MARKUP = "<img src=x onerror=alert(1)>'\"</a> mayor"
BOX = {"left": 0.06, "top": 0.76, "width": 0.5, "height": 0.09}
SLATE = {"Series": "Harbour Lights", "Episode": "212", "Record date": "03/14/89", "Director": "Karin Vogt"}
TICKER = "Storm warning lifted for the outer islands and the whole northern coast of Ellery from midnight"
TICKER_PIXELS_A_SECOND, ROLL_PIXELS_A_SECOND, ROLL_STEP_PIXELS = 160, 60, 30
ROLL = [f"{first} {last}" for first in ("Amara", "Tomas", "Ines", "Wen") for last in ("Okafor", "Navarro", "Jiang")]
TAPE_SECONDS, TAPE_LINES = 70, 700


def lettering(text, size=20):
    """White on black, with a crop's margins."""
    picture = draw(np.zeros((size * 3 // 2, size * len(text) + 20), np.uint8), text, at=(5, 2), size=size)
    return picture[:, : np.flatnonzero(picture.any(axis=0)).max(initial=20) + 6]


def shown(text, start, end, **fields):
    return line(text, start, end, image=cv2.imencode(".png", lettering(text or "???"))[1].tobytes(), **BOX | fields)


def moving_text(path):
    """A ticker's item that is wider than the frame, beneath a roll. Returns their lines."""
    item, names = lettering(TICKER), [lettering(name) for name in ROLL]

    def paint(time):
        frame = np.zeros((360, 640), np.uint8)
        places = [(item, 640 - TICKER_PIXELS_A_SECOND * time, 325)]
        places += [
            (name, 240, 360 + ROLL_STEP_PIXELS * n - ROLL_PIXELS_A_SECOND * time) for n, name in enumerate(names)
        ]
        for picture, x, y in reversed(places):
            layer = cv2.warpAffine(picture, np.float32([[1, 0, x], [0, 1, y]]), (640, 360))
            frame = np.where(np.arange(360)[:, None] >= 325, layer, frame) if picture is item else frame | layer
        return frame

    encode(path, paint, 13, rate=10)
    height, crossing = 30 / 1.3 / 360, 390 / ROLL_PIXELS_A_SECOND
    leaves = (640 + item.shape[1]) / TICKER_PIXELS_A_SECOND
    lines = [shown(TICKER, 0, leaves, left=0, top=328 / 360, width=1, height=height, motion="crawl")]
    for n, (name, picture) in enumerate(zip(ROLL, names, strict=True)):
        place = {"left": 240 / 640, "top": 303 / 360, "width": picture.shape[1] / 640, "height": height}
        lines.append(shown(name, n / 2, n / 2 + crossing, motion="roll", **place))
    return lines


def build(folder):
    archive, index = folder / "archive", folder / "index"
    captions = [("MAYOR RESCUES WOMAN", 1, 3), ("MAYOR RESIGNS", 4, 5.5)]
    captioned(archive / "news/evening.ts", captions, 6, codec="mpeg2video", clock=4000)
    lines = [shown(*captions[1]), shown(*captions[0]), shown(None, 5.5, 6)]
    write_index(index, {"news/evening.ts": lines}, archive, duration=6.0, timecode="10:00:00:00")
    write_index(index, {"moving.mp4": moving_text(archive / "moving.mp4")}, duration=13.0, width=640, height=360)

    picture = counting(folder / "tape.mov", 25 * TAPE_SECONDS, codec="mpeg2video", options=MPEG)
    tone = f"-f lavfi -i sine=d={TAPE_SECONDS} -c:v copy -c:a pcm_s16le -timecode 01:00:00:00"
    ffmpeg("-i", picture, tone, archive / "tape.mov")
    lines = [shown(f"Take {n}", n / 10, (n + 1) / 10, top=0.1 + n % 2 * 0.5) for n in range(TAPE_LINES)]
    write_index(index, {"tape.mov": lines}, duration=float(TAPE_SECONDS), timecode="01:00:00:00")
    encode(archive / "plain.avi", lambda time: scenery((160, 90)), 2, codec="mpeg4")
    write_index(index, {"plain.avi": []}, duration=2.0)

    about = [*slate(SLATE, 0), *strap("Margaret Okafor", "Harbour pilot", 20)]
    about += [*card("Producer", ["Anna Lindqvist"], 50), *card("Camera", ["Peter Hall", "Maria Santos"], 53)]
    many = {f"tapes/{n:03}.mxf": [shown(f"Weather {n} {m}", 8 * m, 8 * m + 4) for m in range(7)] for n in range(12)}
    many |= {f"unused/{n:03}.mxf": [] for n in range(300)}
    write_index(index, {"programme.mxf": about[::-1], "<b>offline.mov": [shown(MARKUP, 2, 4)], **many})
    write_index(index, {"unused/zz.mov": []}, status="failed", error="not a readable video file", duration=None)
    return write_index(index, {"unused/gone.mov": []}, pending=3, status="missing", error="an earlier fault")


def add_clip(index, name, lines, **fields):
    """Enter a small video, with its fingerprint. Returns its file."""
    file = captioned(index.parent / "archive" / name, [(name, 0, 3)], 3, size=(320, 180))
    write_index(index, {name: lines}, pending=3, duration=3.0, fingerprint=fingerprint(file), **fields)
    return file


def video_id(index, path):
    return next(video.video_id for video in Index(index).videos() if video.path == path)


@contextmanager
def serving(index, *options):
    """The address that it prints, and its process."""
    command = [sys.executable, "-m", "indexer", "serve", "--index", os.fspath(index), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1], server
        finally:
            server.terminate()
