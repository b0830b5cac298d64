"""What a localizer finds in pictures whose text is known: the hits and false alarms that a verifier learns from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.arrays import Grey
from indexer.errors import UsageError
from indexer.ocr import load_engine
from indexer.store.paths import real_path
from indexer.training.backdrops import cut, wear
from indexer.training.labels import Label, by_video, likeness
from indexer.training.scenes import Scenes
from indexer.video import probe, read_frames
from indexer.vision import edges, localize
from indexer.vision.box import Box
from indexer.vision.features import to_strip
from indexer.vision.turning import levelled

Localizer = Callable[[Grey], list[Box]]
LOCALIZERS: dict[str, Localizer] = {"net": localize.find_lines, "edges": edges.find_lines}

SCENE_SIZE = (320, 640)
PHOTOGRAPHS_A_SCENE = 8
BACKGROUND_GROUPS = 30
FRAMES_A_VIDEO = 200
_LABEL_SLACK = 0.5
_FAINTEST = 8


class Candidate(NamedTuple):
    crop: Grey
    is_text: bool
    score: float | None
    """None for an extra false alarm from another localizer, which is fitted to but not counted."""
    group: str
    """The video or the backgrounds that it came from. No split parts a group."""


def judge(box: Box, lines: Sequence[Box]) -> bool | None:
    """True for a box on a line of text, False for one clear of all text, None for one that is neither."""
    if sum(box.overlap(line) for line in lines) < 0.05 * box.area:
        return False
    fitting = [line for line in lines if line.shared_height(box) > 0.55 * max(line.height, box.height)]
    return True if sum(box.overlap(line) for line in fitting) > 0.55 * box.area else None


def rendered_candidates(scenes: Scenes, count: int, localizer: str) -> Iterator[Candidate]:
    """Candidates in `count` scenes, and in several times as many pictures without text."""
    pictures, random = scenes.pictures, scenes.random
    groups = np.array_split(np.arange(len(pictures)), min(BACKGROUND_GROUPS, len(pictures)))
    for number in range(count):
        group = number % len(groups)
        scenes.pictures, name = [pictures[index] for index in groups[group]], f"backgrounds {group}"
        picture, labels = scenes.scene(*SCENE_SIZE)
        for box in LOCALIZERS[localizer](picture):
            is_text = judge(box, [label.box for label in labels])
            if is_text is False or (is_text and _legible(box, picture)):
                yield Candidate(levelled(picture, box).copy(), is_text, box.score, name)
        for turn in range(PHOTOGRAPHS_A_SCENE if localizer == "net" else 1):
            picture = wear(random, cut(random, random.choice(scenes.pictures), *SCENE_SIZE).astype(np.float32), 0.3)
            yield from (
                Candidate(levelled(picture, box).copy(), False, box.score, name)
                for box in LOCALIZERS[localizer](picture)
            )
            if localizer == "net" and turn == 0:  # the net errs too seldom to show what else is not text
                boxes = edges.find_lines(picture)
                for box in random.sample(boxes, min(len(boxes), 2)):
                    yield Candidate(levelled(picture, box).copy(), False, None, name)
    scenes.pictures = pictures


def _legible(box: Box, picture: Grey) -> bool:
    """Scenes also hold lines that nobody could read: cut lengthwise by the picture's edge, or worn to a smear."""
    crop = levelled(picture, box)
    return box.top > 0 and box.bottom < len(picture) and np.abs(np.diff(to_strip(crop))).mean() >= _FAINTEST


def labelled_candidates(archive: Path, labels: Sequence[Label], localizer: str) -> Iterator[Candidate]:
    """Candidates in frames spread through each labelled video. Whatever has no label is taken to be no text."""
    videos = by_video(labels)
    for name in videos:
        if not real_path(archive, name).is_file():
            raise UsageError(f"the labels name {name}, which is not in {archive}")
    for name, lines in videos.items():
        for time, picture in _frames(real_path(archive, name)):
            near = [line for line in lines if line.start - _LABEL_SLACK <= time < line.end + _LABEL_SLACK]
            for box in LOCALIZERS[localizer](picture):
                if (is_text := _judge_by_labels(box, picture, time, near)) is not None:
                    yield Candidate(levelled(picture, box).copy(), is_text, box.score, name)


def _frames(path: Path) -> Iterator[tuple[float, Grey]]:
    info = probe(path)
    times = np.arange(0.5, max(info.duration, 1), max(1.0, info.duration / FRAMES_A_VIDEO)).tolist()
    for stretch in [[time] for time in times] if info.seekable else [times]:
        with read_frames(path, info, stretch[0], stretch[-1] + 1e-3) as frames:
            for frame in frames:
                if any(frame.time <= time < frames.end for time in stretch):
                    yield frame.time, frame.grey


def _judge_by_labels(box: Box, picture: Grey, time: float, near: Sequence[Label]) -> bool | None:
    height, width = picture.shape
    placed = {line: line.box.scaled(width, height) for line in near if line.box}
    shown = [line for line in near if line.start <= time < line.end]
    if judge(box, [placed[line] for line in shown if line in placed]):
        return True
    unplaced = [line.text for line in near if not line.box]
    if unplaced:  # only a reading can tie a candidate to a label that has no box
        [(text, confidence)] = load_engine("ppocr").read([levelled(picture, box.grown(box.height / 3, box.height / 4))])
        if any(likeness(text, other) >= 0.7 for other in unplaced):
            return True
        if len(text) > 1 and confidence > 0.5:
            return None
    return False if judge(box, list(placed.values())) is False else None
