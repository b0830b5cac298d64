"""A second look at a line, in its averaged picture, where noise and what moved behind it have faded."""

from dataclasses import replace

import cv2

from indexer.vision.box import Box
from indexer.vision.localize import lines_at_scale
from indexer.vision.sighting import Sighting

CLEAREST_HEIGHTS = (18, 28)
_NOT_FOUND = 0.2


def refitted(sighting: Sighting) -> Sighting:
    """The sighting with a truer box, and a score in which this look counts for half."""
    old, rim = sighting.box, round(sighting.box.height / 3)
    picture = cv2.copyMakeBorder(sighting.pictures[0], rim, rim, rim, rim, cv2.BORDER_REPLICATE)
    for height in CLEAREST_HEIGHTS:
        found = lines_at_scale(picture, Box(0, 0, *picture.shape[::-1]), height / old.height)
        if parts := [box for box in (box.moved(-rim, -rim) for box in found) if _is_part(box, old)]:
            break
    else:
        return replace(sighting, box=old._replace(score=(old.score + _NOT_FOUND) / 2))
    main = max(parts, key=lambda box: box.width)
    left, right = min(box.left for box in parts), max(box.right for box in parts)
    if sighting.motion == "crawl" or main.score < 0.85 or right - left < old.width / 2:
        left, right = min(left, old.left), max(right, old.right)
    elif right - left > old.width - 2 * old.height:  # A faint last letter is likelier than scenery of that size.
        left, right = min(left, old.left + 0.2 * old.height), max(right, old.right - 0.2 * old.height)
    new = Box(left, main.top, right, main.bottom)

    def place(time: float) -> Box:
        box = sighting.place(time)
        return Box(*(side + (a - b) * box.height / old.height for side, a, b in zip(box[:4], new, old, strict=False)))

    return replace(sighting, box=new._replace(score=(old.score + main.score) / 2), place=place)


def _is_part(box: Box, line: Box) -> bool:
    level = box.shared_height(line) > 0.5 * max(box.height, line.height)
    return level and box.shared_width(line) > 0.5 * min(box.width, line.width) and box.score > 0.5
