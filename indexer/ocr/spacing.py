"""Widely spaced titles, which are read as L O O S E letters until the gaps between them are closed."""

from itertools import pairwise

import cv2
import numpy as np

from indexer.arrays import Grey, runs
from indexer.scripts import letter_script

FEWEST_LETTERS, WIDE_LETTER_HEIGHTS = 3, 0.72
"""A line may be spaced if it has so many letters, and each has this much of the crop's width to itself."""
INK_SHARE = 0.3
"""A column holds ink if its contrast is this share of the way from the plainest columns' to the strongest."""
WIDE_GAP_HEIGHTS, WORD_GAP_TIMES = 0.2, 1.4
"""The usual gap of a spaced title is at least this wide, and one between its words so many times as wide."""
LETTER_GAP_HEIGHTS, SPACE_HEIGHTS = 0.06, 0.45
"""What is left of each kind of gap."""


def may_be_spaced(text: str, crop: Grey) -> bool:
    """Whether a crop is wide for the letters that were read in it. Figures and labels such as A B C stay apart."""
    letters = "".join(text.split())
    if any(sign.isdigit() or letter_script(sign) not in ("Latn", "Cyrl", "Grek", None) for sign in letters):
        return False
    in_order = len(letters) > 1 and all(ord(b) == ord(a) + 1 for a, b in pairwise(letters))
    return crop.shape[1] > WIDE_LETTER_HEIGHTS * len(crop) * max(len(letters), FEWEST_LETTERS) and not in_order


def closed_up(crop: Grey) -> Grey | None:
    """The crop with gaps as in ordinary type; None if its gaps are not wide."""
    edges = cv2.morphologyEx(crop, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    contrast = edges[len(crop) // 6 : -(len(crop) // 6) or None].max(axis=0)
    plain, strong = np.quantile(contrast, [0.1, 0.95])
    blank = runs(contrast < plain + INK_SHARE * (strong - plain))
    gaps = [(start, stop) for start, stop in blank if start > 0 and stop < len(contrast)]
    usual = np.median([stop - start for start, stop in gaps]) if len(gaps) >= FEWEST_LETTERS - 1 else 0
    if usual < WIDE_GAP_HEIGHTS * len(crop):
        return None
    kept = np.ones(len(contrast), bool)
    for start, stop in gaps:
        between_words = stop - start > WORD_GAP_TIMES * usual + LETTER_GAP_HEIGHTS * len(crop)
        margin = round((SPACE_HEIGHTS if between_words else LETTER_GAP_HEIGHTS) * len(crop) / 2)
        kept[start + margin : stop - margin] = False
    return np.ascontiguousarray(crop[:, kept])
