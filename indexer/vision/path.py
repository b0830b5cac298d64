"""From the places where a line was seen to how it moved: it stood, rolled, or wandered with the camera."""

from statistics import fmean

import numpy as np

from indexer.vision.average import Average
from indexer.vision.box import Box
from indexer.vision.samples import PERIOD_SECONDS
from indexer.vision.sighting import Ending, Sighting

SHORTEST_ROLL_HEIGHTS = 1.5
ROLL_STEEPNESS = 3
"""A roll goes at least this many times as far down or up as across."""
UNSEEN_ROLL_HEIGHTS = 2.5
"""How far a rolling line may travel at the frame's edge before it is found, or after it is lost."""
STOOD_SECONDS = 2.5 * PERIOD_SECONDS
WANDER_HEIGHTS = 0.6
WANDER_PENALTY_SCORE = 0.2
"""Nearly all false alarms move with the camera, and captions don't."""

Path = list[tuple[float, Box]]


def sighting_of(
    path: Path,
    start: float,
    end: float,
    ending: Ending,
    samples: int,
    scores: list[float],
    average: Average,
    frame_height: int,
) -> Sighting:
    (_, first), (_, last), steps = path[0], path[-1], len(path)
    across, down = (b - a for a, b in zip(first.centre, last.centre, strict=True))
    rolls = abs(down) > max(SHORTEST_ROLL_HEIGHTS * last.height, ROLL_STEEPNESS * abs(across))
    if rolls:
        path, start, end = _from_edge_to_edge(path, start, end, frame_height)
    times, boxes = np.array([time for time, _ in path]), np.array([box for _, box in path])
    strays = np.ptp(boxes[:, :4], axis=0).max() > WANDER_HEIGHTS * last.height
    wanders = bool(strays and not rolls and steps > samples / 2)

    def place(time: float) -> Box:
        return Box(*(float(np.interp(time, times, side)) for side in boxes.T))

    box = average.line._replace(score=fmean(scores) - WANDER_PENALTY_SCORE * wanders)
    return Sighting(
        start, end, "roll" if rolls else "static", place, wanders, average.mean(), average.clearest, box, ending
    )


def _from_edge_to_edge(path: Path, start: float, end: float, frame_height: int) -> tuple[Path, float, float]:
    """A rolling line enters and leaves a little before and after it can be seen whole."""
    (born, first), (moved, last) = path[0], path[-1]
    speed = (last.centre[1] - first.centre[1]) / (moved - born)
    above, below = -last.height / 2, frame_height + last.height / 2
    entrance, way_out = (above, below) if speed > 0 else (below, above)
    entered, left = born + (entrance - first.centre[1]) / speed, moved + (way_out - last.centre[1]) / speed
    reach = UNSEEN_ROLL_HEIGHTS * last.height / abs(speed) + PERIOD_SECONDS
    stood_first, stood_last = path[1][1] == first, end - moved > STOOD_SECONDS
    if abs(start - entered) < reach and entered < born and not stood_first:
        start, path = max(entered, 0), [(entered, first.moved(0, entrance - first.centre[1])), *path]
    if abs(left - end) < reach and left > moved and not stood_last:
        end, path = left, [*path, (left, last.moved(0, way_out - last.centre[1]))]
    return path, start, end
