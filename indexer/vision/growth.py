"""Why the localizer's box is longer than the lines that are being followed in it."""

from enum import Enum

import numpy as np

from indexer.vision.box import Box
from indexer.vision.comparison import LETTER_COLUMNS
from indexer.vision.match import compare
from indexer.vision.samples import PERIOD_SECONDS, Sample
from indexer.vision.track import Track
from indexer.vision.views import view

LEAST_GROWTH_HEIGHTS = 0.35
"""Less than this is only the localizer's unsteadiness."""
LEAST_OVERLOOKED_HEIGHTS = 0.8
TYPING_PAUSE_SECONDS = 1.3
"""Letters that are added to a line after a longer wait make a new line of it."""
LOOK_BACK_SECONDS = 2 * PERIOD_SECONDS


class Growth(Enum):
    NONE = "it holds nothing more"
    SAME_LINE = "the line is being typed or wiped on, or was only half found"
    NEW_LINE = "letters were added after a pause"


def around(box: Box, parts: list[Track]) -> Box:
    places = [box, *(box.relative(part.box) for part in parts)]
    longer = box._replace(left=min(place.left for place in places), right=max(place.right for place in places))
    return longer._replace(angle=0.0).turned(box.angle, box.centre)


def growth(sample: Sample, box: Box, parts: list[Track]) -> Growth:
    """`parts` are the tracks that lie in line with `box`."""
    extra = (box.width - sum(box.shared_width(part.box) for part in parts)) / box.height
    born = min(part.born for part in parts)
    if extra < LEAST_GROWTH_HEIGHTS or born == sample.time:
        return Growth.NONE
    added, was_there = _changes(sample, around(box, parts), parts, max(born, sample.time - LOOK_BACK_SECONDS))
    if added and sample.time - born > TYPING_PAUSE_SECONDS:
        return Growth.NEW_LINE
    overlooked = was_there and extra > LEAST_OVERLOOKED_HEIGHTS
    return Growth.SAME_LINE if added or overlooked else Growth.NONE


def _changes(sample: Sample, box: Box, parts: list[Track], since: float) -> tuple[bool, bool]:
    """Whether letters have been added beside the parts, and whether the rest of `box` was there all along."""
    then, (across, down) = sample.frame_at(since), parts[0].velocity
    elapsed = then.time - sample.time
    change = compare(
        view(then.grey, box.moved(across * elapsed, down * elapsed)).pixels, view(sample.frame.grey, box).pixels
    )
    columns = np.linspace(box.left - box.height / 2, box.right + box.height / 2, len(change.kept))
    places = [box.relative(part.box) for part in parts]
    followed = np.any([(place.left < columns) & (columns < place.right) for place in places], axis=0)
    rest = ~followed & (box.left < columns) & (columns < box.right)
    added = change.gained[~followed].sum() >= LETTER_COLUMNS
    return bool(added), bool(change.kept[rest].sum() > rest.sum() / 2)
