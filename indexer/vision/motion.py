"""How a line that has just been found is moving, judged from the frames beside its sample."""

import math

from indexer.vision.box import Box
from indexer.vision.match import compare
from indexer.vision.moments import Moment
from indexer.vision.track import STILL, Seen, Velocity, seen
from indexer.vision.views import aligned, displacement, likeness, view

CRAWL_SPEEDS = (1.0, 30.0)
"""In line heights a second. Anything slower is a drift."""


def velocity_of(moment: Moment, box: Box) -> Velocity | None:
    """Pixels a second, or None for something that is not there a few frames before or after."""
    if moment.held:
        return STILL
    middle = box.grown(min(0, 7 * box.height - box.width / 2), 0)
    template = view(moment.frame.grey, middle)
    neighbours = [frame for frame in (moment.later, moment.earlier) if frame]
    for far in (0, 2, 8):  # In line heights. The nearest match wins, since credits repeat their lines.
        for frame in neighbours:
            elapsed, guess = frame.time - moment.time, middle
            if far:
                reach = min(CRAWL_SPEEDS[1] * abs(elapsed), far)
                guess = middle.moved(*displacement(moment.frame.grey, middle, frame.grey, reach))
            elif likeness(template, view(frame.grey, middle)) > 0.97:
                return STILL
            found = aligned(template, frame.grey, guess)
            there = view(frame.grey, found)
            # The ends of a ticker's text slide out of sight, so most of it is enough.
            if seen(template, there) is not Seen.GONE or (far and compare(template, there).kept.mean() > 0.55):
                across, down = found.centre[0] - middle.centre[0], found.centre[1] - middle.centre[1]
                jitter = max(1.2, 0.08 * box.height)
                return (across / elapsed, down / elapsed) if math.hypot(across, down) > jitter else STILL
    # Unmistakable text may be zooming in. It is given until the next sample to show that it stays.
    unmistakable = box.score > (0.65 if moment.is_end else 0.9) and (moment.is_end or box.width > 3 * box.height)
    return STILL if unmistakable or not neighbours else None


def is_crawling(box: Box, velocity: Velocity) -> bool:
    across, down = abs(velocity[0]), abs(velocity[1])
    return across > CRAWL_SPEEDS[0] * box.height and down < 0.15 * across
