"""How a line that has just been found is moving, judged from the frames beside its sample."""

import math
from collections.abc import Iterator

from indexer.vision.box import Box
from indexer.vision.comparison import Seen, seen
from indexer.vision.match import compare
from indexer.vision.samples import Frame, Sample
from indexer.vision.track import STILL, Velocity
from indexer.vision.views import aligned, displacement, likeness, view

CRAWL_SPEEDS = (1.0, 30.0)
"""In line heights a second. Anything slower is a drift."""
LONGEST_FRAME = 0.55
"""Seconds. Motion cannot be told at a lower frame rate."""
JITTER = 2.5
"""Pixels by which still text on tape may differ between two frames."""


def velocity_of(sample: Sample, box: Box, others: Velocity = STILL) -> Velocity | None:
    """Pixels a second, or None for something that is not there a few frames before or after.

    `others` is how other lines on screen move, which settles the matter where credits repeat a line.
    """
    neighbours = [frame for frame in (sample.later, sample.earlier) if frame]
    if not neighbours or (sample.held and neighbours[0].time - sample.time > LONGEST_FRAME):  # a slide
        return STILL
    middle = box.grown(min(0, 7 * box.height - box.width / 2), 0)
    template = view(sample.frame.grey, middle)
    if likeness(template, view(neighbours[0].grey, middle)) > 0.97:
        return STILL
    for frame, guess in _guesses(sample, neighbours, middle, others):
        found = aligned(template, frame.grey, guess)
        there = view(frame.grey, found)
        # The ends of a ticker's text slide out of sight, so most of it is enough.
        if seen(template, there) is not Seen.GONE or (guess != middle and compare(template, there).kept.mean() > 0.55):
            places = [(sample.time, middle), (frame.time, found)]
            if math.dist(found.centre, middle.centre) < 3 and frame is not neighbours[-1]:  # Jitter, or a slow pace?
                places[0] = neighbours[-1].time, aligned(template, neighbours[-1].grey, middle)
            return _between(*places)
    # The first or last frame may be all there is of a line. Elsewhere, unmistakable text may be zooming in,
    # and is given until the next sample to show that it stays.
    plain = box.score > 0.65 if sample.is_end else box.score > 0.9 and box.width > 3 * box.height
    return STILL if plain or sample.held else None


def _between(one: tuple[float, Box], other: tuple[float, Box]) -> Velocity:
    (then, first), (now, second) = one, other
    across, down = second.centre[0] - first.centre[0], second.centre[1] - first.centre[1]
    moves = math.hypot(across, down) > max(JITTER, 0.08 * first.height)
    return (across / (now - then), down / (now - then)) if moves else STILL


def _guesses(sample: Sample, neighbours: list[Frame], box: Box, others: Velocity) -> Iterator[tuple[Frame, Box]]:
    """Where the line may be in a neighbouring frame, the likeliest and cheapest first."""
    for across, down in dict.fromkeys((others, STILL)):
        for frame in neighbours:
            yield frame, box.moved(across * (frame.time - sample.time), down * (frame.time - sample.time))
    for frame in neighbours:
        reach = min(CRAWL_SPEEDS[1] * abs(frame.time - sample.time), 8)
        yield frame, box.moved(*displacement(sample.frame.grey, box, frame.grey, reach))


def is_crawling(box: Box, velocity: Velocity) -> bool:
    across, down = abs(velocity[0]), abs(velocity[1])
    return across > CRAWL_SPEEDS[0] * box.height and down < 0.15 * across
