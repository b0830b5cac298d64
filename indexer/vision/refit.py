"""A second look at a line, in its averaged picture, where noise and what moved behind it have faded."""

from dataclasses import replace
from statistics import fmean

import cv2
import numpy as np

from indexer.arrays import Array, runs, to_bytes
from indexer.vision.box import DOWNWARDS, Box
from indexer.vision.localize import lines_at_scale
from indexer.vision.sighting import Sighting

LINE_PIXELS = (18, 28)
"""The heights at which the line is looked at, the second only if in doubt. A false alarm seldom passes at both."""
CLEAR_SCORE, TRUSTED_SCORE, FOUND_SCORE, NOT_FOUND_SCORE = 0.88, 0.85, 0.5, 0.2
LETTER_HEIGHTS, END_SLACK_HEIGHTS = 2, 0.2
"""A new box that is shorter by less than the first gives up only the second at each end."""
RIM_HEIGHTS = 1 / 3
GAP_HEIGHTS, GAP_ROOM_HEIGHTS = 0.5, 0.1
LETTER_GAP_HEIGHTS, WIDEST_LETTER_HEIGHTS = 0.2, 1.15
BLANK_SHARE, PLAIN_SHARE, LETTER_SHARE = 0.1, 0.25, 0.6
"""Of the strongest contrast in any column of a line."""


def refitted(sighting: Sighting) -> Sighting:
    """The sighting with a truer box, and a score in which this look counts for half."""
    old = was = sighting.box
    if sighting.place(sighting.start).angle > DOWNWARDS / 2:  # the localizer does not know characters on their backs
        return sighting
    looks = [_found_again(sighting.picture, old, LINE_PIXELS[0])]
    if looks[0].score < CLEAR_SCORE:
        looks.append(_found_again(sighting.picture, old, LINE_PIXELS[1]))
    new = max(looks, key=lambda box: box.score)
    old = old if sighting.motion == "crawl" else _without_blank_ends(sighting.picture, old)
    if sighting.motion == "crawl" or new.score < TRUSTED_SCORE or new.width < old.width / 2:
        new = new._replace(left=min(new.left, old.left), right=max(new.right, old.right))
    elif new.width > old.width - LETTER_HEIGHTS * old.height:  # more likely a faint last letter than scenery
        core = old.grown(-END_SLACK_HEIGHTS * old.height, 0)
        new = new._replace(left=min(new.left, core.left), right=max(new.right, core.right))
    new = _within_gaps(sighting.picture, new, old)
    new = new if sighting.motion == "crawl" else _with_cut_letters(sighting.picture, new)

    def place(time: float) -> Box:
        box = sighting.place(time)
        sides = (side + (a - b) * box.height / old.height for side, a, b in zip(box[:4], new, was, strict=False))
        return Box(*sides).turned(box.angle, box.centre)

    return replace(sighting, box=new._replace(score=(old.score + fmean(box.score for box in looks)) / 2), place=place)


def _without_blank_ends(picture: Array, line: Box) -> Box:
    """The localizer may take a lone character for the start of a widely spaced title."""
    contrast = np.ptp(line.cut(picture), axis=0)
    first, last = np.flatnonzero(contrast >= BLANK_SHARE * contrast.max())[[0, -1]].tolist()
    room = END_SLACK_HEIGHTS * line.height
    return line._replace(left=line.left + max(first - room, 0), right=min(line.left + last + 1 + room, line.right))


def _within_gaps(picture: Array, new: Box, old: Box) -> Box:
    """A line does not grow across a wide gap. What lies beyond is the end of the next column."""
    gap, blank = GAP_HEIGHTS * old.height, BLANK_SHARE * np.ptp(old.cut(picture))

    def is_gap(left: float) -> bool:
        piece = new._replace(left=left, right=left + gap).cut(picture)
        return bool(piece.size and np.ptp(piece, axis=0).max() < blank)

    room = GAP_ROOM_HEIGHTS * old.height
    left = old.left if new.left < old.left - gap and is_gap(old.left - room - gap) else new.left
    right = old.right if new.right > old.right + gap and is_gap(old.right + room) else new.right
    return new._replace(left=left, right=right)


def _with_cut_letters(picture: Array, line: Box) -> Box:
    """On a plain ground, a line takes in a letter that touches its end. The localizer overlooks a 一 or an I there."""
    contrast = np.ptp(line._replace(left=0, right=picture.shape[1]).cut(picture), axis=0)
    strongest, gap = (
        contrast[max(int(line.left), 0) : int(line.right) + 1].max(initial=0),
        LETTER_GAP_HEIGHTS * line.height,
    )
    left, right = line.left, line.right
    for start, stop in runs(contrast > PLAIN_SHARE * strongest).tolist():
        is_whole = start > 0 and stop < len(contrast) and stop - start < WIDEST_LETTER_HEIGHTS * line.height
        touches = start < line.left < stop + gap or start - gap < line.right < stop
        if is_whole and touches and contrast[start:stop].max() > LETTER_SHARE * strongest:
            left, right = min(left, start), max(right, stop)
    return line._replace(left=left, right=right)


def _found_again(picture: Array, line: Box, height: int) -> Box:
    """Where the localizer finds `line` when it is scaled to `height`."""
    rim = round(RIM_HEIGHTS * line.height)
    picture = cv2.copyMakeBorder(to_bytes(picture), rim, rim, rim, rim, cv2.BORDER_REPLICATE)
    found = [
        box.envelope.moved(-rim, -rim)
        for box in lines_at_scale(picture, Box(0, 0, *picture.shape[::-1]), height / line.height)
    ]
    parts = [
        box
        for box in found
        if box.score > FOUND_SCORE and box.level_with(line) and box.shared_width(line) > min(box.width, line.width) / 2
    ]
    if not parts:
        return line._replace(score=NOT_FOUND_SCORE)
    main = max(parts, key=lambda box: box.width)
    return main._replace(left=min(box.left for box in parts), right=max(box.right for box in parts))
