"""A second look at a line, in its averaged picture, where noise and what moved behind it have faded."""

from dataclasses import replace
from statistics import fmean

import cv2

from indexer.arrays import Array
from indexer.vision.box import Box
from indexer.vision.localize import lines_at_scale
from indexer.vision.sighting import Sighting

HEIGHTS = (18, 28)
"""Text is text at either height, while a false alarm is seldom one at both. The second is for doubtful lines."""
CLEAR = 0.88
_NOT_FOUND = 0.2


def refitted(sighting: Sighting) -> Sighting:
    """The sighting with a truer box, and a score in which this look counts for half."""
    old = sighting.box
    looks = [_found_again(sighting.pictures[0], old, HEIGHTS[0])]
    if looks[0].score < CLEAR:
        looks.append(_found_again(sighting.pictures[0], old, HEIGHTS[1]))
    new = max(looks, key=lambda box: box.score)
    if sighting.motion == "crawl" or new.score < 0.85 or new.width < old.width / 2:
        new = new._replace(left=min(new.left, old.left), right=max(new.right, old.right))
    elif new.width > old.width - 2 * old.height:  # A faint last letter is likelier than scenery of that size.
        core = old.grown(-0.2 * old.height, 0)
        new = new._replace(left=min(new.left, core.left), right=max(new.right, core.right))

    def place(time: float) -> Box:
        box = sighting.place(time)
        return Box(*(side + (a - b) * box.height / old.height for side, a, b in zip(box[:4], new, old, strict=False)))

    return replace(sighting, box=new._replace(score=(old.score + fmean(box.score for box in looks)) / 2), place=place)


def _found_again(picture: Array, line: Box, height: int) -> Box:
    """Where the localizer finds `line` when it is scaled to `height`."""
    rim = round(line.height / 3)
    picture = cv2.copyMakeBorder(picture, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
    found = [
        box.moved(-rim, -rim) for box in lines_at_scale(picture, Box(0, 0, *picture.shape[::-1]), height / line.height)
    ]
    parts = [
        box
        for box in found
        if box.score > 0.5 and box.level_with(line) and box.shared_width(line) > 0.5 * min(box.width, line.width)
    ]
    if not parts:
        return line._replace(score=_NOT_FOUND)
    main = max(parts, key=lambda box: box.width)
    return main._replace(left=min(box.left for box in parts), right=max(box.right for box in parts))
