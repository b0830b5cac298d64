"""How a line that has just been found is moving, judged from the frames beside its sample."""

import math
from collections.abc import Iterator

from indexer.vision import trace
from indexer.vision.box import Box
from indexer.vision.comparison import seen
from indexer.vision.samples import Frame, Sample
from indexer.vision.track import STILL, Velocity
from indexer.vision.views import aligned, displacement, view

CRAWL_HEIGHTS_A_SECOND = (1.0, 30.0)
"""Anything slower is a drift."""
CRAWL_SLOPE = 0.15
FURTHEST_SEARCH_HEIGHTS = 8
LONGEST_FRAME_SECONDS = 0.55
"""Motion cannot be told at a lower frame rate."""
JITTER_PIXELS, JITTER_HEIGHTS = 2.5, 0.08
"""By how much still text on tape may differ between two frames."""
SLOW_PIXELS = 3
"""A smaller step may be jitter or slow motion, so it is measured over both neighbouring frames."""
MIDDLE_HEIGHTS = 14
"""The stretch of a long line that is searched for."""
PLAIN_SCORE, PLAIN_HEIGHTS, PLAIN_AT_END_SCORE = 0.9, 3, 0.65
"""What a box needs to be taken for text although the neighbouring frames lack it."""


def velocity_of(sample: Sample, box: Box, others: Velocity = STILL) -> Velocity | None:
    """Pixels a second, or None for something that is not there a few frames before or after.

    `others` is how other lines on screen move, which settles the matter where credits repeat a line.
    """
    neighbours = [frame for frame in (sample.later, sample.earlier) if frame]
    if not neighbours or (sample.held and neighbours[0].time - sample.time > LONGEST_FRAME_SECONDS):  # a slide
        return STILL
    middle = box.grown(min(0, (MIDDLE_HEIGHTS * box.height - box.width) / 2), 0)
    template = view(sample.frame.grey, middle)
    for frame, guess in _guesses(sample, neighbours, middle, others):
        found = aligned(template, frame.grey, guess)
        if seen(template, view(frame.grey, found)).is_there:
            places = [(sample.time, middle), (frame.time, found)]
            if math.dist(found.centre, middle.centre) < SLOW_PIXELS and frame is not neighbours[-1]:
                places[0] = neighbours[-1].time, aligned(template, neighbours[-1].grey, middle)
            return _between(*places)
    # The first or last frame may be all there is of a line. Elsewhere, unmistakable text may be zooming in,
    # and is given until the next sample to show that it stays.
    least = PLAIN_AT_END_SCORE if sample.is_end else PLAIN_SCORE
    unmatched = "the frames beside this one lack it, and its "
    is_plain = trace.reaches(box, unmatched + "score", box.score, least) and (
        sample.is_end or trace.reaches(box, unmatched + "width in line heights", box.width / box.height, PLAIN_HEIGHTS)
    )
    return STILL if is_plain else None


def _between(one: tuple[float, Box], other: tuple[float, Box]) -> Velocity:
    (then, first), (now, second) = one, other
    across, down = second.centre[0] - first.centre[0], second.centre[1] - first.centre[1]
    moves = math.hypot(across, down) > max(JITTER_PIXELS, JITTER_HEIGHTS * first.height)
    return (across / (now - then), down / (now - then)) if moves else STILL


def _guesses(sample: Sample, neighbours: list[Frame], box: Box, others: Velocity) -> Iterator[tuple[Frame, Box]]:
    """Where the line may be in a neighbouring frame, the likeliest and cheapest first."""
    for across, down in dict.fromkeys((others, STILL)):
        for frame in neighbours:
            yield frame, box.moved(across * (frame.time - sample.time), down * (frame.time - sample.time))
    for frame in neighbours:
        reach = min(CRAWL_HEIGHTS_A_SECOND[1] * abs(frame.time - sample.time), FURTHEST_SEARCH_HEIGHTS)
        yield frame, box.moved(*displacement(sample.frame.grey, box, frame.grey, reach))


def is_crawling(box: Box, velocity: Velocity) -> bool:
    across, down = abs(velocity[0]), abs(velocity[1])
    return across > CRAWL_HEIGHTS_A_SECOND[0] * box.height and down < CRAWL_SLOPE * across and not box.angle
